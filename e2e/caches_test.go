package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestManySourcesShareAWatch(t *testing.T) {
	s := exclusive(t)
	const count = 30
	s.template("t", revert+", parameters: [{name: p}]", configMap("{{ .instance.name }}", "v: {{ quote .parameters.p }}"))
	before := s.metrics().Value("templet_informers")
	for i := range count {
		name := fmt.Sprint("i", i)
		s.apply(secret(name, "key: one"))
		s.instance(name, "t", "parameters: [{name: p, valueFrom: {secretKeyRef: {name: "+name+", key: key}}}]")
		s.field("ConfigMap "+name, ".data.v", "one")
	}
	if added := s.metrics().Value("templet_informers") - before; added > count/2 {
		s.Errorf("%d sources took %v watches", count, added)
	}
	requests := s.record()
	s.apply(secret("unrelated", "key: one"))
	s.apply(secret("i29", "key: two"))
	s.field("ConfigMap i29", ".data.v", "two")
	same(s, []string{"GET secrets/i29"}, slices.DeleteFunc(requests(), func(request string) bool { return !strings.Contains(request, "secrets") }))
	s.delete("Secret i28")
	s.expect("i28", "ParametersValid=False/"+api.ReasonParameterResolutionFailed)
	s.apply(secret("i28", "key: back"))
	s.field("ConfigMap i28", ".data.v", "back")
	s.quiet()
}

func TestLargeObjectsAreCachedOnlyForAReader(t *testing.T) {
	const large = `{{ repeat 40000 "x" }}`
	t.Run("an output that comes later reads it once", func(t *testing.T) {
		s := observed(t)
		text := configMap("c", "small: here, large: "+large)
		s.install(text)
		requests := s.recordObjects()
		s.template("t", revert+`, outputs: [{name: o, from: {apiVersion: v1, kind: ConfigMap, name: c}, fields: [{name: f, jsonPath: "{.data.extra}", default: none}]}]`, text)
		s.outputs("i", "{f: {c: none}}")
		s.patch("ConfigMap c", "{data: {extra: added}}")
		s.outputs("i", "{f: {c: added}}")
		same(s, []string{"GET configmaps/c"}, requests())
	})
	t.Run("a read that fails is tried again at a steady pace", func(t *testing.T) {
		s := observed(t)
		text := configMap("c", "small: here, large: "+large)
		s.install(text)
		lift, requests := s.fail(http.MethodGet, "configmaps/c", cluster.Fault{Status: http.StatusInternalServerError}), s.recordObjects()
		s.template("t", revert+`, outputs: [{name: o, from: {apiVersion: v1, kind: ConfigMap, name: c}, fields: [{name: f, jsonPath: "{.data.small}"}]}]`, text)
		s.expect("i", "OutputsResolved=False/"+api.ReasonOutputsWatchFailed)
		if made := requests(); len(made) > 30 {
			s.Errorf("%d requests before the failure was reported", len(made))
		}
		lift()
		s.outputs("i", "{f: {c: here}}")
	})
	t.Run("a password outlasts the time in another object", func(t *testing.T) {
		s := observed(t)
		s.install(secret("s", "p: x{{ randAlpha 20 }}") + configMap("dated", `at: "{{ div (now | unixEpoch) 2 }}"`) + configMap("plain", "large: "+large))
		password, dated := s.value("Secret s", ".data.p"), s.unchanged("ConfigMap dated")
		s.clockPasses(time.Now().Add(2 * time.Second))
		again := s.replaced("Secret s")
		s.delete("Secret s")
		s.eventually(again)
		s.field("Secret s", ".data.p", password)
		s.must(dated())
	})
	t.Run("a field that comes to be ignored is left alone", func(t *testing.T) {
		s := observed(t)
		text := configMap("c", "mine: one, theirs: one, large: "+large)
		s.install(text)
		s.edit("sync: {mode: revert, ignoreFields: [data.theirs]}", text)
		s.patch("ConfigMap c", "{data: {mine: two, theirs: two}}")
		s.field("ConfigMap c", ".data.mine} {.data.theirs", "one two")
	})
	t.Run("random values last, in memory and across a restart", func(t *testing.T) {
		s := exclusive(t)
		s.install("{{ $p := randAlpha 20 }}" + secret("s", "p: x{{ $p }}") + configMap("holder", "p: x{{ $p }}, large: "+large) + configMap("plain", "large: "+large))
		password, plain := s.value("Secret s", ".data.p"), s.value("ConfigMap plain", ".data.large")
		for _, object := range []string{"Secret s", "ConfigMap plain"} {
			again := s.replaced(object)
			s.delete(object)
			s.eventually(again)
		}
		s.field("Secret s", ".data.p", password)
		s.field("ConfigMap plain", ".data.large", plain)
		s.ready("i")
		s.stop(false)
		s.delete("Secret s")
		s.start()
		s.field("Secret s", ".data.p", password)
	})
}
