package offline

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"

	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/madeup"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/shorten"
	"github.com/templet-io/templet/render"
)

// trial is one render of a dry run. Unless it has rendered, it has one failure.
type trial struct {
	*pass
	// compiled is the copy of the Template that it renders.
	compiled *engine.Template
	// choice has the index of each slot's value.
	choice []int
	// checked is set once its objects have been held against their kinds.
	checked bool
}

type trialKey struct {
	template *engine.Template
	choice   string
}

// startingChoices go through the values of each bool and enum, since those lead to other parts of a template.
func (r *dryRun) startingChoices() [][]int {
	choices := [][]int{make([]int, len(r.slots))}
	for i, s := range r.slots {
		for value := 1; s.closed && value < min(len(s.values), r.left.starts); value++ {
			if value == len(choices) {
				choices = append(choices, make([]int, len(r.slots)))
			}
			choices[value][i] = value
		}
	}
	return choices
}

func (r *dryRun) try(ctx context.Context, template *engine.Template, choice []int) *trial {
	key := trialKey{template: template, choice: fmt.Sprint(choice)}
	if known := r.tried[key]; known != nil {
		return known
	}
	t := &trial{pass: r.newPass(), compiled: template, choice: choice}
	r.tried[key] = t
	for i, s := range r.slots {
		value := s.values[choice[i]]
		if metadata, isMetadata := value.(map[string]string); isMetadata {
			t.Owner.Labels, t.Owner.Annotations = metadata, metadata
		} else if value != nil {
			t.Owner.Spec.Parameters = append(t.Owner.Spec.Parameters, madeup.Override(s.parameter, value))
		}
	}
	if evaluation, err := template.DryRunOf(t.Owner, t.pass); err != nil {
		t.failf(r.template.at("spec.parameters"), "%v", err)
	} else if t.evaluate(ctx, evaluation) {
		t.rendered, t.entries = true, r.session.admitMarked(ctx, t.pass)
	}
	return t
}

func (t *trial) checkObjects(ctx context.Context, custom *admission.Schemas) {
	if !t.checked {
		t.checked, t.failures = true, append(t.failures, t.checkKinds(ctx, custom)...)
	}
}

// others yields the trials that differ from t in some slots, while the limit lasts. The likeliest to cure a failure come first.
func (r *dryRun) others(ctx context.Context, t *trial, f failure, mayDiffer func(slot) bool) iter.Seq[*trial] {
	var near, madeUp, all []int
	for i, s := range r.slots {
		if !mayDiffer(s) {
			continue
		}
		if all = append(all, i); s.madeUp {
			madeUp = append(madeUp, i)
		}
		isNear := func(read render.Reference) bool {
			return read.Parameter == s.parameter && f.line-1 <= read.Line && read.Line <= f.line
		}
		if slices.ContainsFunc(t.compiled.Text(f.text).Usage.References, isNear) {
			near = append(near, i)
		}
	}
	groups := slices.Concat(slices.Collect(slices.Chunk(near, 1)), [][]int{madeUp, all}, slices.Collect(slices.Chunk(all, 1)))
	return func(yield func(*trial) bool) {
		for _, group := range groups {
			for _, choice := range r.choicesFor(t.choice, group) {
				if r.tried[trialKey{template: t.compiled, choice: fmt.Sprint(choice)}] == nil {
					if r.left.trials == 0 {
						continue
					}
					r.left.trials--
				}
				if other := r.try(ctx, t.compiled, choice); other != t && !yield(other) {
					return
				}
			}
		}
	}
}

// choicesFor gives a group of slots their first values, then their second, and so on. One that has run out keeps its last.
func (r *dryRun) choicesFor(from, group []int) (choices [][]int) {
	for value := 0; slices.ContainsFunc(group, func(i int) bool { return value < len(r.slots[i].values) }); value++ {
		choice := slices.Clone(from)
		for _, i := range group {
			choice[i] = min(value, len(r.slots[i].values)-1)
		}
		choices = append(choices, choice)
	}
	return choices
}

// advance changes values for as long as that takes a failing render further.
func (r *dryRun) advance(ctx context.Context, t *trial) *trial {
	for stuck := false; !t.rendered && !stuck; {
		// To go around a broken line is no cure, and neither is another value of an enum.
		fault := t.fault()
		stuck = true
		for other := range r.others(ctx, t, t.failures[0], func(s slot) bool { return !s.closed || fault.Line == 0 }) {
			if slices.Compare(other.progress(), t.progress()) > 0 && (fault.Line == 0 || other.hasRendered(ctx, fault)) {
				t, stuck = other, false
				break
			}
		}
	}
	return t
}

func (t *trial) hasRendered(ctx context.Context, at render.Fault) bool {
	listing := t.listing(ctx, at.Text)
	return listing != nil && listing.Has(at.Line)
}

var columnOfAction = regexp.MustCompile(`^template: \w+:(\d+):(\d+)`)

// progress is the stage that a trial has reached, and the line and column in it.
func (t *trial) progress() []int {
	const unresolved, runsValues, runsChart, runsGoTemplate, checksObjects, done = 0, 1, 3, 4, 6, 7
	switch {
	case t.rendered:
		return []int{done}
	case t.evaluation == nil:
		return []int{unresolved}
	case t.failures[0].line == 0 && t.compiled.ChartMayBeAtFault(t.evaluation.Err):
		return []int{runsChart}
	case t.failures[0].line == 0:
		return []int{checksObjects}
	}
	stage := runsGoTemplate
	if t.failures[0].text == engine.ValuesTemplateName {
		stage = runsValues
	}
	// Each text is read as YAML in the stage after it has run.
	if fault := t.fault(); fault.Line > 0 {
		return []int{stage + 1, fault.Line}
	}
	place := []int{stage}
	for _, digits := range columnOfAction.FindStringSubmatch(t.failures[0].message) {
		if number, err := strconv.Atoi(digits); err == nil {
			place = append(place, number)
		}
	}
	return place
}

// describeValues is empty unless the trial has a value that was made up.
func (t *trial) describeValues(slots []slot) string {
	const maxValues, maxRunes = 5, 40
	var values []string
	for i, s := range slots {
		if value := s.values[t.choice[i]]; value != nil && s.parameter != "" {
			values = append(values, s.parameter+"="+shorten.To(maxRunes, jsonvalue.Text(value)))
		}
	}
	if len(values) == 0 {
		return ""
	}
	return " (with made-up values: " + firstfew.Joined(values, maxValues) + ")"
}
