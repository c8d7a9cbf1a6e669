package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/render/helm"
)

func listedInput(source string) Input {
	return Input{Source: source, Instance: Instance{Name: "web", Namespace: "shop"}, Parameters: []Parameter{
		{Name: "text", Type: api.TypeString, Data: "one\ntwo\nthree", Untrusted: true},
		{Name: "snippet", Data: "p: 'a\\b'\nq: 2\nr: 3"},
		{Name: "odd", Data: "a: b", Untrusted: true},
		{Name: "map", Data: map[string]any{"a": "b", "c": map[string]any{"d": "e"}}, Untrusted: true},
		{Name: "list", Data: []any{"a", "b", "c"}},
	}}
}

func TestAFailureNamesTheLineToMend(t *testing.T) {
	const labels = "{{- define \"labels\" -}}\na: b\nc: d\n{{- end }}\n"
	// The line to mend starts with a "»".
	for name, source := range map[string]string{
		"too deep":                  "a: 1\n»  b: 2",
		"one space too deep":        "a:\n  b: 1\n»   c: 2\n  d: 3",
		"one space short":           "a:\n  b: 1\n» c: 2\n  d: 3",
		"the first key of a block":  "a:\n»   b: 1\n  c: 2",
		"a parent":                  "a:\n»    b:\n    c: 1\n    d: 1\n  e: 2",
		"a key that left its block": "a:\n  b: 1\n»c: 2\n  d:\n    e: 1",
		"an item":                   "a:\n  - b: 1\n    c: 1\n»   - b: 2\n  - b: 3",
		"a tab":                     "a:\n  b: 1\n»\tc: 2",
		"a tab in a block":          "a: |\n  b\n  c\n»\td",
		"no colon":                  "a:\n  b: 1\n»  c 2\n  d: 3",
		"no colon in the first key": "a:\n»  b 1\n  c: 2",
		"an open quote":             "a:\n»  b: \"1\n  c: 2\n  d: \"3\"\n  e: 4",
		"an open bracket":           "»a: [1\nb: 2",
		"an unknown alias":          "a: 1\n»b: *c\nd: 1",
		"a repeated key":            "a: 1\n{{ if true }}\n»a: 2\n{{ end }}",
		"a key repeated by a loop":  "{{- range .parameters.list }}\n»a: {{ . }}\n{{- end }}",
		"no object":                 "{{/* a\ncomment */}}\n---\n»- a",
		"no kind":                   "{{- if false }}\na: 1\n{{- end }}\n---\n»apiVersion: v1\nmetadata: {name: b}",
		"no name":                   "---\napiVersion: v1\nkind: Pod\n»metadata:\nname: b",
		"an item of a List":         "---\nkind: List\nitems:\n{{- range .parameters.list }}\n- apiVersion: v1\n»  kind: 1\n{{- end }}",
		"after a loop":              "{{- range .parameters.list }}\n{{ . }}: 1\n{{- end }}\n» z: 1",
		"in a loop":                 "a:\n{{- range .parameters.list }}\n  - b: {{ . }}\n»     c: 1\n{{- end }}",
		"in an else":                "{{- if false }}\na: 1\n{{- else }}\na: 2\n» b: 1\n{{- end }}",
		"after toYaml":              "a:\n  {{- toYaml .parameters.map | nindent 2 }}\n» b: 1",
		"a wrong nindent":           "a:\n  z: 1\n»  {{- toYaml .parameters.map | nindent 4 }}",
		"indent for nindent":        "a:\n  z: 1\n»  {{- toYaml .parameters.map | indent 2 }}",
		"no nindent":                "»a: {{ toYaml .parameters.map }}",
		"a trimmed line break":      "a: 1\n»{{- if true -}}\nb: 2\n{{- end }}",
		"after a string of lines":   "a: |\n  {{- .parameters.text | nindent 2 }}\nb: {{ .parameters.text }}\n» c: 1",
		"after lines written out":   "{{ .parameters.snippet }}\nb: 1\n» c: 1",
		"after a line separator":    "a: \"b\u2028c\"\nd: 1\n» e: 1",
		"a wrong include":           labels + "z:\n  y: 1\n»  {{- include \"labels\" . | nindent 3 }}",
		"after an include":          labels + "z:\n  {{- include \"labels\" . | nindent 2 }}\n» y: 1",
		"inside an include":         "{{- define \"d\" }}\na: b\n» c: d\n{{- end }}\nz:\n  {{- include \"d\" . | nindent 2 }}",
		"inside two includes":       "{{- define \"d\" }}\na: b\n»a: d\n{{- end }}{{ define \"e\" }}e:\n{{ include \"d\" . | indent 2 }}{{ end }}\n{{ include \"e\" . }}",
		"inside a template":         "{{- define \"d\" }}\na: b\n» c: d\n{{- end }}\n{{ template \"d\" }}",
		"a value that breaks it":    "a: 1\n»b: {{ .parameters.odd }}\nc: 1",
		"beside a random value":     "a: |{{ (genCA \"a\" 1).Cert | nindent 2 }}\nb: 1\n» c: 1",
		"an action that fails":      "a: 1\n»b: {{ .parameters.none }}",
		"an open action":            "»a: {{ .instance.name\nb: {{ .instance.name }}",
		"an open action at the end": "»a: {{ .instance.name\n\n",
		"a block without an end":    "{{ if true }}\n{{ end }}\n»{{ range .parameters.list }}\na: 1\nb: 2\n",
		"an inner one without":      "{{ if true }}\n»  {{ with 1 }}\na: 1\n{{ end }}\nb: 2\n",
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			before, after, _ := strings.Cut(header+source, "»")
			want := fmt.Sprintf("template: gotemplate:%d:", 1+strings.Count(before, "\n"))
			if _, failure := Run(listedInput(strings.ReplaceAll(before+after, "\n", lineEnd))); failure == nil || !strings.HasPrefix(failure.Message, want) {
				t.Errorf("%s, with %q: got %v, want %s", name, lineEnd, failure, want)
			}
		}
	}
}

func TestAFaultOfValuesNamesItsLine(t *testing.T) {
	in := listedInput("{{/* a\ncomment */}}\n{{- range .parameters.list }}\n{{ . }}: 1\n{{- end }}\n z: 1")
	in.Chart = &helm.Chart{}
	_, err := chartValues(in, newOutside(in, map[string]any{}))
	if want := "template: valuesTemplate:6: invalid YAML: mapping values are not allowed in this context"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAListingHasStringsAndNoRandomValue(t *testing.T) {
	in := listedInput("{{ $n := randInt 0 2 }}a: {{ .parameters.text }}/{{ $n }}/{{ now | date \"2006\" }}\n{{ if false }}\n{{ end }}b: {{ .instance.name }}")
	in.List = true
	var got []string
	for _, line := range mustRender(t, in).Listing.Lines {
		got = append(got, fmt.Sprint(line.Origin, " ", line))
	}
	if want := []string{"1 a: one\ntwo\nthree/[redacted]/[redacted]", "3 b: web"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// drawMapping writes a sound template whose blocks have two keys at least. Its own keys start with a "k".
func drawMapping(t *rapid.T, depth int, keys *int) (lines []string) {
	indent := strings.Repeat("  ", depth)
	key := func() string {
		*keys++
		return fmt.Sprintf("%sk%d:", indent, *keys)
	}
	nindent := fmt.Sprintf(" | nindent %d }}", 2*depth+2)
	for range rapid.IntRange(2, 4).Draw(t, "keys") {
		switch form := rapid.IntRange(0, 7).Draw(t, "form"); {
		case form == 0 && depth < 3:
			lines = slices.Concat(lines, []string{key()}, drawMapping(t, depth+1, keys))
		case form == 1:
			lines = append(lines, "{{- if false }}", "skipped: 1", "{{- else }}", key()+" 1", "{{- end }}")
		case form == 2:
			lines = append(lines, key(), "{{- range .parameters.list }}", indent+"  {{ . }}: 1", "{{- end }}")
		case form == 3:
			lines = append(lines, key(), "{{- toYaml .parameters.map"+nindent)
		case form == 4:
			lines = append(lines, key(), `{{- include "d" .`+nindent)
		case form == 5:
			lines = append(lines, "{{/* a", "comment */}}", "", key()+" {{ .parameters.text }}")
		default:
			lines = append(lines, key()+` "a"`)
		}
	}
	return lines
}

func TestTheLineThatWasBrokenIsNamed(t *testing.T) {
	breaks := map[string]func(string) string{
		"a space more": func(line string) string { return " " + line },
		"a space less": func(line string) string { return strings.TrimPrefix(line, " ") },
		"a tab":        func(line string) string { return "\t" + strings.TrimLeft(line, " ") },
		"a colon more": func(line string) string { return strings.Replace(line, ":", ": a: b:", 1) },
		"no quote":     func(line string) string { return strings.TrimSuffix(line, `"`) },
	}
	rapid.Check(t, func(t *rapid.T) {
		lines, keys := []string{`{{- define "d" -}}`, "a: b", "c: d", "{{- end }}"}, 0
		for range rapid.IntRange(1, 3).Draw(t, "documents") {
			lines = slices.Concat(lines, []string{"---", "apiVersion: v1", "kind: A", "metadata:", "  name: a"}, drawMapping(t, 0, &keys))
		}
		mustRender(t, listedInput(strings.Join(lines, "\n")))
		key := fmt.Sprintf("k%d:", rapid.IntRange(1, keys).Draw(t, "key"))
		at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, key) })
		sound := lines[at]
		if lines[at] = breaks[rapid.SampledFrom(slices.Sorted(maps.Keys(breaks))).Draw(t, "break")](sound); lines[at] != sound {
			mustFail(t, listedInput(strings.Join(lines, "\n")), fmt.Sprintf("template: gotemplate:%d: ", at+1))
		}
	})
}

func FuzzListing(f *testing.F) {
	for _, seed := range []string{
		header + "a: 1\n b: {{ .parameters.text }}", "{{ define \"d\" }}a\r\n- b{{ end }}{{ include \"d\" . | nindent 2 }}\n---\n'", "{{ if 1 }}\n{{ .a\n", "{{ .parameters.snippet }}\r\t",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		// These can make a short template run for long.
		if regexp.MustCompile(`range|until|repeat|seq|gen|rand|\d{4}`).MatchString(source) {
			t.Skip()
		}
		_, failure := Run(listedInput(source))
		if failure != nil && (strings.Contains(failure.Message, "the render panicked") || failure.Fault.Line > 1+strings.Count(source, "\n")) {
			t.Errorf("%v", failure)
		}
	})
}
