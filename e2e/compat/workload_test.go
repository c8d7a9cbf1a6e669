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
metadata: {name: {{ .Release.Name }}, labels: {label: {{ default "none" .Values.label }}, release: "{{ .Release.Revision }}-{{ .Release.IsUpgrade }}"}}
data: {greeting: {{ quote .Values.greeting }}}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {token: {{ randAlphaNum 16 | quote }}}
---
# No release has run this hook, and the upgrade of templet must not either.
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
`

const chartCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gears.example.com}, spec: {group: example.com,
  scope: Namespaced, names: {kind: Gear, plural: gears}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`

const lookupObjects = `apiVersion: v1
kind: ConfigMap
metadata: {name: lookup, labels: {label: {{ default "none" .Values.label }}}}
data: {greeting: {{ quote .Values.greeting }}}
---
{{- $stored := lookup "v1" "Secret" .Release.Namespace "lookup" }}
apiVersion: v1
kind: Secret
metadata: {name: lookup}
data: {password: {{ dig "data" "password" (randAlphaNum 24 | b64enc) $stored | quote }}}
`

const hookObjects = `{apiVersion: v1, kind: ConfigMap, metadata: {name: hooks}, data: {text: rendered}}
{{- range $when, $policy := dict "pre" "hook-succeeded" "post" "before-hook-creation" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: hooks-{{ $when }}
  annotations: {helm.sh/hook: "{{ $when }}-install,{{ $when }}-upgrade", helm.sh/hook-delete-policy: {{ $policy }}}
spec:
  completions: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "migrate:1"}]
{{- end }}
`

// serveCharts returns the address of a repository with the workload's charts.
func (r rig) serveCharts() string {
	repository := charttest.NewRepository(r.T, charttest.Auth{})
	for name, files := range map[string]map[string]string{
		"app":    {"templates/objects.yaml": chartObjects},
		"gears":  {"crds/gears.yaml": chartCRD},
		"lookup": {"templates/objects.yaml": lookupObjects},
		"hooks":  {"templates/objects.yaml": hookObjects},
	} {
		files["Chart.yaml"] = charttest.ChartYAML(name, "1.0.0")
		repository.Add(charttest.Pack(r.T, files))
	}
	return repository.URL
}

func (r rig) applyFiles(pattern, repository string) {
	r.Helper()
	files, err := filepath.Glob(pattern)
	r.must(err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		r.must(err)
		r.must(r.admin.Apply(r.Context(), "", strings.ReplaceAll(string(text), "$REPOSITORY", repository)))
	}
}

// createWorkload uses only what the first release could do.
func (r rig) createWorkload(repository string) {
	r.applyFiles("testdata/setup.yaml", repository)
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	r.must(r.admin.AwaitGrant(ctx, groups["Widget"], "widgets"))
	r.applyFiles("testdata/workload/*.yaml", repository)
	for _, name := range []string{"app", "chart", "child", "fallback", "frozen", "platform/gears", "platform/parent", "random", "rules", "strict", "suspended"} {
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

	r.patch("TemplateInstance frozen", "{spec: {parameters: [{name: text, value: ignored}]}}")
	r.field("TemplateInstance frozen", ".status.observedGeneration", "2")
	r.field("TemplateInstance fallback", `.status.conditions[?(@.type=="Synced")].reason`, "Frozen")
	r.must(r.admin.Apply(r.Context(), tenant, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: late}, data: {text: late}}"))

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

// extendWorkload adds what came with the second release.
func (r rig) extendWorkload(repository string) {
	r.applyFiles("testdata/second/*.yaml", repository)
	for _, value := range laterValues {
		r.field("TemplateInstance "+value.instance, ".status.phase", "Ready")
	}
	r.finishWork()
	r.proposePlan()
	r.beginRollout()
}
