package renders

import (
	"errors"
	"slices"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

// After an eviction an instance may pull before its Template does, and nothing else would tell the Template.
func TestARenderThatMeetsAnotherArchiveWaitsForItsTemplate(t *testing.T) {
	template := engine.Compile(yamltest.Parse[*api.Template](t, `{metadata: {name: t}, spec: {helm: {chart: {repository: {url: "oci://a", name: b, version: 1.0.0}}}}}`))
	template.Status.Charts, _ = template.RecordArchive(nil, []byte("first"))
	var woken []object.Key
	r := Renderer{WakeTemplate: func(k object.Key) { woken = append(woken, k) }}
	if err := r.checkArchive(template, []byte("first")); err != nil || len(woken) > 0 {
		t.Errorf("the recorded archive gave %v, and woke %v", err, woken)
	}
	if err := r.checkArchive(template, []byte("second")); !errors.Is(err, object.ErrPending) || !slices.Equal(woken, []object.Key{{Name: "t"}}) {
		t.Errorf("another gave %v, and woke %v", err, woken)
	}
}
