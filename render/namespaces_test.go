package render

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/external"
)

const (
	byAuthor = ""
	byX      = `parameter "x"`
)

// choice is a tenant's render whose last object is outside its namespace.
type choice struct {
	text string
	x    Parameter
	// want is what chose that namespace.
	want string
}

func free(data any) Parameter { return Parameter{Data: data, Untrusted: true} }

func ofType(declared api.ParameterType, data any) Parameter {
	return Parameter{Data: data, Type: declared, Untrusted: true}
}

func withSchema(schema string, data any) Parameter {
	return Parameter{Data: data, Schema: []byte(schema), Untrusted: true}
}

func inNamespace(namespace string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace: " + namespace + "\n"
}

func (c choice) check(t *testing.T, in Input) {
	t.Helper()
	c.x.Name = "x"
	in.Parameters = []Parameter{c.x, {Name: "other", Data: "harmless", Untrusted: true}}
	in.Instance = Instance{
		Name: "web", Namespace: "shop",
		Labels: map[string]string{"team": "red"}, Annotations: map[string]string{"team": "blue"},
	}
	in.Answers.Lookups = map[external.Lookup][]byte{
		{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "web"}: []byte(`{"metadata": {"generation": 12}, "data": {"target": "green"}}`),
		{APIVersion: "v1", Kind: "Secret", Namespace: "shop", Name: "web"}:    []byte(`{"data": {"target": "Z3JlZW4="}}`),
	}
	in.Answers.Lookups[external.Lookup{APIVersion: "v1", Kind: "Secret", Namespace: "shop", Name: "kept"}] = []byte(
		`{"data": {"ca.crt": "YQ==", "db-password": "YQ==", "password": "YQ==", "system-password": "YQ=="}}`)
	in.Outputs = map[string]map[string]string{"target": {"a": "grey"}}
	for tenant, want := range map[bool]string{true: c.want, false: byAuthor} {
		in.Tenant = tenant
		objects := mustRender(t, in).Objects
		last := objects[len(objects)-1]
		if !in.isOutside(last) || last.NamespaceChosenBy != want {
			t.Errorf("%s\nwith %v, as a tenant %t: namespace %q was chosen by %q, want %q", c.text, c.x.Data, tenant, last.Namespace, last.NamespaceChosenBy, want)
		}
	}
}

func (c choice) checkGoTemplate(t *testing.T) {
	t.Helper()
	c.check(t, Input{Source: "{{ $x := .parameters.x }}" + c.text})
}

// checkChart gives the chart the parameters as its values.
func (c choice) checkChart(t *testing.T, values string) {
	t.Helper()
	archive := chartWith(t, map[string]string{
		"templates/a.yaml":   "{{ $x := .Values.x }}\n" + c.text,
		"values.schema.json": `{"properties": {"other": {"enum": ["harmless"]}}}`,
	})
	for _, version := range []string{"v3", "v4"} {
		in := chartInput(version, archive, values)
		in.Chart.ReleaseName, in.Chart.NamedByInstance = "web", true
		c.check(t, in)
	}
}

func (c choice) checkBoth(t *testing.T) {
	t.Helper()
	c.checkGoTemplate(t)
	c.checkChart(t, "{{ toYaml .parameters }}")
}

func TestAStringChoosesANamespaceThroughAnyFunction(t *testing.T) {
	const define = `{{ define "same" }}{{ . }}{{ end }}`
	for slot, value := range map[string]string{
		`{{ $x }}`:                                           "red",
		`"team-{{ $x }}"`:                                    "red",
		`{{ quote $x }}`:                                     "red",
		`{{ printf "%s-prod" $x | lower }}`:                  "RED",
		`{{ $x | trunc 3 }}`:                                 "redder",
		`{{ $x | default "red" }}`:                           "red",
		`{{ $x | replace "_" "-" }}`:                         "kube_system",
		`{{ splitList "." $x | last }}`:                      "db.red",
		`{{ regexFind "kube-[a-z]+" $x }}`:                   "a kube-system",
		`n{{ sha256sum $x | trunc 8 }}`:                      "red",
		`{{ b64enc $x | b64dec }}`:                           "red",
		`{{ include "same" $x }}`:                            "red",
		`{{ template "same" $x }}`:                           "red",
		`{{ (dict "a" $x | toYaml | fromYaml).a }}`:          "red",
		`{{ (dict "a" $x | toJson | fromJson).a }}`:          "red",
		`{{ (printf "a: %s" $x | fromYaml).a }}`:             "red",
		`{{ dict $x 1 | toJson | fromJson | keys | first }}`: "red",
		`{{ (semver $x).Prerelease }}`:                       "1.0.0-red",
		`team-{{ atoi $x }}`:                                 "7",
		`team-{{ len $x }}`:                                  "red",
		`team-{{ toDate "2006" $x | date "2006" }}`:          "1999",
	} {
		for _, declared := range []api.ParameterType{"", api.TypeString} {
			choice{define + inNamespace(slot), ofType(declared, value), byX}.checkBoth(t)
		}
	}
}

func TestWhoChoseANamespace(t *testing.T) {
	const configMap, secret = `(lookup "v1" "ConfigMap" "shop" "web")`, `(lookup "v1" "Secret" "shop" "web")`
	const head = "apiVersion: v1\nkind: ConfigMap\n"
	metadata := map[string]any{"name": "a", "namespace": "red"}
	whole := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
	eachItem := "{{ range $x }}\n---\n" + inNamespace("{{ . }}") + "{{ end }}"
	named := strings.Replace(inNamespace("red"), "name: a", "name: {{ . }}", 1)
	eachKey := "{{ range $key, $_ := $x }}\n---\n" + inNamespace("{{ $key }}") + "{{ end }}"
	for name, c := range map[string]choice{
		"the author's text":       {inNamespace("red") + "data: {a: {{ quote $x }} }", free("red"), byAuthor},
		"a default":               {inNamespace("{{ $x }}"), Parameter{Data: "red"}, byAuthor},
		"a fallback":              {inNamespace(`{{ $x | default "red" }}`), ofType(api.TypeString, ""), byAuthor},
		"an enum":                 {inNamespace("team-{{ $x }}"), Parameter{Data: "red", Untrusted: true, Enumerated: true}, byAuthor},
		"an enum of numbers":      {inNamespace("team-{{ $x }}"), Parameter{Data: int64(7), Untrusted: true, Enumerated: true}, byAuthor},
		"an enum over a list":     {eachItem, Parameter{Data: []any{"red"}, Untrusted: true, Enumerated: true}, byAuthor},
		"a key beside an enum":    {eachKey, Parameter{Data: map[string]any{"red": "on"}, Untrusted: true, Enumerated: true}, byX},
		"a schema's enum":         {eachItem, withSchema(`{"items": {"enum": ["red"]}}`, []any{"red"}), byAuthor},
		"a schema's default":      {inNamespace("{{ $x.a }}"), withSchema(`{"properties": {"a": {"default": "red"}}}`, map[string]any{"a": "red"}), byAuthor},
		"not a schema's default":  {inNamespace("{{ $x.a }}"), withSchema(`{"properties": {"a": {"default": "red"}}}`, map[string]any{"a": "tan"}), byX},
		"a schema's key":          {eachKey, withSchema(`{"properties": {"red": {}}}`, map[string]any{"red": "on"}), byAuthor},
		"anyNamespace":            {eachItem, Parameter{Data: []any{"red"}, Untrusted: true, AnyNamespace: true}, byAuthor},
		"a bool":                  {inNamespace(`{{ ternary "red" "tan" $x }}`), ofType(api.TypeBool, true), byAuthor},
		"a generated value":       {inNamespace("{{ $x }}"), Parameter{Data: "red", Generated: true}, byX},
		"an item":                 {eachItem, free([]any{"red", "tan"}), byX},
		"a key":                   {eachKey, free(map[string]any{"red": true}), byX},
		"a number":                {inNamespace("team-{{ $x }}"), ofType(api.TypeInteger, int64(7)), byX},
		"a number as a string":    {inNamespace(`team-{{ printf "%d" (int $x) }}`), ofType(api.TypeNumber, "7"), byX},
		"a sum":                   {inNamespace(`team-{{ add $x 100 }}`), free(int64(7)), byX},
		"a product":               {inNamespace(`team-{{ mul $x 20 }}`), ofType(api.TypeNumber, 1.5), byX},
		"a count":                 {"{{ range until (int $x) }}\n---\n" + inNamespace("team-{{ . }}") + "{{ end }}", free(int64(1)), byX},
		"a number elsewhere":      {head + `metadata: {{ dict "name" "a" "namespace" "red" "generation" $x | toYaml | nindent 2 }}`, free(int64(2)), byAuthor},
		"a position":              {"{{ range $i, $_ := $x }}\n---\n" + inNamespace("team-{{ $i }}") + "{{ end }}", free([]any{"a", "b"}), byX},
		"a list's length":         {inNamespace("team-{{ len $x }}"), free([]any{"a", "b"}), byX},
		"an object for each item": {"{{ range $x }}\n---\n" + named + "{{ end }}", free([]any{"a", "b"}), byAuthor},
		"a length to cut at":      {inNamespace(`{{ trunc (int $x) "kube-system-x" }}`), free(int64(11)), byX},
		"a cut through YAML":      {head + `metadata: { {{ trunc (int $x) "name: a, namespace: redder" }} }`, free(int64(23)), byX},
		"a repetition":            {inNamespace(`team-{{ repeat (int $x) "a" }}`), free(int64(3)), byX},
		"a nine":                  {inNamespace("team-{{ $x }}"), free(int64(9)), byX},
		"a nine in a test":        {"{{ if gt (int $x) 1 }}" + inNamespace("red") + "{{ end }}", free(int64(9)), byAuthor},
		"a version":               {inNamespace(`{{ $x | replace "." "-" }}`), free("v1.2.3"), byX},
		"a version in a test":     {inNamespace("red") + `data: {a: "{{ semverCompare ">=1.0.0" $x }}"}`, free("v1.2.3"), byAuthor},
		"the metadata":            {head + "metadata: {{ toYaml $x | nindent 2 }}", free(metadata), byX},
		"merged metadata":         {head + `metadata: {{ mergeOverwrite (dict "namespace" "tan") $x | toJson }}`, free(metadata), byX},
		"a whole object":          {"{{ toYaml $x }}", free(whole), byX},
		"the items of a List":     {"apiVersion: v1\nkind: List\nitems: {{ toJson $x }}", free([]any{whole}), byX},
		"the author's List":       {"apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Secret, metadata: {name: {{ $x }}, namespace: red}}]", free("a"), byAuthor},
		"parsed beside a value":   {`{{ define "o" }}` + inNamespace("red") + `data: {a: {{ . }} }{{ end }}{{ include "o" $x | fromYaml | toYaml }}`, ofType(api.TypeString, "a"), byAuthor},
		"beside the author's own": {inNamespace("red") + "---\n" + strings.Replace(inNamespace("{{ $x }}"), "name: a", "name: b", 1), free("red"), byX},
		"a lookup":                {inNamespace("{{ " + configMap + ".data.target }}"), free(""), "the lookup of ConfigMap web"},
		"a lookup's key":          {inNamespace("{{ " + configMap + ".data | keys | first }}"), free(""), "the lookup of ConfigMap web"},
		"a lookup's number":       {inNamespace("team-{{ " + configMap + ".metadata.generation }}"), free(""), "the lookup of ConfigMap web"},
		"a lookup of a Secret":    {inNamespace("{{ " + secret + ".data.target | b64dec }}"), free(""), "the lookup of Secret web"},
		"a lookup elsewhere":      {inNamespace("red") + "data: {a: {{ " + secret + ".data.target | b64dec }} }", free(""), byAuthor},
	} {
		t.Run(name, c.checkBoth)
	}
}

func TestWhoChoseAGoTemplatesNamespace(t *testing.T) {
	for name, c := range map[string]choice{
		"the instance's namespace": {inNamespace("{{ .instance.namespace }}-db"), free(""), byAuthor},
		"a branch":                 {inNamespace(`{{ if eq $x "a" }}red{{ else }}tan{{ end }}`), free("a"), byAuthor},
		"the author's table":       {inNamespace(`{{ get (dict "a" "red") $x }}`), free("a"), byAuthor},
		"the instance's name":      {inNamespace("{{ .instance.name }}"), free(""), originOfName},
		"a label":                  {inNamespace("{{ .instance.labels.team }}"), free(""), `instance label "team"`},
		"an annotation":            {inNamespace("{{ .instance.annotations.team }}"), free(""), `instance annotation "team"`},
		"a label's key":            {inNamespace("{{ keys .instance.labels | first }}"), free(""), "a key of the instance's labels"},
		"an output":                {inNamespace(`{{ output "target" "a" }}`), free(""), `output "target"`},
		"a flow mapping":           {"apiVersion: v1\nkind: ConfigMap\nmetadata: {{ $x }}", free("{name: a, namespace: red}"), byX},
		"the field's name":         {"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, {{ $x }}: red}", free("namespace"), byX},
		"a random value":           {inNamespace("n{{ randAlpha 12 | lower }}"), free(""), unknownOrigin},
		"beside anyNamespace":      {inNamespace("{{ $x }}{{ .parameters.other }}"), Parameter{Data: "red", Untrusted: true, AnyNamespace: true}, `parameter "other"`},
	} {
		t.Run(name, c.checkGoTemplate)
	}
}

func TestWhoChoseAChartsNamespace(t *testing.T) {
	const given = "x: {{ quote .parameters.x }}"
	hook := inNamespace("{{ $x }}") + "  annotations: {helm.sh/hook: pre-delete}"
	for name, c := range map[string]struct {
		values string
		choice
	}{
		"the release's namespace": {given, choice{inNamespace("{{ .Release.Namespace }}-db"), free("a"), byAuthor}},
		"the release's name":      {given, choice{inNamespace("{{ .Release.Name }}"), free("a"), originOfName}},
		"a label":                 {"x: {{ .instance.labels.team }}", choice{inNamespace("{{ $x }}"), free(""), `instance label "team"`}},
		"tpl":                     {`x: '{{ "{{ .Release.Namespace }}" }}-{{ .parameters.x }}'`, choice{inNamespace("{{ tpl $x . }}"), free("a"), byX}},
		"tpl elsewhere":           {`x: '{{ "{{ .Release.Namespace }}" }}-{{ .parameters.x }}'`, choice{inNamespace("red") + "data: {a: {{ tpl $x . }} }", free("a"), byAuthor}},
		"a branch in the values":  {`x: {{ if eq .parameters.x "a" }}red{{ end }}`, choice{inNamespace("{{ $x }}"), free("a"), byAuthor}},
		"another object's branch": {given, choice{`{{ if eq $x "a" }}` + chartConfigMap("b", "") + "{{ end }}\n---\n" + inNamespace("red"), free("a"), byAuthor}},
		"no pair":                 {given, choice{`{{ if ne $x "a" }}{{ fail "no" }}{{ end }}` + inNamespace("red"), free("a"), byX}},
		"a required lookup": {given, choice{
			`{{ $_ := required "no" (lookup "v1" "Secret" "shop" .Release.Name).data }}` + inNamespace("red"), free("a"), byAuthor,
		}},
	} {
		t.Run(name, func(t *testing.T) { c.checkChart(t, c.values) })
	}
	t.Run("a hook", func(t *testing.T) {
		in := chartInput("v3", chartWith(t, map[string]string{"templates/a.yaml": "{{ $x := .Values.x }}\n" + hook}), given)
		in.Chart.RunHooks = true
		choice{hook, free("red"), byX}.check(t, in)
	})
}

func TestAChartReadsKeysByNameButTakesNoNamespaceFromThem(t *testing.T) {
	const (
		given, spread  = "x: {{ toJson .parameters.x }}", "{{ toYaml .parameters.x }}"
		kept, byLookup = `(lookup "v1" "Secret" "shop" "kept").data`, "the lookup of Secret kept"
	)
	reads := func(key string) string { return `{{ $_ := index ` + kept + ` "` + key + `" | b64dec }}` }
	each := func(over, namespace string) string {
		return "{{ range $key, $_ := " + over + " }}\n---\n" + inNamespace(namespace) + "{{ end }}"
	}
	const readsCPU, hashed = "{{ $_ := $x.requests.cpu | upper }}", "n{{ sha256sum $key | trunc 8 }}"
	resources := free(map[string]any{"requests": map[string]any{"cpu": "1"}})
	for name, c := range map[string]struct {
		values string
		choice
	}{
		"a password beside a suffix": {given, choice{reads("db-password") + inNamespace("{{ .Release.Namespace }}-db"), free(""), byAuthor}},
		"a password beside a letter": {given, choice{reads("password") + inNamespace("team-a"), free(""), byAuthor}},
		"a password beside a word":   {given, choice{reads("system-password") + inNamespace("kube-system"), free(""), byAuthor}},
		"a certificate":              {given, choice{reads("ca.crt") + inNamespace("calico-system"), free(""), byAuthor}},
		"each looked-up key":         {given, choice{reads("password") + each(kept, `{{ $key | replace "." "-" }}`), free(""), byLookup}},
		"part of a looked-up key":    {given, choice{reads("ca.crt") + inNamespace("team-{{ keys "+kept+" | sortAlpha | first | trunc 2 }}"), free(""), byLookup}},
		"a nested key":               {given, choice{readsCPU + inNamespace("kube-system"), resources, byAuthor}},
		"a list of pairs": {given, choice{
			"{{ range $x }}{{ $_ := upper .name }}{{ end }}" + inNamespace("kube-system"), free([]any{map[string]any{"name": "A", "value": "b"}}), byAuthor,
		}},
		"a switch": {spread, choice{
			"{{ if .Values.rbac.create }}" + inNamespace("kube-system") + "{{ end }}", free(map[string]any{"rbac": map[string]any{"create": true}}), byAuthor,
		}},
		"a required value":     {spread, choice{`{{ $_ := required "no" .Values.host }}` + inNamespace("kube-system"), free(map[string]any{"host": "h"}), byAuthor}},
		"a read key's value":   {given, choice{inNamespace("team-{{ $x.requests.cpu }}"), resources, byX}},
		"each read key":        {given, choice{readsCPU + each("$x", "{{ $key }}"), resources, byX}},
		"each read key's hash": {given, choice{readsCPU + each("$x", hashed), resources, byX}},
		"the first key's hash": {given, choice{readsCPU + "{{ $key := keys $x | sortAlpha | first }}" + inNamespace(hashed), resources, byX}},
		"the last key's hash":  {given, choice{readsCPU + "{{ $key := keys $x | sortAlpha | last }}" + inNamespace(hashed), resources, byX}},
		"a filtered key": {given, choice{
			`{{ range $key, $_ := $x }}{{ if hasPrefix "kube-" $key }}` + inNamespace("{{ $key }}") + "{{ end }}{{ end }}# not kube-system",
			free(map[string]any{"kube-system": true}), byX,
		}},
	} {
		t.Run(name, func(t *testing.T) { c.checkChart(t, c.values) })
	}
}

func TestARenderInTheInstancesNamespaceIsNotRunAgain(t *testing.T) {
	chart := chartWith(t, map[string]string{"templates/a.yaml": inNamespace("{{ .Values.namespaceOverride | default .Release.Namespace }}")})
	for _, in := range []Input{
		withValue(inNamespace("{{ $x }}"), "shop"),
		withValue(inNamespace("{{ $x }}"), ""),
		chartInput("v3", chart, `namespaceOverride: ""`),
	} {
		runs := 0
		in.Tenant = true
		result, failure := RunWatched(in, func() { runs++ })
		asTenant := runs
		runs, in.Tenant = 0, false
		_, _ = RunWatched(in, func() { runs++ })
		if failure != nil || result.Objects[0].NamespaceChosenBy != byAuthor || asTenant != runs {
			t.Errorf("%s: got %+v and %v in %d runs, want the author's choice in %d", in.Source, result.Objects, failure, asTenant, runs)
		}
	}
}
