package convert

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/yamlvalue"
)

//go:embed files.yaml.tmpl
var filesText string

// trackers are the labels and annotations by which a tool knows the objects that it applies. It might prune a copy of one.
var trackers = map[string]string{
	"argocd.argoproj.io/tracking-id":        "Argo CD",
	"argocd.argoproj.io/instance":           "Argo CD",
	"kustomize.toolkit.fluxcd.io/name":      "Flux",
	"kustomize.toolkit.fluxcd.io/namespace": "Flux",
	"meta.helm.sh/release-name":             "Helm",
	"meta.helm.sh/release-namespace":        "Helm",
	"applyset.kubernetes.io/part-of":        "kubectl's ApplySet",
}

// appliedBy names the tool that would put an object back, or is "".
func appliedBy(u *unstructured.Unstructured) string {
	for _, key := range slices.Sorted(maps.Keys(trackers)) {
		if u.GetLabels()[key] != "" || u.GetAnnotations()[key] != "" {
			return trackers[key]
		}
	}
	for _, entry := range u.GetManagedFields() {
		// It may track by a label that others use too.
		if strings.HasPrefix(entry.Manager, "argocd") {
			return "Argo CD"
		}
	}
	return ""
}

// parent names the instance that has rendered the old object, or is "".
func (c *Conversion) parent() string {
	if found := object.MarksOf(c.stored); found.WrittenByUs && found.InstanceRef != "" {
		return live.Label(object.ParseKey(found.InstanceRef))
	}
	return ""
}

// manifest returns one side as its owner would write it, with the old object's own labels and annotations, and one more.
func (c *Conversion) manifest(ref object.Ref, spec any, annotation, value string) *unstructured.Unstructured {
	ofOthers := slices.Concat(marks.LabelKeys(), marks.AnnotationKeys(), []string{object.AnnotationReleasedFrom, corev1.LastAppliedConfigAnnotation})
	notOwn := func(key, _ string) bool {
		return trackers[key] != "" || slices.Contains(ofOthers, key) || engine.IsRequest(key)
	}
	labels, annotations := c.stored.GetLabels(), map[string]string{}
	maps.Copy(annotations, c.stored.GetAnnotations())
	maps.DeleteFunc(labels, notOwn)
	maps.DeleteFunc(annotations, notOwn)
	annotations[annotation] = value

	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "spec": spec}}
	u.SetNamespace(ref.Namespace)
	u.SetName(ref.Name)
	if u.SetAnnotations(annotations); len(labels) > 0 {
		u.SetLabels(labels)
	}
	return u
}

// keepLastApplied is for a Template that reads annotations, to which even this one is an input.
func keepLastApplied(from, to *unstructured.Unstructured) {
	if value, found := from.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; found {
		annotations := to.GetAnnotations()
		annotations[corev1.LastAppliedConfigAnnotation] = value
		to.SetAnnotations(annotations)
	}
}

// PrintFiles checks the conversion, and writes both objects with the order in which to commit them. It changes nothing.
// The output is safe to apply as it is, since it has the old object too.
func (c *Conversion) PrintFiles(ctx context.Context, out io.Writer) error {
	if c.stored == nil {
		return fmt.Errorf("it has gone, and %s exists, so there is nothing left to commit", c.To)
	}
	if err := c.check(ctx); err != nil {
		return err
	}
	// Another account will apply the files.
	if err := c.tryCreate(ctx); apierrors.IsForbidden(err) {
		c.Notes = append(c.Notes, "with your own rights, "+err.Error())
	} else if err != nil {
		return err
	}
	oldFile, err := yamlvalue.Marshal(c.manifest(c.From, c.stored.Object["spec"], api.AnnotationConvertTo, c.toKind()).Object)
	if err != nil {
		return err
	}
	newFile, err := yamlvalue.Marshal(c.manifest(c.To, c.successor.Object["spec"], api.AnnotationConvertFrom, c.fromKind()).Object)
	if err != nil {
		return err
	}
	return template.Must(template.New("files").Parse(filesText)).Execute(out, struct {
		From, To                                   object.Ref
		OldFile, NewFile, OldArgument, NewArgument string
		Consent, FieldManager, Parent              string
	}{
		From: c.From, To: c.To, OldFile: oldFile, NewFile: newFile, OldArgument: live.Argument(c.From.ID().Key()), NewArgument: live.Argument(c.To.ID().Key()),
		Consent: api.AnnotationConvertTo + "=" + c.toKind(), FieldManager: fieldManager, Parent: c.parent(),
	})
}
