package settings

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestWhatIsPublishedReadsBack(t *testing.T) {
	for _, want := range []Settings{{}, {TrustedNamespaces: []string{"*"}, DefaultPruneLimit: "0"}, {TrustedNamespaces: []string{"a", "b"}, DefaultPruneLimit: "20%"}} {
		if got, err := Parse(want.Data()); err != nil || !cmp.Equal(got, want, cmpopts.EquateEmpty()) {
			t.Errorf("%+v became %+v, %v", want, got, err)
		}
	}
}

func TestWhatNoControllerWroteIsRefused(t *testing.T) {
	for _, data := range []map[string]string{nil, {keyTrustedNamespaces: "", keyDefaultPruneLimit: "many"}} {
		if got, err := Parse(data); err == nil {
			t.Errorf("%v gave %+v", data, got)
		}
	}
}
