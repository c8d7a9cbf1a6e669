package outputs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretfields"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

// requestWithSecrets has a Service into whose lists a webhook has put items since it was rendered.
func requestWithSecrets(t *testing.T) Request {
	content := yamltest.Parse[map[string]any](t, `
metadata: {name: web, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}
spec:
  url: "db://u:hunter2@db.example.com"
  owner: admin
  env: [{name: added, value: x}, {name: user, value: admin}, {name: role, value: admin}]
  args: [--pin, "7351"]
  grown: [added, --pin, "7351"]
status: {host: db.example.com, message: "cannot log in with hunter2", encoded: aHVudGVyMg==, replicas: 1}`)
	request := newRequest(t)
	request.Read = func(object.Ref) (map[string]any, error) { return content, nil }
	request.Status.SecretFields = &api.SecretFields{Kinds: []string{"Service"}, Fields: []api.SecretField{
		{Object: "Service web", Path: "/.spec/.url", Prefix: int32(len("db://u:")), Suffix: int32(len("@db.example.com"))},
		{Object: "Service web", Path: "/.spec/.env/=user/.value"},
		{Object: "Service web", Path: "/.spec/.args/#1:2"},
		{Object: "Service web", Path: "/.spec/.grown/#1:2"},
		{Object: "Service other", Path: "/.spec/.owner"},
	}}
	return request
}

func TestWhatIsWithheld(t *testing.T) {
	const withheld = ""
	for jsonPath, want := range map[string]string{
		"{.spec.url}":                           withheld,
		"{.spec}":                               withheld,
		"{.spec.*}":                             withheld,
		"{..value}":                             withheld,
		"{.spec.env[1].value}":                  withheld,
		"{.spec.env[?(@.name=='user')].value}":  withheld,
		"{.spec.env[?(@.value=='admin')].name}": withheld,
		"{.spec.args[1]}":                       withheld,
		"{.spec.grown[2]}":                      withheld,
		"{.status}":                             withheld,
		"{.status.message}":                     withheld,
		"{.status.encoded}":                     withheld,
		"{.metadata.annotations}":               withheld,
		"{.spec.owner}":                         "admin",
		"{.spec.env[?(@.name=='role')].value}":  `["admin"]`,
		"{.spec.env[*].name}":                   `["added","user","role"]`,
		"{.spec.args[0]}":                       "--pin",
		"{.status.host}":                        "db.example.com",
		"{.status.replicas}":                    "1",
	} {
		result := compile(t, definition(service, jsonPath)).Extract(requestWithSecrets(t))
		saysSo := len(result.Withheld) == 1 && strings.Contains(result.Unresolved[0], "would show a Secret's value")
		if got := result.Values["f"]["web"]; got != want || saysSo != (want == withheld) {
			t.Errorf("%s: got %+v, want %q", jsonPath, result, want)
		}
	}
}

func TestCopiesInAStatus(t *testing.T) {
	const config, url = "user=%s\nhost=shop.example.com\npassword=%s\n", "postgres://%s:%s@h"
	for _, c := range []struct {
		format, status string
		withheld       bool
	}{
		{config, "shop.example.com", false},
		{config, "app-db-rw.shop.svc", false},
		{config, "db.app.svc", false},
		{config, `bad password "hunter2"`, true},
		{config, "bad password hunter2.", true},
		{config, "app.hunter2", true},
		{config, "no role app", true},
		{config, "Basic eDpodW50ZXIy", true},
		{url, `bad password "hunter2"`, true},
		{url, "postgres", false},
		{"%s-%s", "bad password hunter2", true},
	} {
		spec := func(user, password string) map[string]any {
			return map[string]any{"spec": map[string]any{"text": fmt.Sprintf(c.format, user, password)}}
		}
		content := spec("app", "hunter2")
		fields := new(secretfields.Comparison).Fields(secretfields.Versions{Actual: content, First: spec("hww", "obualy9"), Second: spec("ncc", "uhagre6")})
		for i := range fields {
			fields[i].Object = "Service web"
		}
		content["status"] = map[string]any{"text": c.status}
		request := newRequest(t)
		request.Read = func(object.Ref) (map[string]any, error) { return content, nil }
		request.Status.SecretFields = &api.SecretFields{Kinds: []string{"Service"}, Fields: fields}
		if result := compile(t, definition(service, "{.status.text}")).Extract(request); (len(result.Withheld) > 0) != c.withheld {
			t.Errorf("%q beside %q: got %+v", c.status, c.format, result)
		}
	}
}

func TestKeysAndElementsAreWithheld(t *testing.T) {
	for _, c := range []struct{ how, jsonPath, want string }{
		{`keyTemplate: "{.spec.url}"`, "{.spec.owner}", `{}`},
		{`forEach: "{.spec.env}", keyTemplate: "{.name}"`, "{.value}", `{"f":{"added":"x","role":"admin"}}`},
		{`forEach: "{.spec.env}", keyTemplate: "{.__index}{.value}"`, "{.name}", `{"f":{"0x":"added","2admin":"role"}}`},
		{`forEach: "{.spec.env[?(@.value=='admin')]}", keyTemplate: "{.name}"`, "{.name}", `{}`},
	} {
		result := compile(t, definition(service+", "+c.how, c.jsonPath)).Extract(requestWithSecrets(t))
		messages := strings.Join(result.Unresolved, "\n")
		if jsonvalue.Text(result.Values) != c.want || !strings.Contains(messages, "withheld") || strings.Contains(messages, "hunter2") {
			t.Errorf("%s: got %+v, want %s", c.how, result, c.want)
		}
	}
}

func TestAnUntracedKindShowsNothingNew(t *testing.T) {
	for previous, want := range map[string]string{"10.0.0.1": "10.0.0.1", "10.0.0.2": ""} {
		request := newRequest(t)
		request.MayHoldSecrets, request.Status.Outputs = true, map[string]map[string]string{"f": {"web": previous}}
		if result := compile(t, definition(service, "{.spec.clusterIP}")).Extract(request); result.Values["f"]["web"] != want {
			t.Errorf("after %s: got %+v", previous, result)
		}
	}
}
