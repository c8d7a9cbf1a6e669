package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/templet-io/templet/render/random"

	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/charts"
	"github.com/templet-io/templet/render/pool"
)

// The limits on what one render reads from outside.
const (
	maxLookupBytes = 8 << 20
	// maxLookupDepth is how often one lookup may depend on the answer to another.
	maxLookupDepth = 8
	// maxRoundsTime is when no further round is begun.
	maxRoundsTime = 30 * time.Second
	maxSchemas    = 32
)

// Rendering is a render with its chart at hand. The controller and the commands all render through it.
type Rendering struct {
	// Input gains the answers to what the render asks for. It shares them with the inputs, so a second render of those sees the same.
	Input render.Input

	inputs *Inputs
	source Source
}

// Prepare fetches the chart and the capabilities, if the Template has a chart.
func (in *Inputs) Prepare(ctx context.Context, source Source) (_ *Rendering, err error) {
	r := &Rendering{Input: in.RenderInput(), inputs: in, source: source}
	if chart := r.Input.Chart; chart != nil {
		if chart.Archive, err = in.Template.PullChart(ctx, source); err != nil {
			return nil, err
		}
		if chart.Capabilities, err = source.Capabilities(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Lane names the renders of one Template for one namespace, which share one process at a time.
func (r *Rendering) Lane() string {
	return string(r.inputs.Template.UID) + "/" + r.Input.Instance.Namespace
}

// Run renders, and traces the Secrets' values into the objects that could publish them.
// It fails with a *render.Error when trying again would not help.
func (r *Rendering) Run(ctx context.Context, processes *pool.Pool) (render.Result, error) {
	result, err := r.runRounds(ctx, processes)
	if err != nil {
		return result, err
	}
	outputKinds := r.inputs.Template.Outputs.Kinds()
	result.SecretFields, err = trace{
		input: r.Input, actual: result.Objects,
		render: func(ctx context.Context, input render.Input) (render.Result, error) {
			return processes.Render(ctx, r.Lane(), input)
		},
		matters: func(rendered object.Rendered) bool {
			return r.inputs.instanceKinds.IsInstance(rendered.ID()) || slices.Contains(outputKinds, rendered.Kind)
		},
	}.run(ctx, r.inputs.secretSources(result.Random))
	return result, err
}

// runRounds renders until a render has had all that it asked for.
func (r *Rendering) runRounds(ctx context.Context, processes *pool.Pool) (render.Result, error) {
	answers := r.Input.Answers
	for depth, start := 0, time.Now(); time.Since(start) < maxRoundsTime; {
		result, failure := processes.Render(ctx, r.Lane(), r.Input)
		for _, value := range result.Random.Hidden {
			r.inputs.Redactor.Add(value, "[redacted: random value]")
		}
		if location := result.Requests.Schema; location != "" {
			if len(answers.Schemas) == maxSchemas {
				return render.Result{}, render.Limitf("the values schema refers to more than %d URLs", maxSchemas)
			}
			document, err := fetch(ctx, r.source, charts.Source{URL: location}, charts.Credentials{})
			if err != nil {
				return render.Result{}, err
			}
			answers.Schemas[location] = document
			continue
		}
		foundAgain := r.inputs.answerAsApplied(result.Requests.OnlyByChart)
		foundAny, err := r.inputs.Answer(ctx, r.source.Objects(), result.Requests.Lookups)
		if err != nil {
			return render.Result{}, err
		}
		if !foundAny && !foundAgain {
			// The render took these lookups to find nothing, and was right.
			again, err := r.recoverValues(ctx, result.Random)
			if err != nil {
				return result, cmp.Or(failure, err)
			} else if !again {
				return result, r.inputs.checkRefusals(result, failure)
			}
			continue
		}
		// A round that failed for want of one answer did not get as far as the next lookup.
		if failure == nil {
			depth++
		}
		if depth > maxLookupDepth {
			return render.Result{}, render.Limitf("lookups depend on each other more than %d deep", maxLookupDepth)
		}
	}
	// The API server may be the slow one, so this is worth another try.
	return render.Result{}, fmt.Errorf("the render and its lookups took more than %s", maxRoundsTime)
}

// recoverValues reports whether a render has drawn values that turn out to exist. If not, it leaves an Input that repeats the render.
func (r *Rendering) recoverValues(ctx context.Context, drawn random.Output) (foundAny bool, err error) {
	if past := r.inputs.past; past != nil {
		if foundAny, err = past.answer(ctx, &r.Input.Random, drawn.Wanted, r.Input.Instance.Namespace); err != nil || foundAny {
			return foundAny, err
		}
	}
	r.Input.Random = random.Input{Log: drawn.Log, Seed: r.Input.Random.Seed}
	return false, nil
}

// Answer makes lookups, for the next render of the inputs.
func (in *Inputs) Answer(ctx context.Context, objects Objects, lookups []external.Lookup) (foundAny bool, err error) {
	answers, room := in.input.Answers.Lookups, maxLookupBytes
	lookups = slices.DeleteFunc(slices.Clone(lookups), func(query external.Lookup) bool {
		_, answered := answers[query]
		return answered
	})
	if len(answers)+len(lookups) > external.MaxLookups {
		return false, render.Limitf("more than %d different lookups", external.MaxLookups)
	}
	for _, data := range answers {
		room -= len(data)
	}
	for _, query := range lookups {
		data, err := in.lookUp(ctx, objects, query, room)
		if _, final := errors.AsType[*render.Error](err); final || errors.Is(err, object.ErrPending) {
			return false, err
		} else if err != nil {
			// A name may be made from a Secret, and the server's refusal repeats it.
			return false, errors.New(in.Redactor.Text(fmt.Sprintf("looking up %s: %v", object.Ref(query), err)))
		}
		in.noteAnswer(query, data)
		room, foundAny = room-len(data), foundAny || len(answers[query]) > 0
	}
	return foundAny, nil
}

// answerAsApplied keeps a chart from finding its own objects in the midst of one install or upgrade, only because the gotemplate beside it has got a live value.
func (in *Inputs) answerAsApplied(lookups []external.Lookup) (foundAny bool) {
	if in.chartsLookups == nil {
		return false
	}
	for _, query := range lookups {
		in.noteAnswer(query, in.chartsLookups[query])
		foundAny = foundAny || len(in.input.Answers.Lookups[query]) > 0
	}
	return foundAny
}

// Lookups returns those that have been answered.
func (in *Inputs) Lookups() []external.Lookup {
	return slices.Collect(maps.Keys(in.input.Answers.Lookups))
}

// LookupsDigest changes with any answer or refusal.
func (in *Inputs) LookupsDigest() (sum [sha256.Size]byte) {
	for query, data := range in.input.Answers.Lookups {
		one := sha256.Sum256(fmt.Appendf(nil, "%q%q%s", query, in.input.Answers.Refusals[query].Reason, data))
		subtle.XORBytes(sum[:], sum[:], one[:])
	}
	return sum
}
