package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

const maxSteps = 50

// Outputs is an instance's outputs, by field and key.
type Outputs = map[string]map[string]string

// AwaitedValue returns the output that a render has paused at, if it has.
func AwaitedValue(read []api.LiveValue) (api.LiveValue, bool) {
	if at := slices.IndexFunc(read, func(value api.LiveValue) bool { return value.Missing }); at >= 0 {
		return read[at], true
	}
	return api.LiveValue{}, false
}

// StillRead reports whether a render would read the same values from these outputs.
func StillRead(read []api.LiveValue, outputs Outputs) bool {
	return !slices.ContainsFunc(read, func(was api.LiveValue) bool {
		value, known := outputs[was.Field][was.Key]
		return known == was.Missing || value != was.Value
	})
}

// Outputs returns what the function "output" can read.
func (in *Inputs) Outputs() Outputs { return in.input.Outputs }

// Identity differs between any two renders that could end differently, which Digest alone does not.
func (in *Inputs) Identity() string {
	return in.Digest + jsonvalue.Text([]any{in.input.Outputs, in.Release.view(), in.input.Random.Rotation})
}

// setOutputs adds each declared field, so that a render can tell one without a value from one that does not exist.
func (in *Inputs) setOutputs(values Outputs) {
	in.input.Outputs = Outputs{}
	for _, output := range in.Template.Spec.Outputs {
		for _, field := range output.Fields {
			in.input.Outputs[field.Name] = values[field.Name]
		}
	}
}

// checkRead refuses a key that status could not show.
func (in *Inputs) checkRead(read []api.LiveValue) error {
	for _, value := range read {
		if value.Missing && in.Redactor.Text(value.Key) != value.Key {
			return &render.Error{Message: fmt.Sprintf("the key given to output %q holds a value from a Secret", value.Field)}
		}
	}
	return nil
}

// checkSteps returns a *render.Error for too many.
func checkSteps(objects []object.Rendered) error {
	steps := map[string]bool{}
	for _, rendered := range objects {
		step := marks.Step(rendered)
		if step == "" && rendered.ID().IsContainer() || rendered.Hook != nil {
			continue
		}
		if steps[cmp.Or(step, "0")] = true; len(steps) > maxSteps {
			return render.Limitf("%s: more than %d distinct steps", rendered.Position, maxSteps)
		}
	}
	return nil
}

// checkOutputCalls finds the calls of "output" that are wrong whatever the instance.
func (t *Template) checkOutputCalls(text Text) (faults []error) {
	for _, call := range text.Usage.OutputCalls {
		declared := slices.ContainsFunc(t.Spec.Outputs, func(output api.Output) bool {
			return slices.ContainsFunc(output.Fields, func(field api.OutputField) bool { return field.Name == call.Field })
		})
		var fault error
		if text.Name == ValuesTemplateName {
			fault = errors.New("output cannot be used here, since no object is above it")
		} else if call.Field != "" && !declared {
			fault = fmt.Errorf("no output has a field named %q", call.Field)
		}
		if fault != nil {
			faults = append(faults, fmt.Errorf("template: %s:%d: %w", text.Name, call.Line, fault))
		}
	}
	return faults
}
