package offline

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/madeup"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

// maxVariants bounds the renders of one Template.
const maxVariants = 500

// choice gives some parameters a value, by their names.
type choice map[string]any

func (c choice) with(name string, value any) choice {
	other := maps.Clone(c)
	other[name] = value
	return other
}

// explorer renders a Template for made-up instances, to reach the branches that no instance in the input takes.
type explorer struct {
	*pass
	reach *Reach
	// settable is the Template with a literal allowed in place of each source.
	settable *engine.Template
	// tried is by the text of the resolved values. It has those, or nil if they did not render.
	tried map[string][]resolve.Value
	noted map[[sha256.Size]byte]bool
}

// newExplorer goes on from a pass that has rendered, whose name and labels suit the Template's own checks.
func (s *Session) newExplorer(from *pass, settable *engine.Template, reach *Reach) *explorer {
	// The subject is a copy, so that lookups read the input, which those of a dry run do not.
	p := s.newPass(from.cluster, new(*from.template), &api.TemplateInstance{ObjectMeta: from.Owner.ObjectMeta})
	p.template = from.template
	return &explorer{pass: p, reach: reach, settable: settable, tried: map[string][]resolve.Value{}, noted: map[[sha256.Size]byte]bool{}}
}

// explore renders with some values, with everything switched on, and from each of those with one parameter changed at a time.
// An instance that has stopped short, as for want of a source, is rendered with those values in place of what it lacks.
func (x *explorer) explore(ctx context.Context, values []resolve.Value, instances []*pass) {
	start := choice{}
	for _, value := range values {
		if value.Overridden || value.FromPlatform {
			start[value.Name] = value.Bare()
		}
	}
	for _, p := range instances {
		if !p.isComplete() {
			x.try(ctx, x.withLiteralsOf(p.Owner, start))
		}
	}
	for _, base := range []choice{start, x.switchedOn(ctx, start)} {
		for i, value := range x.try(ctx, base) {
			for _, other := range x.alternatives(x.template.template.Spec.Parameters[i], value.Bare()) {
				x.try(ctx, base.with(value.Name, other))
			}
		}
	}
}

func (x *explorer) withLiteralsOf(instance *api.TemplateInstance, chosen choice) choice {
	for _, definition := range x.settable.Spec.Parameters {
		if override := resolve.OverrideOf(definition, instance); override != nil && override.Value != nil {
			// Admission has decoded it.
			literal, _ := jsonvalue.Decode(override.Value.Raw)
			chosen = chosen.with(definition.Name, literal)
		}
	}
	return chosen
}

func (x *explorer) hints(parameter string) madeup.Hints {
	return madeup.HintsIn(sourceOfAll(x.settable), parameter)
}

// switchedOn fills and switches on each parameter in turn, where the Template still renders after that.
func (x *explorer) switchedOn(ctx context.Context, base choice) choice {
	for i, value := range x.try(ctx, base) {
		definition, data := x.template.template.Spec.Parameters[i], value.Bare()
		if isFixed(definition) {
			continue
		}
		if filled := madeup.Filled(definition, x.hints(definition.Name)); len(filled) > 0 && x.try(ctx, base.with(value.Name, filled[0])) != nil {
			base, data = base.with(value.Name, filled[0]), filled[0]
		}
		if on := base.with(value.Name, switched(data, true)); x.try(ctx, on) != nil {
			base = on
		}
	}
	return base
}

// isFixed reports whether no value that a parameter could get would take another branch.
func isFixed(definition api.ParameterDefinition) bool {
	return definition.DisableOverride && definition.ValueFrom == nil || definition.Generate != nil
}

// alternatives may hold values that the parameter refuses.
func (x *explorer) alternatives(definition api.ParameterDefinition, current any) (values []any) {
	if isFixed(definition) {
		return nil
	}
	hints := x.hints(definition.Name)
	for _, text := range slices.Concat(definition.Enum, hints.Texts) {
		if definition.Type == api.TypeArray {
			values = append(values, []any{text})
		} else {
			values = append(values, text)
		}
	}
	if definition.Type == api.TypeArray || definition.Type == api.TypeObject {
		values = append(values, madeup.Values(definition, hints)...)
	}
	if definition.Maximum != nil {
		values = append(values, jsonvalue.Text(*definition.Maximum))
	}
	return append(values, switched(current, true), switched(current, false))
}

// switched turns each switch in a value on or off. A count is on from 2, where templates add a budget or an autoscaler.
func switched(data any, on bool) any {
	return jsonvalue.Map(data, func(scalar any) (changed any) {
		switch text := jsonvalue.Text(scalar); {
		case text == "true" || text == "false":
			changed = on
		case on && (text == "0" || text == "1"):
			changed = int64(2)
		default:
			return scalar
		}
		if _, wasText := scalar.(string); wasText {
			return jsonvalue.Text(changed)
		}
		return changed
	})
}

// try renders a choice, and adds what that gives to the reach. It returns the value of each parameter, or nil for a failure.
func (x *explorer) try(ctx context.Context, chosen choice) []resolve.Value {
	instance := &api.TemplateInstance{ObjectMeta: x.Owner.ObjectMeta}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		if chosen[name] != nil {
			instance.Spec.Parameters = append(instance.Spec.Parameters, madeup.Override(name, chosen[name]))
		}
	}
	inputs, err := x.settable.Resolve(instance, false, nil, engine.Generated{})
	if err != nil {
		return nil
	}
	key := jsonvalue.Text(inputs.Values)
	if _, known := x.tried[key]; !known && len(x.tried) < maxVariants {
		if x.tried[key] = nil; x.renderForEachEvent(ctx, inputs) == nil {
			x.tried[key] = append([]resolve.Value{}, inputs.Values...)
		}
	}
	return x.tried[key]
}

// renderForEachEvent also renders a chart as an upgrade, for which it may have other objects.
func (x *explorer) renderForEachEvent(ctx context.Context, inputs *engine.Inputs) error {
	rendering, err := inputs.Prepare(ctx, x.pass)
	if err != nil {
		return err
	}
	if err = x.renderPastPauses(ctx, rendering); err == nil && rendering.Input.Chart != nil {
		rendering.Input.Chart.IsUpgrade, rendering.Input.Chart.Revision = true, 2
		// Many charts refuse an upgrade that finds no password of an install.
		_ = x.renderPastPauses(ctx, rendering)
	}
	x.reach.Lookups = append(x.reach.Lookups, inputs.Lookups()...)
	return err
}

// renderPastPauses makes up each output that the render waits for.
func (x *explorer) renderPastPauses(ctx context.Context, rendering *engine.Rendering) error {
	for range maxRounds {
		rendering.Input.Random.Seed = x.seed()
		result, err := rendering.Run(ctx, x.session.pool)
		if err != nil {
			return err
		}
		x.note(ctx, result)
		awaited, paused := engine.AwaitedValue(result.Read)
		if !paused {
			break
		}
		if rendering.Input.Outputs[awaited.Field] == nil {
			rendering.Input.Outputs[awaited.Field] = map[string]string{}
		}
		// It passes for a number and for a name.
		rendering.Input.Outputs[awaited.Field][awaited.Key] = "1"
	}
	return nil
}

// note keeps one copy of each object, since most are the same in every render.
func (x *explorer) note(ctx context.Context, result render.Result) {
	for _, rendered := range result.Objects {
		if sum := sha256.Sum256(rendered.JSON); !x.noted[sum] {
			x.noted[sum] = true
			x.reach.Objects, x.reach.Sources = append(x.reach.Objects, rendered), append(x.reach.Sources, x.session.sourcesIn(ctx, rendered)...)
		}
	}
}
