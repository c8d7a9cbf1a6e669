package engine

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretdata"
	"github.com/templet-io/templet/internal/secretfields"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/random"
)

// maxProbes bounds the renders that find out which decoy a template refuses.
const maxProbes = 12

var (
	// listItems matches the start of a JSONPath that picks Secrets out of a list.
	listItems = regexp.MustCompile(`^\.items(?:\[(?:[^\[\]]|\[[^\[\]]*\])*\])?`)
	// publicPlace matches the parts of a Secret that identify it, and are none of its values.
	publicPlace = regexp.MustCompile(`^\.metadata\.(?:name$|namespace$|labels(?:$|[.\[]))`)
)

// secretSource is one way by which a Secret's values enter a render.
type secretSource struct {
	values []any
	// replace puts decoys in an input that shares nothing with the real one. It is nil where there can be none.
	replace func(*render.Input, secretfields.Variant)
}

// secretSources returns the parameters, lookups and random values of a render that are a Secret's.
func (in *Inputs) secretSources(drawn random.Output) (sources []secretSource) {
	for i, value := range in.Values {
		if len(value.Secrets) == 0 {
			continue
		}
		if at := in.placeInSecret(value.Name); !publicPlace.MatchString(at) {
			sources = append(sources, parameterSource(i, value.Data, at))
		}
	}
	for _, query := range LookedUpSecrets(in.input.Answers) {
		answer := in.input.Answers.Lookups[query]
		sources = append(sources, lookupSources(query, answer)...)
	}
	for i, entry := range drawn.Log {
		if entry.Lasts() && !entry.Unused && slices.Contains(drawn.InSecrets, entry.ID) {
			sources = append(sources, randomSource(i, entry))
		}
	}
	return sources
}

// placeInSecret returns the path within a Secret at which a parameter was read. It is "" for whole Secrets.
func (in *Inputs) placeInSecret(name string) string {
	for _, status := range in.Status {
		if status.Name == name && status.ValueFrom != nil && status.ValueFrom.ObjectFieldRef != nil {
			return listItems.ReplaceAllString(status.ValueFrom.ObjectFieldRef.JSONPath, "")
		}
	}
	return ".data"
}

func parameterSource(index int, data any, at string) (source secretSource) {
	replacePrivate(data, at, func(scalar any) any {
		source.values = append(source.values, scalar)
		return scalar
	})
	source.replace = func(input *render.Input, variant secretfields.Variant) {
		input.Parameters[index].Data = replacePrivate(data, at, func(scalar any) any { return variant.Of(scalar, secretfields.Source(input.Text())) })
	}
	return source
}

// replacePrivate copies what was read at a place in Secrets, and passes all but their names, namespaces and labels through change.
func replacePrivate(value any, at string, change func(scalar any) any) any {
	if publicPlace.MatchString(at) {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		members := make(map[string]any, len(value))
		for key, member := range value {
			members[key] = replacePrivate(member, at+"."+key, change)
		}
		return members
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = replacePrivate(item, at, change)
		}
		return items
	}
	return change(value)
}

// lookupSources leaves keys and certificates as they are. Charts parse those, and would then refuse the decoys of the whole Secret.
func lookupSources(query external.Lookup, answer []byte) []secretSource {
	var texts, blocks secretSource
	ReplaceSecretData(answer, func(plain string) string {
		if secretfields.IsPEM(plain) {
			blocks.values = append(blocks.values, plain)
		} else {
			texts.values = append(texts.values, plain)
		}
		return plain
	})
	texts.replace = func(input *render.Input, variant secretfields.Variant) {
		input.Answers.Lookups[query] = ReplaceSecretData(answer, func(plain string) string {
			if secretfields.IsPEM(plain) {
				return plain
			}
			return jsonvalue.Text(variant.Of(plain, secretfields.Source(input.Text())))
		})
	}
	return []secretSource{texts, blocks}
}

func randomSource(index int, entry random.Entry) secretSource {
	source := secretSource{values: []any{entry.Text, entry.Key}}
	for _, substitution := range entry.Substitutions {
		source.values = append(source.values, substitution.To)
	}
	// Another key takes seconds to make, and no text equals one by chance.
	if !secretfields.IsPEM(entry.Text) {
		source.replace = func(input *render.Input, variant secretfields.Variant) {
			input.Random.Log[index].Text = variant.Shift(entry.Text)
		}
	}
	return source
}

// trace follows the Secrets' values through one render.
type trace struct {
	// input repeats the render, whose objects are actual.
	input  render.Input
	actual []object.Rendered
	render func(context.Context, render.Input) (render.Result, error)
	// matters picks the objects whose fields are wanted.
	matters func(object.Rendered) bool
}

// run returns the fields that the sources reach, by the index of their object. Its error is worth another try.
func (t trace) run(ctx context.Context, sources []secretSource) (map[int][]api.SecretField, error) {
	if len(sources) == 0 || !slices.ContainsFunc(t.actual, t.matters) {
		return nil, nil
	}
	varied, first, err := t.varyMost(ctx, sources)
	if err != nil {
		return nil, err
	}
	second := first
	if t.differs(first) {
		var accepted bool
		if second, accepted, err = t.vary(ctx, sources, varied, secretfields.Second); err != nil {
			return nil, err
		} else if !accepted {
			// Nothing then tells a branch from a value, so every difference counts.
			second = make([]object.Rendered, len(first))
		}
	}
	comparison := secretfields.Comparison{Stored: secretData(t.actual), Source: secretfields.Source(t.input.Source), Objects: t.actual}
	for i, source := range sources {
		if slices.Contains(varied, i) {
			comparison.Varied.Add(source.values)
		} else {
			comparison.Unvaried.Add(source.values)
		}
	}
	// What the gotemplate spells out says nothing about an object of the chart.
	beside := comparison
	beside.Source = secretfields.Source(t.input.Beside)
	found := map[int][]api.SecretField{}
	for i, rendered := range t.actual {
		half := &comparison
		if rendered.BesideChart {
			half = &beside
		}
		if t.matters(rendered) {
			found[i] = half.Fields(secretfields.Versions{Actual: decode(rendered), First: decode(first[i]), Second: decode(second[i])})
		}
	}
	return found, nil
}

// varyMost renders with the first decoy of each source whose decoy the template accepts, and returns their indexes.
func (t trace) varyMost(ctx context.Context, sources []secretSource) (varied []int, counterparts []object.Rendered, err error) {
	var all []int
	for i, source := range sources {
		if source.replace != nil {
			all = append(all, i)
		}
	}
	counterparts, accepted, err := t.vary(ctx, sources, all, secretfields.First)
	if err != nil || accepted {
		return all, counterparts, err
	}
	counterparts = t.actual
	if len(all) == 1 {
		return nil, counterparts, nil
	}
	for _, i := range all[:min(len(all), maxProbes)] {
		more := append(slices.Clone(varied), i)
		if objects, accepted, err := t.vary(ctx, sources, more, secretfields.First); err != nil {
			return nil, nil, err
		} else if accepted {
			varied, counterparts = more, objects
		}
	}
	return varied, counterparts, nil
}

// vary returns the counterpart of each actual object. It answers no new lookup, and drops the template's message, which may quote a decoy.
func (t trace) vary(ctx context.Context, sources []secretSource, varied []int, variant secretfields.Variant) (_ []object.Rendered, accepted bool, _ error) {
	if len(varied) == 0 {
		return t.actual, true, nil
	}
	input := t.input
	input.Parameters, input.Answers.Lookups, input.Random.Log = slices.Clone(input.Parameters), maps.Clone(input.Answers.Lookups), slices.Clone(input.Random.Log)
	for _, i := range varied {
		sources[i].replace(&input, variant)
	}
	result, err := t.render(ctx, input)
	if _, refused := errors.AsType[*render.Error](err); refused {
		return nil, false, nil
	}
	return Counterparts(t.actual, result.Objects), err == nil, err
}

func (t trace) differs(counterparts []object.Rendered) bool {
	for i, rendered := range t.actual {
		if t.matters(rendered) && !bytes.Equal(rendered.JSON, counterparts[i].JSON) {
			return true
		}
	}
	return false
}

// decode gives nil for an object that a render lacks.
func decode(rendered object.Rendered) any {
	content, _ := jsonvalue.Decode(rendered.JSON)
	return content
}

// secretData joins the values of the rendered Secrets.
func secretData(objects []object.Rendered) string {
	var all strings.Builder
	for _, rendered := range objects {
		if !rendered.ID().Is("", "Secret") {
			continue
		}
		content, _ := decode(rendered).(map[string]any)
		// The apply reports a Secret that is malformed.
		_ = secretdata.Fold(&unstructured.Unstructured{Object: content})
		data, _ := secretdata.Decode(content)
		for _, value := range data {
			all.Write(append(value, '\n'))
		}
	}
	return all.String()
}
