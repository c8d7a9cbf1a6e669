package offline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/engine"
)

// Validate reports what the API server and the controller would refuse, and
// warns of likely mistakes. An object that is only absent from the input is a warning.
// Unchecked says what the input gave no way to check.
func (s *Session) Validate(ctx context.Context) (problems manifestfiles.Problems, unchecked []string) {
	c, passes := s.settle(ctx)
	checkDependencies(passes)
	byTemplate := map[*entry][]*pass{}
	for _, p := range passes {
		byTemplate[p.template] = append(byTemplate[p.template], p)
	}
	var dryRuns []*dryRun
	var ownPasses []*pass
	for _, template := range c.templates() {
		if template.template != nil {
			run := s.startDryRun(ctx, c, template)
			dryRuns, ownPasses = append(dryRuns, run), append(ownPasses, run.passes()...)
		}
	}
	custom, unreadable := s.customKinds(slices.Concat(ownPasses, passes))
	problems = slices.Concat(s.inputProblems, unreadable, s.misspeltInput(custom), s.strangers(c), s.obstacles(func(*offering) bool { return true }))
	for _, p := range byTemplate[nil] {
		problems = append(problems, s.report(p, nil)...)
	}
	for _, run := range dryRuns {
		problems = append(problems, s.validateTemplate(ctx, custom, run, byTemplate[run.template])...)
		if run.skipped != "" && len(byTemplate[run.template]) == 0 {
			unchecked = append(unchecked, fmt.Sprintf("what %s renders, since %s; add an instance of it", run.template.ref, run.skipped))
		}
	}
	if !s.options.Recursive && slices.ContainsFunc(passes, (*pass).rendersOurKinds) {
		unchecked = append(unchecked, "the parameters and objects of rendered instances and Templates; pass --recursive")
	}
	for i := range unchecked {
		unchecked[i] = s.withoutPassedOn(unchecked[i])
	}
	return problems, unchecked
}

func (p *pass) rendersOurKinds() bool {
	return slices.ContainsFunc(p.entries, (*entry).isOurs)
}

func (s *Session) validateTemplate(ctx context.Context, custom *admission.Schemas, run *dryRun, passes []*pass) manifestfiles.Problems {
	template := run.template
	for _, p := range passes {
		if p.failures = append(p.failures, p.checkKinds(ctx, custom)...); p.isComplete() && len(p.marked) == 0 {
			p.absentf(p.subject.at(""), "it renders nothing, so it would have no objects")
		}
		for _, deprecation := range template.template.Deprecations(p.Owner) {
			p.absentf(p.subject.at(""), "%s", deprecation)
		}
		p.pinpoint(ctx)
	}
	run.judge(ctx, custom, passes)
	var problems manifestfiles.Problems
	var reported []failure
	for _, own := range run.passes() {
		problems, reported = append(problems, s.report(own, reported)...), append(reported, own.failures...)
	}
	for _, p := range passes {
		problems = append(problems, s.report(p, reported)...)
	}
	if template.usable() {
		renders := slices.DeleteFunc(append(run.passes(), passes...), func(p *pass) bool { return !p.isComplete() })
		for _, warning := range warnings(run.starts[0].pass, passes, renders) {
			if template.rendered {
				warning.Message = s.withoutPassedOn(warning.Message)
			}
			problems = append(problems, warning)
		}
	}
	return problems
}

// report leaves out the failures that only repeat those of the Template.
func (s *Session) report(p *pass, reported []failure) (problems manifestfiles.Problems) {
	for _, f := range p.failures {
		repeats := func(other failure) bool {
			return other.doubtful == f.doubtful && strings.Contains(f.message, other.message)
		}
		if !slices.ContainsFunc(reported, repeats) {
			problem := s.problem(p, f)
			problem.Warning = f.doubtful
			problems = append(problems, problem)
		}
	}
	return problems
}

// isComplete is false for a paused render, which does not show all that the Template gives.
func (p *pass) isComplete() bool {
	if !p.rendered {
		return false
	}
	_, paused := engine.AwaitedValue(p.evaluation.Read)
	return !paused
}
