package e2e

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// The cache shows a deleted instance until the watch catches up. A restore may bring its objects back by then.
func TestAnInstanceThatIsGoneDeletesNoRestoredObject(t *testing.T) {
	needLocal(t)
	for name, answer := range map[string]cluster.Fault{
		"the removal of its finalizer is answered": {},
		"the answer is lost":                       {Status: http.StatusInternalServerError, Lands: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := exclusive(t)
			s.installGenerated("")
			// Only with its managedFields does the rendered Secret pass for the instance's own, and not for a copy.
			b := backup{managedFields: true}
			b.take(s, "Secret a", valueStore)
			catchUp := s.stallInstancesAtFinalizer(answer)
			b.lose(s)
			b.restore(s, "Secret a", valueStore)
			intact := s.surviving("Secret a", valueStore)

			// An edit of the Template wakes the instances that the cache has for it.
			s.template("t", generating, usesPassword("b"))
			s.field(theTemplate, ".status.observedGeneration", "2")
			s.consistently(intact)
			catchUp()
			s.field(theTemplate, ".status.instances.total", "0")
			s.must(intact())
		})
	}
}

// stallInstancesAtFinalizer stops the watch of all instances when the finalizer of "i" is next changed, until catchUp is called.
func (s scenario) stallInstancesAtFinalizer(answer cluster.Fault) (catchUp func()) {
	stalled, resumed := make(chan struct{}), make(chan struct{})
	readsAll := func(request cluster.Request) bool {
		return request.Path == "/apis/"+api.GroupVersion+"/"+api.ResourceInstances
	}
	stall := sync.OnceFunc(func() {
		close(stalled)
		s.proxy().DropWatches(readsAll)
	})
	lift := s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if request.Method == http.MethodPatch && strings.HasSuffix(request.Path, s.ns+"/templateinstances/i") {
			stall()
			return answer
		}
		select {
		case <-stalled:
			if readsAll(request) {
				<-resumed
			}
		default:
		}
		return cluster.Fault{}
	})
	catchUp = sync.OnceFunc(func() {
		lift()
		close(resumed)
	})
	s.Cleanup(catchUp)
	return catchUp
}
