package cli

import "testing"

func TestLookupReadsTheInput(t *testing.T) {
	const password, encoded = "correct-horse", "Y29ycmVjdC1ob3JzZQ"
	objects := doc("v1", "Secret", "name: db", "stringData: {password: "+password+"}") + doc("v1", "ConfigMap", "name: near", "data: {a: close-by}") +
		doc("v1", "ConfigMap", "name: far, namespace: other", "data: {a: far-off}") +
		doc("v1", "ConfigMap", "name: own, namespace: other, annotations: {templates.v2.stakater.com/instance-ref: default/one}", "data: {a: its-own}") +
		instanceDoc("name: one", "echo", "")
	const secret, secrets = `(lookup "v1" "Secret" "default" "db").data.password`, `(first (lookup "v1" "Secret" "default" "").items).data.password`
	const far = `(lookup "v1" "ConfigMap" "other" "far").data.a`
	refusal := []string{"looking up ConfigMap other/far", "--trusted-namespaces"}
	hidden := []string{password, encoded, "CORRECT-HORSE"}
	runScenarios(t, []scenario{
		{name: "its namespace", stdin: objects + echo(`lookup "v1" "ConfigMap" "default" "" | toJson`), command: fromStdin, holds: []string{"close-by"}, lacks: []string{"far-off"}},
		{name: "its own object", stdin: objects + echo(`lookup "v1" "ConfigMap" "other" "own" | toJson`), command: fromStdin, holds: []string{"its-own"}},
		{name: "a cluster-scoped object", stdin: objects + doc("v1", "Node", "name: big", "") + echo(`lookup "v1" "Node" "" "" | toJson`), command: fromStdin, holds: []string{"big"}},
		{name: "a kind of unknown scope", stdin: objects + echo(`lookup "example.com/v1" "Issuer" "" "" | len`), command: fromStdin},
		{name: "another namespace", stdin: objects + echo(far), command: fromStdin, code: 1, holds: refusal, lacks: []string{"far-off"}},
		{name: "which validate takes for an error", stdin: objects + echo(far), command: "validate -f -", code: 1, holds: refusal},
		{name: "unless it is trusted", stdin: objects + echo(far), command: fromStdin + " --trusted-namespaces default", holds: []string{"far-off"}},
		{name: "a Secret is masked", stdin: objects + echo(secret+` | b64dec | printf "url=%s"`), command: fromStdin, holds: []string{"url=[redacted]"}, lacks: hidden},
		{name: "also from a list", stdin: objects + echo(secrets+" | b64dec | upper"), command: fromStdin, holds: []string{"[redacted]"}, lacks: hidden},
		{name: "also over rounds", stdin: objects + echo(secret), command: fromStdin + " --recursive", holds: []string{"[redacted]"}, lacks: hidden},
		{name: "unless asked for", stdin: objects + echo(secret+" | b64dec"), command: fromStdin + " --show-secrets", holds: []string{password}},
		{name: "and in a failure", stdin: objects + echo(secret+" | b64dec | fail"), command: "validate -f -", code: 1, holds: []string{"[redacted: Secret db]"}, lacks: hidden},
		{name: "a dry run needs none", stdin: objects + echo(secret), command: "validate -f -"},
	})
}
