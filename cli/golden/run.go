package golden

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/cli/offline"
)

// Verdict is what has become of a case.
type Verdict int

// The verdicts. A Broken case could not be run, or has no golden to go by.
const (
	Passed Verdict = iota
	Written
	Differs
	Broken
)

// Result is that of one case.
type Result struct {
	Case, Golden string
	Verdict      Verdict
	// Diff leads from the golden to what came.
	Diff string
	// Failing counts the instances that fail.
	Failing int
	// Problems say why it is Broken. Notes have the places of its failures, which a golden leaves out, and the outputs that have no value.
	Problems, Notes manifestfiles.Problems
}

// Run gives report the result of each case. With update it writes the goldens that differ.
func (s *Suite) Run(ctx context.Context, templates *offline.Session, update bool, report func(Result)) {
	for _, path := range s.cases {
		result := Result{Case: path, Golden: manifestfiles.GoldenOf(path), Verdict: Broken}
		if got, ran := result.run(ctx, templates); ran {
			result.compare(got, update)
		}
		report(result)
	}
}

func (r *Result) run(ctx context.Context, templates *offline.Session) (got string, ran bool) {
	documents, problems := manifestfiles.Read([]string{r.Case}, nil)
	if r.Problems = problems; problems.Errors() > 0 {
		return "", false
	}
	outcomes, problems := templates.RunCase(ctx, documents)
	if r.Problems = append(r.Problems, problems...); problems.Errors() > 0 {
		return "", false
	}
	for _, outcome := range outcomes {
		if outcome.Failures.Errors() > 0 {
			r.Failing++
		}
		for _, failure := range outcome.Failures {
			failure.Message = outcome.Instance.String() + ": " + failure.Message
			r.Notes = append(r.Notes, failure)
		}
		r.Notes = slices.Concat(r.Notes, outcome.Unresolved)
	}
	got, err := text(outcomes)
	if len(outcomes) == 0 {
		err = errors.New("the case holds no instance: add a TemplateInstance, or an object of a kind that one of the Templates serves")
	}
	if err != nil {
		r.Problems = append(r.Problems, manifestfiles.Failed(r.Case, err))
	}
	return got, err == nil
}

func (r *Result) compare(got string, update bool) {
	want, err := read(r.Golden)
	switch {
	case err == nil && tidied(want) == tidied(got):
		// The file keeps its encoding and its line ends.
		r.Verdict = Passed
	case update:
		if err = os.WriteFile(r.Golden, []byte(got), 0o644); err == nil {
			r.Verdict = Written
		}
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("it does not exist: run with --update to write it")
	case err == nil:
		r.Verdict, r.Diff = Differs, udiff.Unified(r.Golden, r.Case+" (rendered)", tidied(want), tidied(got))
	}
	if err != nil {
		r.Problems = append(r.Problems, manifestfiles.Failed(r.Golden, err))
	}
}

func read(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return manifestfiles.DecodeText(data)
}

// Print gives a line for the case, and its diff. The line counts the failures, so that none gets into a golden unnoticed.
func (r Result) Print(out *display.Printer) {
	verdict := map[Verdict]display.Text{
		Passed: display.Green.Of("ok    "), Written: display.Yellow.Of("wrote "), Differs: display.Red.Of("FAIL  "), Broken: display.Red.Of("ERROR "),
	}[r.Verdict]
	line := []display.Text{verdict, display.Plain.Of(r.Case)}
	if r.Verdict == Written {
		line[1] = display.Plain.Of(r.Golden)
	}
	if r.Failing > 0 {
		line = append(line, display.Faint.Sprintf(" (%s)", display.Count(r.Failing, "failing instance")))
	}
	if out.Line(line...); r.Diff != "" {
		out.Diff(r.Diff)
	}
}
