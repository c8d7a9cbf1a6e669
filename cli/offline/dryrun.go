package offline

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/engine"
)

// limits bound a dry run: how many values of a bool or an enum it starts from, and how many other trials it makes.
type limits struct{ starts, trials int }

// A chart is slow to render.
var ofGoTemplate, ofChart = limits{starts: 8, trials: 120}, limits{starts: 2, trials: 24}

// dryRun checks a Template by itself. It renders with the defaults, and with made-up values for the parameters that have none.
// A failure counts only if other values do not cure it.
type dryRun struct {
	session  *Session
	cluster  *cluster
	template *entry
	slots    []slot
	// starts are the trials whose failures are reported. There is one at least.
	starts []*trial
	tried  map[trialKey]*trial
	left   limits
	// skipped says why nothing has rendered, unless a failure does.
	skipped string
}

func (s *Session) startDryRun(ctx context.Context, c *cluster, template *entry) *dryRun {
	r := &dryRun{session: s, cluster: c, template: template, tried: map[trialKey]*trial{}, left: ofGoTemplate}
	own := r.newPass()
	r.starts = []*trial{{pass: own}}
	if own.addFaults(); len(own.failures) > 0 || !template.usable() {
		return r
	}
	if template.template.Spec.Helm != nil {
		r.left = ofChart
		if _, err := template.template.PullChart(ctx, own); err != nil {
			own.failPull(err)
			return r
		}
	}
	var err error
	if r.slots, err = slotsOf(template.template); err != nil {
		r.skipped = err.Error()
		return r
	}
	r.starts = nil
	settable := withSettable(template.template.Template)
	for _, choice := range r.startingChoices() {
		if t := r.start(ctx, settable, choice); !slices.Contains(r.starts, t) {
			r.starts = append(r.starts, t)
		}
	}
	return r
}

func (r *dryRun) newPass() *pass {
	p := r.session.newPass(r.cluster, r.template, engine.StandInInstance(r.template.ref.Namespace))
	p.template = r.template
	return p
}

func (r *dryRun) passes() (passes []*pass) {
	for _, t := range r.starts {
		passes = append(passes, t.pass)
	}
	return passes
}

func (r *dryRun) makesUp() bool {
	return slices.ContainsFunc(r.slots, func(s slot) bool { return s.madeUp })
}

// start renders as far as made-up values allow. If none passes the template's own checks, it goes on without those.
func (r *dryRun) start(ctx context.Context, template *engine.Template, choice []int) *trial {
	t := r.try(ctx, template, choice)
	if !r.makesUp() {
		return t
	}
	if t = r.advance(ctx, t); t.rendered || !strings.Contains(t.failures[0].message, "error calling fail") {
		return t
	}
	// The search for values has used up trials that the rest needs.
	r.left.trials = max(r.left.trials, ofChart.trials)
	return r.advance(ctx, r.try(ctx, withoutChecks(template.Template), t.choice))
}

// judge leaves in the starts the failures to report. The passes are those of the Template's instances, which speak for themselves.
func (r *dryRun) judge(ctx context.Context, custom *admission.Schemas, passes []*pass) {
	if r.starts[0].compiled == nil {
		return
	}
	var reported []failure
	for _, p := range passes {
		reported = append(reported, p.failures...)
	}
	// The verdicts read the failures of other trials, so none is changed before all are known.
	kept := make([][]failure, len(r.starts))
	for i, t := range r.starts {
		t.checkObjects(ctx, custom)
		t.pinpoint(ctx)
		for _, f := range t.failures {
			repeats := slices.ContainsFunc(reported, f.isSameAs) && (f.object != nil && !f.ofKind || f.ofRender && r.makesUp())
			if repeats {
				continue
			}
			if verdict := r.verdictOn(ctx, custom, t, f, len(passes) > 0); verdict != excused {
				f.doubtful = verdict == doubted
				if !f.ofKind {
					f.note += t.describeValues(r.slots)
				}
				kept[i] = append(kept[i], f)
			}
		}
		reported = append(reported, kept[i]...)
	}
	if first := r.starts[0]; len(kept[0]) == 0 && !slices.ContainsFunc(r.starts, func(t *trial) bool { return t.rendered }) {
		r.skipped = r.describeStop(first)
	}
	for i, t := range r.starts {
		t.failures = kept[i]
	}
}

func (r *dryRun) describeStop(t *trial) string {
	f, values := t.failures[0], t.describeValues(r.slots)
	if !r.makesUp() {
		return "its defaults are not enough"
	}
	message := strings.Join(strings.Fields(t.evaluation.Redact(f.message)), " ")
	return fmt.Sprintf("it fails at %s%s: %s", f.position, values, message)
}

// whateverTheValue finds the faults of a line that no value should cause.
var whateverTheValue = regexp.MustCompile(`must be a string; quote it|key ".*" is repeated`)

// isTemplatesFault judges a render that has failed, and that no other made-up value has taken further.
func (r *dryRun) isTemplatesFault(t *trial, f failure) bool {
	if t.evaluation == nil {
		return false
	}
	fault, looksUp := t.fault(), len(t.inputs.Lookups()) > 0
	switch isOwnText := t.isOwnText(f); {
	case fault.Syntax && isOwnText && !fault.OfValue:
		return true
	case !r.makesUp():
		return t.evaluation.NeedsInstance(errors.New(f.message)) == ""
	case fault.Line == 0:
		return f.ofValue && isOwnText || t.compiled.FailsWithAnyValues(f.message)
	default:
		return !looksUp && !fault.OfValue && (fault.Syntax || isOwnText || whateverTheValue.MatchString(f.message))
	}
}

func (p *pass) addFaults() {
	for _, fault := range p.template.template.Faults {
		path := fault.Path.String()
		refused := slices.ContainsFunc(p.template.refusals, func(refusal admission.Refusal) bool {
			return !refusal.Unknown && strings.HasPrefix(refusal.Field, path)
		})
		switch {
		case refused:
		case slices.ContainsFunc(p.template.template.Texts, func(text engine.Text) bool { return text.Path.String() == path }):
			p.failures = append(p.failures, renderFailure(p.template, fault.Message))
		default:
			p.failf(p.template.at(path), "%s", fault.Message)
		}
	}
}
