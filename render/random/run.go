package random

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"text/template"
	"time"

	"github.com/templet-io/templet/internal/object"
)

// Render runs a template with some of its functions replaced.
type Render func(template.FuncMap) ([]object.Rendered, error)

// callID names a call within one render: the function, and how often it was called before.
type callID struct {
	name  string
	count int
}

// clockID stands for every look at the clock, since a render has one time.
var clockID = callID{name: functionNow}

type result struct {
	call
	value Value
}

// setting is what the runs of one replay share.
type setting struct {
	now     time.Time
	standIn func(call) (Value, error)
}

// run is one render, with the calls that it made.
type run struct {
	setting
	objects []object.Rendered
	order   []callID
	results map[callID]result
	flats   map[int]flat
}

// execute renders, and has choose answer each call.
func execute(render Render, in setting, choose func(callID, call) (Value, error)) (r *run, err error) {
	r = &run{results: map[callID]result{}, setting: in, flats: map[int]flat{}}
	note := func(id callID, made result) {
		if _, known := r.results[id]; !known {
			r.order, r.results[id] = append(r.order, id), made
		}
	}
	replaced := clockFunctions(func() time.Time {
		note(clockID, result{call: call{name: functionNow}, value: Value{Text: in.now.UTC().Format(time.RFC3339Nano)}})
		return in.now
	})
	maps.Copy(replaced, orderedFunctions)
	counts := map[string]int{}
	for name := range functions {
		replaced[name] = wrap(name, func(c call) (Value, error) {
			id := callID{name: name, count: counts[name]}
			counts[name]++
			value, err := choose(id, c)
			note(id, result{call: c, value: value})
			return value, err
		})
	}
	r.objects, err = render(replaced)
	return r, err
}

func executeWithStandIns(render Render, in setting) (*run, error) {
	return execute(render, in, func(_ callID, c call) (Value, error) { return in.standIn(c) })
}

// Unrecorded renders with values that are quick to make, for a render whose objects are not applied.
func Unrecorded(render Render) ([]object.Rendered, error) {
	r, err := executeWithStandIns(render, setting{now: time.Now(), standIn: call.drawStandIn})
	return r.objects, err
}

// vary renders again with other values for some calls, and so for what is made from those.
func (r *run) vary(render Render, varied []callID) (*run, error) {
	isVaried, in := map[callID]bool{}, r.setting
	for _, id := range varied {
		isVaried[id] = true
	}
	if isVaried[clockID] {
		in.now = otherTime(in.now)
	}
	return execute(render, in, func(id callID, c call) (value Value, err error) {
		before := r.results[id]
		if !isVaried[id] && reflect.DeepEqual(before.call, c) {
			return before.value, nil
		}
		// A small range may give the same number again, and a range of one always does.
		const tries = 30
		for range tries {
			if value, err = r.standIn(c); err != nil || value != before.value {
				break
			}
		}
		return value, err
	})
}

// randomCalls leaves out the clock.
func (r *run) randomCalls() []callID {
	return slices.DeleteFunc(slices.Clone(r.order), func(id callID) bool { return id == clockID })
}

func (r *run) flat(index int) flat {
	if _, decoded := r.flats[index]; !decoded {
		r.flats[index] = flatten(r.objects[index].JSON)
	}
	return r.flats[index]
}

// fieldID names a field within one render.
type fieldID struct{ object, field int }

func (r *run) field(id fieldID) field { return r.flat(id.object).fields[id.field] }

// changedIn returns the fields that another run has otherwise, each with its counterpart there. One that it lacks has none.
func (r *run) changedIn(other *run) map[fieldID]*field {
	changed := map[fieldID]*field{}
	for i, rendered := range r.objects {
		counterparts := map[string]*field{}
		if i < len(other.objects) && other.objects[i].GVK() == rendered.GVK() {
			if bytes.Equal(other.objects[i].JSON, rendered.JSON) {
				continue
			}
			for _, f := range other.flat(i).fields {
				counterparts[f.at] = &f
			}
		}
		for j, f := range r.flat(i).fields {
			if counterpart := counterparts[f.at]; counterpart == nil || counterpart.text != f.text {
				changed[fieldID{i, j}] = counterpart
			}
		}
	}
	return changed
}
