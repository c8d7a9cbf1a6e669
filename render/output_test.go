package render

import (
	"fmt"
	"strings"
	"testing"
)

func TestOutputPausesOrGivesUntrustedText(t *testing.T) {
	document := func(name, value string) string {
		return "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata:\n  k: " + value + "\n"
	}
	outputs := map[string]map[string]string{"ip": {"db": "10.0.0.1", "empty": "", "sly": "x\n  admin: true"}, "later": nil}
	for name, c := range map[string]struct{ source, want string }{
		"a value":        {document("a", `{{ output "ip" "db" }}`), "a [{ip db 10.0.0.1 false}]"},
		"an empty value": {document("a", `{{ output "ip" "empty" | quote }}`), "a [{ip empty  false}]"},
		"read twice":     {document("a", `{{ output "ip" "db" }}{{ output "ip" "db" }}`), "a [{ip db 10.0.0.1 false}]"},
		"no value yet":   {document("a", "v") + document("b", `{{ output "later" "x" }}`) + document("c", "v"), "a [{later x  true}]"},
		"at the top":     {`{{ output "later" "x" }}` + document("a", "v"), "[{later x  true}]"},
		"in an include":  {`{{ define "v" }}{{ output "later" "x" }}{{ end }}` + document("a", "v") + document("b", `{{ include "v" . }}`), "a [{later x  true}]"},
		"no such field":  {document("a", `{{ output "typo" "x" }}`), `no output has a field named "typo"`},
		"as structure":   {document("a", `{{ output "ip" "sly" }}`), `output "ip" would change the structure`},
		"above a pause":  {document("a", `{{ output "ip" "sly" }}`) + document("b", `{{ output "later" "x" }}`), `output "ip" would change the structure`},
	} {
		result, failure := Run(Input{Source: c.source, Outputs: outputs})
		var got string
		for _, rendered := range result.Objects {
			got += rendered.Name + " "
		}
		if got += fmt.Sprint(result.Read); failure == nil && got != c.want || failure != nil && !strings.Contains(failure.Message, c.want) {
			t.Errorf("%s: got %q and %v, want %q", name, got, failure, c.want)
		}
	}
}
