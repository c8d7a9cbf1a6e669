package scaffold

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// The names of the objects of the kind that trials stand for.
const (
	trialName      = "first"
	otherTrialName = "second"
	trialNamespace = "trial"
)

// trial is one render of the chart, in which some parameters have made-up values.
type trial struct {
	given   []*parameter
	objects []object.Rendered
	err     error
	// looksUp is set if the chart has asked a cluster for something.
	looksUp bool
}

func (d *draft) try(name string, given ...*parameter) trial {
	template := d.template()
	for i, p := range d.parameters {
		if slices.Contains(given, p) {
			template.Spec.Parameters[i] = api.ParameterDefinition{Name: p.Name, Type: p.Type, Value: encoded(p.sample())}
		}
	}
	instance := &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Namespace: trialNamespace, Name: name}}
	inputs, err := engine.Compile(template).Resolve(instance, false, nil, engine.Generated{})
	if err != nil {
		return trial{given: given, err: err}
	}
	result, err := d.Render(inputs)
	return trial{given: given, objects: result.Objects, err: err, looksUp: len(inputs.Lookups()) > 0}
}

func (p *parameter) sample() any {
	const text = "example"
	switch {
	case len(p.Enum) > 0:
		return p.Enum[len(p.Enum)-1]
	case p.of == typeInteger, p.of == typeNumber:
		return int64(ptr.Deref(p.Minimum, 0)) + 1
	case p.of == typeBoolean:
		return true
	case p.of == typeArray:
		return []any{text}
	case p.of == typeObject:
		return map[string]any{text: text}
	}
	return text
}

func isBlank(value any) bool {
	return slices.Contains([]string{`null`, `""`, `false`, `0`, `[]`, `{}`}, string(encoded(value).Raw))
}

// blames reports whether a failure has a text as a word of its own. A schema's complaint writes a path with slashes.
func (t trial) blames(text string) bool {
	return t.err != nil && regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(text)+`(\W|$)`).MatchString(strings.ReplaceAll(t.err.Error(), "/", "."))
}

// findNeeded renders with as few made-up values as the chart can do with. Those are the parameters that it requires.
func (d *draft) findNeeded() trial {
	best := d.try(trialName)
	if _, isChartsFault := errors.AsType[*render.Error](best.err); !isChartsFault {
		return best
	}
	blanks := slices.DeleteFunc(slices.Clone(d.parameters), func(p *parameter) bool { return !isBlank(p.defaultValue()) })
	// A chart names one missing value at a time.
	for named := d.fillNamed(best, blanks); len(named.given) > len(best.given); named = d.fillNamed(best, blanks) {
		best = named
	}
	// Its message need not name any.
	for _, more := range append(slices.Collect(slices.Chunk(blanks, 1)), blanks) {
		more = slices.DeleteFunc(slices.Clone(more), func(p *parameter) bool { return slices.Contains(best.given, p) })
		if best.err != nil && len(more) > 0 {
			best = best.unlessCured(d.try(trialName, slices.Concat(best.given, more)...))
		}
	}
	for _, spared := range best.given {
		if best.err == nil && len(best.given) > 1 {
			best = best.unlessCured(d.try(trialName, slices.DeleteFunc(slices.Clone(best.given), func(p *parameter) bool { return p == spared })...))
		}
	}
	return best
}

func (t trial) unlessCured(other trial) trial {
	if other.err == nil {
		return other
	}
	return t
}

// fillNamed adds the first blank that a failure names, and that changes the failure.
func (d *draft) fillNamed(failed trial, blanks []*parameter) trial {
	for _, p := range blanks {
		if failed.blames(p.at.last()) && !slices.Contains(failed.given, p) {
			if next := d.try(trialName, append(slices.Clone(failed.given), p)...); next.err == nil || next.err.Error() != failed.err.Error() {
				return next
			}
		}
	}
	return failed
}

// explain returns nil for a failure that a real value or a real cluster may not meet.
func (d *draft) explain(failed trial) error {
	var missing []string
	walk(nil, d.chart.Defaults, func(at path, value any) {
		isExposed := slices.ContainsFunc(d.parameters, func(p *parameter) bool { return at.startsWith(p.at) })
		if (value == nil || value == "") && !isExposed && failed.blames(at.String()) {
			missing = append(missing, at.String())
		}
	})
	_, isChartsFault := errors.AsType[*render.Error](failed.err)
	switch {
	case !isChartsFault:
		return failed.err
	case len(missing) > 0:
		return fmt.Errorf("the chart needs a value that has no default: add %s to --expose: %w", strings.Join(missing, ","), failed.err)
	case failed.looksUp || slices.ContainsFunc(failed.given, func(p *parameter) bool { return failed.blames(p.at.last()) }):
		return nil
	}
	return fmt.Errorf("the chart does not render with its defaults; if it needs a value, add that to --expose: %w", failed.err)
}
