package cli

import "testing"

func TestAStringThatNobodySetsLeavesItsSlotEmpty(t *testing.T) {
	claim := func(definition, override, expression string) string {
		object := doc("v1", "PersistentVolumeClaim", "name: c", "spec: {storageClassName: {{ "+expression+" }} }")
		return templateDoc("t", "parameters: [{name: p, type: string, "+definition+"}]", object) + instanceDoc("name: one", "t", override)
	}
	null, empty := []string{"storageClassName: null"}, []string{`storageClassName: ""`}
	runScenarios(t, []scenario{
		{name: "unset", command: fromStdin, stdin: claim("", "", ".parameters.p"), holds: null},
		{name: "unset, through functions", command: fromStdin, stdin: claim("", "", `.parameters.p | default "" | lower`), holds: null},
		{name: "unset and quoted", command: fromStdin, stdin: claim("", "", "toJson .parameters.p"), holds: empty},
		{name: "an empty default", command: fromStdin, stdin: claim(`value: ""`, "", ".parameters.p"), holds: empty},
		{name: "an empty override", command: fromStdin, stdin: claim("", `{name: p, value: ""}`, ".parameters.p"), holds: empty},
	})
}

func TestAStringDefaultThatReadingAltersIsRefused(t *testing.T) {
	template := func(definitions string) string { return templateDoc("t", "parameters: ["+definitions+"]", "#") }
	withDefault := func(value string) string { return template("{name: p, type: string, value: " + value + "}") }
	refused := func(name, command, stdin, message string) scenario {
		return scenario{name: name, command: command, stdin: stdin, code: 1, holds: []string{message, "1 error"}}
	}
	const lostZero = `parameter "p" is a string with the unquoted default 16.0, which would become 16: quote it`
	runScenarios(t, []scenario{
		refused("validate", validate, withDefault("16.0"), lostZero),
		refused("render", fromStdin, withDefault("16.0")+instanceDoc("name: one", "t", ""), lostZero),
		refused("an alias", validate, template("{name: q, value: &v 16.0}, {name: p, type: string, value: *v}"), lostZero),
		refused("a merge", validate, template("&q {name: q, value: 16.0}, {<<: *q, name: p, type: string}"), lostZero),
		refused("JSON", validate, `{"apiVersion": "templates.v2.stakater.com/v2alpha1", "kind": "Template", "metadata": {"name": "t"},
			"spec": {"gotemplate": "#", "parameters": [{"name": "p", "type": "string", "value": 16.0}]}}`, lostZero),
		refused("an exponent", validate, withDefault("1e3"), "would become 1000"),
		refused("a leading zero", validate, withDefault("0644"), "would become 420"),
		refused("a word for false", validate, withDefault("no"), "would become false"),
		refused("a fraction", validate, withDefault("16.10"), "may have lost digits"),
		{name: "quoted", command: validate, stdin: withDefault(`"16.0"`)},
		{name: "an integer", command: validate, stdin: withDefault("16")},
		{name: "a boolean", command: validate, stdin: withDefault("true")},
		{name: "a number", command: validate, stdin: template("{name: p, type: number, value: 16.0}")},
	})
}
