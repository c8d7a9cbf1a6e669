package execute

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/apply/rewrite"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// overwrite follows an apply that was refused as invalid, which may be the fault
// of fields that others added. It removes those in the same write that sets the
// rendered ones. If that does not help, the apply's own refusal stands.
func (w *write) overwrite(ctx context.Context, refusal error) (*unstructured.Unstructured, error) {
	live := w.Object.Reading.Object
	merged, err := rewrite.Merge{Rendered: w.body, Live: live, Ignored: w.snapshot.Ignored}.Fit(func(candidate *unstructured.Unstructured) (rewrite.Verdict, error) {
		_, err := w.replace(ctx, live, candidate, true)
		if !failedValidation(err) {
			return rewrite.Verdict{Valid: err == nil}, err
		}
		return rewrite.Verdict{Fields: blamedFields(err)}, nil
	})
	switch {
	case err != nil:
		return nil, err
	case merged == nil:
		return nil, refusal
	}
	replaced, err := w.replace(ctx, live, merged, w.dryRun)
	if err != nil || w.dryRun {
		return replaced, err
	}
	return w.applyAfter(ctx, replaced)
}

// maxReapplies bounds the attempts of an apply that others' writes keep overtaking.
const maxReapplies = 5

// applyAfter follows our own write. The body holds the ignored fields as they were read, so it fails if
// one of them has changed since. Any other change, mostly of the status, only costs another attempt.
func (w *write) applyAfter(ctx context.Context, written *unstructured.Unstructured) (answer *unstructured.Unstructured, err error) {
	ignored := w.snapshot.Ignored
	if len(ignored) == 0 {
		return w.serverSideApply(ctx, map[string]any{"uid": string(written.GetUID())})
	}
	version := written.GetResourceVersion()
	for range maxReapplies {
		if answer, err = w.serverSideApply(ctx, map[string]any{"resourceVersion": version}); !apierrors.IsConflict(err) {
			break
		}
		latest, readErr := w.client.Get(ctx, w.ref.Name, metav1.GetOptions{})
		if readErr != nil || latest.GetUID() != written.GetUID() || !reflect.DeepEqual(w.withFieldsOf(written, ignored), w.withFieldsOf(latest, ignored)) {
			break
		}
		version = latest.GetResourceVersion()
	}
	return answer, err
}

// withFieldsOf returns a copy of the body that has these fields as the live object does.
func (w *write) withFieldsOf(live *unstructured.Unstructured, fields ignore.Paths) *unstructured.Unstructured {
	body := &unstructured.Unstructured{Object: jsonvalue.Map(w.body.Object, func(scalar any) any { return scalar }).(map[string]any)}
	ignore.CarryOver(body, live, fields)
	return body
}

// removeLeftovers makes no request unless a field that left the render is still in the applied object.
func (w *write) removeLeftovers(ctx context.Context, applied *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if w.Verb == plan.Create {
		return applied, nil
	}
	leftovers := rewrite.Leftovers{
		Rendered: fieldtree.ParsePathSet(w.Object.Entry.Paths), Owned: fieldtree.ParseShared(w.Object.Live.OwnedFields), Ignored: w.snapshot.Ignored,
	}
	leftovers.Rendered.AddTree(leftovers.Owned)
	// Kubernetes' own kinds store no empty list in any case.
	if w.ref.ID().IsCustom() && leftovers.LostEmptied(w.body, applied) {
		var err error
		if applied, err = w.applyAfter(ctx, applied); err != nil {
			return nil, err
		}
	}
	for {
		cleaned := applied.DeepCopy()
		if !leftovers.RemoveFrom(cleaned) {
			return applied, nil
		}
		answer, err := w.replace(ctx, applied, cleaned, false)
		switch {
		case err == nil:
			return answer, nil
		case !failedValidation(err) || len(blamedFields(err)) == 0 || leftovers.Blamed != nil:
			return nil, fmt.Errorf("removing the fields that left the render: %w", err)
		}
		leftovers.Blamed = blamedFields(err)
	}
}

// removeAdditions gives a child instance the rendered spec. It makes no request unless others have added to that.
func (w *write) removeAdditions(ctx context.Context, applied *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if w.Verb == plan.Create {
		return applied, nil
	}
	cleaned := applied.DeepCopy()
	cleaned.Object["spec"] = w.withFieldsOf(applied, ignore.InChildSpec(w.snapshot.Ignored)).Object["spec"]
	if jsonvalue.Text(applied.Object["spec"]) == jsonvalue.Text(cleaned.Object["spec"]) {
		return applied, nil
	}
	answer, err := w.replace(ctx, applied, cleaned, false)
	if err != nil {
		return nil, fmt.Errorf("removing what others added to its spec: %w", err)
	}
	return answer, nil
}

// replace is an update by way of a JSON patch, which needs no further right. It
// fails if the object has changed since from, unless it is a dry run.
func (w *write) replace(ctx context.Context, from, to *unstructured.Unstructured, dryRun bool) (*unstructured.Unstructured, error) {
	before, after := maps.Clone(from.Object), maps.Clone(to.Object)
	patch := changedMembers("/metadata/", before["metadata"].(map[string]any), after["metadata"].(map[string]any))
	before["metadata"], after["metadata"] = nil, nil
	patch = append(patch, changedMembers("/", before, after)...)
	if !dryRun {
		patch = append(patch, operation{Op: "add", Path: "/metadata/resourceVersion", Value: from.GetResourceVersion()})
	}
	body, err := jsonvalue.Encode(patch)
	if err != nil {
		return nil, err
	}
	return w.client.Patch(ctx, w.ref.Name, types.JSONPatchType, body, metav1.PatchOptions{
		FieldManager: api.FieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRunOption(dryRun),
	})
}

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func changedMembers(prefix string, before, after map[string]any) []operation {
	patch, escape := []operation{}, strings.NewReplacer("~", "~0", "/", "~1")
	for key, value := range after {
		if !reflect.DeepEqual(value, before[key]) {
			patch = append(patch, operation{Op: "add", Path: prefix + escape.Replace(key), Value: value})
		}
	}
	for key := range before {
		if _, stays := after[key]; !stays {
			// Adding it first keeps a lost race a conflict.
			path := prefix + escape.Replace(key)
			patch = append(patch, operation{Op: "add", Path: path, Value: ""}, operation{Op: "remove", Path: path})
		}
	}
	return patch
}
