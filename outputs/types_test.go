package outputs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/internal/object"
)

func typedField(t *testing.T, field string) *Plan {
	return compile(t, fmt.Sprintf("[{name: o, %s, fields: [{name: f, %s}]}]", service, field))
}

func TestTypes(t *testing.T) {
	for _, c := range []struct{ field, want, unresolved string }{
		{`type: integer, jsonPath: "{.spec.ports[0].port}"`, "80", ""},
		{`type: integer, jsonPath: "{.spec.values.big}"`, "9007199254740993", ""},
		{`type: integer, jsonPath: "{.absent}", default: "007"`, "7", ""},
		{`type: integer, jsonPath: "{.spec.clusterIP}", default: "1"`, "", "is not of type integer"},
		{`type: integer, jsonPath: "{.spec.ports[?(@.name=='https')].port}"`, "443", ""},
		{`type: integer, jsonPath: "{.spec.ports[*].port}"`, "", "is not of type integer"},
		{`type: number, jsonPath: "{.spec.values.million}"`, "1000000", ""},
		{`type: bool, jsonPath: "{.spec.values.no}"`, "false", ""},
		{`type: string, jsonPath: "{.spec.ports[?(@.port==443)].name}"`, "https", ""},
		{`type: string, jsonPath: "{.spec.values.none[*]}"`, "", "matches nothing"},
		{`type: array, jsonPath: "{.spec.ports[?(@.port==443)].name}"`, `["https"]`, ""},
		{`type: array, jsonPath: "{.spec.values.none[*]}"`, "[]", ""},
		{`type: array, jsonPath: "{.spec.ports[0]}"`, "", "is not of type array"},
		{`type: object, jsonPath: "{.spec.ports[?(@.port==80)]}"`, `{"name":"http","port":80}`, ""},
		{`type: bool, jsonPath: "{.kind}", default: maybe`, "", `its default "maybe" is not of type bool`},
	} {
		request := newRequest(t)
		request.EmptyLists = true
		result := typedField(t, c.field).Extract(request)
		got, unresolved := result.Values["f"]["web"], strings.Join(result.Unresolved, "; ")
		if got != c.want || !strings.Contains(unresolved, c.unresolved) || (unresolved == "") != (c.unresolved == "") {
			t.Errorf("%s: got %q and %q, want %q and %q", c.field, got, unresolved, c.want, c.unresolved)
		}
	}
}

func TestATypedValueKeepsToTheLimitOnSize(t *testing.T) {
	for _, text := range []string{"[" + strings.Repeat("1e20,", maxValueBytes/10) + "1]", strings.Repeat("a", maxValueBytes+1)} {
		request := newRequest(t)
		request.Read = func(object.Ref) (map[string]any, error) { return map[string]any{"a": text}, nil }
		if result := typedField(t, `type: array, jsonPath: "{.a}"`).Extract(request); len(result.Values) > 0 || !strings.Contains(fmt.Sprint(result.Unresolved), "32 KiB") {
			t.Errorf("%.20s: got %.200q", text, fmt.Sprint(result))
		}
	}
}

func TestATypeShowsNoSecret(t *testing.T) {
	result := typedField(t, `type: integer, jsonPath: "{.spec.args[1]}"`).Extract(requestWithSecrets(t))
	if len(result.Withheld) != 1 || strings.Contains(fmt.Sprint(result), "7351") {
		t.Errorf("got %+v", result)
	}
}
