package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	deploymentNamespace, deploymentName = "templet-system", "templet"
	rolloutLimit                        = 3 * time.Minute
)

// deployment restarts the controller by scaling its Deployment.
type deployment struct {
	admin *Client
	// found and crashes are as they were before the suite began.
	found   appsv1.DeploymentSpec
	crashes map[string]int32
}

// FindDeployment returns a Restarter for the Deployment templet-system/templet, or nil if no real node runs it.
func FindDeployment(admin *Client) (Restarter, error) {
	u, err := admin.Resource(appsv1.SchemeGroupVersion.WithResource("deployments")).Namespace(deploymentNamespace).
		Get(context.Background(), deploymentName, metav1.GetOptions{})
	if err != nil {
		return nil, IgnoreNotFound(err)
	}
	found, err := Convert[appsv1.Deployment](u)
	if err != nil {
		return nil, err
	}
	d := &deployment{admin: admin, found: found.Spec, crashes: map[string]int32{}}
	pods, err := d.pods()
	if err != nil || !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName != "" && pod.Spec.NodeName != SimulatedNode }) {
		return nil, err
	}
	for _, pod := range pods {
		d.crashes[pod.Name] = restartCount(pod)
	}
	return d, nil
}

func (d *deployment) pods() ([]corev1.Pod, error) {
	text, err := d.admin.Kubectl("get", "pods", "--namespace="+deploymentNamespace, "--selector="+metav1.FormatLabelSelector(d.found.Selector), "--output=json")
	if err != nil {
		return nil, err
	}
	var list corev1.PodList
	err = json.Unmarshal([]byte(text), &list)
	return list.Items, err
}

func restartCount(pod corev1.Pod) (count int32) {
	for _, container := range pod.Status.ContainerStatuses {
		count += container.RestartCount
	}
	return count
}

// Stop also fails if the kubelet has had to restart a controller, which nothing shows once its Pod is gone.
func (d *deployment) Stop() error {
	pods, err := d.pods()
	if err != nil {
		return err
	}
	if _, err := d.admin.Kubectl("scale", "deployment/"+deploymentName, "--namespace="+deploymentNamespace, "--replicas=0"); err != nil {
		return err
	}
	// A kubelet lets a Pod go only after its containers have ended.
	err = AwaitWithin(context.Background(), rolloutLimit, func() error {
		left, err := d.pods()
		if err == nil && len(left) > 0 {
			err = fmt.Errorf("the Pod %s is still there", left[0].Name)
		}
		return err
	})
	for _, pod := range pods {
		if restartCount(pod) > d.crashes[pod.Name] {
			err = errors.Join(err, fmt.Errorf("the controller in %s had exited: %v", pod.Name, pod.Status.ContainerStatuses[0].LastTerminationState.Terminated))
		}
	}
	return err
}

func (d *deployment) Start(flags []string) error {
	args, err := json.Marshal(slices.Concat(d.found.Template.Spec.Containers[0].Args, flags))
	if err != nil {
		return err
	}
	patch := fmt.Sprintf(`[{"op": "add", "path": "/spec/replicas", "value": %d}, {"op": "add", "path": "/spec/template/spec/containers/0/args", "value": %s}]`,
		*d.found.Replicas, args)
	if _, err := d.admin.Kubectl("patch", "deployment/"+deploymentName, "--namespace="+deploymentNamespace, "--type=json", "--patch="+patch); err != nil {
		return err
	}
	_, err = d.admin.Kubectl("rollout", "status", "deployment/"+deploymentName, "--namespace="+deploymentNamespace, "--timeout="+rolloutLimit.String())
	return err
}
