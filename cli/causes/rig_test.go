package causes

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

// world answers a Finder's lists. Its first object is the subject.
type world struct {
	objects   []*unstructured.Unstructured
	forbidden string
	requests  []string
}

func newWorld(t *testing.T, objects ...string) *world {
	w := &world{}
	for _, text := range objects {
		w.objects = append(w.objects, yamltest.Parse[*unstructured.Unstructured](t, strings.ReplaceAll(text, "\t", " ")))
	}
	return w
}

func (w *world) list(kind object.Ref, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	w.requests = append(w.requests, strings.TrimSpace(kind.Kind+" "+options.LabelSelector+options.FieldSelector))
	if strings.Contains(w.forbidden, kind.Kind) {
		return nil, apierrors.NewForbidden(schema.GroupResource{}, "", nil)
	}
	selector, err := labels.Parse(options.LabelSelector)
	found := &unstructured.UnstructuredList{}
	for _, u := range w.objects {
		if u.GetKind() == kind.Kind && u.GetNamespace() == kind.Namespace && selector.Matches(labels.Set(u.GetLabels())) {
			found.Items = append(found.Items, *u.DeepCopy())
		}
	}
	return found, err
}

// lines gives the causes of the subject, and then the gaps.
func (w *world) lines(subject Subject) (lines []string) {
	finder := NewFinder(w.list)
	subject.Object, subject.Namespace = w.objects[0], "ns"
	causes, more := finder.Find(subject)
	for _, cause := range causes {
		lines = append(lines, cause.String())
	}
	if more > 0 {
		lines = append(lines, fmt.Sprint(more, " more"))
	}
	return append(lines, finder.Gaps()...)
}

var apiVersions = map[string]string{
	"Pod": "v1", "PersistentVolumeClaim": "v1", "Service": "v1", "Job": "batch/v1", "Database": "example.com/v1", "PodSet": "example.com/v1",
	"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1",
}

// of writes the object "KIND/NAME", which is also its UID. So is its owner given.
func of(id, owner, metadata, rest string) string {
	kind, name, _ := strings.Cut(id, "/")
	if ownerKind, ownerName, isOwned := strings.Cut(owner, "/"); isOwned {
		metadata = fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}], %s", apiVersions[ownerKind], ownerKind, ownerName, owner, metadata)
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: ns, uid: %s, %s}, %s}", apiVersions[kind], kind, name, id, metadata, rest)
}

func at(minute int) string { return fmt.Sprintf("'2026-01-01T00:%02d:00Z'", minute) }

// warning is about "KIND/NAME", or about "KIND/NAME CONTAINER".
func warning(about string, minute int, reason, message string) string {
	uid, path, isContainer := strings.Cut(about, " ")
	if isContainer {
		path = "spec.containers{" + path + "}"
	}
	return fmt.Sprintf("{apiVersion: v1, kind: Event, metadata: {name: e, namespace: ns}, involvedObject: {uid: %s, fieldPath: %q}, lastTimestamp: %s, reason: %s, message: %q}",
		uid, path, at(minute), reason, message)
}

// running is the rest of a Pod on a node, with the status of its container "main".
func running(container string) string {
	return "spec: {nodeName: node, restartPolicy: Always}, status: {containerStatuses: [{name: main, " + container + "}]}"
}

func waitingFor(reason, message string) string {
	return running(fmt.Sprintf("state: {waiting: {reason: %s, message: %q}}", reason, message))
}

const (
	isReady   = "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"
	oomKilled = "state: {waiting: {reason: CrashLoopBackOff, message: back-off}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}"
	oomCause  = "container main: CrashLoopBackOff: last ended with OOMKilled, exit code 137"
	noClass   = "NoStorageClass: it names no StorageClass, the cluster has no default one, and no volume fits it"
)
