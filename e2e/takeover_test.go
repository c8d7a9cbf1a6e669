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
		chart := testChart{helm: runHooks + ", version: v" + major, text: keptPassword() + statefulSet("db", "") + configMap("app", "v: {{ .Values.v }}") +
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
