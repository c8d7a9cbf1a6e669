package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestWhatHelm3InstallsIsApplied(t *testing.T) {
	// Each is installed, changed and repaired.
	converges := func(s scenario, text, object string, want fieldValues) {
		s.publish(testChart{text: withMetadata(text, "labels: {v: {{ .Values.v }} }")})
		s.setValue("one")
		s.settlesAt(object, want)
		s.setValue("two")
		s.field(object, ".metadata.labels.v", "two")
		s.patch(object, "{metadata: {labels: {v: drifted}}}")
		want[".metadata.labels.v"] = "two"
		s.settlesAt(object, want)
	}
	stories(t, map[string]func(scenario){
		"a repeated env name": func(s scenario) {
			converges(s, withContainer(`env: [{name: A, value: /bin}, {name: B, value: "$(A)"}, {name: A, value: "$(A):/opt"}]`), "Deployment d",
				fieldValues{mainPath + ".env": `[{"name":"B","value":"/bin"},{"name":"A","value":"/bin:/opt"}]`})
		},
		"a port under two names": func(s scenario) {
			converges(s, withContainer("ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 80, protocol: TCP}]"), "Deployment d",
				fieldValues{mainPath + ".ports[*].name": "http metrics", mainPath + ".ports[*].protocol": "TCP TCP"})
		},
		"other repeated keys": func(s scenario) {
			converges(s, withPod("imagePullSecrets: [{name: a}, {name: a}], hostAliases: [{ip: 127.0.0.1, hostnames: [a]}, {ip: 127.0.0.1, hostnames: [b]}]"),
				"Deployment d", fieldValues{podPath + ".imagePullSecrets[*].name": "a", podPath + ".hostAliases[*].hostnames": `["a","b"]`})
		},
		"an unknown field": func(s scenario) {
			converges(s, pausedDeployment("replicass: 2", "", "imagePolicy: Never"), "Deployment d", fieldValues{".spec.replicas": "1"})
			s.event("UnknownFields", 3)
		},
		"nulls in a custom resource": func(s scenario) {
			kind, _ := s.newKind(testGroup)
			const schema = "properties: {spec: {type: object, properties: {limits: {type: object}, open: {type: string, nullable: true, default: x}, " +
				"size: {type: integer, default: 3}, parts: {type: array, items: {type: object, properties: {name: {type: string}, a.b: {type: string} } } } } } }"
			s.apply(strings.Replace(definition(testGroup, kind, "Namespaced", "v1"), "x-kubernetes-preserve-unknown-fields: true", schema, 1))
			converges(s, resourceOf(kind, "r")+"spec: {limits: null, open: null, size: null, parts: [{name: p, a.b: null}]}", kind+" r",
				fieldValues{".spec": `{"open":null,"parts":[{"name":"p"}],"size":3}`})
		},
		"a typed list": func(s scenario) {
			s.publish(testChart{text: "{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: a} }, {apiVersion: v1, kind: ConfigMap, metadata: {name: b} }]}"})
			s.setValue("one")
			s.ready("i")
			s.inventory("i", "a b")
		},
		"but not for Helm 4": func(s scenario) {
			s.publish(testChart{helm: "version: v4", text: withContainer("env: [{name: A}, {name: A}]")})
			s.setValue("one")
			s.failed("i", "Applied", "ApplyFailed", "duplicate entries")
		},
	})
}

func schemaFor(reference string) map[string]string {
	return map[string]string{"values.schema.json": fmt.Sprintf(`{"properties": {"v": {"$ref": %q}}}`, reference)}
}

func TestASchemasRemoteReferenceIsFetchedLikeTheChart(t *testing.T) {
	s := observed(t)
	var requests atomic.Int32
	var up atomic.Bool
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		requests.Add(1)
		_, _ = io.WriteString(w, `{"definitions": {"v": {"enum": ["one", "two"]}}}`)
	}))
	t.Cleanup(host.Close)
	s.publish(testChart{text: releaseFacts(), files: schemaFor(host.URL + "/all.json#/definitions/v")})
	s.setValue("one")
	s.failed("i", "Rendered", "TemplateExecutionFailed", "values schema refers to "+host.URL+"/all.json", "503")
	s.expectCondition("Template t", "Valid=False/ValidationFailed", "503")

	up.Store(true)
	s.ready("i")
	s.expectCondition("Template t", "Valid=True/ValidationSucceeded")
	s.setValue("three")
	s.failed("i", "Rendered", "TemplateExecutionFailed", "at '/v'")
	same(s, 1, requests.Load())
}

func TestASchemaReadsNoFileOfTheController(t *testing.T) {
	s := observed(t)
	file := filepath.Join(t.TempDir(), "schema.json")
	s.must(os.WriteFile(file, fmt.Appendf(nil, `{"const": %q}`, canary), 0o600))
	s.publish(testChart{text: releaseFacts(), files: schemaFor("file://" + file)})
	s.setValue("one")
	s.failed("i", "Rendered", "TemplateExecutionFailed", "only to a file of its chart")
	s.leaksNothing()
}

func TestAChartsKeptCRDIsTakenBack(t *testing.T) {
	const instance = cluster.TrustedNamespace + "/$NS"
	s := observed(t)
	kind, crd := s.newKind(testGroup)
	s.publish(testChart{spec: anywhere, text: withMetadata(definition(testGroup, kind, "Namespaced", "v1"), "annotations: {"+helmKeep+"}") +
		configMap("app, namespace: $NS", "install: {{ quote .Release.IsInstall }}")})
	for range 2 {
		s.instance(instance, "t", "")
		s.ready(instance)
		s.field("ConfigMap app", ".data.install", "true")
		s.uninstall(instance)
		s.released(instance, crd)
	}
}
