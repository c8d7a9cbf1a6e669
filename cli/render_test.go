package cli

import (
	"regexp"
	"testing"
)

const fromStdin = "render -f -"

func TestRenderSources(t *testing.T) {
	abroad := doc("v1", "ConfigMap", "name: site, namespace: other", "data: {k: far}") + echo(".parameters.p") +
		echoFrom("configMapKeyRef: {name: site, key: k, namespace: other}")
	runScenarios(t, []scenario{
		{name: "tenant", stdin: abroad, command: fromStdin, code: 1, holds: []string{"<stdin>:6: TemplateInstance default/one:", "--trusted-namespaces"}},
		{name: "trusted by name", stdin: abroad, command: fromStdin + " --trusted-namespaces a,default", holds: []string{"p: far"}},
		{name: "all trusted", stdin: abroad, command: fromStdin + " --trusted-namespaces *", holds: []string{"p: far"}},
		{
			name: "absent source", stdin: echo(".parameters.p") + echoFrom("secretKeyRef: {name: db, key: k}"),
			command: fromStdin, code: 1, holds: []string{"Secret default/db not found in the input"}, lacks: []string{"warning"},
		},
		{
			name: "absent Template", stdin: instanceDoc("name: one", "echo", ""),
			command: fromStdin, code: 1, holds: []string{"<stdin>:2: TemplateInstance default/one: Template default/echo is not in the input"},
		},
		{
			name:    "implied namespace",
			stdin:   echo("toJson .parameters.p") + echoFrom("objectFieldRef: {apiVersion: v1, kind: Namespace, name: shop, jsonPath: .metadata.labels}"),
			command: fromStdin + " -n shop", holds: []string{`{"kubernetes.io/metadata.name":"shop"}`, "namespace: shop"},
		},
		{
			name: "status of an exported instance",
			stdin: echo(".parameters.p") + templateDoc("none", "", "# nothing") +
				doc("templates.v2.stakater.com/v2alpha1", "TemplateInstance", "name: db", "spec: {templateRef: {name: none}}, status: {outputs: {ip: {db: 10.0.0.9}}}") +
				echoFrom("objectFieldRef: {apiVersion: templates.v2.stakater.com/v2alpha1, kind: TemplateInstance, name: db, jsonPath: .status.outputs.ip.db}"),
			command: fromStdin, holds: []string{"p: 10.0.0.9"},
		},
	})
}

func TestRenderObjects(t *testing.T) {
	one := instanceDoc("name: one", "t", "")
	widget := templateDoc("t", "", doc("example.com/v1", "Widget", "name: w", "")) + one
	crd := doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: widgets.example.com", "spec: {group: example.com, scope: Cluster, names: {kind: Widget}}")
	runScenarios(t, []scenario{
		{name: "unknown kind", stdin: widget, command: fromStdin, holds: []string{"\n  namespace: default"}, lacks: []string{"instance-uid"}},
		{name: "scope from a CRD", stdin: widget + crd, command: fromStdin, holds: []string{"kind: Widget"}, lacks: []string{"\n  namespace:"}},
		{name: "UID", stdin: echo("1") + instanceDoc("name: one, uid: u-1", "echo", ""), command: fromStdin, holds: []string{"instance-uid: u-1"}},
		{
			name: "two owners", stdin: widget + instanceDoc("name: two", "t", ""), command: fromStdin, code: 1,
			holds: []string{"OwnershipConflict: Widget default/w is also rendered by TemplateInstance default/one"}, lacks: []string{"instance: two"},
		},
		{
			name: "deletion policy", command: fromStdin, code: 1, holds: []string{"must be Delete or Orphan"},
			stdin: templateDoc("t", "", doc("v1", "ConfigMap", "name: c, annotations: {templates.v2.stakater.com/deletion-policy: Keep}", "")) + one,
		},
		{
			name: "refused child", stdin: templateDoc("t", "", instanceDoc("name: child", "t", "{name: p}")) + one,
			command: fromStdin, code: 1, holds: []string{"the server would refuse TemplateInstance default/child", "exactly one of value and valueFrom"},
		},
		{name: "empty lists", command: "render -f testdata/app -f testdata/live.yaml --outputs --empty-list-outputs", holds: []string{"web: '[]'"}, lacks: []string{"warning"}},
		{
			name: "output of another's object", command: "render -f testdata/app -f - --outputs", holds: []string{"Service shop/web is absent"}, lacks: []string{"10.0.0.8"},
			stdin: doc("v1", "Service", "name: web, namespace: shop, annotations: {templates.v2.stakater.com/instance-ref: shop/other}", "spec: {clusterIP: 10.0.0.8}"),
		},
	})
}

func TestRenderRecursive(t *testing.T) {
	one := instanceDoc("name: one", "t", "")
	const recursive = fromStdin + " --recursive"
	runScenarios(t, []scenario{
		{name: "off by default", command: "render -f testdata/fleet", holds: []string{"namespaces: platform\n"}, lacks: []string{"name: client"}},
		{name: "over itself", stdin: templateDoc("t", "", one) + one, command: recursive, code: 1, holds: []string{"may not render over itself"}},
		{
			name: "without end", stdin: templateDoc("t", "", instanceDoc("name: {{ .instance.name }}x", "t", "")) + one,
			command: recursive, code: 1, holds: []string{"default/onexxxxxxx: render limit exceeded", "8 levels"},
		},
		{
			name: "feeds on itself", command: recursive, code: 1, holds: []string{"still changes after"},
			stdin: echo(`print .parameters.p "x"`) + instanceDoc("name: one", "echo", "{name: p, defaultValue: x, valueFrom: {configMapKeyRef: {name: echo, key: p}}}"),
		},
		{
			name: "rendered Template", command: recursive, holds: []string{"instance: late"},
			stdin: instanceDoc("name: late", "made", "") + templateDoc("t", "", templateDoc("made", "", doc("v1", "ConfigMap", "name: c", ""))) + one,
		},
	})
}

func TestRenderHidesSecrets(t *testing.T) {
	const value = "correct-horse"
	secret := doc("v1", "Secret", "name: db", "stringData: {k: "+value+"}")
	fromKey := secret + echoFrom("secretKeyRef: {name: db, key: k}")
	relay := templateDoc("relay", "parameters: [{name: p}]", instanceDoc("name: child", "echo", "{name: p, value: {{ .parameters.p }} }")) +
		secret + instanceDoc("name: parent", "relay", "{name: p, valueFrom: {secretKeyRef: {name: db, key: k}}}")
	runScenarios(t, []scenario{
		{name: "in an error", stdin: fromKey + echo("fail .parameters.p"), command: fromStdin, code: 1, holds: []string{"[redacted: parameter p]"}, lacks: []string{value}},
		{name: "in an error, on request", stdin: fromKey + echo("fail .parameters.p"), command: fromStdin + " --show-secrets", code: 1, holds: []string{value}},
		{name: "in validate", stdin: fromKey + echo("fail .parameters.p"), command: "validate -f -", code: 1, holds: []string{"[redacted"}, lacks: []string{value}},
		{name: "by refusing it in a child", stdin: relay + echo(".parameters.p"), command: fromStdin, code: 1, holds: []string{"default/child", "secretKeyRef"}, lacks: []string{value}},
		{
			name: "but not an equal text in an output", command: fromStdin + " --outputs", holds: []string{"c: " + value},
			stdin: secret + instanceDoc("name: one", "t", "{name: p, valueFrom: {secretKeyRef: {name: db, key: k}}}") +
				templateDoc("t", `parameters: [{name: p}], outputs: [{name: o, from: {apiVersion: v1, kind: ConfigMap, name: c}, fields: [{name: f, jsonPath: "{.data.own}"}]}]`,
					doc("v1", "ConfigMap", "name: c", "data: {own: "+value+", p: {{ .parameters.p }} }")) +
				doc("v1", "ConfigMap", "name: c", "data: {own: "+value+"}"),
		},
		{
			name: "read as an object", command: fromStdin, holds: []string{"p: '[redacted]'"}, lacks: []string{value},
			stdin: secret + echo("b64dec .parameters.p") + echoFrom("objectFieldRef: {apiVersion: v1, kind: Secret, name: db, jsonPath: .data.k}"),
		},
		{
			name: "when the template refuses a decoy", command: fromStdin, holds: []string{"p: is [redacted]"}, lacks: []string{value},
			stdin: fromKey + echo(`print "is " (required "no horse" (regexFind ".*horse" .parameters.p))`),
		},
		{
			name: "and in a checksum then", command: fromStdin, holds: []string{"p: '[redacted]'"},
			stdin: fromKey + echo(`required "no horse" (regexFind ".*horse" .parameters.p) | sha256sum`),
		},
		{
			name: "through a rendered ConfigMap", command: fromStdin + " --recursive", holds: []string{"name: copy"}, lacks: []string{value},
			stdin: instanceDoc("name: reader", "copy", "{name: p, valueFrom: {configMapKeyRef: {name: echo, key: p}}}") + fromKey + echo(".parameters.p") +
				templateDoc("copy", "parameters: [{name: p}]", doc("v1", "ConfigMap", "name: copy", "data: {p: {{ .parameters.p }} }")),
		},
	})
}

func TestAnObjectWithAFalseValueCannotBeApplied(t *testing.T) {
	const shown = fromStdin + " --show-secrets"
	marked := []string{"do-not-apply"}
	fromKey := doc("v1", "Secret", "name: db", "stringData: {k: correct-horse}") + echoFrom("secretKeyRef: {name: db, key: k}")
	generating := func(text string) string { return rendering("parameters: [{name: p, generate: {}}]", text) }
	hashed := generating(doc("v1", "ConfigMap", "name: c", "data: {p: {{ sha256sum .parameters.p | quote }} }"))
	runScenarios(t, []scenario{
		{
			name: "stringData", command: fromStdin, stdin: rendering("", doc("v1", "Secret", "name: s", "stringData: {a: b}")),
			holds: []string{"do-not-apply", "data:\n  a: '[redacted]'"}, lacks: []string{"stringData"},
		},
		{name: "a Secret without data", command: fromStdin, stdin: rendering("", doc("v1", "Secret", "name: s", "")), lacks: marked},
		{name: "another kind", command: fromStdin, stdin: fromKey + echo(".parameters.p"), holds: marked},
		{name: "an object that the value does not reach", command: fromStdin, stdin: fromKey + echo("1.5"), lacks: marked},
		{name: "a value that is shown", command: shown, stdin: fromKey + echo(".parameters.p"), lacks: marked},
		{name: "a random value", command: fromStdin, stdin: echo("randAlpha 20") + instanceDoc("name: one", "echo", ""), holds: marked},
		{name: "a stand-in that is shown", command: shown, stdin: hashed, holds: marked, lacks: []string{"[redacted]"}},
		{name: "an object that the stand-in does not reach", command: shown, stdin: generating(doc("v1", "Secret", "name: s", "stringData: {a: b}")), lacks: marked},
		{name: "a generated value in the input", command: shown, stdin: hashed + doc("v1", "Secret", "name: one-templet-generated", "stringData: {p: real}"), lacks: marked},
		{
			name: "the checksum of a stand-in in a child", command: shown + " --recursive", holds: []string{"made up a value\n    templates.v2.stakater.com/instance: child"},
			stdin: echo(".parameters.p") + generating(instanceDoc("name: child", "echo", "{name: p, value: v{{ sha256sum .parameters.p }} }")),
		},
	})
}

func TestRandomTextIsNotTakenForSecret(t *testing.T) {
	input := doc("v1", "Secret", "name: db", "stringData: {k: correct-horse}") + echoFrom("secretKeyRef: {name: db, key: k}") + echo(`print "id-" (randAlpha 20)`)
	if got := templet(input, fromStdin); !regexp.MustCompile(`p: id-[a-zA-Z]{20}\n`).MatchString(got.stdout) {
		t.Errorf("the random value is not shown:\n%s", got)
	}
}
