package inventory

import (
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/internal/object"
)

func mustParse(t *testing.T, texts ...string) (paths ignore.Paths) {
	t.Helper()
	for _, text := range texts {
		parsed, err := ignore.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		paths = append(paths, parsed...)
	}
	return paths
}

// Digests are stored in status. If these values change, an upgrade applies every object again.
func TestDigestIsPinned(t *testing.T) {
	live := &object.Live{UID: "uid-1", OwnedFields: `{"f:data":{"f:a":{},"f:b":{}}}`}
	for want, r := range map[string]Entry{
		"ZqT7mv.DKnCzxzi.Gh8sei": {UID: UIDDigest(live.UID), Content: ContentDigest(live.UID, []byte(`{"a":1}`)), Fields: FieldsDigest(live, nil)},
		"DGq0pS..HqvA-A.s":       {UID: UIDDigest("uid-2"), Fields: FieldsDigest(live, mustParse(t, "data.a", "b[*].c[1]")), Shared: true},
		"DGq0pS...tr":            {UID: UIDDigest("uid-2"), Origin: Restored},
	} {
		if got := r.Stored(); got.Digest != want || Parse(got) != r {
			t.Errorf("got %q, which reads back as %#v; want %q", got.Digest, Parse(got), want)
		}
	}
}

// Every version of templet must read what another has stored.
func TestCodec(t *testing.T) {
	failed := Run{Version: "J", Result: object.Job{State: object.JobFailed, ExpiresAt: 17, Reason: "Out-Of-Time"}}
	for digest, want := range map[string]Entry{
		"..":                     {},
		"U.C.F.s.n-1.kt.vV.pP":   {UID: "U", Content: "C", Fields: "F", Shared: true, Step: "-1", Source: Templates, Values: "V", Paths: "P"},
		"U..F.ts.kc.l.xw":        {UID: "U", Fields: "F", Origin: RestoredWithStatus, Source: ChartCRDs, Leaving: true, Clearance: WithinLimit},
		"U...to.xa":              {UID: "U", Origin: Released, Clearance: Approved},
		"U...tu.kh.jJ.c":         {UID: "U", Origin: ReleasedUnchanged, Source: Hook, Run: Run{Version: "J", Result: object.Job{State: object.JobComplete}}},
		"U...jJ.f17-Out-Of-Time": {UID: "U", Run: failed},
	} {
		if got := Parse(api.RenderedResource{Digest: digest}); got != want || want.Stored().Digest != digest {
			t.Errorf("%q reads as %+v, and is stored as %q", digest, got, want.Stored().Digest)
		}
	}
	for digest, want := range map[string]Entry{"": {}, "a": {}, "a.b": {}, "U...d..tz.kz.l": {UID: "U", Leaving: true}} {
		if got := Parse(api.RenderedResource{Digest: digest}); got != want {
			t.Errorf("%q reads as %+v", digest, got)
		}
	}
}

func TestFieldsDigest(t *testing.T) {
	const owned = `{"f:metadata":{"f:labels":{"f:a":{}}}}`
	base := FieldsDigest(&object.Live{UID: "a", OwnedFields: owned}, nil)
	for name, c := range map[string]struct {
		live    object.Live
		ignored ignore.Paths
		moves   bool
	}{
		"a lost field":    {object.Live{UID: "a", OwnedFields: `{}`}, nil, true},
		"another UID":     {object.Live{UID: "b", OwnedFields: owned}, nil, true},
		"other paths":     {object.Live{UID: "a", OwnedFields: owned}, mustParse(t, "spec"), true},
		"the strict mark": {object.Live{UID: "a", OwnedFields: `{"f:metadata":{"f:labels":{"f:` + api.LabelStrict + `":{},"f:a":{}}}}`}, nil, false},
	} {
		if moved := FieldsDigest(&c.live, c.ignored) != base; moved != c.moves {
			t.Errorf("%s: moved is %t", name, moved)
		}
	}
}
