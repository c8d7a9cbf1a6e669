package rollout

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
)

const (
	// slice is how long one Template's previews hold a worker before another's get it.
	slice = 50 * time.Millisecond
	// pendingRetry is when a preview that waited for a cache or a chart is tried again, and failureRetry one that may heal.
	pendingRetry = 100 * time.Millisecond
	failureRetry = 30 * time.Second
	// restRetry is when an instance that was being applied is previewed again, and restPatience for how long.
	restRetry    = 250 * time.Millisecond
	restPatience = 3 * time.Second
	// maxDryRuns bounds the requests for a fleet in which every instance has a shape of its own.
	maxDryRuns = 200
)

// previewed is the preview of one instance.
type previewed struct {
	basis basis
	// shape is nil until the instance has been at rest.
	shape *shape
	// restlessSince is set while each try has found it being applied.
	restlessSince time.Time
	// expires is set when the preview may come out differently with nothing changed.
	expires time.Time
}

// basis is what a preview was made from.
type basis struct {
	uid                            types.UID
	generation, templateGeneration int64
	inputs                         string
	observed                       int64
	// waits is set while an apply waits for a step or a hook.
	failing, waits bool
}

func basisOf(instance *api.TemplateInstance, template *engine.Template) basis {
	applied := meta.FindStatusCondition(instance.Status.Conditions, api.ConditionApplied)
	return basis{
		uid: instance.UID, generation: instance.Generation, templateGeneration: template.Generation,
		inputs: instance.Status.InputsDigest, failing: engine.WasFailing(instance, template),
		observed: instance.Status.ObservedGeneration, waits: applied != nil && applied.Status == metav1.ConditionUnknown,
	}
}

// shape is shared by the instances whose previews agree. Its key is from before the dry run, and the rest from after.
type shape struct {
	key     string
	tried   preview.Shape
	risks   []string
	message string
	// example is the instance that got the dry run. A better one, or the same with a new basis, gets another.
	example      object.Key
	exampleFails bool
}

func (s *shape) take(p *preview.Lineage) {
	s.tried, s.message = p.Shape(), p.PublicNote()
	s.risks = s.tried.Risks()
}

// ask needs the state's lock.
func (c *campaign) ask(k object.Key) {
	if !c.queued[k] {
		c.queued[k], c.due = true, append(c.due, k)
	}
}

// askUnlessUnderWay spares a second render and dry run. The round that follows the preview asks again if it came out of date.
func (c *campaign) askUnlessUnderWay(k object.Key) {
	if c.underWay != k {
		c.ask(k)
	}
}

// planSome previews some instances of a Template, and wakes it when none is left.
func (r *Rollouts) planSome(ctx context.Context, k object.Key) (next work.Next) {
	state, template := r.state(k), r.config.Templates.Get(k)
	if state == nil || template == nil {
		return next
	}
	// One that has to wait goes to the back, so that all start what they wait for.
	waiting, progressed := map[object.Key]bool{}, false
	for start := time.Now(); time.Since(start) < slice; {
		c, due, found := state.nextDue(template)
		if !found {
			r.config.WakeTemplate(k)
			return next
		}
		instance := r.config.Instances.Get(due)
		done := instance == nil || !waiting[due] && r.preview(ctx, state, c, instance, template) == nil
		state.endPreview(c, due, done)
		if done {
			progressed = true
			continue
		}
		if waiting[due] {
			break
		}
		waiting[due] = true
	}
	if !progressed {
		return work.Next{After: pendingRetry}
	}
	r.PlanQueue.Add(k)
	return next
}

func (s *state) nextDue(template *engine.Template) (_ *campaign, due object.Key, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.campaignFor(template)
	if c == nil || len(c.due) == 0 {
		return nil, due, false
	}
	due, c.due = c.due[0], c.due[1:]
	delete(c.queued, due)
	c.underWay = due
	return c, due, true
}

func (s *state) endPreview(c *campaign, k object.Key, done bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.underWay = (object.Key{}); !done {
		c.ask(k)
	}
}

// preview runs on one worker for each Template, so nothing else adds a shape meanwhile.
func (r *Rollouts) preview(ctx context.Context, state *state, c *campaign, instance *api.TemplateInstance, template *engine.Template) error {
	k, result := object.KeyOf(instance), &previewed{basis: basisOf(instance, template)}
	p, dryRun, err := r.Reconciler.Preview(ctx, instance, template, state.previewReads)
	if err != nil {
		return err
	}
	key, atRest := p.Shape().Key(), p.AtRest(ctx)
	state.mu.Lock()
	known, mayTry := c.shapes[key], len(c.shapes) < maxDryRuns
	isExample := known == nil || known.example == k || known.exampleFails && !p.Failing
	putOff := c.putOff(k, result.basis, atRest, time.Now())
	state.mu.Unlock()
	if putOff {
		return nil
	}
	if isExample && (known != nil || mayTry) {
		dryRun()
		atRest = p.AtRest(ctx)
	}
	if p.MayHeal() {
		result.expires = time.Now().Add(failureRetry)
	}
	state.mu.Lock()
	defer state.mu.Unlock()
	if c.putOff(k, result.basis, atRest, time.Now()) {
		return nil
	}
	if result.shape = c.shapeOf(key); isExample {
		result.shape.example, result.shape.exampleFails = k, p.Failing
		result.shape.take(p)
	}
	c.previews[k] = result
	return nil
}

// putOff reports whether a preview is to be dropped. It needs the state's lock.
//
// A preview of an instance that is being applied shows that change too, and the plan's ID would flap. So the
// last one stands until the instance is at rest. Only a first preview is taken in the end, or one instance could hold up the plan.
func (c *campaign) putOff(k object.Key, basis basis, atRest bool, now time.Time) bool {
	kept := &previewed{basis: basis, restlessSince: now}
	if last := c.previews[k]; last != nil && last.basis.uid == basis.uid {
		if kept.shape = last.shape; !last.restlessSince.IsZero() {
			kept.restlessSince = last.restlessSince
		}
	}
	switch {
	case !atRest && now.Sub(kept.restlessSince) < restPatience:
		kept.expires = now.Add(restRetry)
	case kept.shape == nil, atRest && !basis.waits:
		return false
	default:
		// The end of its wait, like any other change, gives a new basis.
		kept.restlessSince = time.Time{}
	}
	c.previews[k] = kept
	return true
}

// shapeOf needs the state's lock.
func (c *campaign) shapeOf(key string) *shape {
	if c.shapes[key] == nil {
		c.shapes[key] = &shape{key: key}
	}
	return c.shapes[key]
}
