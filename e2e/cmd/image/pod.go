package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// pod is the Deployment's Pod, with what a kubelet would add to it.
type pod struct {
	spec  corev1.PodSpec
	image string
	// credentials is the folder with the ServiceAccount's files, and env names the API server.
	credentials string
	env         []string
	// The container shares the host's network, so its two ports move to these loopback addresses.
	metrics, health string
	// flags are a test's own.
	flags []string
}

// shippedPod reads the Pod from the installed Deployment, so that the run follows the manifests.
func shippedPod(stack *cluster.Stack, image string) (pod, error) {
	deployment, err := stack.Deployment()
	if err != nil {
		return pod{}, err
	}
	addresses, err := cluster.FreeAddresses(2)
	if err != nil {
		return pod{}, err
	}
	p := pod{spec: deployment.Spec.Template.Spec, image: image, metrics: addresses[0], health: addresses[1]}
	if slices.ContainsFunc(p.main().Env, func(variable corev1.EnvVar) bool { return variable.ValueFrom != nil }) ||
		len(p.spec.Containers) > 1 || len(p.spec.Volumes) > 0 || len(p.main().Command) > 0 {
		return pod{}, errors.New("the Deployment has a valueFrom, a second container, a volume or a command, which this run cannot reproduce")
	}
	p.credentials, p.env, err = stack.InCluster(deployment.Namespace, p.spec.ServiceAccountName)
	return p, err
}

func (p pod) main() corev1.Container { return p.spec.Containers[0] }

func (p pod) memoryLimit() int64 { return p.spec.Containers[0].Resources.Limits.Memory().Value() }

// createArgs gives the flags, the image and the arguments, in a form that both Docker and podman take.
func (p pod) createArgs() []string {
	// The limit on swap counts memory too, so equal limits mean no swap, as on a node.
	memory := strconv.FormatInt(p.memoryLimit(), 10)
	args := []string{
		"--pull=never", "--network=host", "--memory=" + memory, "--memory-swap=" + memory,
		"--volume=" + p.credentials + ":/var/run/secrets/kubernetes.io/serviceaccount:ro,z",
	}
	for _, variable := range p.env {
		args = append(args, "--env="+variable)
	}
	for _, variable := range p.main().Env {
		args = append(args, "--env="+variable.Name+"="+variable.Value)
	}
	// The last of two equal flags wins.
	return slices.Concat(args, p.securityFlags(), []string{p.image}, p.main().Args, []string{
		"--metrics-bind-address=" + p.metrics, "--health-probe-bind-address=" + p.health, "--trusted-namespaces=" + cluster.TrustedNamespace,
	}, p.flags)
}

func (p pod) securityFlags() (flags []string) {
	own, shared := ptr.Deref(p.main().SecurityContext, corev1.SecurityContext{}), ptr.Deref(p.spec.SecurityContext, corev1.PodSecurityContext{})
	// Without one, the image's user applies.
	if user := cmp.Or(own.RunAsUser, shared.RunAsUser); user != nil {
		flags = append(flags, fmt.Sprintf("--user=%d:%d", *user, ptr.Deref(cmp.Or(own.RunAsGroup, shared.RunAsGroup), 0)))
	}
	if ptr.Deref(own.ReadOnlyRootFilesystem, false) {
		flags = append(flags, "--read-only")
	}
	if !ptr.Deref(own.AllowPrivilegeEscalation, true) {
		flags = append(flags, "--security-opt=no-new-privileges")
	}
	for _, capability := range ptr.Deref(own.Capabilities, corev1.Capabilities{}).Drop {
		flags = append(flags, "--cap-drop="+string(capability))
	}
	return flags
}

// admitUser applies the kubelet's rule for runAsNonRoot to a container's USER or UID:GID.
func (p pod) admitUser(user string) error {
	own, shared := ptr.Deref(p.main().SecurityContext, corev1.SecurityContext{}), ptr.Deref(p.spec.SecurityContext, corev1.PodSecurityContext{})
	name, _, _ := strings.Cut(user, ":")
	if uid, err := strconv.Atoi(name); ptr.Deref(cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot), false) && (err != nil || uid == 0) {
		return fmt.Errorf("a kubelet would refuse the user %q: runAsNonRoot needs a number other than 0", user)
	}
	return nil
}
