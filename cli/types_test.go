package cli

import "testing"

func TestAStringThatNobodySetsLeavesItsSlotEmpty(t *testing.T) {
	claim := func(definition, override, expression string) string {
		object := doc("v1", "PersistentVolumeClaim", "name: c", "spec:\n  storageClassName: {{ "+expression+" }}")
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
