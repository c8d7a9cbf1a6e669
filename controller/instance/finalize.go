package instance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/controller/instance/writer"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/roundtrip"
)

var errOtherFinalizers = errors.New("its objects are deleted or released, and it waits only for the rest of its metadata.finalizers")

// deletionProgress keeps each part of a deletion from being repeated. The cache shows an instance
// for a moment after it has gone, and what a restore brings back in that moment carries its marks.
type deletionProgress int

const (
	objectsRemain deletionProgress = iota
	objectsDisposedOf
	finalizerRemoved
)

// finalize needs the status and nothing else: the Template and the sources may be gone. Only delete hooks ask for them.
func (p *pass) finalize() {
	ownsNothing := !slices.Contains(p.instance.Finalizers, api.FinalizerInstance) && len(p.status.RenderedResources) == 0
	if ownsNothing || p.memory.deletion == finalizerRemoved {
		p.endDeletion()
		return
	}
	if p.memory.deletion == objectsRemain && !p.disposeOfObjects() {
		return
	}
	// This is noted first, because a request that fails may still have removed the finalizer.
	p.memory.deletion = objectsDisposedOf
	switch err := p.setFinalizer(false); {
	case err == nil:
		p.memory.deletion = finalizerRemoved
		p.endDeletion()
	case errors.Is(err, writer.ErrOutdated):
		p.found.Pause = withBackOff
	default:
		p.found.Refusal = err
	}
}

// endDeletion leaves a true status on an instance that someone else's finalizer will keep.
func (p *pass) endDeletion() {
	p.found.Pause, p.found.finalized = untilWoken, true
	shortLived := []string{api.FinalizerInstance, metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents}
	if !slices.ContainsFunc(p.instance.Finalizers, func(name string) bool { return !slices.Contains(shortLived, name) }) {
		return
	}
	status := report.Status(p.instance, p.status, report.Findings{Refusal: errOtherFinalizers})
	status.RenderedResources = nil
	if p.store(status) != nil {
		p.found.Pause, p.found.finalized = withBackOff, false
	}
}

// disposeOfObjects deletes or releases the rendered objects, and then the records.
func (p *pass) disposeOfObjects() (done bool) {
	holders := p.holders()
	if err := p.noteOrphaning(); err != nil {
		p.stop(err)
		return false
	}
	goal := plan.DeletionGoal(&api.TemplateInstance{Spec: p.instance.Spec, Status: p.status})
	if goal != plan.ReleaseAll && !p.outlastDependants(holders) {
		return false
	}
	snapshot := p.observe(goal)
	if snapshot.Pending() {
		p.found.Pause = untilWoken
		return false
	}
	if !p.runDeleteHooks(snapshot) || !p.carryOut(snapshot) || len(p.found.Outcome.Inventory) > 0 {
		return false
	}
	keep := goal == plan.ReleaseAll || p.status.KeepsGenerated || p.status.ClaimsSurvive || p.found.Outcome.KeptAny
	p.found.Refusal = p.world.records.Dispose(p.ctx, keep, p.world.Terminating(p.key.Namespace))
	return p.found.Refusal == nil
}

// noteOrphaning stores that the objects are to stay, before any is touched.
func (p *pass) noteOrphaning() (err error) {
	if plan.DeletionGoal(p.instance) == plan.ReleaseAll {
		return nil
	}
	orphaning := ownapi.IsOrphaning(&p.instance.ObjectMeta) || p.state.writer.IsOrphaning(p.instance.UID)
	if !orphaning {
		if orphaning, err = p.goesWithItsKind(); !orphaning {
			return err
		}
	}
	status := p.status
	if status.Orphaning = true; p.store(status) != nil {
		return writer.ErrOutdated
	}
	return nil
}

// definingResources are those whose CRD takes the instance along. That of Templates waits for the objects of served kinds to go.
func (p *pass) definingResources() []schema.GroupVersionResource {
	if p.instance.IsOfServedKind() {
		return []schema.GroupVersionResource{p.instance.Resource(), ownapi.Resource(api.ResourceTemplates)}
	}
	return []schema.GroupVersionResource{p.instance.Resource()}
}

func (p *pass) goesWithItsKind() (bool, error) {
	for _, resource := range p.definingResources() {
		if goes, err := p.isBeingRemoved(resource); goes || err != nil {
			return goes, err
		}
	}
	return false, nil
}

// isBeingRemoved asks the server, because a watch of CRDs may lag behind that of instances.
func (p *pass) isBeingRemoved(resource schema.GroupVersionResource) (bool, error) {
	definition := object.DefinitionOf(object.Resource{GroupVersionResource: resource})
	definitions := p.reconciler.config.SourceClient.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	ctx, cancel := context.WithTimeout(roundtrip.MetadataOnly(p.ctx), lookupTimeout)
	defer cancel()
	// The controller's role may list them, but not get one.
	found, err := definitions.List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", definition.Name).String()})
	if err != nil {
		return false, fmt.Errorf("looking whether %s is being deleted: %w", definition, err)
	}
	return len(found.Items) == 0 || found.Items[0].GetDeletionTimestamp() != nil, nil
}
