package cli

import (
	"strings"
	"testing"
)

const (
	kindVersion = "platform.example.com/v1"
	asDatabase  = "api: {group: platform.example.com, kind: Database}, "
)

func databaseDoc(name, spec string) string {
	return doc(kindVersion, "Database", "name: "+name, "spec: {"+spec+"}")
}

func offeringDoc(spec string) string {
	return templateDoc("database", asDatabase+spec, doc("v1", "ConfigMap", "name: '{{ .instance.name }}'", "data: {all: {{ toJson .parameters | quote }} }"))
}

// parentOf is a Template and an instance of it, which render the text as it is.
func parentOf(text string) string {
	return templateDoc("parent", "", "{{ `"+text+"` }}") + instanceDoc("name: parent", "parent", "")
}

func TestObjectsOfAKind(t *testing.T) {
	const validate, render = "validate -f -", "render -f -"
	offering := offeringDoc("parameters: [{name: size, value: small, reference: Optional, formerNames: [tier]}]")
	readsHost := offering + echo(".parameters.p") + echoFrom("objectFieldRef: {apiVersion: "+kindVersion+", kind: Database, name: shop, jsonPath: .status.host}")
	export := func(status string) string {
		return doc("templates.v2.stakater.com/v2alpha1", "TemplateInstance", "name: old", "spec: {templateRef: {name: database}}, status: {"+status+"}")
	}
	runScenarios(t, []scenario{
		{name: "the object comes first", command: render, stdin: databaseDoc("shop", "tier: large") + offering, holds: []string{`{"size":"large"}`}},
		{name: "a manifest beside its export", command: render, holds: []string{"instance-uid: u"},
			stdin: offering + doc(kindVersion, "Database", "name: shop", "") + doc(kindVersion, "Database", "name: shop, uid: u", "spec: {}, status: {templet: {}}")},
		{name: "a refusal prints no object", command: render, code: 1, stdin: offering + databaseDoc("a", "") + databaseDoc("b", "sise: x"),
			holds: []string{`<stdin>:6: Database default/b: unknown field "spec.sise"`}, lacks: []string{"ConfigMap"}},
		{name: "render does not pass over a misspelt kind", command: render, code: 1, holds: []string{"<stdin>:6: Databases default/b", "name: a"},
			stdin: offering + databaseDoc("a", "") + doc(kindVersion, "Databases", "name: b", "")},
		{name: "a similar kind can be vouched for", command: validate + " --api-versions " + kindVersion + "/Databases", lacks: []string{"unknown"},
			stdin: offering + doc(kindVersion, "Databases", "name: b", "")},
		{name: "a namesake of another group is left alone", command: validate, lacks: []string{"unknown"},
			stdin: offering + doc("postgresql.cnpg.io/v1", "Database", "name: b", "")},
		{name: "objects without their Template", command: validate, code: 1, stdin: databaseDoc("a", ""), holds: []string{"beside the Template that serves it"}},
		{name: "a kind that cannot be served renders nothing", command: render, code: 1, holds: []string{"spec.templet is reserved"}, lacks: []string{"ConfigMap"},
			stdin: offeringDoc("parameters: [{name: templet}]") + databaseDoc("a", "")},
		{name: "nor does one with a bad default", command: render, code: 1, holds: []string{"<stdin>:2: Template default/database"}, lacks: []string{"ConfigMap"},
			stdin: offeringDoc("parameters: [{name: size, type: integer, value: many}]") + databaseDoc("a", "")},

		{name: "a rendered child is admitted", command: validate, code: 1, stdin: offering + parentOf(databaseDoc("child", "sise: x")),
			holds: []string{`the server would refuse Database default/child: unknown field "spec.sise"`}},
		{name: "a rendered child's kind is misspelt", command: validate, code: 1, stdin: offering + parentOf(doc(kindVersion, "Databass", "name: child", "")),
			holds: []string{"Template default/database is served as"}},
		{name: "a rendered Template serves the input", command: render + " --recursive", holds: []string{`{"size":"large"}`},
			stdin: databaseDoc("shop", "size: large") + parentOf(offering)},
		{name: "and refuses it at its line", command: validate, code: 1, stdin: databaseDoc("shop", "sise: x") + parentOf(offering),
			holds: []string{`<stdin>:2: Database default/shop: unknown field`}},
		{name: "a Template and a faulty child in one render", command: validate + " --recursive", code: 1, stdin: parentOf(offering + databaseDoc("child", "sise: x")),
			holds: []string{"spec.sise"}, lacks: []string{"still changes"}},
		{name: "a Secret's value in a child", command: render, code: 1, holds: []string{"would have a Secret's value"}, lacks: []string{"hunter2"},
			stdin: offering + templateDoc("echo", "parameters: [{name: p}]", databaseDoc("child", "size: {{ .parameters.p }} ")) +
				doc("v1", "Secret", "name: s", "stringData: {k: hunter2}") + echoFrom("secretKeyRef: {name: s, key: k}")},

		{name: "a source reads an export's status", command: render, holds: []string{"p: 10.0.0.7"},
			stdin: readsHost + doc(kindVersion, "Database", "name: shop", "status: {host: 10.0.0.7, templet: {}}")},
		{name: "only a cluster has that of a manifest", command: validate, stdin: readsHost + databaseDoc("shop", ""), holds: []string{"warning", "only a running cluster"}},
		{name: "a source names another version", command: validate, code: 1, holds: []string{"is served as " + kindVersion},
			stdin: strings.Replace(readsHost, "apiVersion: "+kindVersion, "apiVersion: platform.example.com/v2", 1)},

		{name: "a TemplateInstance may be an old one", command: render, stdin: offering + instanceDoc("name: old", "database", ""),
			holds: []string{"warning", "takes no new TemplateInstance", "kind: ConfigMap"}},
		{name: "its export shows that it is", command: validate, lacks: []string{"warning"},
			stdin: offering + export("observedGeneration: 1, resolvedTemplateRef: {name: database, namespace: default}")},
		{name: "or that it was refused", command: render, code: 1, stdin: offering + export("observedGeneration: 1"), holds: []string{"takes no new"}, lacks: []string{"ConfigMap"}},

		{name: "a CRD has the name", command: validate, code: 1, holds: []string{"exists and is not this Template's"},
			stdin: offering + doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: databases.platform.example.com", "spec: {group: platform.example.com}")},
		{name: "a short name is taken", command: validate, code: 1, holds: []string{`"databases" is already in use`},
			stdin: offering + templateDoc("cache", "api: {group: platform.example.com, kind: Cache, shortNames: [databases]}", "#")},
		{name: "deprecations", command: validate, holds: []string{"<stdin>:4: warning: Database default/a: Template default/database is deprecated: gone", `"size" is deprecated: unused`},
			stdin: offeringDoc("deprecated: gone, parameters: [{name: size, deprecated: unused}]") + databaseDoc("a", "size: x")},
	})
}
