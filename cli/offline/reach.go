package offline

import (
	"bytes"
	"context"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// Reach is what the controller may touch for one Template: for its instances in the input, and for made-up ones.
type Reach struct {
	Template *engine.Template
	// Position is that of the Template, or of the instance that has led to it.
	Position manifestfiles.Position
	// Chart is packed.
	Chart []byte
	// Objects and Lookups are those of all the renders, and so may repeat.
	Objects []object.Rendered
	Lookups []external.Lookup
	// Sources are the kinds that the controller reads as itself, for the Template, its instances and their children.
	Sources []object.Ref
	// OnlyAsAccounts is set if it has instances, and each of them reads as a ServiceAccount.
	OnlyAsAccounts bool
}

// Survey is the reach of a whole input.
type Survey struct {
	Reaches []*Reach
	// Definitions are the CRDs in the input.
	Definitions []object.Rendered
	// Served are the kinds that its Templates are served as.
	Served []api.ServedKind
}

// Survey renders each Template in as many ways as it can. After an error among the problems, the survey lacks something.
func (s *Session) Survey(ctx context.Context) (survey Survey, problems manifestfiles.Problems) {
	if s.inputProblems.Errors() > 0 {
		return survey, s.inputProblems
	}
	// Seeded values are quick to make, and the same each time.
	s.seeded = true
	c, passes := s.settle(ctx)
	problems = slices.Concat(s.inputProblems, s.kindProblems(c))
	byTemplate := map[*entry][]*pass{}
	for _, p := range passes {
		byTemplate[p.template] = append(byTemplate[p.template], p)
		problems = append(problems, s.gapsOf(p)...)
	}
	for _, template := range c.templates() {
		if template.template != nil {
			reach, found := s.reachOf(ctx, c, template, byTemplate[template])
			survey.Reaches, problems = append(survey.Reaches, reach), append(problems, found...)
		}
	}
	for _, e := range s.input.entries {
		if object.IsCRD(e.ref.ID()) {
			survey.Definitions = append(survey.Definitions, object.Rendered{Ref: e.ref, JSON: []byte(jsonvalue.Text(e.stored.Object))})
		}
	}
	for _, o := range s.offerings {
		survey.Served = append(survey.Served, o.ServedKind)
	}
	return survey, problems
}

// gapsOf makes warnings of an instance's failures, since made-up instances take its place. Nothing can take that of its Template.
func (s *Session) gapsOf(p *pass) (problems manifestfiles.Problems) {
	lacksTemplate := p.template == nil && !p.subject.rendered
	for _, f := range p.failures {
		onlyLacksInput := f.doubtful && p.template != nil
		if problem := s.problem(p, f); !onlyLacksInput && !p.failedByChance() {
			problem.Warning = !lacksTemplate
			problems = append(problems, problem)
		}
	}
	return problems
}

func (s *Session) reachOf(ctx context.Context, c *cluster, template *entry, passes []*pass) (_ *Reach, problems manifestfiles.Problems) {
	r := &Reach{Template: template.template, Position: template.at(""), Sources: template.sources(), OnlyAsAccounts: len(passes) > 0}
	for _, p := range passes {
		r.Sources = append(r.Sources, p.subject.sources()...)
		r.OnlyAsAccounts = r.OnlyAsAccounts && p.Owner.Spec.ServiceAccountRef != nil
	}
	dry := s.startDryRun(ctx, c, template)
	if own := dry.starts[0]; own.compiled == nil && len(own.failures) > 0 {
		return r, s.failuresOf(own.pass)
	}
	if template.template.Spec.Helm != nil {
		// The dry run has pulled it.
		r.Chart, _ = template.template.PullChart(ctx, dry.newPass())
	}
	all := slices.Concat(passes, dry.passes())
	for _, p := range all {
		if p.inputs != nil {
			r.Objects, r.Lookups = append(r.Objects, p.evaluation.Objects...), append(r.Lookups, p.inputs.Lookups()...)
		}
	}
	at := slices.IndexFunc(all, func(p *pass) bool { return p.rendered })
	if at < 0 {
		return r, manifestfiles.Problems{s.neverRenders(dry)}
	}
	if len(passes) == 0 && slices.ContainsFunc(r.Objects, func(rendered object.Rendered) bool { return live.IsTemplate(rendered.Ref) }) {
		problems = append(problems, r.Position.Warnf("%s: it renders a Template, whose own kinds are granted only if you add an instance", template.ref))
	}
	// A dry run may have rendered only without the Template's own checks.
	x := s.newExplorer(all[at], withSettable(all[at].evaluation.Template.Template), r)
	if x.explore(ctx, all[at].inputs.Values, passes); len(x.tried) == 0 || len(x.tried) == maxVariants {
		problems = append(problems, r.Position.Warnf(
			"%s: not every way to set its parameters was rendered; add an instance for each kind that is missing", template.ref))
	}
	return r, problems
}

// neverRenders is an error only for a chart, whose text says too little of what the Template would make of it.
func (s *Session) neverRenders(dry *dryRun) manifestfiles.Problem {
	own, cause := dry.starts[0].pass, dry.skipped
	if len(own.failures) > 0 {
		cause = own.failures[0].message
	}
	f := failure{position: dry.template.at(""), message: "it does not render with made-up values, so add an instance that does: " + cause}
	if dry.template.template.Spec.Helm == nil {
		f.runtime, f.message = true, "only the kinds that its text names are granted: "+f.message
	}
	return s.problem(own, f)
}

// sources leaves out those that a ServiceAccount reads. The controller may always read ConfigMaps and Secrets.
func (e *entry) sources() (kinds []object.Ref) {
	if e.instance != nil && e.instance.Spec.ServiceAccountRef != nil {
		return nil
	}
	for _, source := range e.fieldSources() {
		kinds = append(kinds, source.kind)
	}
	return kinds
}

// sourcesIn returns those of a rendered instance or Template. It spares the rest their admission, which is slow.
func (s *Session) sourcesIn(ctx context.Context, rendered object.Rendered) []object.Ref {
	if !bytes.Contains(rendered.JSON, []byte(`"objectFieldRef"`)) {
		return nil
	}
	u, err := marks.Decode(rendered)
	if err != nil {
		return nil
	}
	return s.admit(ctx, s.named(u, 0), nil).sources()
}
