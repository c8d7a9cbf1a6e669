package cli

import "testing"

func TestLookupReadsTheInput(t *testing.T) {
	const password, encoded = "correct-horse", "Y29ycmVjdC1ob3JzZQ"
	objects := doc("v1", "Secret", "name: db", "stringData: {password: "+password+"}") + doc("v1", "ConfigMap", "name: near", "data: {a: close-by}") +
		doc("v1", "ConfigMap", "name: far, namespace: other", "data: {a: far-off}") +
		doc("v1", "ConfigMap", "name: own, namespace: other, annotations: {templates.v2.stakater.com/instance-ref: default/one}", "data: {a: its-own}") +
		instanceDoc("name: one", "echo", "")
	const secret, secrets = `(lookup "v1" "Secret" "default" "db").data.password`, `(first (lookup "v1" "Secret" "" "").items).data.password`
	hidden := []string{password, encoded, "CORRECT-HORSE"}
	runScenarios(t, []scenario{
		{
			name: "within the instance's reach", stdin: objects + echo(`lookup "v1" "ConfigMap" "" "" | toJson`), command: fromStdin,
			holds: []string{"close-by", "its-own"}, lacks: []string{"far-off"},
		},
		{name: "a Secret is masked", stdin: objects + echo(secret+` | b64dec | printf "url=%s"`), command: fromStdin, holds: []string{"url=[redacted]"}, lacks: hidden},
		{name: "also from a list", stdin: objects + echo(secrets+" | b64dec | upper"), command: fromStdin, holds: []string{"[redacted]"}, lacks: hidden},
		{name: "also over rounds", stdin: objects + echo(secret), command: fromStdin + " --recursive", holds: []string{"[redacted]"}, lacks: hidden},
		{name: "unless asked for", stdin: objects + echo(secret+" | b64dec"), command: fromStdin + " --show-secrets", holds: []string{password}},
		{name: "and in a failure", stdin: objects + echo(secret+" | b64dec | fail"), command: "validate -f -", code: 1, holds: []string{"[redacted: Secret db]"}, lacks: hidden},
		{name: "a dry run needs none", stdin: objects + echo(secret), command: "validate -f -"},
	})
}
