// Package oracle takes a chart through its whole life twice, with real Helm and with templet, and compares each step.
package oracle

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const patience = 3 * time.Minute

// anyKind is granted because a chart may hold any kind, and roles with any right.
const anyKind = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: any-kind, labels: {templates.v2.stakater.com/aggregate-to-templet: "true"}}
rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}, {nonResourceURLs: ["*"], verbs: ["*"]}]
`

var suite struct {
	*cluster.Stack
	writes *recorder
}

// startCluster starts a control plane with simulated Pods, the recorder and the controller.
func startCluster(t *testing.T) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" && os.Getenv("CI") == "" {
		t.Skip("needs a control plane and Helm, which `make test` provides")
	}
	var err error
	suite.Stack, err = cluster.StartStack(t.TempDir(), cluster.Options{Pods: true})
	must(t, err)
	t.Cleanup(suite.Stop)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	must(t, suite.Admin.Apply(ctx, "", anyKind))
	must(t, suite.Admin.AwaitGrant(ctx, "example.com", "anything"))
	suite.writes, err = startRecorder(ctx, suite.Admin)
	must(t, err)
	t.Cleanup(suite.writes.server.Close)
	controller, err := suite.Run(nil)
	must(t, err)
	t.Cleanup(func() {
		if controller.Kill(); t.Failed() {
			t.Log("The end of the controller's log:\n", controller.LogTail(10))
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
