package engine

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/templet-io/templet/api"
)

// A chart's version can be pushed again, so the spec alone does not say what is rendered. The Template's status has
// the digest of each version's first archive and of its latest. The first is in no revision, so that to record it
// changes nothing. Any other is, as Template.Archive:
//
//	pulled   firstDigest   digest   Template.Archive
//	A        A             A        ""
//	B        A             B        B                  a new revision
//	A        A             A        ""                 the first revision again

// rememberedCharts is how many versions keep their record when they are no longer in use. A suspended instance may still have one applied.
const rememberedCharts = 10

// ErrUnrecordedArchive means that the Template's status has yet to say what was pulled.
var ErrUnrecordedArchive = errors.New("the chart's archive is not the one in the Template's status")

func archiveDigest(archive []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(archive)) }

// Chart names the chart of a Helm Template, as a record without digests. The URL is left out, since it may hold a password.
func (t *Template) Chart() api.PulledChart { return chartNamedBy(t.Spec.Helm) }

func chartNamedBy(helm *api.Helm) api.PulledChart {
	chart := helm.Chart.Repository
	sum := sha256.Sum256([]byte(chart.URL))
	return api.PulledChart{Repository: fmt.Sprintf("%x", sum[:8]), Name: chart.Name, Version: chart.Version}
}

// findChart returns the place of a chart's record, or -1.
func findChart(records []api.PulledChart, helm *api.Helm) int {
	if helm == nil {
		return -1
	}
	wanted := chartNamedBy(helm)
	return slices.IndexFunc(records, func(record api.PulledChart) bool {
		return record.Repository == wanted.Repository && record.Name == wanted.Name && record.Version == wanted.Version
	})
}

// laterArchive returns the digest of the chart's archive, if that is not the first of its version.
func laterArchive(template *api.Template) string {
	records := template.Status.Charts
	if at := findChart(records, template.Spec.Helm); at >= 0 && records[at].Digest != records[at].FirstDigest {
		return records[at].Digest
	}
	return ""
}

// RecordArchive returns the records with what a pull of this revision's chart gave, and whether that replaces another archive.
func (t *Template) RecordArchive(records []api.PulledChart, archive []byte) (_ []api.PulledChart, pushedAgain bool) {
	digest, at := archiveDigest(archive), findChart(records, t.Spec.Helm)
	if at < 0 {
		first := t.Chart()
		first.FirstDigest, first.Digest = digest, digest
		return append(slices.Clone(records), first), false
	}
	records, pushedAgain = slices.Clone(records), records[at].Digest != digest
	records[at].Digest = digest
	return records, pushedAgain
}

// ForgetOldCharts drops the oldest records but its own. During a rollout it drops none, since older revisions are in use.
func (t *Template) ForgetOldCharts(records []api.PulledChart) (kept []api.PulledChart) {
	if t.StableRevision() != t.Revision {
		return records
	}
	own := findChart(records, t.Spec.Helm)
	for i, record := range records {
		if i == own || len(records)-i <= rememberedCharts {
			kept = append(kept, record)
		}
	}
	return kept
}

// CheckArchive returns nil if an archive is the one that this revision renders.
func (t *Template) CheckArchive(archive []byte) error {
	at := findChart(t.Status.Charts, t.Spec.Helm)
	if at < 0 || t.Status.Charts[at].Digest != archiveDigest(archive) {
		return ErrUnrecordedArchive
	}
	return t.CheckArchiveExists()
}

// CheckArchiveExists fails for a revision whose chart has been pushed over. It can no longer be rendered.
func (t *Template) CheckArchiveExists() error {
	at := findChart(t.Status.Charts, t.Spec.Helm)
	if at < 0 {
		return nil
	}
	record := t.Status.Charts[at]
	if own := cmp.Or(t.Archive, record.FirstDigest); own != record.Digest {
		return fmt.Errorf("chart %s %s has been pushed again, so the archive of revision %s (%s) can no longer be pulled", record.Name, record.Version, t.Revision, own)
	}
	return nil
}
