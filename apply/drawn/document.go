package drawn

import (
	"slices"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// document is one object of the first render, while its values are put back.
type document struct {
	original object.Rendered
	holder   Holder
	// content is the decoded object, which values change in place. Its twin is that of the second render.
	content, twin map[string]any
	// values are the fields in which the two renders, or the first and the live object, differ.
	values []*value
}

func (d *document) drawn() []*value {
	return slices.DeleteFunc(slices.Clone(d.values), func(v *value) bool { return !v.drawn })
}

func (d *document) missing() []*value {
	return slices.DeleteFunc(d.drawn(), func(v *value) bool { return v.settled || v.ignored && d.holder.Content != nil })
}

// readBack takes each drawn value that nobody has touched from the live object.
func (d *document) readBack(known *knownValues) {
	// The digest of the applied render vouches for the values whose ownership does not.
	vouched := d.reproduces(func(v *value) bool { return v.drawn })
	if !vouched && !d.holder.Rerendered && d.reproduces(func(v *value) bool { return v.drawn || v.untouched }) {
		vouched = true
		for _, v := range d.values {
			if !v.drawn && v.untouched {
				known.learnSlow(v)
			}
		}
	}
	for _, v := range d.drawn() {
		if v.live != nil && (v.untouched || vouched || d.holder.Trusted) {
			if d.holder.Rerendered {
				v.renewOutputs(d.holder.Outputs)
			}
			v.settle(v.live)
			known.learn(v, d.holder.TakenBack)
		}
	}
}

// reproduces reports whether the chosen live values give the render that was applied.
func (d *document) reproduces(chosen func(*value) bool) bool {
	if d.holder.WasRenderedAs == nil || len(d.values) == 0 {
		return false
	}
	for _, v := range d.values {
		if v.live != nil && chosen(v) {
			v.set(v.live)
			defer v.set(v.first)
		}
	}
	return d.isAsApplied()
}

func (d *document) isAsApplied() bool {
	data, err := jsonvalue.Encode(d.content)
	return err == nil && d.holder.WasRenderedAs(data)
}

// fillIn takes the remaining drawn values from the siblings. It reports whether
// the live object holds a value that has to give way to a restored one.
func (d *document) fillIn(known *knownValues) (outdated bool) {
	for _, v := range d.drawn() {
		if v.settled && (d.holder.TakenBack || !known.restored) {
			continue
		}
		if found, ok := known.find(v); ok {
			outdated = outdated || v.settled && !equal(found, v.live)
			v.settle(found)
		}
	}
	for _, v := range d.values {
		if found, ok := known.slow[v.firstText()]; ok && !v.drawn && !v.untouched {
			v.settle(v.fromText(found))
		}
	}
	// A value such as the time in seconds is the same in two quick renders, yet differs from the applied one.
	if d.holder.WasRenderedAs != nil && !d.holder.Trusted && !d.holder.Rerendered && len(d.values) > 0 && !d.isAsApplied() {
		for _, v := range d.values {
			if !v.drawn && v.untouched {
				v.settle(v.live)
			}
		}
	}
	return outdated
}

// ref is the object's name with the values put back so far.
func (d *document) ref() object.Ref {
	ref := d.original.Ref
	if metadata, ok := d.content["metadata"].(map[string]any); ok {
		if name, ok := metadata["name"].(string); ok {
			ref.Name = name
		}
		if namespace, _ := metadata["namespace"].(string); namespace != "" && ref.Namespace != "" {
			ref.Namespace = namespace
		}
	}
	return ref
}

func (d *document) rendered() (rendered object.Rendered, err error) {
	if rendered = d.original; slices.ContainsFunc(d.values, func(v *value) bool { return v.settled }) {
		rendered.Ref = d.ref()
		rendered.JSON, err = jsonvalue.Encode(d.content)
	}
	return rendered, err
}
