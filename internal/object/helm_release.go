package object

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Helm puts these on each object that it installs, other than a hook or one from crds/.
const (
	helmReleaseName      = "meta.helm.sh/release-name"
	helmReleaseNamespace = "meta.helm.sh/release-namespace"
	managedBy            = "app.kubernetes.io/managed-by"
)

// HelmReleaseOf returns the release that has installed an object. It has no name if none has.
func HelmReleaseOf(metadata metav1.Object) Key {
	annotations := metadata.GetAnnotations()
	return Key{Namespace: annotations[helmReleaseNamespace], Name: annotations[helmReleaseName]}
}

// SetHelmRelease makes an object look as if a release had installed it.
func SetHelmRelease(metadata metav1.Object, release Key) {
	labels, annotations := map[string]string{}, map[string]string{}
	maps.Copy(labels, metadata.GetLabels())
	maps.Copy(annotations, metadata.GetAnnotations())
	labels[managedBy] = "Helm"
	annotations[helmReleaseName], annotations[helmReleaseNamespace] = release.Name, release.Namespace
	metadata.SetLabels(labels)
	metadata.SetAnnotations(annotations)
}
