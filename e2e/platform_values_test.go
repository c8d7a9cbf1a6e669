package e2e

import (
	"testing"

	"github.com/templet-io/templet/api"
)

const (
	platformDomain = "{name: domain, valueFrom: {configMapKeyRef: {name: cluster, key: domain}}}"
	theSettings    = "ConfigMap cluster"
)

func (s scenario) setCluster(namespace, data string) {
	s.Helper()
	s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster, namespace: %s}, data: {%s}}", namespace, data)
}

func TestAPlatformValueIsFollowedAndNoInstanceSteersIt(t *testing.T) {
	bothForms(t, func(s scenario) {
		team := s.namespace("$NS-team", "{}")
		s.setCluster(team, "domain: tenants.example")
		s.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: powerless, namespace: %s}}", team)
		s.template("t", revert+", "+anywhere+", parameters: ["+platformDomain+"]", dump())
		s.expectCondition(theTemplate, "ParametersValid=False/ParameterResolutionFailed", "ConfigMap $NS/cluster not found")
		s.setCluster("$NS", "domain: one.example")
		s.expectCondition(theTemplate, "DryRunRendered=True/RenderSucceeded")

		s.instance(team+"/a", "t", "serviceAccountRef: {name: powerless}")
		s.instance(team+"/own", "t", "parameters: [{name: domain, valueFrom: {configMapKeyRef: {name: cluster, key: domain}}}]")
		s.instance(team+"/prying", "t", "parameters: [{name: domain, valueFrom: {configMapKeyRef: {name: cluster, key: domain, namespace: $NS}}}]")
		s.field("ConfigMap "+team+"/a", ".data.all", `{"domain":"one.example"}`)
		s.field("ConfigMap "+team+"/own", ".data.all", `{"domain":"tenants.example"}`)
		s.failed(team+"/prying", api.ConditionParametersValid, api.ReasonParameterAccessDenied)
		s.expect(team+"/a", "ParameterWatchesActive=True/WatchesActive")

		s.setCluster("$NS", "domain: two.example")
		s.field("ConfigMap "+team+"/a", ".data.all", `{"domain":"two.example"}`)
		s.ready(team + "/a")
		untouched := s.unchanged("ConfigMap " + team + "/a")
		s.delete(theSettings)
		s.failed(team+"/a", api.ConditionParametersValid, api.ReasonParameterResolutionFailed, "ConfigMap $NS/cluster not found")
		s.must(untouched())
		s.quiet()
	})
}

func TestAPlatformValueRendersOnlyThoseWhoReadIt(t *testing.T) {
	s := exclusive(t)
	s.setCluster("$NS", "domain: one.example, zone: north")
	// A required parameter spares the Templates their dry runs.
	const name, named = "{name: name, required: true}", "parameters: [{name: name, value: x}"
	s.template("t", revert+", parameters: ["+name+", "+platformDomain+"]", dump())
	s.template("zoned", revert+", parameters: ["+name+", {name: zone, valueFrom: {configMapKeyRef: {name: cluster, key: zone}}}]", dump())
	s.instance("reads", "t", named+"]")
	s.instance("overrides", "t", named+", {name: domain, value: mine.example}]")
	s.instance("other", "zoned", named+"]")
	for _, instance := range []string{"reads", "overrides", "other"} {
		s.ready(instance)
	}
	s.quiet()
	renders := func() float64 { return s.metrics().Value("templet_render_duration_seconds") }
	before, requests := renders(), s.record()
	s.setCluster("$NS", "domain: two.example, zone: north")
	s.field("ConfigMap reads", ".data.all", `{"domain":"two.example","name":"x"}`)
	s.quiet()
	same(s, 1, renders()-before)
	for _, request := range requests() {
		s.must(contains(request, "/reads"))
	}
}

func TestAPlatformsSecretStaysHidden(t *testing.T) {
	s := parallel(t)
	s.apply("{apiVersion: v1, kind: Secret, metadata: {name: licence}, stringData: {key: %s}}", canary)
	const licence = revert + ", parameters: [{name: key, exposeInStatus: true, valueFrom: {secretKeyRef: {name: licence, key: key}}}]"
	const shows = `, outputs: [{name: w, from: {apiVersion: e2e.example.com/v1, kind: Widget, name: w}, fields: [{name: key, jsonPath: "{.spec.key}"}]}]`
	s.installWith(licence+shows, widget("w", "key: {{ quote .parameters.key }}"))
	s.field("Widget w", ".spec.key", canary)
	s.expect("i", "OutputsResolved=False/OutputResolutionFailed", "Secret")
	s.leaksNothing()

	// A restore without the status must not forget where the value is.
	s.patch(theInstance, "{spec: {suspend: true}}")
	var saved backup
	saved.take(s, "Widget w", theInstance)
	saved.lose(s)
	saved.restore(s, "Widget w", theInstance)
	s.inventory("i", "w")
	s.expect("i", "OutputsResolved=False/OutputResolutionFailed", "Secret")
	s.leaksNothing()
	s.patch(theInstance, "{spec: {suspend: false}}")

	s.edit(licence, `{{ fail .parameters.key }}`)
	s.failed("i", api.ConditionRendered, api.ReasonTemplateExecutionFailed, "[redacted")
	s.expectCondition(theTemplate, "Valid=False/ValidationFailed", "[redacted")
	s.leaksNothing()

	s.edit(licence, document(api.GroupVersion, api.KindInstance, "child", "spec: {templateRef: {name: t}, parameters: [{name: key, value: {{ .parameters.key }} }] }"))
	s.failed("i", api.ConditionRendered, api.ReasonTemplateExecutionFailed, "secretKeyRef")
	s.leaksNothing()
}

func TestPlatformValuesKeepTheOtherRules(t *testing.T) {
	stories(t, map[string]func(scenario){
		"an immutable one stays at its first value" + inBothForms: func(s scenario) {
			s.setCluster("$NS", "domain: one.example, zone: north")
			s.template("t", revert+`, parameters: [{name: domain, immutable: true, valueFrom: {configMapKeyRef: {name: cluster, key: domain}}},
				{name: zone, valueFrom: {configMapKeyRef: {name: cluster, key: zone}}}]`, dump())
			s.instance("i", "t", "")
			s.ready("i")
			for _, zone := range []string{"south", "west"} {
				s.setCluster("$NS", "domain: two.example, zone: "+zone)
				s.field("ConfigMap i", ".data.all", `{"domain":"one.example","zone":"`+zone+`"}`)
				s.ready("i")
			}
			s.instance("later", "t", "")
			s.field("ConfigMap later", ".data.all", `{"domain":"two.example","zone":"west"}`)
			s.quiet()
		},
		"and stays the sole match of its query": func(s scenario) {
			s.apply(widget("cluster", "zones: [north]"))
			const source = `{objectFieldRef: {apiVersion: e2e.example.com/v1, kind: Widget, name: cluster, jsonPath: ".spec.zones[*]"}}`
			s.installWith(revert+", parameters: [{name: first, immutable: true, valueFrom: "+source+"}, {name: all, valueFrom: "+source+"}]",
				configMap("c", `first: "{{ .parameters.first }}", count: "{{ len .parameters.all }}"`))
			s.apply(widget("cluster", "zones: [south, west]"))
			s.settlesAt("ConfigMap c", fieldValues{".data.first": "north", ".data.count": "2"})
		},
		"its schema does not make it required" + inBothForms: func(s scenario) {
			s.setCluster("$NS", `smtp: '{"host": "mail"}'`)
			s.installWith(revert+`, parameters: [{name: smtp, type: object, schema: {required: [host], properties: {host: {type: string}}},
				valueFrom: {configMapKeyRef: {name: cluster, key: smtp}}}]`, dump())
			s.field("ConfigMap i", ".data.all", `{"smtp":{"host":"mail"}}`)
		},
		"its text stays data": func(s scenario) {
			s.setCluster("$NS", `domain: "a\n  admin: b"`)
			s.begin(revert+", parameters: ["+platformDomain+"]", document("v1", "ConfigMap", "c", "data:\n  domain: {{ .parameters.domain }}"))
			s.failed("i", api.ConditionRendered, api.ReasonTemplateExecutionFailed, `"domain"`)
			s.absent("ConfigMap c")
		},
		"it may choose a namespace, and a tenant's override may not": func(s scenario) {
			s.setCluster("$NS", "domain: "+s.namespace("$NS-ingress", "{}"))
			s.template("t", revert+", parameters: ["+platformDomain+"]", configMap("{{ .instance.name }}, namespace: {{ .parameters.domain }}", ""))
			s.instance("i", "t", "")
			s.get("ConfigMap $NS-ingress/i")
			s.instance("chooses", "t", "parameters: [{name: domain, value: $NS-ingress}]")
			s.field(api.KindInstance+" chooses", ".status.phase", api.PhaseFailed)
			s.absent("ConfigMap $NS-ingress/chooses")
		},
		"a Secret that is made again runs no Job": func(s scenario) {
			const token = "{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {key: same}}"
			s.apply(token)
			s.installWith(revert+", parameters: [{name: key, valueFrom: {secretKeyRef: {name: token, key: key}}}]", manualJob("{{ .parameters.key }}", ""))
			s.endJob("Complete")
			s.expect("i", "Healthy=True/Healthy")
			intact := s.surviving("Job j")
			s.delete("Secret token")
			s.failed("i", api.ConditionParametersValid, api.ReasonParameterResolutionFailed)
			s.apply(token)
			s.ready("i")
			s.consistently(intact)
		},
		"a frozen instance ignores it": func(s scenario) {
			s.setCluster("$NS", "domain: one.example")
			s.installWith("parameters: ["+platformDomain+"]", dump())
			s.expect("i", "Synced=False/Frozen")
			s.setCluster("$NS", "domain: two.example")
			s.consistently(s.has("ConfigMap i", ".data.all", `{"domain":"one.example"}`))
		},
		"a Template reads no other namespace": func(s scenario) {
			s.setCluster(s.namespace("$NS-other", "{}"), "domain: theirs.example")
			s.begin("parameters: [{name: domain, valueFrom: {configMapKeyRef: {name: cluster, key: domain, namespace: $NS-other}}}]", dump())
			s.expectCondition(theTemplate, "Valid=False/ValidationFailed", "a Template reads only its own")
			s.failed("i", api.ConditionParametersValid, api.ReasonInvalidParameter, "a Template reads only its own")
		},
		"its author must be able to read it": func(s scenario) {
			s.grant("$NS", "{kind: User, name: $NS-author}", "{apiGroups: ["+api.Group+"], resources: [templates], verbs: [create, patch]}")
			author := s.as(s.ns + "-author")
			file := func(parameters string) string { return templateFile("t", "parameters: ["+parameters+"]", dump()) }
			s.eventually(func() error { return author.tryApply("%s", file("")) })
			s.refused(author.tryApply("%s", file("{name: key, valueFrom: {secretKeyRef: {name: any, key: key}}}")), "you must be able to get secrets")
			s.refused(author.tryApply("%s", file(platformDomain)), "you must be able to get configmaps")
			s.refused(s.tryApply("%s", file("{name: key, value: a, valueFrom: {secretKeyRef: {name: any, key: key}}}")), "valueFrom cannot be combined")
		},
		"diff previews its readers": func(s scenario) {
			s.setCluster("$NS", "domain: one.example")
			s.installWith(revert+", parameters: ["+platformDomain+"]", dump())
			s.templet(s.expand("{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster, namespace: $NS}, data: {domain: two.example}}"), "diff -f -", 1, "two.example")
		},
	})
}
