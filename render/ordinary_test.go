package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/internal/jsonvalue"
)

const certificate = "-----BEGIN CERTIFICATE-----\nMIIB+zCC/aWg\nAwIBAgI=\n-----END CERTIFICATE-----\n"

func checkExact(t failer, source string, value any) {
	t.Helper()
	if diff := cmp.Diff(map[string]any{"v": value}, bodyOf(t, mustRender(t, withValue(header+source+"\n", value)))); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", source, diff)
	}
}

func TestAPEMIsExact(t *testing.T) {
	for _, source := range []string{
		"v: {{ quote $x }}", "v: {{ toJson $x }}", "v: {{ toYaml $x }}", "v: |\n{{ indent 2 $x }}", "v: | {{- $x | nindent 4 }}",
		"v: {{ $x | b64enc | b64dec | quote }}", `{{ dict "v" $x | toYaml }}`, `{{ dict "v" $x | toYaml | fromYaml | toYaml }}`,
		"v: |\n{{ range splitList \"\\n\" $x }}  {{ . }}\n{{ end }}", `{{ define "t" }}v: |{{ nindent 2 . }}{{ end }}{{ include "t" $x }}`,
	} {
		checkExact(t, source, certificate)
	}
}

func TestOrdinaryTemplatesAreNotRefused(t *testing.T) {
	const helpers = `{{- define "name" }}{{ printf "%s-%s" .instance.name .parameters.x | trunc 63 | trimSuffix "-" }}{{ end }}
{{- define "labels" -}}
app.kubernetes.io/name: {{ include "name" . }}
# chosen by the tenant
note: {{ .parameters.other | quote }}
{{- end }}`
	for _, c := range []struct{ source, x, want string }{
		{`{{ $x }}`, `"nginx:1.27@sha256:ab"`, `"nginx:1.27@sha256:ab"`},
		{`{{ $x }} # why`, `"https://a.example/b?c=d#e"`, `"https://a.example/b?c=d#e"`},
		{`{{ $x }}`, `"-2.5"`, `-2.5`},
		{`{{ $x }}`, `""`, `null`},
		{`{{ $x }}`, `"[\"a\", {\"b\": 1}]"`, `["a",{"b":1}]`},
		{`{{ $x }}`, `"{}"`, `{}`},
		{`{{ $x | trim | default "[]" }}`, `" [1, 2]\n"`, `[1,2]`},
		{`"{{ $x }}/{{ .parameters.other }}"`, `"a: b # c"`, `"a: b # c/a b"`},
		{`'{{ $x | replace "'" "''" }}'`, `"it's"`, `"it's"`},
		{`{{ $x | lower | replace "_" "-" | trunc 7 }}.svc`, `"My_App x y"`, `"my-app .svc"`},
		{`{{ regexReplaceAll "[^a-z]+" $x "-" }}`, `"a: b"`, `"a-b"`},
		{`{{ $x | b64enc }}`, `"a\n"`, `"YQo="`},
		{`{{ $x | urlquery }}`, `"a b"`, `"a+b"`},
		{`{{ $x | nospace | title | quote }}`, `"a: b"`, `"A:B"`},
		{`{{ if eq $x "a b" }}[1]{{ else }}{b: 2}{{ end }}`, `"a b"`, `[1]`},
		{`{{ ternary "[1]" "{}" (contains ":" $x) }}`, `"a:b"`, `[1]`},
		{`{{ $x | default "a" | quote }}`, `""`, `"a"`},
		{`{{ (toDate "2006" "2026").Format $x | quote }}`, `"Jan 2: 2006"`, `"Jan 1: 2026"`},
		{`{{ $x.Format }}`, `{"Format": "a b"}`, `"a b"`},
		{`{{ add (atoi $x) 1 }}`, `"2"`, `3`},
		{`&a {{ $x }}` + "\n" + `# {{ $x }}`, `"a b"`, `"a b"`},
		{`[&a {b: {{ $x }} }, {<<: *a, c: 1}]`, `"a b"`, `[{"b":"a b"},{"b":"a b","c":1}]`},
		{`{{ range splitList "," $x }}` + "\n" + `- {{ trim . | quote }}{{ end }}`, `"a b, c:d"`, `["a b","c:d"]`},
		{`[{{ join ", " $x }}]`, `["a b", "c", 1]`, `["a b","c",1]`},
		{`{{ $x | sortAlpha | uniq | toJson }}`, `["z z", "a a", "z z"]`, `["a a","z z"]`},
		{`{{ range list "m: 1" (printf "%s: 2" $x) | sortAlpha }}{{ nindent 2 . }}{{ end }}`, `"a b"`, `{"a b":2,"m":1}`},
		{`{{ range $k, $v := $x }}` + "\n" + `  x-{{ upper $k }}: {{ toJson $v }}{{ end }}`, `{"a b": [1], "c": "d"}`, `{"x-A B":[1],"x-C":"d"}`},
		{`{{ toJson $x }}`, `{"a b": 1, "c d": "e", "f g": 2, "h i": "j", "k l": ""}`, `{"a b":1,"c d":"e","f g":2,"h i":"j","k l":""}`},
		{`{{ toYaml $x | nindent 2 }}`, `{"<<": {"a": "on"}, "1": null, "no": "004"}`, `{"1":null,"<<":{"a":"on"},"no":"004"}`},
		{`{{ merge (dict "a" "b c") $x | toYaml | nindent 2 }}`, `{"a": 1, "d e": "f: g"}`, `{"a":"b c","d e":"f: g"}`},
		{`{{ omit $x "a b" | toJson | quote }}`, `{"a b": 1, "c": "d"}`, `"{\"c\":\"d\"}"`},
		{`|{{ toYaml $x | nindent 2 }}`, `{"a": "b: c"}`, `"a: 'b: c'\n"`},
		{`{{ fromYaml $x | toYaml | nindent 2 }}`, `"a:\n- b: c\n"`, `{"a":[{"b":"c"}]}`},
		{`{{ $x | b64dec | fromJson | toJson }}`, `"eyJhIjoiYiJ9"`, `{"a":"b"}`},
		{`{{ fromYaml $x | toJson }}`, `""`, `{}`},
		{`{{ include "labels" . | nindent 2 }}`, `"db"`, `{"app.kubernetes.io/name":"web-db","note":"a b"}`},
		{`{{ include "labels" . | fromYaml | toJson }}`, `"db"`, `{"app.kubernetes.io/name":"web-db","note":"a b"}`},
		{`{{ range include "labels" . | splitList "\n" }}{{ nindent 2 . }}{{ end }}`, `"d b"`, `{"app.kubernetes.io/name":"web-d b","note":"a b"}`},
		{`{{ include "labels" . | sha256sum | len }}`, `"db"`, `64`},
		{`{{ printf "\n  a: %q\n  b: %d" $x 1 }}`, `"c\nd"`, `{"a":"c\nd","b":1}`},
		{`{{ index .instance.labels "absent" | default $x }}{{ index .instance.annotations "absent" }}`, `"a"`, `"a"`},
		{`[{{ $x.a }}, {{ $x.b }}, {{ quote $x.a }}, {{ mulf $x.a 1000 }}]`, `{"a": 1e6, "b": 9007199254740993}`, `[1000000,9007199254740993,"1000000",1000000000]`},
		{`{{ toYaml $x | nindent 2 }}`, `[1000000, 9007199254740993, 123456789012345678901234567890]`, `[1000000,9007199254740993,123456789012345678901234567890]`},
	} {
		t.Run(c.source, func(t *testing.T) {
			body := bodyOf(t, mustRender(t, withValue(helpers+header+"v: "+c.source+"\n", decoded(t, c.x))))
			if got := jsonvalue.Text(body); got != `{"v":`+c.want+"}" {
				t.Errorf("got %s, want v to be %s", got, c.want)
			}
		})
	}
}

func anyJSON(text *rapid.Generator[string], depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{text.AsAny(), rapid.Int64().AsAny(), rapid.SampledFrom([]any{nil, true, 0.5})}
	if depth > 0 {
		inner := anyJSON(text, depth-1)
		choices = append(choices, rapid.MapOfN(text, inner, 0, 5).AsAny(), rapid.SliceOfN(inner, 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestEncodedValuesAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkExact(t, "v: {{ quote $x }}", hostileText().Draw(t, "text"))
		value := rapid.MapOfN(hostileText(), anyJSON(hostileText(), 2), 0, 6).Draw(t, "value")
		checkExact(t, "v: {{ toYaml $x | nindent 2 }}", value)
		checkExact(t, "v: {{ toYaml $x | fromYaml | toYaml | nindent 6 }}", value)
		checkExact(t, "v: {{ toJson $x }}", value)
	})
}
