package engine

import (
	"errors"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

func compiledFrom(t *testing.T, members string) *Template {
	t.Helper()
	return compile(t, "{"+members+"}")
}

const fullRevision = `gotemplate: "a <b>", parameters: [{name: p, value: {b: 1, a: [2.5]}, maximum: 3}], health: {timeout: 90s},
  outputs: [{name: o, fromAll: {apiVersion: v1, kind: Service}, fields: [{name: f, jsonPath: "{.spec}"}]}]`

// Stored revisions are checked against this digest, so it must never change.
func TestARevisionsDigestIsFixed(t *testing.T) {
	const want = "22184626d25e9d07f4223341"
	for _, rest := range []string{"", ", sync: {mode: strict, pruneLimit: 1}, rollout: {}, targetNamespaces: {}"} {
		if got := compiledFrom(t, fullRevision+rest).Revision; got != want {
			t.Errorf("with %q the revision is %s, want %s", rest, got, want)
		}
	}
}

func TestAStoredRevisionIsCheckedAgainstItsDigest(t *testing.T) {
	old, current := compiledFrom(t, fullRevision), compiledFrom(t, "gotemplate: new, sync: {mode: strict}")
	data, _ := jsonvalue.Decode([]byte(jsonvalue.Text(RevisionOf(old))))
	got, err := current.At(old.Revision, map[string]any{"data": data})
	if err != nil || got.Revision != old.Revision || got.Spec.Sync.Mode != api.SyncStrict {
		t.Fatalf("got %+v and %v, want the old revision with today's mode", got, err)
	}
	data.(map[string]any)["gotemplate"] = "forged"
	for _, stored := range []map[string]any{{"data": data}, {"data": "text"}, {}} {
		if _, err := current.At(old.Revision, stored); !errors.Is(err, errWrongRevision) {
			t.Errorf("%v gave %v", stored, err)
		}
	}
}

func TestAStandInKnowsTheOutputsOnlyIfTheyHaveNotChanged(t *testing.T) {
	current := compiledFrom(t, fullRevision)
	sameOutputs := RevisionOf(current)
	sameOutputs.GoTemplate = "old"
	for digest, want := range map[string]int{sameOutputs.digest(): 1, compiledFrom(t, "gotemplate: old").Revision: 0, "short": 0} {
		if standIn := current.StandIn(digest); len(standIn.Spec.Outputs) != want || standIn.Revision != "" {
			t.Errorf("%s: got %+v, want %d outputs", digest, standIn.Spec, want)
		}
	}
}
