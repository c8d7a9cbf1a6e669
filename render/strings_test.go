package render

import (
	"encoding/base64"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// stringSlot is a place for $x in the field v.
type stringSlot struct {
	source string
	// unquoted is set where the value is a whole scalar without quotes.
	unquoted bool
	// around gives the field from the value. If it is nil, they are the same.
	around func(x any) any
}

func between(before, after string) func(any) any {
	return func(x any) any { return before + x.(string) + after }
}

func inList(x any) any { return []any{x, "end"} }

func inMap(x any) any { return map[string]any{"a": x, "b": "end"} }

func asKey(x any) any { return map[string]any{x.(string): "end"} }

var stringSlots = []stringSlot{
	{source: "v: {{ $x }}", unquoted: true},
	{source: "v: {{ $x }} # {{ $x }}", unquoted: true},
	{source: "u: &a {{ $x }}\nv: *a", unquoted: true},
	{source: "v:\n- {{ $x }}\n- end", unquoted: true, around: inList},
	{source: "v: [{{ $x }}, end]", unquoted: true, around: inList},
	{source: "v: {a: {{ $x }}, b: end}", unquoted: true, around: inMap},
	{source: "v:\n  {{ $x }}: end", around: asKey},
	{source: "v: { {{ $x }}: end}", around: asKey},
	{source: "v: image:{{ $x }}/end", around: between("image:", "/end")},
	{source: `v: "{{ $x }}"`},
	{source: `v: '{{ $x }}'`},
	{source: `v: "a\t{{ $x }} b"`, around: between("a\t", " b")},
	{source: "v: !!str {{ $x }}"},
	{source: "v: |-\n  {{ $x }}"},
	{source: "v: >-\n  {{ $x }}"},
	{source: "v: |-\n{{ indent 2 $x }}"},
	{source: "v: |\n  a\n  {{- nindent 2 $x }}\n  b", around: between("a\n", "\nb\n")},
	{source: "v: {{ quote $x }}"},
	{source: "v: {{ squote $x }}"},
	{source: "v: {{ toJson $x }}"},
	{source: "v: {{ toYaml $x }}"},
	{source: `{{ dict "v" $x | toYaml }}`},
	{source: `v: {{ $x | default "" | toString }}`, unquoted: true},
	{source: "v: {{ $x | b64enc | b64dec }}", unquoted: true},
	{source: "v: {{ with $y := list $x }}{{ first $y }}{{ end }}", unquoted: true},
	{source: `{{ printf "v: [%s, end]" $x }}`, unquoted: true, around: inList},
	{source: `v: {{ include "map" $x | trim | nindent 2 }}`, unquoted: true, around: inMap},
	{source: `v: {{ include "map" $x | fromYaml | toJson }}`, unquoted: true, around: inMap},
	{source: `v: { {{ template "member" $x }}, b: end}`, unquoted: true, around: inMap},
}

const slotHelpers = "{{ define \"map\" }}\na: {{ . }}\nb: end\n{{ end }}{{ define \"member\" }}a: {{ . }}{{ end }}"

var keepsItsReading = regexp.MustCompile(`^(true|false|0|-?[1-9][0-9]*)$`)

func (s stringSlot) check(t failer, text string, untrusted bool) {
	t.Helper()
	var want any = text
	if s.unquoted && keepsItsReading.MatchString(text) {
		want = decoded(t, text)
	}
	if s.around != nil {
		want = s.around(want)
	}
	in := withTyped(slotHelpers+header+s.source+"\nw: end\n", api.TypeString, text)
	in.Parameters[0].Untrusted = untrusted
	body := bodyOf(t, mustRender(t, in))
	delete(body, "u")
	if diff := cmp.Diff(map[string]any{"v": want, "w": "end"}, body); diff != "" {
		t.Fatalf("%s with %q, untrusted %t (-want +got):\n%s", s.source, text, untrusted, diff)
	}
}

var yamlLookalikes = []string{
	"", "16.10", "no", "True", "~", "null", "0x10", "0o7", "1e3", "007", "+1", "-0", "1_000", ".inf", "2026-01-02", "12:30", "<<", "=",
	`{"a": 1}`, "[a]", "*a", "&a b", "!!binary YQ==", "a: b", "- a", "#", "a #b", "  a", "a  ", " ", "|", "---", `C:\new`, `"a"`, "it's",
	"a\nb", "a\n", "\n", " a\n\n  b\n\n", "a\r\nb", "\x00\x7f\u0085", "true", "false", "0", "-12", "123456789012345678901234567890",
}

func TestWhatLooksLikeYAMLStaysAString(t *testing.T) {
	t.Parallel()
	for _, slot := range stringSlots {
		for _, text := range yamlLookalikes {
			slot.check(t, text, true)
			slot.check(t, text, false)
		}
	}
}

func TestAnyStringArrivesUnchanged(t *testing.T) {
	t.Parallel()
	piece := rapid.OneOf(rapid.String(), hostileText(), rapid.SampledFrom(yamlLookalikes))
	rapid.Check(t, func(t *rapid.T) {
		text, untrusted := strings.Join(rapid.SliceOfN(piece, 1, 3).Draw(t, "pieces"), ""), rapid.Bool().Draw(t, "untrusted")
		for _, slot := range stringSlots {
			slot.check(t, text, untrusted)
		}
	})
}

func FuzzString(f *testing.F) {
	for i, text := range yamlLookalikes {
		f.Add(text, uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, slot uint8) {
		// An API server stores nothing but UTF-8.
		stringSlots[int(slot)%len(stringSlots)].check(t, strings.ToValidUTF8(text, "?"), true)
	})
}

func TestWhatIsMadeFromAString(t *testing.T) {
	for _, c := range []struct{ source, x, want string }{
		{`{{ trim $x }}`, " 16.10\n", `"16.10"`},
		{`{{ lower $x }}`, "NO", `"no"`},
		{`{{ trimPrefix "v" $x }}`, "v1.20", `"1.20"`},
		{`{{ trimPrefix "v" $x }}`, "v", `""`},
		{`{{ trimPrefix "v" $x }}`, "v3", `3`},
		{`{{ $x }}.{{ $x }}`, "10", `"10.10"`},
		{`{{ $x }}00`, "1", `100`},
		{`{{ printf "%s.%s" $x $x | trunc 63 | trimSuffix "-" }}`, "10", `"10.10"`},
		{`{{ splitList "," $x | last }}`, "a,1.10", `"1.10"`},
		{`[{{ splitList "," $x | join ", " }}]`, "no,a: b", `["no","a: b"]`},
		{`{{ $x | nindent 2 }}`, "16.10", `"16.10"`},
		{`{{ eq $x "16.10" | ternary "16.10" "" }}`, "16.10", `16.1`},
		{`'{{ replace "'" "''" $x }}'`, "it's", `"it's"`},
		{`"{{ replace "\\" "\\\\" $x }}"`, `a\b`, `"a\\b"`},
		{`{{ printf "%q" $x }}`, "a\"\n", `"a\"\n"`},
		{`{{ fromYaml $x | toJson }}`, "a: 1", `{"a":1}`},
		{`{{ fromJson $x | toJson }}`, `{"a": 1}`, `{"a":1}`},
		{`!!float {{ $x }}`, "0.5", `0.5`},
		{`[&{{ $x }} 1, *{{ $x }}]`, "name", `[1,1]`},
		{`a {{ $x }}`, "", `"a"`},
		{"\n  a: 1\n  {{ $x }}\n{{ indent 2 $x }}", "", `{"a":1}`},
		{"|\n{{ indent 2 $x }}\n", "a\nb\n", `"a\nb\n"`},
		{"|\n  key:\n{{ indent 4 $x }}\n", "a\n b", `"key:\n  a\n   b\n"`},
	} {
		checkField(t, withTyped(header+"v: "+c.source, api.TypeString, c.x), c.want)
	}
}

func TestAnEmptyStringAtTheEndOfATextSparesTheOthers(t *testing.T) {
	in := withTyped(header+`v: {{ printf "a: %s\nb: %s" $x .parameters.other | trim | nindent 2 }}`, api.TypeString, "16.10")
	in.Parameters[1] = Parameter{Name: "other", Type: api.TypeString, Data: ""}
	checkField(t, in, `{"a":"16.10","b":null}`)
}

func TestAStringThatASchemaDeclaresStaysAString(t *testing.T) {
	in := withTyped(header+"v: [{{ $x.tag }}, {{ first $x.list }}, {{ $x.map.a }}, {{ $x.none }}, {{ toJson $x.map }}]", api.TypeObject,
		decoded(t, `{"tag": "16.10", "list": ["no"], "map": {"a": "~", "b": ""}, "none": ""}`))
	in.Parameters[0].Schema = []byte(`{"properties": {"tag": {"type": "string"}, "none": {"type": "string"},
		"list": {"items": {"type": "string"}}, "map": {"additionalProperties": {"type": "string"}}}}`)
	checkField(t, in, `["16.10","no","~","",{"a":"~","b":""}]`)
}

func TestABackslashBetweenDoubleQuotesStays(t *testing.T) {
	const path, want = `C:\new\"x\`, `"C:\\new\\\"x\\"`
	for source, x := range map[string]any{
		`"{{ $x }}"`:                         path,
		`"{{ $x.a }}"`:                       map[string]any{"a": path},
		`"{{ first $x }}"`:                   []any{path},
		`"{{ keys $x | first }}"`:            map[string]any{path: true},
		`"{{ trim $x }}"`:                    " " + path,
		`"{{ b64dec $x }}"`:                  base64.StdEncoding.EncodeToString([]byte(path)),
		`"{{ fromJson $x }}"`:                want,
		`{{ printf "\"%s\"" $x }}`:           path,
		`"{{ .instance.annotations.path }}"`: "",
		`{{ quote $x }}`:                     path,
	} {
		in := withValue(header+"v: "+source, x)
		in.Instance.Annotations = map[string]string{"path": path}
		checkField(t, in, want)
	}
	checkField(t, withValue(header+`v: [{{ $x }}, "{{ $x }}"]`, `{"a": "b\tc"}`), `[{"a":"b\tc"},"{\"a\": \"b\\tc\"}"]`)
}

func TestABackslashStaysInTextThatAFunctionChanges(t *testing.T) {
	const user = `CORP\tom`
	for _, c := range []struct{ source, x, want string }{
		{`"{{ printf "user=%s" $x | lower }}"`, user, `user=corp\tom`},
		{`"{{ printf "%s@x" $x | replace "CORP" "c" }}"`, user, `c\tom@x`},
		{`"{{ printf "%s %s" $x "xxxxx" | trunc 9 }}"`, user, `CORP\tom `},
		{`"{{ printf "u=%s" $x | lower | trunc 7 | upper }}"`, user, `U=CORP\`},
		{`"{{ printf "%-10s|" $x }}"`, user, `CORP\tom  |`},
		{`"{{ printf "u=%s" $x | splitList "O" | last }}"`, user, `RP\tom`},
		{`"{{ (printf "u=%s" $x | split "=")._1 }}"`, user, user},
		{`"{{ printf "a\\t%s" $x | lower }}"`, user, "a\t" + `corp\tom`},
		{`{{ printf "\"%s\"" $x | lower }}`, user, `corp\tom`},
		{`{{ printf "u=%s" $x | lower }}`, user, `u=corp\tom`},
		{`'{{ printf "u=%s" $x | lower }}'`, user, `u=corp\tom`},
		{`{{ (printf "a: \"%s\"" $x | lower | fromYaml).a | quote }}`, user, `corp\tom`},
		{`"{{ printf "u=%s" $x | replace "\\" "\\\\" }}"`, user, `u=CORP\tom`},
		{`"{{ printf "u=%s" $x | replace "A\\" "" }}"`, `A\b\t`, `u=b\t`},
		{`"{{ printf "u=%s" $x | lower | upper }}"`, `a\"b"`, `U=A\"B"`},
		{`"{{ replace "\n" "\\n" $x }}"`, user + "\n", user + "\n"},
		{`{{ (replace "," "\n" $x | fromYaml).b | quote }}`, `a: 1,b: c\t`, `c\t`},
	} {
		want, _ := jsonvalue.Encode(c.want)
		for _, declared := range []api.ParameterType{api.TypeString, ""} {
			checkField(t, withTyped(header+"v: "+c.source, declared, c.x), string(want))
		}
	}
}

func TestABackslashDoesNotGetPastTheGuard(t *testing.T) {
	for _, source := range []string{"v: {{ $x }}", "v: {{ upper $x }}", `v: {{ printf "u=%s" $x | upper }}`, "v: |\n  {{ $x }}", `v: {{ printf "a: %s" $x | fromYaml | toJson }}`,
		`{{ define "t" }}v: {{ . }}{{ end }}{{ include "t" $x | indent 0 }}`} {
		mustFail(t, withValue(header+source, `\`+injection), refusedX)
	}
}

func TestNoFunctionMakesStructureOfAString(t *testing.T) {
	t.Parallel()
	for _, call := range libraryCalls() {
		checkInputStaysData(t, withTyped(header+leaves+`v: {{ template "leaves" (`+call+") }}\nw: end\n", api.TypeString, "a\nevil: "))
	}
}

func TestOnlyADefaultMayBeLinesOfYAML(t *testing.T) {
	in := withTyped(header+"v:\n  a: 1\n{{ indent 2 $x }}\n", api.TypeString, "b: 2\nc: [3]")
	mustFail(t, in, "parse it with fromYaml")
	in.Parameters[0].Untrusted = false
	if got := jsonvalue.Text(bodyOf(t, mustRender(t, in))); got != `{"v":{"a":1,"b":2,"c":[3]}}` {
		t.Errorf("got %s", got)
	}
}

func TestARandomValueBesideAStringIsRepeated(t *testing.T) {
	in := withTyped(header+`v: {{ printf "%s-%s" $x (randAlpha 9) }} {{ htpasswd $x $x }} {{ shuffle $x }}`, api.TypeString, "a, #b")
	if calls := mustRepeat(t, in); calls != 3 {
		t.Errorf("%d calls were recorded, want 3", calls)
	}
}
