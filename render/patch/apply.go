package patch

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// Object is one of a chart's, as the steps so far have left it.
type Object struct {
	object.Rendered
	// Original is what the chart gave.
	Original object.Rendered
	// PatchedBy names the last step that has picked it.
	PatchedBy  string
	Deleted    bool
	formerRefs []object.Ref
}

// NewObject returns one that no step has picked yet.
func NewObject(rendered object.Rendered) *Object {
	return &Object{Rendered: rendered, Original: rendered}
}

// Metadata is what a target or Helm reads of an object, beside its name.
type Metadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// MetadataOf reads an object whose labels and annotations a render has found to be strings.
func MetadataOf(rendered object.Rendered) Metadata {
	var content struct {
		Metadata Metadata `json:"metadata"`
	}
	_ = json.Unmarshal(rendered.JSON, &content)
	return content.Metadata
}

// Chart is the objects of one render.
type Chart struct {
	Objects []*Object
	Instance
	// Admit checks and encodes a patched object. Its error must quote no value.
	Admit func(fields map[string]any) (object.Rendered, error)
}

// Report is what has gone wrong. The other steps have been applied all the same.
type Report struct {
	// Failure is the first step's that could not be applied.
	Failure error
	Misses  []Miss
}

// Miss is a step that has matched no object.
type Miss struct {
	// Step is the step's name.
	Step string
	// Near are the objects that would match but for their name or namespace.
	Near []object.Ref
	// FollowsInstance is set if it may match for an instance of another name or namespace.
	FollowsInstance bool
}

// Apply takes the steps in order.
func (c Chart) Apply(steps []Step) (report Report) {
	for _, step := range steps {
		picked := c.those(func(o *Object) bool { return step.target.picks(o, c.Namespace) })
		if len(picked) == 0 {
			elsewhere := c.those(func(o *Object) bool { return step.target.mayPickElsewhere(o, c.Instance) })
			miss := Miss{Step: step.Name, FollowsInstance: len(elsewhere) > 0}
			for _, o := range c.those(step.target.near) {
				miss.Near = append(miss.Near, o.Original.Ref)
			}
			report.Misses = append(report.Misses, miss)
		}
		if err := c.take(step, picked); report.Failure == nil {
			report.Failure = err
		}
	}
	return report
}

func (c Chart) those(matches func(*Object) bool) []*Object {
	return slices.DeleteFunc(slices.Clone(c.Objects), func(o *Object) bool { return o.Deleted || !matches(o) })
}

func (c Chart) take(step Step, picked []*Object) error {
	renames := false
	for _, o := range picked {
		before := o.Ref
		if err := c.change(o, step); err != nil {
			return fmt.Errorf("%s cannot be applied to %s: %w", step.Name, o.Original.Ref, err)
		}
		if o.Ref != before {
			o.formerRefs, renames = append(o.formerRefs, before), true
		}
	}
	if !renames {
		return nil
	}
	// A chart may give an object twice, and the last copy then counts. One that a patch has made a copy would be lost.
	holders := map[object.ID]*Object{}
	for _, o := range c.those(func(*Object) bool { return true }) {
		id := c.placed(o.Ref)
		if other := holders[id]; other != nil && c.placed(other.Original.Ref) != c.placed(o.Original.Ref) {
			return fmt.Errorf("%s gives %s and %s the same name", step.Name, other.Original.Ref, o.Original.Ref)
		}
		holders[id] = o
	}
	return nil
}

func (c Chart) placed(ref object.Ref) object.ID {
	ref.Namespace = idOf(ref, c.Namespace).EffectiveNamespace()
	return ref.ID()
}

// errMisfit stands for the libraries' own errors and panics, which may quote the object.
var errMisfit = errors.New("it does not fit the object's structure")

func (c Chart) change(o *Object, step Step) (err error) {
	defer func() {
		if recover() != nil {
			err = errMisfit
		}
	}()
	// A render has encoded it.
	content, _ := jsonvalue.Decode(o.JSON)
	fields, err := step.change.apply(content.(map[string]any))
	if err != nil {
		return err
	}
	if fields == nil {
		o.Deleted, o.PatchedBy = true, step.Name
		return nil
	}
	admitted, err := c.Admit(fields)
	if err == nil {
		o.Ref, o.JSON, o.PatchedBy = admitted.Ref, admitted.JSON, step.Name
	}
	return err
}
