package offline

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/cli/redactobjects"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// Outcome is what comes of one instance in a test case.
type Outcome struct {
	Instance object.Ref
	// Failures are its errors, and its warnings if it is not rendered in full. Their messages do not name it.
	Failures manifestfiles.Problems
	// Objects are sorted, and have no marks. What is hidden in them has a fingerprint.
	Objects []*unstructured.Unstructured
	// Outputs is a status that has only those, and Unresolved says why some are missing.
	Outputs    map[string]any
	Unresolved manifestfiles.Problems
}

// Problems returns the faults of the input as it was loaded.
func (s *Session) Problems() manifestfiles.Problems { return s.inputProblems }

// RunCase renders the instances in some documents, with seeded values and a fixed time. They see the session's input, less its
// instances and the objects that the documents replace. The session stays as it was. After an error among the problems, the outcomes mean nothing.
func (s *Session) RunCase(ctx context.Context, documents []*manifestfiles.Document) ([]Outcome, manifestfiles.Problems) {
	c := s.withInput(ctx, slices.Concat(documents, s.sharedWith(documents)))
	c.seeded = true
	return c.outcomes(ctx)
}

// sharedWith sorts the documents, so that the order of the files cannot reach a render through a list.
func (s *Session) sharedWith(documents []*manifestfiles.Document) (shared []*manifestfiles.Document) {
	replaced := map[object.ID]bool{}
	for i, document := range documents {
		replaced[object.RefTo(s.named(document.Object, i)).ID()] = true
	}
	for _, instance := range s.input.instances() {
		replaced[instance.ref.ID()] = true
	}
	for _, e := range slices.SortedFunc(slices.Values(s.input.entries), func(a, b *entry) int { return a.ref.ID().Compare(b.ref.ID()) }) {
		if !e.implied() && !replaced[e.ref.ID()] {
			shared = append(shared, e.document)
		}
	}
	return shared
}

func (s *Session) outcomes(ctx context.Context) (outcomes []Outcome, problems manifestfiles.Problems) {
	for _, e := range s.input.instances() {
		if len(e.refusals) > 0 {
			// The server would not store it, even if it is sound without an unknown field.
			e.instance = nil
		}
	}
	c, passes := s.settle(ctx)
	s.mask(ctx, passes)
	problems = slices.Concat(s.inputProblems, s.kindProblems(c))
	for _, e := range s.input.instances() {
		if len(e.refusals) > 0 {
			refused := Outcome{Instance: e.ref}
			refused.Failures, problems = takeAbout(e.ref, problems)
			outcomes = append(outcomes, refused)
		}
	}
	for _, p := range passes {
		if outcome := s.outcomeOf(p); p.failedByChance() {
			problems = append(problems, s.failuresOf(p)...)
		} else if !slices.ContainsFunc(outcomes, func(refused Outcome) bool { return refused.Instance == outcome.Instance }) {
			outcomes = append(outcomes, outcome)
		}
	}
	slices.SortFunc(outcomes, func(a, b Outcome) int { return a.Instance.ID().Compare(b.Instance.ID()) })
	return outcomes, problems
}

// takeAbout returns the problems that name an object first, without that name, and then the rest.
func takeAbout(ref object.Ref, problems manifestfiles.Problems) (about, rest manifestfiles.Problems) {
	for _, problem := range problems {
		if message, isAbout := strings.CutPrefix(problem.Message, ref.String()+": "); isAbout {
			problem.Message = message
			about = append(about, problem)
		} else {
			rest = append(rest, problem)
		}
	}
	return about, rest
}

// failedByChance reports whether a failure is the network's or the machine's, and so says nothing about the Template.
func (p *pass) failedByChance() bool {
	for key, answer := range p.session.renders {
		if _, final := errors.AsType[*render.Error](answer.err); key.subject == p.subject.ref.ID() && answer.err != nil && !final {
			return true
		}
	}
	return errors.Is(p.evaluation.Err, errNoChart)
}

func (s *Session) outcomeOf(p *pass) Outcome {
	outcome := Outcome{Instance: p.subject.ref}
	if outcome.Failures, _ = takeAbout(p.subject.ref, s.failuresOf(p)); !p.rendered {
		return outcome
	}
	for i, actual := range p.owned() {
		outcome.Objects = append(outcome.Objects, withoutMarks(redactobjects.Fingerprinted(actual, p.shown[i], p.seed())))
	}
	slices.SortStableFunc(outcome.Objects, func(a, b *unstructured.Unstructured) int { return object.RefTo(a).ID().Compare(object.RefTo(b).ID()) })
	instance, unresolved := s.outputs(p)
	outcome.Outputs, _ = instance.Object["status"].(map[string]any)
	if p.subject.kind() == nil {
		outcome.Outputs, _ = outcome.Outputs["outputs"].(map[string]any)
	}
	outcome.Unresolved = unresolved
	return outcome
}

// withoutMarks leaves what the Template's author wrote. The marks are templet's, and may change with its version.
func withoutMarks(u *unstructured.Unstructured) *unstructured.Unstructured {
	without := func(entries map[string]string, keys []string) map[string]string {
		maps.DeleteFunc(entries, func(key, _ string) bool { return slices.Contains(keys, key) })
		if len(entries) == 0 {
			return nil
		}
		return entries
	}
	u.SetLabels(without(u.GetLabels(), marks.LabelKeys()))
	u.SetAnnotations(without(u.GetAnnotations(), marks.AnnotationKeys()))
	return u
}

// seed gives each instance of a test case values of its own. It is empty elsewhere.
func (p *pass) seed() string {
	if !p.session.seeded {
		return ""
	}
	return object.KeyOf(p.Owner).String()
}

// LocalChart implements engine.LocalCharts.
func (p *pass) LocalChart(name, version string) []byte {
	return p.session.options.LocalCharts.Archive(name, version)
}
