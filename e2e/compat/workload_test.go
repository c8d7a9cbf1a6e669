package compat

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/templet-io/templet/internal/testing/charttest"
)

const chartObjects = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {greeting: {{ quote .Values.greeting }}}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {token: {{ randAlphaNum 16 | quote }}}
`

const chartCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gears.example.com}, spec: {group: example.com,
  scope: Namespaced, names: {kind: Gear, plural: gears}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`

func (r rig) createWorkload() {
	repository := charttest.NewRepository(r.T, charttest.Auth{})
	repository.Add(charttest.Pack(r.T, map[string]string{"Chart.yaml": charttest.ChartYAML("app", "1.0.0"), "templates/objects.yaml": chartObjects}))
	repository.Add(charttest.Pack(r.T, map[string]string{"Chart.yaml": charttest.ChartYAML("gears", "1.0.0"), "crds/gears.yaml": chartCRD}))
	apply := func(file string) {
		text, err := os.ReadFile(file)
		r.must(err)
		r.must(r.admin.Apply(r.Context(), "", strings.ReplaceAll(string(text), "$REPOSITORY", repository.URL)))
	}
	apply("testdata/setup.yaml")
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	r.must(r.admin.AwaitGrant(ctx, groups["Widget"], "widgets"))
	files, err := filepath.Glob("testdata/workload/*.yaml")
	r.must(err)
	for _, file := range files {
		apply(file)
	}
	for _, name := range []string{"app", "chart", "child", "frozen", "platform/gears", "platform/parent", "random", "strict", "suspended"} {
		r.field("TemplateInstance "+name, ".status.phase", "Ready")
	}
	r.field("Template strict", `.status.conditions[?(@.type=="EnforcementActive")].status`, "True")
	r.field("TemplateInstance platform/parent", ".status.outputs.text.child", "inherited")
	r.editWorkload()
}

// editWorkload makes the outside changes that an upgrade must not undo.
func (r rig) editWorkload() {
	r.patch("ConfigMap frozen", "{data: {text: edited}}")
	r.field("TemplateInstance frozen", ".status.outputs.text.frozen", "edited")

	r.patch("TemplateInstance suspended", "{spec: {suspend: true, parameters: [{name: text, value: resumed}]}}")
	r.field("TemplateInstance suspended", ".status.observedGeneration", "2")
	r.patch("ConfigMap suspended", "{data: {text: edited}}")
	r.field("TemplateInstance suspended", ".status.outputs.text.suspended", "edited")

	r.patch("Widget app", "{status: {value: before}}", "status")
	r.field("TemplateInstance app", ".status.outputs.value.app", "before")

	// Kubernetes must be done with these too, or its writes would look like templet's.
	r.patch("Deployment app", "{spec: {replicas: 3}}")
	r.field("Deployment app", ".status.replicas", "3")
	r.field("Job app", ".status.active", "1")
}
