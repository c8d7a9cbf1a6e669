package engine

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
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

func limitf(format string, args ...any) *render.Error {
	return &render.Error{Limit: true, Message: "render limit exceeded: " + fmt.Sprintf(format, args...)}
}

// Outside answers the requests of a render.
type Outside struct {
	// Objects is nil in a dry run, where lookups find nothing.
	Objects Objects
	// Schema returns a document that a values schema refers to.
	Schema func(url string) ([]byte, error)
}

// Rounds calls renderOnce until a render has had all that it asked for. The answers stay with
// the inputs, so that a second render of them sees the same.
func (in *Inputs) Rounds(ctx context.Context, from Outside, renderOnce func(*external.Answers) (render.Result, error)) (render.Result, error) {
	answers := in.answers()
	for depth, start := 0, time.Now(); time.Since(start) < maxRoundsTime; {
		result, failure := renderOnce(answers)
		if location := result.Requests.Schema; location != "" {
			if len(answers.Schemas) == maxSchemas {
				return render.Result{}, limitf("the values schema refers to more than %d URLs", maxSchemas)
			}
			document, err := from.Schema(location)
			if err != nil {
				return render.Result{}, err
			}
			answers.Schemas[location] = document
			continue
		}
		foundAny, err := in.Answer(ctx, from.Objects, result.Requests.Lookups)
		if err != nil {
			return render.Result{}, err
		}
		if !foundAny {
			// The render took these lookups to find nothing, and was right.
			return result, failure
		}
		// A round that failed for want of one answer did not get as far as the next lookup.
		if failure == nil {
			depth++
		}
		if depth > maxLookupDepth {
			return render.Result{}, limitf("lookups depend on each other more than %d deep", maxLookupDepth)
		}
	}
	// The API server may be the slow one, so this is worth another try.
	return render.Result{}, fmt.Errorf("the render and its lookups took more than %s", maxRoundsTime)
}

// Answer makes lookups, for the next render of the inputs.
func (in *Inputs) Answer(ctx context.Context, objects Objects, lookups []external.Lookup) (foundAny bool, err error) {
	answers, room := in.answers().Lookups, maxLookupBytes
	lookups = slices.DeleteFunc(slices.Clone(lookups), func(query external.Lookup) bool {
		_, answered := answers[query]
		return answered
	})
	if len(answers)+len(lookups) > external.MaxLookups {
		return false, limitf("more than %d different lookups", external.MaxLookups)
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
		answers[query], room, foundAny = data, room-len(data), foundAny || len(data) > 0
	}
	return foundAny, nil
}

// Lookups returns those that have been answered.
func (in *Inputs) Lookups() []external.Lookup {
	return slices.Collect(maps.Keys(in.answers().Lookups))
}

// LookupsDigest changes with any answer.
func (in *Inputs) LookupsDigest() (sum [sha256.Size]byte) {
	for query, data := range in.answers().Lookups {
		one := sha256.Sum256(fmt.Appendf(nil, "%q%s", query, data))
		subtle.XORBytes(sum[:], sum[:], one[:])
	}
	return sum
}

func (in *Inputs) answers() *external.Answers {
	if in.input.Answers == nil {
		in.input.Answers = &external.Answers{Lookups: map[external.Lookup][]byte{}, Schemas: map[string][]byte{}}
	}
	return in.input.Answers
}
