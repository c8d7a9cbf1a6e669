package skim

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/templet-io/templet/internal/external"
)

var choices = Choices{"role": {"view", "edit"}}

const binding = "apiVersion: v1\nkind: B\nmetadata: {name: b}\nroleRef:\n  kind: R\n  name: "

// documents gives each as APIVERSION KIND NAME, and then its role if it has one. An open field is "?".
var documents = map[string]struct{ source, want string }{
	"plain":              {"apiVersion: v1\nkind: A\nmetadata:\n  name: a\n", "v1 A a"},
	"flow":               {`{"apiVersion": v1, kind: 'A', metadata: {name: {{ .instance.name }} }}`, "v1 A ?"},
	"indented":           {"  apiVersion: v1\n  kind: A # why\n  metadata:\n    name: a", "v1 A a"},
	"two branches":       {"{{- if .x }}\napiVersion: v1\nkind: A\n{{- else }}\napiVersion: v2\nkind: B\n{{- end }}\nmetadata: {name: a}", "v1|v2 A|B a"},
	"a loop":             {"{{ range .x }}\n---\napiVersion: v1\nkind: A\n{{ end }}\n---\napiVersion: v1\nkind: B", "v1 A ?; v1 B ?"},
	"within a line":      {"apiVersion: v1\nkind: {{ if .x }}Cluster{{ end }}Role", "v1 ClusterRole|Role ?"},
	"a line of its own":  {"apiVersion: v1\n{{ if .x }}kind: A{{ else }}kind: B{{ end }}\n", "v1 A|B ?"},
	"labels after it":    {"apiVersion: v1\nkind: A\nmetadata:\n  name: a\n  {{- include \"labels\" . | nindent 2 }}\n  {{- toYaml .x | nindent 2 }}\n", "v1 A a"},
	"a body of no YAML":  {"apiVersion: v1\nkind: A\nspec:\n{{ if .x }}\n  - a\n{{ else }}\n  b: c\n{{ end }}", "v1 A ?"},
	"a nested kind":      {"apiVersion: v1\nkind: A\ndata:\n  file: |\n    ---\n    apiVersion: v1\n    kind: B\nsubjects:\n- kind: C", "v1 A ?"},
	"a comment":          {"# kind: A\n{{/*\nkind: B\n*/}}", ""},
	"defined":            {"{{ define \"a\" }}\napiVersion: v1\nkind: A\nmetadata: {name: a}\n{{ end }}{{ define \"part\" }}\nkind: B\n{{ end }}\n{{ include \"a\" . }}", "v1 A a"},
	"a kind by a value":  {"apiVersion: v1\nkind: {{ .parameters.kind }}", "v1 ? ?"},
	"a whole object":     {"{{ $x := 1 }}\n---\n{{ toYaml .parameters.extra }}", "? ? ?"},
	"a role":             {binding + "view", "v1 B b R view"},
	"a role by an enum":  {binding + "app-{{ $.parameters.role | quote }}", "v1 B b R app-view|app-edit"},
	"a role by a branch": {binding + `{{ if .x }}"a"{{ else if .y }}b{{ else }}{{ .parameters.role }}{{ end }}`, "v1 B b R a|b|view|edit"},
	"a role by any text": {binding + "{{ .parameters.other }}", "v1 B b R ?"},
	"a changed choice":   {binding + "{{ .parameters.role | upper }}", "v1 B b R ?"},
	"a role with a tail": {binding + "view{{ range .x }}-a{{ end }}", "v1 B b R ?"},
	"a role below":       {binding + "\n    {{ .x }}", "v1 B b R ?"},
	"one open branch":    {binding + "view\n{{ if .x }}\n  name: {{ .x }}\n{{ end }}", "v1 B b R ?"},
	"too many":           {binding + strings.Repeat("{{ .parameters.role }}", 7), "v1 B b R ?"},
	"no template":        {"kind: A\n{{ if }}", ""},
}

func TestDocuments(t *testing.T) {
	for name, test := range documents {
		var got []string
		for _, document := range Text(test.source, choices).Documents {
			fields := []Field{document.APIVersion, document.Kind, document.Name}
			if document.RoleKind != nil {
				fields = append(fields, document.RoleKind, document.RoleName)
			}
			var words []string
			for _, field := range fields {
				if field == nil {
					field = Field{"?"}
				}
				words = append(words, strings.Join(field, "|"))
			}
			got = append(got, strings.Join(words, " "))
		}
		if strings.Join(got, "; ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestLookups(t *testing.T) {
	const source = `{{ if (lookup "v1" "Pod" .ns "").items }}{{ $a := lookup "a/v1" "A" "" .name | default dict }}{{ else }}{{ len (lookup "v1" .kind "" "x") }}{{ end }}`
	want := []external.Lookup{{APIVersion: "v1", Kind: "Pod"}, {APIVersion: "a/v1", Kind: "A", Name: anyName}, {APIVersion: "v1", Name: "x"}}
	if diff := cmp.Diff(want, Text(source, nil).Lookups); diff != "" {
		t.Error(diff)
	}
}

func FuzzText(f *testing.F) {
	for _, test := range documents {
		f.Add(test.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if found := fmt.Sprint(Text(source, choices).Documents); strings.Contains(found, "zqgap") && !strings.Contains(source, "zq") {
			t.Errorf("a gap is left in %s", found)
		}
	})
}
