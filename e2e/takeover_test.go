package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

var takeoverSteps = regexp.MustCompile("(?ms)^## Take over a Helm release$.*?^```sh\n(.*?)^```")

// shellWithHelm runs commands in dir, with this Helm and the suite's kubectl.
func (s scenario) shellWithHelm(helm, dir, commands string) string {
	s.Helper()
	shell := exec.CommandContext(s.Context(), "bash", "-e", "-o", "pipefail", "-c", commands)
	path := strings.Join([]string{filepath.Dir(helm), os.Getenv("KUBEBUILDER_ASSETS"), os.Getenv("PATH")}, string(os.PathListSeparator))
	shell.Dir, shell.Env = dir, []string{"HOME=" + dir, "KUBECONFIG=" + suite.kubeconfig, "PATH=" + path}
	printed, err := shell.CombinedOutput()
	if err != nil {
		s.Fatalf("%s\n%v: %s", commands, err, printed)
	}
	return string(printed)
}

func TestTheManualTakesOverAHelmRelease(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(suite.root, "docs", "helm.md"))
	if err != nil {
		t.Fatal(err)
	}
	steps := string(takeoverSteps.FindSubmatch(page)[1])
	sideBySide(t, map[string]string{"Helm 3": "3", "Helm 4": "4"}, func(s scenario, major string) {
		helm, dir := os.Getenv("HELM"+major), s.TempDir()
		if helm == "" {
			s.Skip("needs Helm, which `make test` provides")
		}
		chart := testChart{helm: "version: v" + major, text: keptPassword() + statefulSet("db", "") + configMap("app", "v: {{ .Values.v }}") +
			asHook("pre-install", secret("first", "key: {{ randAlphaNum 20 | quote }}")) +
			asHook(before, configMap("last", "upgrade: {{ quote .Release.IsUpgrade }}")) + asHook(before, configMap("brief", ""), deletedOn(cleanedUp))}
		s.must(os.WriteFile(filepath.Join(dir, "app.tgz"), chart.pack(s), 0o600))
		s.shellWithHelm(helm, dir, "helm install db app.tgz --set v=one -n "+s.ns)
		checks := []func() error{
			s.steady("Secret db", ".data.password"), s.steady("Secret first", ".data.key"), s.steady("StatefulSet db", ".metadata.generation"),
			s.surviving("Secret db", "StatefulSet db"),
		}

		s.publish(chart)
		instance := fmt.Sprintf("{apiVersion: %s, kind: TemplateInstance, metadata: {name: db}, spec: {templateRef: {name: t}}}", api.GroupVersion)
		s.must(os.WriteFile(filepath.Join(dir, "instance.yaml"), []byte("---\n"+instance), 0o600))
		s.shellWithHelm(helm, dir, strings.ReplaceAll(steps, "shop", s.ns))
		s.field("ConfigMap last", ".data.upgrade", "true")
		same(s, "", s.shellWithHelm(helm, dir, "helm list -q -n "+s.ns))

		s.instance("db", "t", "parameters: [{name: v, value: two}]")
		s.field("ConfigMap app", ".data.v", "two")
		s.ready("db")
		for _, check := range checks {
			s.must(check())
		}
		s.uninstall("db")
		s.gone("StatefulSet db")
	})
}

// shrinkingChart gives more when its value is "old".
func shrinkingChart() string {
	old := func(text string) string { return `{{ if eq .Values.v "old" }}` + text + "{{ end }}" }
	return withMetadata(document("v1", "ConfigMap", "app", "data: {stays: x, "+old("goes: x, tuned: x")+" }"), "labels: {stays: x, "+old("goes: x")+" }") +
		withMetadata(secret("app", "stays: x, {{ if .Release.IsInstall }}password: x{{ end }}"), "labels: {stays: x, "+old("goes: x")+" }") +
		serviceWith("app", "selector: {app: d}, ports: [{name: a, port: 80}, "+old("{name: b, port: 81}")+"], "+old("sessionAffinity: ClientIP")) +
		pausedDeployment(old("minReadySeconds: 5"), old("nodeSelector: {disk: ssd}, terminationGracePeriodSeconds: 5"),
			`env: [{name: STAYS, value: x}, `+old("{name: GOES, value: x}")+"], "+old("livenessProbe: {tcpSocket: {port: 80} }, resources: {limits: {cpu: 1} }")) +
		widget("w", "stays: x, "+old("goes: {deep: x}")) +
		statefulSet("db", "") + document("v1", "Pod", "bare", "spec: {containers: [{name: main, image: app}]}")
}

func TestATakeoverLeavesWhatAnUpgradeWould(t *testing.T) {
	compared := map[string][]string{
		"ConfigMap app": {".data", ".metadata.labels.stays", ".metadata.labels.goes", `.metadata.labels.app\.kubernetes\.io/managed-by`, `.metadata.annotations.meta\.helm\.sh/release-name`},
		"Secret app":    {".data", ".metadata.labels.goes"}, "Service app": {".spec.ports", ".spec.sessionAffinity", ".spec.sessionAffinityConfig"},
		"Deployment d": {".spec"}, "Widget w": {".spec"}, "StatefulSet db": {".spec"}, "Pod bare": {".spec.containers[0].resources"},
	}
	sideBySide(t, map[string]string{"Helm 3": "3", "Helm 4": "4"}, func(s scenario, major string) {
		helm, dir := os.Getenv("HELM"+major), s.TempDir()
		if helm == "" {
			s.Skip("needs Helm, which `make test` provides")
		}
		chart := testChart{helm: "version: v" + major, text: shrinkingChart(), spec: "sync: {mode: revert, ignoreFields: [data.tuned]}"}
		s.must(os.WriteFile(filepath.Join(dir, "app.tgz"), chart.pack(s), 0o600))
		byHelm := newScenario(s.T)
		for _, site := range []scenario{s, byHelm} {
			// It has the server fill in a Pod's resources.
			site.apply(document("v1", "LimitRange", "defaults", "spec: {limits: [{type: Container, default: {memory: 1Mi} }]}"))
			site.get("ServiceAccount default")
			s.shellWithHelm(helm, dir, "helm install i app.tgz --set v=old -n "+site.ns)
			site.patch("ConfigMap app", "{data: {theirs: x}}")
			site.patch("Deployment d", "{spec: {replicas: 0, template: {metadata: {annotations: {restarted: today}}}}}")
		}
		s.shellWithHelm(helm, dir, "helm upgrade i app.tgz --set v=new -n "+byHelm.ns)
		// templet leaves this one, because it is ignored.
		byHelm.patch("ConfigMap app", "{data: {tuned: x}}")

		s.publish(chart)
		for object := range compared {
			s.patch(object, "{metadata: {annotations: {"+api.AnnotationInstanceRef+": $NS/i}}}")
		}
		untouched := allOf([]func() error{s.steady("Service app", ".spec.clusterIP"), s.steady("StatefulSet db", ".metadata.generation"), s.steady("Pod bare", ".spec")})
		generation := s.get("Deployment d").GetGeneration()
		s.setValue("new")
		s.ready("i")
		s.quiet()
		for object, paths := range compared {
			for _, path := range paths {
				if err := s.has(object, path, byHelm.value(object, path))(); err != nil {
					s.Error(err)
				}
			}
		}
		s.must(untouched())
		// Its Pods are replaced once.
		same(s, generation+1, s.get("Deployment d").GetGeneration())
	})
}

func TestATakeoverRemovesNothingThatGuardsData(t *testing.T) {
	atInstall := func(text string) string { return "{{ if .Release.IsInstall }}" + text + " {{ end }}" }
	chart := testChart{text: strings.Replace(claim("data"), "accessModes", " "+atInstall("storageClassName: fast,")+" accessModes", 1) +
		strings.Replace(statefulSet("db", ""), "replicas: 0,", " "+atInstall("replicas: 0,"), 1)}
	sideBySide(t, map[string]string{"Helm 3": "3", "Helm 4": "4"}, func(s scenario, major string) {
		helm, dir := os.Getenv("HELM"+major), s.TempDir()
		if helm == "" {
			s.Skip("needs Helm, which `make test` provides")
		}
		s.must(os.WriteFile(filepath.Join(dir, "app.tgz"), chart.pack(s), 0o600))
		s.shellWithHelm(helm, dir, "helm install i app.tgz -n "+s.ns)
		var untouched []func() error
		for object, path := range map[string]string{"PersistentVolumeClaim data": ".spec", "StatefulSet db": ".spec"} {
			s.patch(object, "{metadata: {annotations: {"+api.AnnotationInstanceRef+": $NS/i}}}")
			untouched = append(untouched, s.steady(object, path))
		}
		s.publish(chart)
		s.setValue("one")
		s.expect("i", "Applied=True/Success")
		s.must(allOf(untouched)())
	})
}

func TestAdoptingAnotherReleasesObjectRemovesNothing(t *testing.T) {
	adopts := func(publish func(s scenario)) func(scenario) {
		return func(s scenario) {
			helm, dir := os.Getenv("HELM3"), s.TempDir()
			if helm == "" {
				s.Skip("needs Helm, which `make test` provides")
			}
			s.must(os.WriteFile(filepath.Join(dir, "app.tgz"), testChart{text: configMap("app", "theirs: x")}.pack(s), 0o600))
			s.shellWithHelm(helm, dir, "helm install i app.tgz -n "+s.ns)
			s.patch("ConfigMap app", "{metadata: {annotations: {"+api.AnnotationInstanceRef+": $NS/i}}}")
			publish(s)
			s.instance("i", "t", "")
			s.settlesAt("ConfigMap app", fieldValues{".data": `{"ours":"x","theirs":"x"}`})
		}
	}
	stories(t, map[string]func(scenario){
		"by a gotemplate": adopts(func(s scenario) { s.template("t", revert, configMap("app", "ours: x")) }),
		"by a chart":      adopts(func(s scenario) { s.publish(testChart{text: configMap("app", "ours: x"), helm: "releaseName: other"}) }),
	})
}
