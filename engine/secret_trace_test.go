package engine

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretfields"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/random"
)

// tracedFields renders a ConfigMap with these data, where .parameters.password and the Secret "db" hold a value.
func tracedFields(t *testing.T, value, before, data string) (paths []string, renders int) {
	t.Helper()
	s := newScene(t)
	s.secret.value = value
	s.template.Spec.GoTemplate = before + "\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  " + data + "\n"
	in := s.inputs(t)
	if strings.Contains(data, "lookup") {
		in.noteAnswer(external.Lookup{APIVersion: "v1", Kind: "Secret", Namespace: "shop", Name: "db"},
			fmt.Appendf(nil, `{"metadata": {"name": "db"}, "data": {"k": %q}}`, base64.StdEncoding.EncodeToString([]byte(value))))
	}
	run := func(_ context.Context, input render.Input) (render.Result, error) {
		renders++
		result, failure := render.Run(input)
		if failure != nil {
			return result, failure
		}
		return result, nil
	}
	input := in.RenderInput()
	result, err := run(t.Context(), input)
	if err != nil {
		t.Fatal(err)
	}
	input.Random = random.Input{Log: result.Random.Log}
	isConfigMap := func(rendered object.Rendered) bool { return rendered.Kind == "ConfigMap" }
	found, err := trace{input: input, actual: result.Objects, render: run, matters: isConfigMap}.run(t.Context(), in.secretSources(result.Random))
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range found[len(result.Objects)-1] {
		paths = append(paths, secretfields.Describe(field.Path))
	}
	return slices.Compact(paths), renders
}

func TestWhereASecretsValueLands(t *testing.T) {
	const (
		p     = ".parameters.password"
		found = `(lookup "v1" "Secret" "shop" "db")`
		// Every decoy fails this.
		guard  = `{{ if not (contains "hunter2" ` + p + `) }}{{ fail "no" }}{{ end }}`
		hashed = "creds-{{ sha256sum " + p + " | trunc 6 }}"
		named  = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: "
		secret = "\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {k: {{ $v | quote }} }"
	)
	hexToken := strings.Repeat("0a1b2c3d", 8)
	for name, c := range map[string]struct{ value, before, data, want string }{
		"as it is, beside an equal text": {value: "admin", data: "a: {{ " + p + " }}\n  b: admin", want: "data.a"},
		"one letter":                     {value: "x", data: "a: {{ " + p + " }}\n  b: x", want: "data.a"},
		"only punctuation":               {value: "!?", data: "a: {{ quote " + p + " }}", want: "data.a"},
		"a number":                       {value: "5432", data: "a: {{ add " + p + " 1 | quote }}", want: "data.a"},
		"a bool":                         {value: "true", data: "a: {{ quote " + p + " }}\n  b: \"true\"", want: "data.a"},
		"encoded twice":                  {value: "hunter2", data: "a: {{ b64enc " + p + " | b64enc }}", want: "data.a"},
		"in a URL":                       {value: "hunter2", data: `a: {{ printf "db://u:%s@host" ` + p + " | quote }}", want: "data.a"},
		"in hexadecimal":                 {value: "hunter2hunter2", data: `a: {{ printf "%x" ` + p + " | quote }}", want: "data.a"},
		"cut short":                      {value: "hunter2", data: "a: {{ trunc 2 " + p + " }}", want: "data.a"},
		"decoded":                        {value: "aHVudGVyMg==", data: "a: {{ b64dec " + p + " }}", want: "data.a"},
		"a member of JSON":               {value: `{"user": "bob"}`, data: "a: {{ (fromJson " + p + ").user }}\n  b: bob", want: "data.a"},
		"picked out by a pattern":        {value: "pin=73519;", data: `a: {{ regexFind "pin=[0-9]+" ` + p + ` | trimPrefix "pin=" | quote }}`, want: "data.a"},
		"a token that looks like a hash": {value: hexToken, data: "a: {{ quote " + p + " }}", want: "data.a"},
		"a key":                          {value: "hunter2", data: "{{ " + p + " }}: x", want: "data"},
		"behind a branch on itself":      {value: "hunter2", data: `b: x{{ if eq ` + p + ` "hunter2" }}` + "\n  a: {{ " + p + " }}{{ end }}", want: "data.a"},
		"where a decoy is refused":       {value: "hunter2", data: `a: {{ if ne ` + p + ` "hunter2" }}{{ fail "no" }}{{ end }}{{ b64enc ` + p + " }}\n  b: x", want: "data.a"},
		"looked up":                      {value: "admin", data: "a: {{ " + found + ".data.k | b64dec }}\n  b: admin", want: "data.a"},

		"a member of YAML": {
			value: "user: admin\npassword: a!b#c1x\n", data: "a: {{ (fromYaml " + p + ").password | quote }}\n  password: {{ print `admin` }}", want: "data.a",
		},
		"a URL with an escape": {
			value: "postgres://app:p%2Fw0rd@db/shop", data: "a: {{ (urlParse " + p + ").userinfo | quote }}\n  b: {{ print `shop` }}", want: "data.a",
		},
		"only escapes": {value: "db://%2F%2B@h", data: "a: {{ (urlParse " + p + ").userinfo | quote }}", want: "data.a"},
		"a guard on the scheme": {
			value: "postgres://app:pw@db", before: `{{ if not (hasPrefix "postgres://" ` + p + `) }}{{ fail "no" }}{{ end }}`, data: "a: {{ print `postgres` }}",
		},
		"after a key": {
			value: "host=db;password=a!b#c1x;", data: `a: {{ regexFind "password=[^;]+" ` + p + ` | trimPrefix "password=" | quote }}`, want: "data.a",
		},
		"a line of dotenv": {
			value: "U=bob\nPW=a!b", want: "data.a",
			data: `b: x{{ range splitList "\n" ` + p + ` }}{{ if hasPrefix "PW=" . }}` + "\n  a: {{ trimPrefix `PW=` . | quote }}{{ end }}{{ end }}",
		},
		"the start of a password that looks like a key": {value: "Xk3p9=Qz", data: "a: {{ trunc 5 " + p + " }}", want: "data.a"},
		"a password that is only a key":                 {value: "data: ", data: "a: {{ quote " + p + " }}", want: "data.a"},

		"no decoy, and a piece":       {value: "hunter2;a!b#c1x", before: guard, data: `a: {{ splitList ";" ` + p + " | last | quote }}", want: "data.a"},
		"no decoy, and a short piece": {value: "hunter2;x1", before: guard, data: `a: {{ splitList ";" ` + p + " | last | quote }}", want: "data.a"},
		"no decoy, and the author's":  {value: "hunter2 service", before: guard, data: "serviceName: web\n  a: service\n  b: [service]"},
		"no decoy, and both":          {value: "hunter2", before: guard, data: "a: {{ " + p + " }}\n  b: hunter2", want: "data.a"},
		"no decoy, and both under one key": {
			value: "hunter2", before: guard, data: "a: {v: {{ " + p + " }} }\n  b: {v: hunter2}", want: "data.a.v data.b.v",
		},
		"no decoy, and the author's in another object": {
			value: "hunter2", before: guard + "\n" + named + "s\nstringData: {a: hunter2}", data: "a: {{ " + p + " }}", want: "data.a",
		},
		"the author's, behind a branch": {value: "admin", data: `b: x{{ if eq ` + p + ` "admin" }}` + "\n  admin: admin{{ end }}"},

		"a short checksum in a name":  {value: "hunter2", before: named + hashed, data: "a: " + hashed},
		"a short checksum in no name": {value: "hunter2", data: "a: " + hashed, want: "data.a"},
		"the value in a name":         {value: "abc123", before: named + "s-{{ " + p + " }}", data: "a: s-{{ " + p + " }}", want: "data.a"},

		"a checksum":             {value: "hunter2", data: "a: {{ sha256sum " + p + " | quote }}"},
		"a short checksum":       {value: "hunter2", data: "a: v-{{ sha256sum " + p + " | trunc 8 }}"},
		"a branch":               {value: "hunter2", data: `a: {{ if eq ` + p + ` "hunter2" }}weak{{ else }}strong{{ end }}`},
		"a field that it causes": {value: "hunter2", data: `b: x{{ if eq ` + p + ` "hunter2" }}` + "\n  a: weak{{ end }}"},
		"the name of a Secret":   {value: "admin", data: "a: {{ " + found + ".metadata.name }}"},

		"random, and in a Secret":   {before: "{{ $v := randAlphaNum 12 }}" + secret, data: "a: x{{ upper $v }}\n  b: {{ randAlpha 12 }}", want: "data.a"},
		"a hash that is a password": {before: "{{ $v := randAlphaNum 12 | sha256sum }}" + secret, data: "a: {{ quote $v }}", want: "data.a"},
		"a key in a Secret": {
			before: `{{ $v := genPrivateKey "ecdsa" }}` + secret, data: "a: {{ b64enc $v }}\n  b: {{ genPrivateKey \"ecdsa\" | b64enc }}", want: "data.a",
		},
		"a checksum of a random value": {before: "{{ $v := randAlphaNum 12 }}" + secret, data: "a: {{ sha256sum $v | quote }}"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, _ := tracedFields(t, c.value, c.before, c.data); !slices.Equal(got, strings.Fields(c.want)) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestASecretsMetadataIsNoValue(t *testing.T) {
	metadata := map[string]any{"name": "db", "namespace": "shop", "labels": map[string]any{"a": "eu"}, "annotations": map[string]any{"name": "note"}}
	whole := map[string]any{"metadata": metadata, "data": map[string]any{"metadata.name": "pw"}}
	for jsonPath, c := range map[string]struct {
		data any
		want string
	}{
		".metadata.name":          {data: "db"},
		".metadata.labels.region": {data: "eu"},
		".items[*].metadata.name": {data: []any{"db"}},
		".items[?(@.metadata.labels['a']=='eu')].metadata.namespace": {data: []any{"shop"}},
		".metadata":                  {data: metadata, want: "note"},
		".items":                     {data: []any{whole}, want: "note pw"},
		".items[*].data":             {data: []any{whole["data"]}, want: "pw"},
		".metadata.annotations.name": {data: "note", want: "note"},
	} {
		in := newScene(t).inputs(t)
		in.Values[1].Data = c.data
		in.Status[1].ValueFrom = &api.ValueSource{ObjectFieldRef: &api.ObjectFieldReference{JSONPath: jsonPath}}
		var got []string
		for _, source := range in.secretSources(random.Output{}) {
			for _, value := range source.values {
				got = append(got, fmt.Sprint(value))
			}
		}
		if slices.Sort(got); !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %q, want %q", jsonPath, got, c.want)
		}
	}
}

func TestOnlyAnIgnoredFieldKeepsItsValue(t *testing.T) {
	field := api.SecretField{Path: "/.spec/.env/=user/.value"}
	for ignored, want := range map[string]bool{
		"spec": true, "spec.env[2].value": true, "spec.env[*].value.below": true, "spec.replicas": false, "spec.env[*].name": false,
	} {
		if got := mayKeepValue(&api.InstanceStatus{IgnoredFields: []string{ignored}}, field); got != want {
			t.Errorf("%s: got %t", ignored, got)
		}
	}
}

func TestAValueThatLandsNowhereCostsOneMoreRender(t *testing.T) {
	if _, renders := tracedFields(t, "hunter2", "", "a: b"); renders != 2 {
		t.Errorf("got %d renders", renders)
	}
}

func TestAnObjectKeepsItsSecretFieldsUntilItIsApplied(t *testing.T) {
	s := newScene(t)
	s.template.Spec.Outputs = []api.Output{{Name: "o", FromAll: &api.OutputFromAll{APIVersion: "v1", Kind: "ConfigMap"}}}
	in := s.inputs(t)
	ref := object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "c"}
	e := &Evaluation{
		Instance: s.instance, Template: in.Template, Inputs: in, Objects: []object.Rendered{{Ref: ref}},
		secretFields: map[int][]api.SecretField{0: {{Path: "/.new"}}},
	}
	awaitsApply := []api.RenderedResource{{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "c"}}
	old, next := api.SecretField{Object: "ConfigMap c", Path: "/.old"}, api.SecretField{Object: "ConfigMap c", Path: "/.new"}
	for name, c := range map[string]struct {
		stored api.InstanceStatus
		want   []api.SecretField
	}{
		"a new object": {want: []api.SecretField{next}},
		"one that was traced": {
			stored: api.InstanceStatus{RenderedResources: awaitsApply, SecretFields: &api.SecretFields{Kinds: []string{"ConfigMap"}, Fields: []api.SecretField{old}}},
			want:   []api.SecretField{next, old},
		},
		"one that was not": {
			stored: api.InstanceStatus{RenderedResources: awaitsApply, LookedUpSecret: true},
			want:   []api.SecretField{{Object: "ConfigMap c", Untraced: true}, next},
		},
	} {
		if got := e.NextSecretFields(&c.stored, &api.InstanceStatus{RenderedResources: awaitsApply}); !slices.Equal(got.Fields, c.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
