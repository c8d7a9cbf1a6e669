package e2e

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// An existing cluster may have real nodes, and may outlast the suite.

var (
	pendingPodsPolicy = filepath.Join("testdata", "pending-pods.yaml")
	// leftovers is the set of the namespaces that tidyUp deletes.
	leftovers sync.Map
)

// keepPodsPending keeps the tests' Pods off the nodes, which would pull their made-up images.
func keepPodsPending() error {
	if _, err := suite.admin.Kubectl("apply", "-f", pendingPodsPolicy); err != nil {
		return err
	}
	probe, err := cluster.Parse("---\n{apiVersion: v1, kind: Binding, metadata: {name: probe}, target: {name: none}}")
	if err != nil {
		return err
	}
	pods := suite.admin.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(cluster.TrustedNamespace)
	return cluster.AwaitWithin(context.Background(), patience, func() error {
		_, err := pods.Create(context.Background(), probe[0], metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}, "binding")
		if err != nil && strings.Contains(err.Error(), "stay Pending") {
			return nil
		}
		return errors.Join(fmt.Errorf("%s is not in force", pendingPodsPolicy), err)
	})
}

// leftBehind has a namespace deleted when the suite ends. Deleting one is slow, and a test that waits for that would queue behind the others.
func (s scenario) leftBehind(namespace string) { leftovers.Store(s.expand(namespace), true) }

// removeWorkloadAfterwards deletes an instance in a namespace that stays, and waits for the Pods that are named after it to go.
func (s scenario) removeWorkloadAfterwards(namespace, instance string) {
	if onLoopback() {
		return
	}
	s.Cleanup(func() {
		ctx := context.Background()
		s.must(cluster.IgnoreNotFound(suite.admin.Instances(namespace).Delete(ctx, instance, metav1.DeleteOptions{})))
		s.must(cluster.AwaitWithin(ctx, patience, func() error {
			left, err := suite.admin.Kubectl("get", "deployments,replicasets,pods", "--namespace="+namespace, "--output=name")
			if err == nil && strings.Contains(left, "/"+instance) {
				err = fmt.Errorf("%s still has:\n%s", namespace, left)
			}
			return err
		}))
	})
}

// tidyUp deletes the tests' namespaces, unless the cluster is thrown away.
func tidyUp() (err error) {
	if onLoopback() {
		return nil
	}
	namespaces := suite.admin.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))
	leftovers.Store(suite.sentinel.Namespace, true)
	for name := range leftovers.Range {
		err = errors.Join(err, cluster.IgnoreNotFound(namespaces.Delete(context.Background(), name.(string), metav1.DeleteOptions{})))
	}
	if err != nil {
		return err
	}
	// The API server binds no Pod in a namespace that terminates.
	_, err = suite.admin.Kubectl("delete", "-f", pendingPodsPolicy)
	return err
}
