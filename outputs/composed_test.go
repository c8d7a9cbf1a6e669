package outputs

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

func composed(t *testing.T, source, template, rest string) *Plan {
	return compile(t, fmt.Sprintf("[{name: o, %s, fields: [{name: f, template: %q, %s}]}]", source, template, rest))
}

func TestComposedValues(t *testing.T) {
	const ports = service + `, forEach: "{.spec.ports}", keyTemplate: "{.name}"`
	for _, c := range []struct{ source, template, rest, want, unresolved string }{
		{service, "postgres://{.metadata.name}.{.metadata.namespace}:{.spec.ports[0].port}", "", `{"web":"postgres://web.team-a:80"}`, ""},
		{service, "plain", "", `{"web":"plain"}`, ""},
		{service, "<{.spec.values.blank}|{.spec.values.zero}|{.spec.values.no}|{.spec.values.big}|{.spec.values.none}>", "", `{"web":"<|0|false|9007199254740993|[]>"}`, ""},
		{service, "{.spec.ports[*].port}/{.spec.ports[?(@.name=='https')].port}", "", `{"web":"80 443/443"}`, ""},
		{service, "{range .spec.ports[*]}{.name}={.port};{end}", "", `{"web":"http=80;https=443;"}`, ""},
		{service, `${"{"}{.kind}}`, "", `{"web":"${Service}"}`, ""},
		{service, "{.metadata.annotations['example.com/url']}\n", "", `{"web":"a?b<c&d\n"}`, ""},
		{service, "{.kind}:{.absent}:{.other}", "", "null", `field "f", key "web": {.absent} matches nothing in Service team-a/web`},
		{service, `{"{"}{.spec.values.nothing}`, "", "null", ": {.spec.values.nothing} matches nothing"},
		{service, "{.spec.values.none[*]}", "", "null", ": {.spec.values.none[*]} matches nothing"},
		{service, "a{range .spec.values.none[*]}b{end}", "", "null", ": {range .spec.values.none[*]} matches nothing"},
		{service, "{range .spec.ports[*]}{.a['b.c']}{end}", "", "null", ": {.a['b.c']} matches nothing"},
		{service, "{.kind}:{.absent}", "default: later", `{"web":"later"}`, ""},
		{service, "00{.spec.ports[0].port}", "type: integer", `{"web":"80"}`, ""},
		{service, "[{.spec.ports[0].port}, 1]", "type: array", `{"web":"[80,1]"}`, ""},
		{service, "x{.kind}", `type: integer, default: "1"`, "null", "x{.kind} is not of type integer"},
		{"from: {apiVersion: v1, kind: ConfigMap, name: gone}", "plain", "default: later", "null", "is absent"},
		{"fromAll: {apiVersion: apps/v1, kind: Deployment}", "{.status.availableReplicas} up", "", `{"team-a/web":"3 up","team-a/worker":"1 up"}`, `key "team-b/web"`},
		{ports, "{.__index}:{.port}", "", `{"http":"0:80","https":"1:443"}`, ""},
		{ports, "{.*}", "", `{"http":"http 80","https":"https 443"}`, ""},
	} {
		request := newRequest(t)
		request.EmptyLists = true
		result := composed(t, c.source, c.template, c.rest).Extract(request)
		got, unresolved := jsonvalue.Text(result.Values["f"]), strings.Join(result.Unresolved, "; ")
		if got != c.want || !strings.Contains(unresolved, c.unresolved) || (unresolved == "") != (c.unresolved == "") {
			t.Errorf("%s: got %s and %q, want %s and %q", c.template, got, unresolved, c.want, c.unresolved)
		}
	}
}

func TestAFaultyTemplateNamesItsField(t *testing.T) {
	for _, c := range []struct{ template, rest, want string }{
		{"{.a", "", "unclosed action"},
		{"{{ .a }}", "", "a query looks like {.metadata.name}"},
		{`{"host": "{.a}"}`, "", `a literal { is written {"{"}`},
		{"${HOME}", "", `unexpected word "HOME"`},
		{"{range .a[*]}", "", "has no {end}"},
		{"a", `jsonPath: "{.a}"`, "exactly one of jsonPath and template"},
		{"", "", "exactly one of jsonPath and template"},
	} {
		faults := composed(t, service, c.template, c.rest).Faults()
		if len(faults) != 1 || !strings.HasPrefix(faults[0].Message, `output "o": field "f": `) || !strings.Contains(faults[0].Message, c.want) {
			t.Errorf("%s: got %v, want %q", c.template, faults, c.want)
		}
	}
}

func TestAComposedValueKeepsToTheLimitOnSize(t *testing.T) {
	for template, fits := range map[string]bool{"{.a}{.a}": true, "{.a}{.a}!": false, "{.a}{.a}{.a}": false} {
		request := newRequest(t)
		request.Read = func(object.Ref) (map[string]any, error) {
			return map[string]any{"a": strings.Repeat("a", maxValueBytes/2)}, nil
		}
		result := composed(t, service, template, "default: a").Extract(request)
		if (len(result.Values) > 0) != fits || strings.Contains(fmt.Sprint(result.Unresolved), "32 KiB") == fits {
			t.Errorf("%s: got %.200q", template, fmt.Sprint(result))
		}
	}
}

func TestEachQueryOfATemplateIsWithheld(t *testing.T) {
	for template, query := range map[string]string{
		"{.spec.owner}@{.spec.url}":                   "{.spec.url}",
		"{.absent}@{.spec.url}":                       "{.spec.url}",
		"a{.status.encoded}":                          "{.status.encoded}",
		"{range .spec.env[*]}{.value}{end}":           "{.value}",
		"{range .spec.env[?(@.value=='admin')]}{end}": "{range .spec.env[?(@.value=='admin')]}",
		"a{.spec.env[?(@.value=='wrong')].name}":      "{.spec.env[?(@.value=='wrong')].name}",
	} {
		result := composed(t, service, template, "default: a").Extract(requestWithSecrets(t))
		if len(result.Values) > 0 || len(result.Withheld) != 1 || !strings.Contains(result.Unresolved[0], ": "+query+" is withheld") {
			t.Errorf("%s: got %+v", template, result)
		}
	}
	result := composed(t, service, "{.spec.owner}@{.status.host}/{range .spec.env[*]}{.name},{end}", "").Extract(requestWithSecrets(t))
	if got := result.Values["f"]["web"]; got != "admin@db.example.com/added,user,role," {
		t.Errorf("got %+v", result)
	}
}

// Whatever the Secret's value is, the outputs and their messages are the same.
func TestNoResultDependsOnASecret(t *testing.T) {
	queries := rapid.SampledFrom([]string{
		"{.spec.pin}", "{.spec.pin.a}", "{.spec.public}", "{.absent}", "{.spec.*}", "{..name}", "{..guess}", "{.spec.byKey.guess}", "{.spec.byKey['7']}", "{.spec.words[1]}",
		"{.spec.env[?(@.value=='guess')].name}", "{.spec.env[?(@.value!='guess')].name}", "{.spec.env[?(@.value<'h')].name}", "{.spec.env[?(@.name==@.value)].name}",
		"{.spec.env[?(@.value)].name}", "{.spec.env[?(@.name=='guess')].value}", "{.spec.words[?(@=='guess')]}", "{.spec.env}", "{.spec.words}", "{.value}", "{.name}",
	})
	extract := func(plan *Plan, secret string) Result {
		var words []any
		for word := range strings.SplitSeq(secret, " ") {
			words = append(words, word)
		}
		request := newRequest(t)
		request.Read = func(object.Ref) (map[string]any, error) {
			return map[string]any{"spec": map[string]any{
				"public": "1", "pin": secret, "byKey": map[string]any{secret: "1"}, "words": words, "env": []any{map[string]any{"name": "guess", "value": secret}},
			}}, nil
		}
		request.Status.SecretFields = &api.SecretFields{Kinds: []string{"Service"}}
		for _, path := range []string{"/.spec/.pin", "/.spec/.byKey", "/.spec/.words", "/.spec/.env/=guess/.value"} {
			request.Status.SecretFields.Fields = append(request.Status.SecretFields.Fields, api.SecretField{Object: "Service web", Path: path})
		}
		return plan.Extract(request)
	}
	rapid.Check(t, func(t *rapid.T) {
		spec := api.OutputField{Name: "f", JSONPath: queries.Draw(t, "query"), Type: rapid.SampledFrom([]api.ParameterType{"", api.TypeInteger}).Draw(t, "type")}
		if rapid.Bool().Draw(t, "composed") {
			spec.JSONPath, spec.Template = "", spec.JSONPath+queries.Draw(t, "second")
		}
		if rapid.Bool().Draw(t, "default") {
			spec.Default = new("0")
		}
		output := api.Output{Name: "o", From: &api.OutputFrom{APIVersion: "v1", Kind: "Service", Name: "web"}, Fields: []api.OutputField{spec}}
		if rapid.Bool().Draw(t, "iterates") {
			output.ForEach, output.KeyTemplate = queries.Draw(t, "forEach"), "{.__index}"
		}
		plan := Compile([]api.Output{output})
		want := extract(plan, "guess")
		for _, secret := range []string{"7", "two words", "zz"} {
			if got := extract(plan, secret); !reflect.DeepEqual(got, want) {
				t.Fatalf("with %.20q: got %.300v, and otherwise %+v", secret, fmt.Sprint(got), want)
			}
		}
	})
}

func TestAKeyThatAStatusCopiedCannotBeGuessed(t *testing.T) {
	for _, guess := range []string{"{.status.users.longsecret}", "{.status.users.otherguess}"} {
		request := newRequest(t)
		request.Read = func(object.Ref) (map[string]any, error) {
			return map[string]any{"spec": "longsecret", "status": map[string]any{"users": map[string]any{"longsecret": true}}}, nil
		}
		request.Status.SecretFields = &api.SecretFields{Kinds: []string{"Service"}, Fields: []api.SecretField{{Object: "Service web", Path: "/.spec"}}}
		if result := composed(t, service, guess, "default: none").Extract(request); len(result.Withheld) != 1 {
			t.Errorf("%s: got %+v", guess, result)
		}
	}
}
