package preview

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretdata"
)

// describe turns the planner's changes into the preview's.
func (p *Preview) describe(changes []plan.Action) {
	if p.onlyOutdated {
		changes = p.outdatedAmong(changes)
	}
	p.changes, p.Objects, p.Failure = changes, nil, nil
	for _, change := range changes {
		if change.Verb == plan.Fail {
			change.Verb = plan.Update
			if change.Object.Live == nil {
				change.Verb = plan.Create
			}
			if p.Failure == nil && !p.mayNotHappen(*change.Failure, changes) {
				message := fmt.Sprintf("%s: %v", change.Object.Ref, change.Failure.Err)
				p.Failure = &Failure{Reason: change.Failure.Reason, Message: p.redact(message), Where: p.whereApplyFails(change), MayHeal: isOutage(change.Failure.Err)}
			}
		}
		if described := p.compare(change); described.Verb != plan.Update || len(described.Fields) > 0 {
			p.Objects = append(p.Objects, described)
		}
	}
	if !p.onlyOutdated {
		p.describeHooks()
	}
}

func (p *Preview) describeHooks() {
	release := p.After.Inputs.Release
	if !release.IsNew || release.HooksHaveRun {
		return
	}
	events := engine.HookEvents(release.HookStatus)
	before, after := events[0], engine.FirstEvent(p.After.Objects, events[1:]...)
	for _, rendered := range p.After.Objects {
		if object.RunsAt(rendered, before, after) {
			p.Objects = append(p.Objects, ObjectChange{Verb: Run, Ref: rendered.Ref})
		}
	}
}

func (p *Preview) redact(text string) string {
	if p.Before != nil {
		text = p.Before.Redact(text)
	}
	return p.After.Redact(text)
}

func (p *Preview) compare(change plan.Action) ObjectChange {
	o := change.Object
	described := ObjectChange{Verb: change.Verb, Ref: o.Ref}
	if applied, known := p.applied[o.Ref.ID()]; known && change.Verb != plan.Create {
		described.Before = Content(applied)
	} else if change.Verb != plan.Create && o.Live != nil {
		described.Before, described.FromLive = lastApplied(o), true
	}
	if o.Rendered == nil {
		return described
	}
	described.After = Content(*o.Rendered)
	if described.Before == nil {
		return described
	}
	ignore.CarryOver(&unstructured.Unstructured{Object: described.After}, &unstructured.Unstructured{Object: described.Before}, p.snapshot.Ignored)
	c := &comparison{redact: p.publicKey}
	if described.FromLive && o.Ref.ID().Is("", "Secret") {
		c.cachedAs = func(value any) string { return object.HashedValue(o.Live.UID, value) }
	}
	c.value("", described.Before, described.After)
	slices.Sort(c.paths)
	described.Fields = slices.Compact(c.paths)
	return described
}

// Content returns a rendered object as it is compared and shown.
func Content(rendered object.Rendered) map[string]any {
	u, err := marks.Decode(rendered)
	if err != nil {
		// A render has encoded it.
		return nil
	}
	// The apply reports what cannot be folded.
	_ = secretdata.Fold(u)
	return u.Object
}

// lastApplied stands in for a render that cannot be repeated. A Secret's values are hashes, as in every cache.
func lastApplied(o *plan.Object) map[string]any {
	data, _ := json.Marshal(plan.OwnedContent(o.Live, o.Live.Content()))
	u := &unstructured.Unstructured{Object: Content(object.Rendered{Ref: o.Ref, JSON: data})}
	for field, keys := range map[string][]string{"labels": marks.LabelKeys(), "annotations": append(marks.AnnotationKeys(), object.AnnotationJobVersion)} {
		for _, key := range keys {
			unstructured.RemoveNestedField(u.Object, "metadata", field, key)
		}
		if rest, _, _ := unstructured.NestedMap(u.Object, "metadata", field); len(rest) == 0 {
			unstructured.RemoveNestedField(u.Object, "metadata", field)
		}
	}
	return u.Object
}
