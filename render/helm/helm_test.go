package helm

import (
	"os"
	"strings"
	"testing"
)

func TestChartVersionsFollowGoMod(t *testing.T) {
	modules, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	kubeMinor := strings.Split(defaultKubeVersion, ".")[1]
	for _, want := range []string{"helm.sh/helm/v3 " + helm3Version, "helm.sh/helm/v4 " + helm4Version, "k8s.io/client-go v0." + kubeMinor + "."} {
		if !strings.Contains(string(modules), want) {
			t.Errorf("go.mod does not require %s; update the constants in helm.go", want)
		}
	}
}
