package inventory

import (
	"testing"

	"github.com/templet-io/templet/api"
)

func FuzzStoredEntry(f *testing.F) {
	for _, seed := range []string{"", "..", "ZqT7mv..Gh8sei.n2.l.xa", "a.b.c.s.tr.kh.hs.a.qr.rx.vy.jz.c.pq", "a.b.c.f17-Backoff-Limit", "a.b.c.Znew..t?"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, digest string) {
		stored := Parse(api.RenderedResource{APIVersion: "v1", Kind: "Secret", Name: "a", Digest: digest}).Stored()
		// An entry that changed by being read would be written at every pass.
		if again := Parse(stored).Stored(); again != stored {
			t.Errorf("%+v was read and stored as %+v", stored, again)
		}
	})
}
