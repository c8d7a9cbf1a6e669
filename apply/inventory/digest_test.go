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
	for want, r := range map[string]Digest{
		"ZqT7mv.DKnCzxzi.Gh8sei": {UID: UIDDigest(live.UID), Content: ContentDigest(live.UID, []byte(`{"a":1}`)), Fields: FieldsDigest(live, nil)},
		"DGq0pS..HqvA-A.s":       {UID: UIDDigest("uid-2"), Fields: FieldsDigest(live, mustParse(t, "data.a", "b[*].c[1]")), Shared: true},
		"DGq0pS...tr":            {UID: UIDDigest("uid-2"), Origin: Restored},
	} {
		if got := r.String(); got != want || ParseDigest(got) != r {
			t.Errorf("got %q, which reads back as %#v; want %q", got, ParseDigest(got), want)
		}
	}
	for _, foreign := range []string{"", "a", "a.b"} {
		if got := ParseDigest(foreign); got != (Digest{}) {
			t.Errorf("%q reads as %#v", foreign, got)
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
