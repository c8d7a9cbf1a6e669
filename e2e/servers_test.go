package e2e

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// servedBy defines a kind of the scenario's own, and puts a stand-in in front of it.
func (s scenario) servedBy(standIn func(resource string) cluster.StandIn) (kind string) {
	kind, _ = s.newKind(testGroup)
	s.Cleanup(s.proxy().Emulate(standIn(strings.ToLower(kind) + "s")))
	s.apply(definition(testGroup, kind, "Namespaced", "v1"))
	return kind
}

func TestAStreamingListThatNeverEndsGivesWayToAPlainOne(t *testing.T) {
	s := observed(t)
	kind := s.servedBy(cluster.NoEndBookmark)
	spec, _ := custom(testGroup, kind)
	s.installWith(spec, document(testGroup+"/v1", kind, "thing", "spec: {k: v}"))
	s.setStatus(kind+" thing", "{value: first}")
	s.outputs("i", "{value: {key: first}}")
	s.patch(kind+" thing", "{spec: {k: edited}}")
	s.field(kind+" thing", ".spec.k", "v")

	s.proxy().DropWatches(func(request cluster.Request) bool { return strings.Contains(request.Path, strings.ToLower(kind)) })
	s.setStatus(kind+" thing", "{value: second}")
	s.outputs("i", "{value: {key: second}}")
	s.expect("i", "Synced=True/SyncActive")
}

func TestAServerThatRefusesAVersionOnCreateGetsItsObjects(t *testing.T) {
	// The words come from Calico's storage, and the server around it picks the code.
	sideBySide(t, map[string]metav1.Status{
		"as invalid":           {Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid},
		"as an internal error": {Code: http.StatusInternalServerError},
	}, func(s scenario, refusal metav1.Status) {
		kind := s.servedBy(func(resource string) cluster.StandIn {
			return cluster.NoVersionOnCreate(resource, refusal.Code, refusal.Reason)
		})
		thing := func(name, value string) string { return document(testGroup+"/v1", kind, name, "spec: {k: "+value+"}") }
		s.install(thing("thing", "one"))
		s.edit(revert, thing("thing", "two"))
		s.field(kind+" thing", ".spec.k", "two")
		s.delete(kind + " thing")
		s.settlesAt(kind+" thing", fieldValues{".spec.k": "two"})

		// The version is what keeps a create from overwriting someone else's object, so that needs another guard here.
		s.apply(thing("theirs", "theirs"))
		untouched := s.unchanged(kind + " theirs")
		s.edit(revert, thing("thing", "two")+thing("theirs", "ours"))
		s.failed("i", "Applied", "OwnershipConflict", "$NS/theirs")
		s.must(untouched())
	})
}

func TestHealthIsJudgedAgainAfterDiscoveryHasFailed(t *testing.T) {
	s := exclusive(t)
	const group = testGroup
	kind, crd := s.newKind(group)
	s.apply(definition(group, kind, "Namespaced", "v1"))
	s.install(document(group+"/v1", kind, "thing", "spec: {k: v}"))
	s.setStatus(kind+" thing", `{conditions: [{type: Ready, status: "False"}]}`)
	s.expect("i", "Healthy=Unknown/Progressing")

	refused := make(chan struct{}, 1000)
	lift := s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if request.Path != "/apis/"+group+"/v1" {
			return cluster.Fault{}
		}
		refused <- struct{}{}
		return cluster.Fault{Status: http.StatusInternalServerError}
	})
	defer lift()
	// A new version makes the controller ask again, and an object without a status needs its CRD to be judged.
	s.apply(definition(group, kind, "Namespaced", "v1", "v2"))
	s.setStatus(kind+" thing", "null")
	s.eventually(func() error {
		if len(refused) == 0 {
			return errors.New("the controller has not asked for " + crd)
		}
		return nil
	})
	s.idle()
	lift()
	s.expect("i", "Healthy=True/Healthy")
}
