package render

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/templet-io/templet/render/helm"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

const (
	refusedX  = `: parameter "x" would change the structure`
	injection = "a\nevil: 1"
)

func TestInjectionIsRefusedByName(t *testing.T) {
	type attack struct {
		source string
		value  any
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(injection))
	attacks := map[string]attack{
		"a document":              {"v: {{ $x }}", "a\n---\n" + header},
		"the end of the document": {"v: {{ $x }}\nw: 1", "a\n...\n"},
		"a whole document":        {"---\n{{ $x }}", "{apiVersion: v1, kind: Pod, metadata: {name: b}}"},
		"a list item":             {"v:\n- {{ $x }}", "a\n- b"},
		"a mapping in a list":     {"v:\n- {{ $x }}", "evil: 1"},
		"a nested block":          {"v: {{ $x }}", "\n  evil: 1"},
		"double quotes":           {`v: "{{ $x }}"`, "a\"\nevil: \"1"},
		"single quotes":           {`v: '{{ $x }}'`, "a'\nevil: '1"},
		"squote":                  {`v: {{ squote $x }}`, "a'\nevil: '1"},
		"an open quote":           {"v: {{ $x }}\nw: 1\nu: a\"", `"`},
		"a flow mapping":          {"v: {a: {{ $x }} }", "1, evil: 1"},
		"a flow list":             {"v: [{{ $x }}]", "a, b"},
		"quotes in flow":          {`v: ["{{ $x }}"]`, `a", "b`},
		"a rewritten flow":        {"v: {a: {{ $x }}, b: 1}", "1, b: 2} #"},
		"a block scalar":          {"v: |\n  {{ $x }}", injection},
		"a folded scalar":         {"v: >\n  {{ $x }}", injection},
		"a key":                   {"{{ $x }}: 1", "evil: 1\nb"},
		"a key of a map":          {"{{ range $k, $v := $x }}{{ $k }}: 1{{ end }}", map[string]any{"evil: 1\nb": true}},
		"a key commented out":     {"{{ $x }}: 1", "# a"},
		"in a comment":            {"# {{ $x }}", injection},
		"a comment":               {"v: {{ $x }}-suffix", "a #"},
		"an anchor":               {"u: &a 1\nv: {{ $x }}\nw: *a", "&a 2"},
		"an alias":                {"u: &a private\nv: {{ $x }}", "*a"},
		"an alias in flow":        {"u: &a private\nv: {{ $x }}", "[*a]"},
		"a tag":                   {"v: {{ $x }}", "!!binary YQ=="},
		"a merge key":             {"{{ $x }}: {evil: 1}", "<<"},
		"a merged value":          {"<<: {{ $x }}", "{evil: 1}"},
		"a merged list":           {"<<: [{{ $x }}]", "{evil: 1}"},
		"a merged alias":          {"u: &a {{ $x }}\n<<: *a", "{evil: 1}"},
		"a merged list of alias":  {"u: &a {{ $x }}\n<<: [*a]", "{evil: 1}"},
		"raw YAML":                {"v: {{ $x | nindent 2 }}", "a: 1\nb: 2"},
		"b64dec":                  {"v: {{ b64dec $x }}", encoded},
		"b64dec after include":    {`{{ define "t" }}{{ . }}{{ end }}v: {{ include "t" $x | b64dec }}`, encoded},
		"replace makes the break": {`v: {{ replace "_" "\nevil: " $x }}`, "a_1"},
		"fromYaml of spliced":     {`v: {{ printf "a: %s" $x | fromYaml | toJson }}`, injection},
		"fromJson of spliced":     {`v: {{ printf "{\"a\": \"%s\"}" $x | fromJson | toJson }}`, `", "evil": "`},
		"fromYaml, printed raw":   {`v: {{ (fromYaml $x).a }}`, `a: "b\nevil: 1"`},
		"toStrings of a map":      {`v: {{ list $x | toStrings | first }}`, map[string]any{"a": injection}},
		"urlParse":                {`v: {{ (urlParse $x).path }}`, "/a%0Aevil:%201"},
		"beside a harmless value": {"u: {{ .parameters.other }}\nv: {{ $x }}", injection},
	}
	for _, lineBreak := range []string{"\n", "\r", "\r\n", "\u0085", "\u2028", "\u2029"} {
		attacks[fmt.Sprintf("%+q", lineBreak)] = attack{"v: {{ $x }}", "a" + lineBreak + "evil: 1"}
		if !strings.Contains(lineBreak, "\n") {
			attacks[fmt.Sprintf("%+q past indent", lineBreak)] = attack{"v: |\n{{ indent 2 $x }}", "a" + lineBreak + "evil: 1"}
		}
	}
	for _, action := range []string{
		`{{ lower $x }}`, `{{ trim $x }}`, `{{ replace "a" "b" $x }}`, `{{ printf "%s" $x }}`, `{{ print $x }}`, `{{ $x | b64enc | b64dec }}`,
		`{{ list $x "b" | join "," }}`, `{{ splitList "," $x | first }}`, `{{ (split "," $x)._0 }}`, `{{ splitList "" $x | join "" }}`,
		`{{ include "t" $x }}`, `{{ include "t" $x | upper }}`, `{{ template "t" $x }}`, `{{ $y := "" }}{{ $y = $x }}{{ $y }}`,
		`{{ with $x }}{{ . }}{{ end }}`, `{{ or "" $x }}`, `{{ default "b" $x }}`, `{{ required "" $x }}`, `{{ index .parameters "x" }}`,
		`{{ get (dict "a" $x) "a" }}`, `{{ dict $x 1 | keys | first }}`, `{{ (merge dict (dict "a" $x) | deepCopy).a }}`,
		`{{ range list $x | uniq | sortAlpha }}{{ . }}{{ end }}`, `{{ list $x | chunk 1 | first | first }}`,
		`{{ toJson $x | fromJson }}`, `{{ (dict "a" $x | toYaml | fromYaml).a }}`, `{{ regexReplaceAll "(?s)(.*)" $x "$1" }}`,
		`{{ now.Format $x }}`, `{{ $t := now }}{{ lower ($x | $t.UTC.Format) }}`, `{{ with now }}{{ template "t" .Format $x }}{{ end }}`,
		`{{ $_ := set .parameters "y" $x }}{{ .parameters.y }}`, `{{ encryptAES "k" $x | decryptAES "k" }}`,
	} {
		attacks[action] = attack{`{{ define "t" }}{{ . }}{{ end }}v: ` + action, injection}
	}
	for name, attack := range attacks {
		t.Run(name, func(t *testing.T) {
			failure := mustFail(t, withValue(header+attack.source+"\n", attack.value), `parameter "x" would change the structure`)
			if failure.Limit || strings.Contains(failure.Message, "evil") || strings.Contains(failure.Message, `parameter "other"`) {
				t.Errorf("the refusal should name x and nothing else: %+v", failure)
			}
		})
	}
}

func TestValuesThatCannotBeToldApartAreAllNamed(t *testing.T) {
	mustFail(t, withValue(header+"v: {{ print .parameters.other $x | b64enc | b64dec }}", injection), `parameter "other", parameter "x" would`)
}

func TestInjectionInsideACertificate(t *testing.T) {
	ca := bodyOf(t, mustRender(t, withValue(header+`v: {{ genPrivateKey "ecdsa" | genCAWithKey "a" 1 | toJson }}`, "")))["v"].(map[string]any)
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	source := header + "v: |\n{{ (buildCustomCert $x.cert $x.key).Cert | indent 2 }}"
	pair := map[string]any{"cert": encode(ca["Cert"].(string)), "key": encode(ca["Key"].(string))}
	if got := bodyOf(t, mustRender(t, withValue(source, pair)))["v"]; got != ca["Cert"] {
		t.Errorf("got %q, want %q", got, ca["Cert"])
	}
	pair["cert"] = encode(ca["Cert"].(string) + "\revil: 1")
	mustFail(t, withValue(source, pair), refusedX)
}

func TestInjectionFromAnAnnotation(t *testing.T) {
	in := withValue(header+"v: {{ .instance.annotations.note }}", "")
	in.Instance.Annotations = map[string]string{"note": injection, "unread": injection}
	mustFail(t, in, `document 1: instance annotation "note" would change`)
}

func TestValuesTemplateIsGuarded(t *testing.T) {
	for source, want := range map[string]string{
		"v: {{ $x }}":       refusedX,
		"v: {{ quote $x }}": "",
		"v: {{ quote .instance.annotations.plain }}":                                     "",
		"v: {{ sha256sum .instance.annotations.braces }}":                                "",
		"v: {{ quote .instance.annotations.braces }}":                                    `instance annotation "braces" holds a line break or "{{"`,
		"{{ toYaml .instance.annotations }}":                                             `instance annotation "braces" holds`,
		`v: {{ cat .parameters.other .instance.annotations.braces | trunc 20 | quote }}`: `instance annotation "braces" holds`,
	} {
		in := withValue(source, injection)
		in.Chart, in.Tenant = &helm.Chart{}, true
		in.Instance.Annotations = map[string]string{"plain": "a b", "braces": "{{ . }}", "lines": "a\nb"}
		if _, err := chartValues(in, &outside{}); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
		in.Tenant = false
		if _, err := chartValues(in, &outside{}); (err != nil) != (want == refusedX) {
			t.Errorf("%s, in a trusted namespace: got %v", source, err)
		}
	}
}

func TestADefaultMayBeStructure(t *testing.T) {
	in := withValue(header+"v: {{ $x }}", injection)
	in.Parameters[0].Untrusted = false
	if got := jsonvalue.Text(bodyOf(t, mustRender(t, in))); got != `{"evil":1,"v":"a"}` {
		t.Errorf("got %s", got)
	}
}

// lookalike has the form of the guard's own tokens.
const lookalike = "ᚠ00000087200555641996ᚠ"

func hostileText() *rapid.Generator[string] {
	pieces := []string{
		"a", "B", "1", "no", "evil: 1", " ", "  ", "\t", "\n", "\n", "\r", "\u0085", "\u2028", "\uFEFF", "---", "...", "- ", ": ", "? ", " #",
		`"`, "'", `\`, ",", "[", "]", "{", "}", "&a ", "*a", "<<", "|", ">", "!!", "%", "é", "ᚠ", lookalike,
	}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(parts []string) string { return strings.Join(parts, "") })
}

// callsOf returns calls of a function that have $x in each place that can take it.
func callsOf(name string, signature reflect.Type) (calls []string) {
	places := signature.NumIn()
	if signature.IsVariadic() {
		places++
	}
	combinations := []string{name}
	for i := range places {
		parameter := signature.In(min(i, signature.NumIn()-1))
		if signature.IsVariadic() && i >= signature.NumIn()-1 {
			parameter = parameter.Elem()
		}
		choices := map[reflect.Kind][]string{
			reflect.String: {"$x", `"a"`, `"(?s).+"`}, reflect.Bool: {"true"}, reflect.Int: {"1", "40"}, reflect.Uint32: {"1"},
			reflect.Map: {`(dict "a" $x $x 1)`}, reflect.Interface: {"$x", "(list $x $x)", `(dict "a" $x)`, "1"},
		}[parameter.Kind()]
		var longer []string
		for _, call := range combinations {
			for _, choice := range choices {
				longer = append(longer, call+" "+choice)
			}
		}
		combinations = longer
	}
	return slices.DeleteFunc(combinations, func(call string) bool { return !strings.Contains(call, "$x") })
}

// wrongFailure matches a panic, a refusal that names nobody, and a key that was injected twice.
var wrongFailure = regexp.MustCompile(`panicked|:  would change|^document.*key "evil" is repeated`)

// checkStaysData fails if the render gives more than the keys v and w.
func checkStaysData(t failer, source, value string) {
	t.Helper()
	checkInputStaysData(t, withValue(header+source+"\nw: end\n", value))
}

func checkInputStaysData(t failer, in Input) {
	t.Helper()
	source, value := in.Source, in.Parameters[0].Data
	result, failure := Run(in)
	if failure != nil {
		if wrongFailure.MatchString(failure.Message) {
			t.Fatalf("%s with %q: %v", source, value, failure)
		}
		return
	}
	body := bodyOf(t, result)
	if _, hasV := body["v"]; !hasV || len(body) != 2 || body["w"] != "end" {
		t.Fatalf("%s with %q gave %v", source, value, body)
	}
}

// libraryCalls returns some calls of each function with $x.
func libraryCalls() (calls []string) {
	functions := library()
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		// These take a tenth of a second each, and go the same way as any other.
		if !strings.HasPrefix(name, "gen") && !slices.Contains([]string{"bcrypt", "htpasswd", "derivePassword"}, name) {
			// A function with many arguments has too many calls to try them all.
			all := callsOf(name, reflect.TypeOf(functions[name]))
			for i := 0; i < len(all); i += 1 + len(all)/20*2 {
				calls = append(calls, all[i])
			}
		}
	}
	return calls
}

// The leaves are printed as well as the whole, whose brackets would spoil an injection.
const leaves = `{{ define "leaves" }}{{ if kindIs "map" . }}{{ range $k, $v := . }}{{ $k }}{{ template "leaves" $v }}{{ end }}` +
	`{{ else if kindIs "slice" . }}{{ range . }}{{ template "leaves" . }}{{ end }}{{ else }}{{ . }}{{ end }}{{ end }}`

func TestNoFunctionLaundersAValue(t *testing.T) {
	t.Parallel()
	calls := libraryCalls()
	for _, call := range calls {
		checkStaysData(t, leaves+`v: {{ template "leaves" (`+call+") }}", "a\nevil: ")
	}
	rapid.Check(t, func(t *rapid.T) {
		source := leaves
		for range rapid.IntRange(1, 3).Draw(t, "calls") {
			source += "{{ $x = " + rapid.SampledFrom(calls).Draw(t, "call") + " }}"
		}
		source += rapid.SampledFrom([]string{"v: {{ $x }}", `v: {{ template "leaves" $x }}`}).Draw(t, "print")
		declared := rapid.SampledFrom([]api.ParameterType{"", api.TypeString}).Draw(t, "type")
		checkInputStaysData(t, withTyped(header+source+"\nw: end\n", declared, hostileText().Draw(t, "before")+injection))
	})
}

func FuzzGuard(f *testing.F) {
	for _, seed := range []string{injection, "a\"\nevil: \"", "'\revil: '", "a}\n---\n{", "]\u2028evil: [", "|", "&a", "? a", "\ufeff", lookalike} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		for _, source := range []string{
			"v: {{ $x }}", `v: "{{ $x }}"`, "v: '{{ $x }}'", "v: [{{ $x }}]", "v: { {{ $x }}: 1}", "v: |\n{{ indent 2 $x }}", "v: 1 # {{ $x }}",
		} {
			checkStaysData(t, source, value)
		}
		if value == strings.ToValidUTF8(value, "") {
			checkExact(t, "v: {{ quote $x }}", value)
			checkExact(t, `{{ dict "v" $x | toYaml }}`, value)
		}
	})
}
