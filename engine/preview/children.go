package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// Family gives the instances that others have rendered. Its errors are those of Of.
type Family interface {
	// Instance returns nil for one that does not exist.
	Instance(object.Key) *api.TemplateInstance
	// Kind returns nil for a TemplateInstance.
	Kind(object.Key) *kinds.Kind
	// Followed returns the Template at the revision that an instance follows, or nil if there is none.
	Followed(*api.TemplateInstance) (*engine.Template, error)
	// Subject returns an instance before and after an edit, and a function that has the server try a preview of that.
	Subject(stored, next *api.TemplateInstance, template *engine.Template) (_ Subject, dryRun func(*Preview), _ error)
}

// Lineage is a preview with what it does to the instance's children, at any depth. A child that is yet to be
// created has nothing to lose, and is left out.
type Lineage struct {
	*Preview
	below descendants
}

// WithChildren previews the children that the change reaches.
func (p *Preview) WithChildren(ctx context.Context, family Family) (*Lineage, error) {
	l := &Lineage{Preview: p, below: descendants{family: family}}
	return l, l.below.follow(ctx, p, nil)
}

// ChildRisks returns the deletions and recreations that a pass would cause in the children of its instance.
func ChildRisks(ctx context.Context, family Family, snapshot *plan.Snapshot) (shape Shape, err error) {
	below := descendants{family: family}
	if err := below.follow(ctx, &Preview{snapshot: snapshot}, nil); err != nil {
		return Shape{}, err
	}
	below.dryRun()
	below.addTo(&shape)
	shape.ChildFailures = nil
	return shape, nil
}

// With returns a shape that also has the objects of another.
func (s Shape) With(other Shape) Shape {
	s.Objects = slices.Clone(s.Objects)
	for _, change := range other.Objects {
		s.add(change)
	}
	return s
}

// Shape is that of the instance, with the changes of its children.
func (l *Lineage) Shape() Shape {
	shape := l.Preview.Shape()
	l.below.addTo(&shape)
	return shape
}

// DryRunChildren has the server try one child of each shape.
func (l *Lineage) DryRunChildren() { l.below.dryRun() }

// MayHeal reports whether another try could end without a failure that this one has.
func (l *Lineage) MayHeal() bool {
	mayHeal := func(p *Preview) bool { return p.Failure != nil && p.Failure.MayHeal }
	return mayHeal(l.Preview) || slices.ContainsFunc(l.below.examples, func(child example) bool { return mayHeal(child.Preview) })
}

// AtRest reports whether neither the instance nor a child was being applied.
func (l *Lineage) AtRest(ctx context.Context) bool { return !l.below.restless && l.isAtRest(ctx) }

// PublicNote only says that a child would fail. Its name may be made of the instance's values, and the readers of the plan
// need not be allowed to read its Template.
func (l *Lineage) PublicNote() string {
	for _, child := range l.below.examples {
		if shape := child.Shape(); l.Failure == nil && shape.Failure != "" && !shape.AlreadyFailing {
			return fmt.Sprintf("%s: a child would fail; \"templet diff\" shows the message", object.KeyOf(l.After.Instance))
		}
	}
	return l.Preview.PublicNote()
}

// descendants gathers the previews of the children.
type descendants struct {
	family Family
	// examples has the first child of each shape.
	examples []example
	// visited ends a cycle.
	visited  map[object.Key]bool
	restless bool
}

type example struct {
	*Preview
	key    string
	dryRun func(*Preview)
}

func (d *descendants) dryRun() {
	for _, child := range d.examples {
		child.dryRun(child.Preview)
	}
}

// addTo leaves out the fields. A child's Template may spell out a key that is one of an ancestor's values.
func (d *descendants) addTo(shape *Shape) {
	for _, child := range d.examples {
		own := child.Shape()
		for _, change := range own.Objects {
			shape.add(api.PlannedChange{Verb: change.Verb, Kind: change.Kind, Child: true})
		}
		if own.Failure != "" && !own.AlreadyFailing {
			shape.addChildFailures(own.Failure)
		}
	}
}

func (s *Shape) addChildFailures(reasons ...string) {
	s.ChildFailures = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.ChildFailures, reasons))))
}

// follow goes on after a child that has to wait, so that all start what they wait for.
func (d *descendants) follow(ctx context.Context, parent *Preview, above written) (err error) {
	isChild := func(o *plan.Object) bool { return parent.snapshot.IsInstance(o.Ref.ID()) }
	if parent.snapshot == nil || parent.Failure != nil || !slices.ContainsFunc(parent.snapshot.Objects, isChild) {
		return nil
	}
	changes := plan.Changes(parent.snapshot)
	writes, verbs := above.with(changes), map[object.ID]plan.Verb{}
	for _, change := range changes {
		verbs[change.Object.Ref.ID()] = change.Verb
	}
	for _, o := range parent.snapshot.Objects {
		k := o.Ref.ID().Key()
		if !isChild(o) || o.Live == nil || d.visited[k] {
			continue
		}
		stored := d.family.Instance(k)
		switch verb := verbs[o.Ref.ID()]; {
		case stored == nil || stored.DeletionTimestamp != nil:
		case verb == plan.Delete, verb == plan.Recreate:
			err = cmp.Or(err, d.followDeletion(ctx, stored, writes))
		case verb == plan.Update:
			err = cmp.Or(err, d.followEdit(ctx, stored, afterUpdate(d.family.Kind(k), stored, *o.Rendered, parent.snapshot.Ignored), writes))
		default:
			err = cmp.Or(err, d.followEdit(ctx, stored, stored, writes))
		}
	}
	return err
}

func (d *descendants) followDeletion(ctx context.Context, stored *api.TemplateInstance, writes written) error {
	template, err := d.family.Followed(stored)
	if err != nil {
		return err
	}
	subject, _, err := d.family.Subject(stored, stored, template)
	if err != nil {
		return err
	}
	p := OfDeletion(stored, template, subject.Caches)
	if p.snapshot.Pending() {
		return object.ErrPending
	}
	d.take(stored, p, func(*Preview) {})
	return d.follow(ctx, p, writes)
}

func (d *descendants) followEdit(ctx context.Context, stored, next *api.TemplateInstance, writes written) error {
	sameInputs := reflect.DeepEqual(stored.Spec, next.Spec) && maps.Equal(stored.Labels, next.Labels) && maps.Equal(stored.Annotations, next.Annotations)
	if sameInputs && !writes.reach(next) {
		return nil
	}
	template, err := d.family.Followed(next)
	if err != nil {
		return err
	}
	if template = writes.templateOf(next, template); template != nil && IsLeftAlone(template, stored, next) {
		return nil
	}
	subject, dryRun, err := d.family.Subject(stored, next, template)
	if err != nil {
		return err
	}
	subject.After.ReadThrough(writes.over)
	p, err := Of(ctx, subject)
	if err != nil {
		return err
	}
	d.restless = d.restless || !p.isAtRest(ctx)
	d.take(stored, p, dryRun)
	return d.follow(ctx, p, writes)
}

func (d *descendants) take(child *api.TemplateInstance, p *Preview, dryRun func(*Preview)) {
	if d.visited == nil {
		d.visited = map[object.Key]bool{}
	}
	d.visited[object.KeyOf(child)] = true
	key := p.Shape().Key()
	if !slices.ContainsFunc(d.examples, func(known example) bool { return known.key == key }) {
		d.examples = append(d.examples, example{Preview: p, key: key, dryRun: dryRun})
	}
}

// afterUpdate returns a child as its parent leaves it. The dry run reports a render that is no instance.
func afterUpdate(kind *kinds.Kind, stored *api.TemplateInstance, rendered object.Rendered, ignored ignore.Paths) *api.TemplateInstance {
	given := &unstructured.Unstructured{Object: Content(rendered)}
	if live, err := runtime.DefaultUnstructuredConverter.ToUnstructured(stored); err == nil && given.Object != nil {
		if kind != nil {
			live["spec"] = kinds.SpecOf(stored)
		}
		ignore.CarryOver(given, &unstructured.Unstructured{Object: live}, ignored)
	}
	next, err := AfterApply(kind, stored, given)
	if err != nil {
		return stored
	}
	return next
}

// AfterApply returns an instance as an apply of the given object leaves it. Stored is nil for a new one, and kind for a TemplateInstance.
func AfterApply(kind *kinds.Kind, stored *api.TemplateInstance, given *unstructured.Unstructured) (*api.TemplateInstance, error) {
	applied, err := kind.Decode(given)
	if err != nil {
		return nil, err
	}
	if applied.UID, applied.Status = "", (api.InstanceStatus{}); stored == nil {
		return applied, nil
	}
	next := *stored
	// An apply leaves alone what it does not name, and suspend is mostly set by hand.
	_, namesSuspend, _ := unstructured.NestedFieldNoCopy(given.Object, kind.SettingPath("suspend")...)
	applied.Spec.Suspend = applied.Spec.Suspend || stored.Spec.Suspend && !namesSuspend
	next.Spec, next.Labels, next.Annotations = applied.Spec, labels.Merge(stored.Labels, applied.Labels), labels.Merge(stored.Annotations, applied.Annotations)
	return &next, nil
}

// IsLeftAlone reports whether an instance is suspended, or frozen with no edit that it would apply. Stored is nil for a new one.
func IsLeftAlone(template *engine.Template, stored, next *api.TemplateInstance) bool {
	edited := stored != nil && engine.SpecOf(stored, template) != engine.SpecOf(next, template)
	return template.Holds(next) && (next.Spec.Suspend || !edited || !template.Thaws(next))
}
