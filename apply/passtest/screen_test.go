package passtest

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
)

// takesNoNewConfigMap is a namespace whose quota has no room for one.
func takesNoNewConfigMap(in *instance) {
	in.admission = func(v verb, w fakeapi.Write) error {
		if v == create && w.Ref.Kind == "ConfigMap" {
			return errRefused
		}
		return nil
	}
}

func TestScreeningWritesWhatDryRunsWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var refs []object.Ref
		var events []func(*instance)
		for i := range pick(t, "ConfigMaps", 2, 3, 4) {
			ref := configMap(fmt.Sprint("c", i))
			if refs = append(refs, ref); pick(t, "taken", false, true) {
				events = append(events, foreign(ref))
			}
		}
		events = append(events,
			pick(t, "rights", nothing, asTenant), pick(t, "namespace", nothing, takesNoNewConfigMap),
			renders(plain(rapid.Permutation(append(refs, password)).Draw(t, "order")...)))
		writes := func(screens bool) string {
			in := newInstance(t)
			all(events...)(in)
			in.screens = screens
			in.pass()
			return in.wrote()
		}
		if screened, tried := writes(true), writes(false); screened != tried {
			t.Fatalf("wrote %q, and %q after dry runs", screened, tried)
		}
	})
}
