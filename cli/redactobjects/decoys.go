package redactobjects

import (
	"context"
	"maps"
	"slices"

	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/pool"
	"github.com/templet-io/templet/resolve"
)

// Render is a render that has been made.
type Render struct {
	*engine.Evaluation
	// Input repeats it.
	Input render.Input
	// Event picks among the hooks that have one name.
	Event string
	// Picks finds further scalars to follow, such as those that a parent took from a Secret.
	Picks func(parameter resolve.Value, scalar any) bool
	// OnlyPicked leaves alone the values that the render itself has read from Secrets.
	OnlyPicked bool
}

// RenderDecoys registers the secret values of a render, repeats it with decoys, and returns the
// counterpart of each object. There is none if the template refuses a decoy. The values are then searched for.
func (s *Secrets) RenderDecoys(ctx context.Context, processes *pool.Pool, r Render) map[object.ID]object.Rendered {
	input := s.withDecoys(r)
	if s.Empty() {
		return nil
	}
	result, err := processes.Render(ctx, "", input)
	if err != nil {
		return nil
	}
	placed, _ := r.Place(result.Objects)
	decoys, _ := object.Distinct(placed, r.Event)
	actual, _ := object.Distinct(r.Objects, r.Event)
	counterparts := map[object.ID]object.Rendered{}
	for i, decoy := range engine.Counterparts(actual, decoys) {
		counterparts[actual[i].ID()] = decoy
	}
	return counterparts
}

// withDecoys replaces the data of each Secret that was looked up, and the secret scalars of the parameters.
func (s *Secrets) withDecoys(r Render) render.Input {
	input := r.Input
	input.Parameters = slices.Clone(input.Parameters)
	for i, value := range r.Inputs.Values {
		input.Parameters[i].Data = jsonvalue.Map(value.Data, func(scalar any) any {
			if len(value.Secrets) > 0 && !r.OnlyPicked || r.Picks(value, scalar) {
				return s.Decoy(scalar)
			}
			return scalar
		})
	}
	if r.OnlyPicked {
		return input
	}
	input.Answers.Lookups = maps.Clone(input.Answers.Lookups)
	for _, query := range engine.LookedUpSecrets(input.Answers) {
		input.Answers.Lookups[query] = engine.ReplaceSecretData(input.Answers.Lookups[query], func(plain string) string { return jsonvalue.Text(s.Decoy(plain)) })
	}
	return input
}

// PassOn adds what has been hidden to the texts that are secret in any instance which they reach.
func (s *Secrets) PassOn(inherited map[string]bool) {
	for text := range s.hidden {
		inherited[text] = true
		// An array or object parameter parses the text that it is given.
		if parsed, err := jsonvalue.Decode([]byte(text)); err == nil {
			jsonvalue.Walk(parsed, func(scalar any, isKey bool) {
				if !isKey {
					inherited[jsonvalue.Text(scalar)] = true
				}
			})
		}
	}
}
