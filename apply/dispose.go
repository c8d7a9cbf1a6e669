package apply

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/base/rbac"
	"github.com/templet-io/templet/internal/object"
)

// DisposeAll deletes or releases every object in the inventory. Entries that
// remain in the outcome have failed.
func (s *Session) DisposeAll(ctx context.Context) Outcome {
	r := &run{Session: s, entries: s.inventory()}
	r.dispose(ctx, slices.Collect(maps.Values(r.entries)))
	return r.finish()
}

type fate int

const (
	fateGone fate = iota
	fateDeleted
	fateReleased
	// fateForeign is an object that exists and is not ours.
	fateForeign
)

// disposal is one entry on its way out of the inventory.
type disposal struct {
	entry *api.RenderedResource
	ref   object.Ref
	// spared is set on a container of objects that stay, whatever its own policy.
	spared bool
	fate   fate
	reason string
	err    error
}

func (r *run) dispose(ctx context.Context, entries []*api.RenderedResource) {
	disposals := make([]*disposal, len(entries))
	for i, entry := range entries {
		disposals[i] = &disposal{entry: entry, ref: object.RefOf(*entry), reason: api.ReasonDisposalFailed}
	}
	slices.SortFunc(disposals, func(a, b *disposal) int { return a.ref.ID().Compare(b.ref.ID()) })
	stages := inStages(disposals, func(d *disposal) object.ID { return d.ref.ID() })
	for stage := stageCount - 1; stage >= 0; stage-- {
		if stage == stageContainers {
			stages[stage] = r.spareContainers(stages[stage], disposals)
		}
		resources := r.resources(stages[stage])
		forEach(stages[stage], func(d *disposal) { d.fate, d.err = r.disposeOne(ctx, d, resources[d.kind()]) })
		for _, d := range stages[stage] {
			r.settle(d)
		}
	}
}

func (d *disposal) kind() object.Ref {
	return object.Ref{APIVersion: d.ref.APIVersion, Kind: d.ref.Kind}
}

type lookup struct {
	resource object.Resource
	err      error
}

func (r *run) resources(disposals []*disposal) map[object.Ref]lookup {
	found := map[object.Ref]lookup{}
	for _, d := range disposals {
		if _, asked := found[d.kind()]; !asked {
			resource, err := r.Cluster.AnyResource(d.ref.GVK())
			found[d.kind()] = lookup{resource, err}
		}
	}
	return found
}

// spareContainers stops a Namespace or CRD from taking with it an object that
// is meant to stay. It holds back those whose contents are still undecided.
func (r *run) spareContainers(containers, all []*disposal) []*disposal {
	if len(containers) == 0 {
		return nil
	}
	stays, undecided := map[string]bool{}, map[string]bool{}
	leaving := map[object.ID]*disposal{}
	for _, d := range all {
		leaving[d.ref.ID()] = d
		if d.fate == fateReleased || d.fate == fateForeign {
			r.addContainersOf(stays, d.ref)
		}
	}
	for id, entry := range r.entries {
		if d := leaving[id]; d == nil {
			r.addContainersOf(stays, object.RefOf(*entry))
		} else if d.err != nil {
			r.addContainersOf(undecided, d.ref)
		}
	}
	return slices.DeleteFunc(containers, func(d *disposal) bool {
		key := d.ref.Kind + "/" + d.ref.Name
		// The inventory remembers it too, in case the release fails.
		d.spared, d.entry.Adopted = stays[key], d.entry.Adopted || stays[key]
		return undecided[key]
	})
}

func (r *run) addContainersOf(containers map[string]bool, ref object.Ref) {
	containers["Namespace/"+ref.Namespace] = true
	if group := ref.ID().Group; strings.Contains(group, ".") {
		if resource, err := r.Cluster.Resource(ref.GVK()); err == nil {
			containers["CustomResourceDefinition/"+resource.Resource+"."+group] = true
		}
	}
}

func (r *run) settle(d *disposal) {
	if d.err != nil {
		d.entry.Status = entryFailed
		r.outcome.Failures = append(r.outcome.Failures, Failure{Ref: d.ref, Reason: d.reason, Err: d.err})
		return
	}
	delete(r.entries, d.ref.ID())
	switch d.fate {
	case fateDeleted:
		r.outcome.Deleted = append(r.outcome.Deleted, d.ref)
	case fateReleased:
		r.outcome.Released = append(r.outcome.Released, d.ref)
	case fateGone, fateForeign:
	}
}

func (s *Session) disposeOne(ctx context.Context, d *disposal, kind lookup) (result fate, err error) {
	if errors.Is(kind.err, object.ErrUnknownKind) {
		return fateGone, nil
	}
	if kind.err != nil {
		d.reason = api.ReasonDeletionBlocked
		return fateGone, kind.err
	}
	if kind.resource.Namespaced && d.ref.Namespace == "" {
		return fateGone, nil
	}
	client := s.client(kind.resource, d.ref)
	err = withLive(ctx, client, d.ref.Name, func(live *unstructured.Unstructured) (err error) {
		result, err = s.remove(ctx, client, live, d)
		return err
	})
	if apierrors.IsNotFound(err) || result == fateGone && rbac.Denied(err) && s.neverGranted(d) {
		return fateGone, nil
	}
	return result, rbac.WithRule(err, kind.resource.GroupResource(), rbac.RenderVerbs)
}

// neverGranted tells an object that could not be created, and must not hold its
// instance, from one that a starting server refuses to show for a moment.
func (s *Session) neverGranted(d *disposal) bool {
	_, err := s.Cluster.Rendered(d.ref)
	return d.entry.Digest == receipt{}.String() && apierrors.IsForbidden(err)
}

func (s *Session) remove(ctx context.Context, client dynamic.ResourceInterface, live *unstructured.Unstructured, d *disposal) (fate, error) {
	switch {
	case !s.owns(live, d.entry):
		return fateForeign, nil
	case d.spared || mustKeep(live, d.entry.Adopted):
		return fateReleased, patchMetadata(ctx, client, live, releasePatch(live))
	case slices.Contains(live.GetFinalizers(), object.VendorFinalizer):
		if err := patchMetadata(ctx, client, live, metadataPatch{}); err != nil {
			return fateDeleted, err
		}
	}
	uid, background := live.GetUID(), metav1.DeletePropagationBackground
	return fateDeleted, client.Delete(ctx, live.GetName(), metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &uid}, PropagationPolicy: &background,
	})
}
