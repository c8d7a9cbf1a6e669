package engine

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

func chartAt(t *testing.T, version string, records []api.PulledChart) *Template {
	template := compiledFrom(t, `helm: {chart: {repository: {url: "oci://a", name: b, version: `+version+`}}}`).Template
	template.Status.Charts = records
	return Compile(template)
}

// afterPulls returns the Template once it has recorded each of these archives in turn.
func afterPulls(t *testing.T, archives ...string) *Template {
	template := chartAt(t, "1.0.0", nil)
	for _, archive := range archives {
		records, _ := template.RecordArchive(template.Status.Charts, []byte(archive))
		template = chartAt(t, "1.0.0", records)
	}
	return template
}

func storedForm(template *Template) map[string]any {
	data, _ := jsonvalue.Decode([]byte(jsonvalue.Text(RevisionOf(template))))
	return map[string]any{"data": data}
}

func TestOnlyALaterArchiveMakesARevision(t *testing.T) {
	digests := func(archives []string) []string {
		template := afterPulls(t, archives...)
		inputs, err := template.Resolve(&api.TemplateInstance{}, true, nil, Generated{})
		if err != nil {
			t.Fatal(err)
		}
		return []string{template.Revision, template.SourceDigest, inputs.Digest}
	}
	for name, c := range map[string]struct {
		before, after []string
		moves         bool
	}{
		"the first pull":       {nil, []string{"a"}, false},
		"the same again":       {nil, []string{"a", "a"}, false},
		"another archive":      {[]string{"a"}, []string{"a", "b"}, true},
		"a third":              {[]string{"a", "b"}, []string{"a", "b", "c"}, true},
		"the first comes back": {[]string{"a"}, []string{"a", "b", "a"}, false},
	} {
		before, after := digests(c.before), digests(c.after)
		for i := range before {
			if moved := before[i] != after[i]; moved != c.moves {
				t.Errorf("%s: the digests went from %q to %q", name, before, after)
			}
		}
	}
}

func TestARevisionRendersOnlyItsOwnArchive(t *testing.T) {
	const renders, waits, gone = "renders", "waits", "is gone"
	for name, c := range map[string]struct {
		// revision and recorded are the pulls up to the revision, and up to now.
		revision, recorded []string
		pulled, want       string
	}{
		"before the record":         {nil, nil, "a", waits},
		"the first archive":         {nil, []string{"a"}, "a", renders},
		"one that is news":          {nil, []string{"a"}, "b", waits},
		"the new revision":          {[]string{"a", "b"}, []string{"a", "b"}, "b", renders},
		"the old revision":          {[]string{"a"}, []string{"a", "b"}, "b", gone},
		"one in between":            {[]string{"a", "b"}, []string{"a", "b", "c"}, "c", gone},
		"one that is pushed back":   {[]string{"a"}, []string{"a", "b", "a"}, "a", renders},
		"after the status was lost": {[]string{"a", "b"}, []string{"b"}, "b", renders},
	} {
		stored := afterPulls(t, c.revision...)
		template, err := afterPulls(t, c.recorded...).At(stored.Revision, storedForm(stored))
		if err != nil || template.Revision != stored.Revision {
			t.Fatalf("%s: the stored revision does not open: %v", name, err)
		}
		got := renders
		if err := template.CheckArchive([]byte(c.pulled)); errors.Is(err, ErrUnrecordedArchive) {
			got = waits
		} else if err != nil {
			got = gone
		}
		if got != c.want {
			t.Errorf("%s: it %s, want that it %s", name, got, c.want)
		}
	}
}

func TestOldChartsAreForgottenOutsideARollout(t *testing.T) {
	var records []api.PulledChart
	for minor := range rememberedCharts + 2 {
		records, _ = chartAt(t, fmt.Sprintf("1.%d.0", minor), nil).RecordArchive(records, []byte("a"))
	}
	oldest := chartAt(t, "1.0.0", records)
	if got := oldest.ForgetOldCharts(records); !slices.Equal(got, slices.Concat(records[:1], records[2:])) {
		t.Errorf("got %v, want all but 1.1.0", got)
	}
	oldest.Spec.Rollout, oldest.Status.Revision = &api.Rollout{}, "stable"
	if got := oldest.ForgetOldCharts(records); !slices.Equal(got, records) {
		t.Errorf("during a rollout, got %v", got)
	}
}
