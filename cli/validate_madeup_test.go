package cli

import (
	"strings"
	"testing"
)

const (
	required = "{name: p, required: true}"
	pod      = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n    - name: main\n      image: web\n"
)

// rightTemplates fail, or give an object that is refused, with the first value that is made up.
var rightTemplates = map[string]struct{ parameters, text string }{
	"two names":        {required + ", {name: q, required: true}", "{{ range list .parameters.p .parameters.q }}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }} } }\n{{ end }}"},
	"a port":           {required, pod + "      ports: [{containerPort: {{ .parameters.p }} }]"},
	"a quantity":       {required, pod + "      resources: {limits: {memory: {{ .parameters.p }} } }"},
	"base64":           {"{name: db, required: true}, {name: p, required: true}", "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {a: {{ .parameters.p }} }"},
	"JSON":             {required, configMap + "data: {a: {{ (mustFromJson .parameters.p).name }} }"},
	"a host and port":  {required, pod + "      ports: [{containerPort: {{ index (splitList \":\" .parameters.p) 1 }} }]"},
	"a suffix":         {required, "{{ if not (hasSuffix \".corp\" .parameters.p) }}{{ fail \"no\" }}{{ end }}\n" + configMap},
	"a choice":         {required, "apiVersion: v1\nkind: {{ if eq .parameters.p \"open\" }}ConfigMap{{ else }}{{ fail \"no\" }}{{ end }}\nmetadata: {name: c}"},
	"any other check":  {required, "{{- if ne (sha1sum .parameters.p) \"0\" }}\n  {{- printf \"%s is wrong\" .parameters.p | fail }}\n{{- end }}\n" + configMap},
	"a map":            {required, configMap + "  labels:\n    a: b\n    {{- toYaml .parameters.p | nindent 4 }}"},
	"some fields":      {"{name: p, type: object, required: true}", pod + "      resources:\n        {{- toYaml .parameters.p | nindent 8 }}"},
	"a list of maps":   {"{name: p, type: array, required: true}", pod + "      env: {{ toJson .parameters.p }}"},
	"keys of items":    {"{name: p, type: array, required: true}", pod + "      ports:\n{{- range .parameters.p }}\n        - containerPort: {{ .port }}\n{{- end }}"},
	"a kind":           {required, "apiVersion: v1\nkind: {{ .parameters.p }}\nmetadata: {name: c}"},
	"one or the other": {"{name: p}, {name: q}", configMap + "data:\n{{ with .parameters.p }}  a: b{{ end }}\n{{ with .parameters.q }}  a: c{{ end }}"},
	"no default":       {"{name: p}", strings.Replace(pod, "web", `"{{ .parameters.p }}"`, 1)},
	"a name beside a port": {
		"{name: p, type: array, required: true}",
		"{{- range .parameters.p }}\n---\napiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .name }}\nspec:\n  ports:\n    - port: {{ .port }}\n{{- end }}",
	},
	"a map merged beside a name": {
		"{name: p, type: array, required: true}",
		pod + "  volumes:\n{{- range .parameters.p }}\n    - name: {{ .name }}\n      {{- toYaml .source | nindent 6 }}\n{{- end }}",
	},
	"a name beside maps and a list": {
		"{name: p, type: object, required: true}",
		strings.Replace(pod, "name: p", "name: {{ .parameters.p.name }} ", 1) + "  tolerations: {{ .parameters.p.tolerations | toJson }}\n" +
			"  nodeSelector:\n    a: b\n    {{- toYaml .parameters.p.nodes | nindent 4 }}\n  {{- with .parameters.p.more }}{{ toYaml . | nindent 2 }}{{ end }}",
	},
}

func TestMadeUpValuesFailNoRightTemplate(t *testing.T) {
	var scenarios []scenario
	for name, c := range rightTemplates {
		scenarios = append(scenarios, scenario{name: name, command: validate, stdin: inBlock(c.parameters, c.text), lacks: []string{"warning", "not checked"}})
	}
	runScenarios(t, scenarios)
}

func TestMadeUpValuesHideNoMistake(t *testing.T) {
	var scenarios []scenario
	for name, c := range rightTemplates {
		for mistake, want := range map[string]string{"date: {}": `unknown field "date"`, " data: {}": "invalid YAML"} {
			scenarios = append(scenarios, scenario{
				name: name, command: validate, stdin: inBlock(c.parameters, c.text+"\n---\n"+strings.Replace(configMap, "name: c", "name: last", 1)+mistake),
				code: 1, holds: []string{want, "| " + mistake, "templet: 1 error"},
			})
		}
	}
	runScenarios(t, scenarios)
}

func TestValidateWithMadeUpValues(t *testing.T) {
	fails := func(name, parameters, text string, holds ...string) scenario {
		return scenario{name: name, command: validate, stdin: inBlock(parameters, text), code: 1, holds: append(holds, "templet: 1 error")}
	}
	passes := func(name, parameters, text string, holds ...string) scenario {
		return scenario{name: name, command: validate, stdin: inBlock(parameters, text), holds: holds}
	}
	const integer, object = "{name: p, type: integer, required: true}", "{name: p, type: object, required: true}"
	runScenarios(t, []scenario{
		fails("it says so", required, configMap+"date: {}", "<stdin>:12: Template default/t", "(with made-up values: p=myp)"),
		fails("a platform value", "{name: p, disableOverride: true, valueFrom: {configMapKeyRef: {name: site, key: k}}}", configMap+"date: {{ .parameters.p }}", "date: myp"),
		fails("an undeclared parameter", required, configMap+"data: {a: {{ .parameters.q }} }", `no entry for key "q"`),
		fails("a key that the schema lacks", "{name: p, type: object, required: true, schema: {properties: {a: {type: string}}}}", configMap+"data: {a: {{ .parameters.p.b }} }", `key "b"`),
		fails("no such include", required, `{{ include "none" . }}`, `no template "none"`),
		fails("a number for a string", integer, pod+"      env:\n        - name: A\n          value: {{ .parameters.p }}", "<stdin>:17:", "must be a string"),
		fails("a number for a label", integer, configMap+"  labels:\n    a: {{ .parameters.p }}", "<stdin>:13:", "quote it"),
		fails("a bad name", required, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: A_B}", "metadata.name"),
		fails("a missing field", required, strings.Replace(pod, "image: web", "args: [{{ quote .parameters.p }}]", 1), "<stdin>:13:", "image: Required"),
		fails("an nindent too deep", object, configMap+"  labels:\n    a: b\n    {{- toYaml .parameters.p | nindent 6 }}", "<stdin>:14:"),
		fails("an nindent too shallow", object, configMap+"  labels:\n    {{- toYaml .parameters.p | nindent 2 }}", "<stdin>:13:"),
		fails("under a false bool", "{name: p, type: bool, required: true}", configMap+"{{ if not .parameters.p }}date: {}{{ end }}", "p=false"),
		fails("under the last of an enum", "{name: p, enum: [a, b, c], required: true}", configMap+"{{ if eq .parameters.p \"c\" }} data: {}{{ end }}", "p=c"),
		fails("where a value could go around it", required, configMap+"{{ if ne .parameters.p \"off\" }}\n data: {}\n{{ end }}", "<stdin>:13:"),
		passes("a value that the server refuses", "{name: p, required: true, pattern: '[A-Z]+'}", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .parameters.p }} }", "warning", "made-up"),
		passes("no value passes", "{name: p, required: true, enum: [a], pattern: b}", configMap, `not checked: what Template default/t renders, since no value could be made up that passes the rules of parameter "p"`),
		passes("no value renders", required, "{{ (mustFromJson .parameters.p).a.b }}", "not checked: what Template default/t renders, since it fails at <stdin>:8 (with made-up values: p="),
		{
			name: "an instance speaks for itself", command: validate, code: 1, holds: []string{"TemplateInstance default/one", "templet: 1 error"}, lacks: []string{"made-up"},
			stdin: inBlock(required, configMap+"date: {}") + instanceDoc("name: one", "t", "{name: p, value: a}"),
		},
	})
}
