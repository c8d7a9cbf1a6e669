package e2e

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// A restore may put another Secret in its place at any moment.
func TestOnlyTheSecretThatWasSeenIsDeletedWithItsInstance(t *testing.T) {
	s := observed(t)
	s.installGenerated("")
	var b backup
	b.take(s, valueStore)
	asked, replaced := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() {
		close(asked)
		<-replaced
	})
	s.Cleanup(s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if request.Method == http.MethodDelete && strings.HasSuffix(request.Path, s.ns+"/secrets/"+valueStoreName) {
			hold()
		}
		return cluster.Fault{}
	}))
	s.delete(theInstance)
	<-asked
	s.delete(valueStore)
	b.restore(s, valueStore)
	restored := s.surviving(valueStore)
	close(replaced)
	s.gone(theInstance)
	s.must(restored())
}

func TestWhatWasDecidedOutlastsARestart(t *testing.T) {
	acrossARestart(t, map[string]restartCase{
		"the old version of an object whose change waits": func(s scenario, restart func(func())) {
			s.installSteps("")
			s.setState("w", "down")
			s.edit(checked, twoSteps("2"))
			s.waitsFor("Widget $NS/w")
			restart(func() { s.delete("ConfigMap c") })
			s.field("ConfigMap c", ".data.version", "v1")
			s.setState("w", "up")
			s.field("ConfigMap c", ".data.version", "v2")
			s.ready("i")
			same(s, 0, len(s.records()))
		},
		"the ignored fields of an object that is being recreated": func(s scenario, restart func(func())) {
			const ignoring = "sync: {mode: revert, ignoreFields: [metadata.labels.team]}"
			version := func(v string) string {
				return recreatable(configMap("c, labels: {team: none}", "v: "+v)) + "immutable: true\n"
			}
			s.installWith(ignoring, version("one"))
			s.patch("ConfigMap c", "{metadata: {labels: {team: shop}, finalizers: [example.com/hold]}}")
			s.edit(ignoring, version("two"))
			s.expect("i", "Applied=Unknown/"+api.ReasonProgressing, "is being deleted")
			restart(func() { s.patch("ConfigMap c", "{metadata: {finalizers: null}}") })
			s.field("ConfigMap c", ".data.v", "two")
			same(s, "shop", s.value("ConfigMap c", ".metadata.labels.team"))
			s.ready("i")
			same(s, 0, len(s.records()))
		},
		"what a lookup has found": func(s scenario, restart func(func())) {
			s.apply(secret("source", "key: first"))
			s.install(lookedUpValue + "\n" + secret("copy", "key: {{ $v }}"))
			copied := s.steady("Secret copy", ".data")
			restart(func() {
				s.apply(secret("source", "key: second"))
				s.delete("Secret copy")
			})
			s.eventually(copied)
		},
	})
}
