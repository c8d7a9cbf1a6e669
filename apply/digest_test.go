package apply

import (
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Receipts are stored in status. If these values change, an upgrade applies every object again.
func TestReceiptIsPinned(t *testing.T) {
	live := &object.Live{UID: "uid-1", OwnedFields: `{"f:data":{"f:a":{},"f:b":{}}}`}
	for want, r := range map[string]receipt{
		"ZqT7mv.DKnCzxzi.Gh8sei": {object: objectDigest(live.UID), content: contentDigest(live.UID, object.Rendered{JSON: []byte(`{"a":1}`)}), fields: fieldsDigest(live, nil)},
		"DGq0pS..HqvA-A.s":       {object: objectDigest("uid-2"), fields: fieldsDigest(live, mustParse(t, "data.a", "b[*].c[1]")), shared: true},
	} {
		if got := r.String(); got != want || parseReceipt(got) != r {
			t.Errorf("got %q, which reads back as %#v; want %q", got, parseReceipt(got), want)
		}
	}
	for _, foreign := range []string{"", "a", "a.b"} {
		if got := parseReceipt(foreign); got != (receipt{}) {
			t.Errorf("%q reads as %#v", foreign, got)
		}
	}
}

func TestFieldsDigest(t *testing.T) {
	const owned = `{"f:metadata":{"f:labels":{"f:a":{}}}}`
	base := fieldsDigest(&object.Live{UID: "a", OwnedFields: owned}, nil)
	for name, c := range map[string]struct {
		live    object.Live
		ignored Paths
		moves   bool
	}{
		"a lost field":    {object.Live{UID: "a", OwnedFields: `{}`}, nil, true},
		"another UID":     {object.Live{UID: "b", OwnedFields: owned}, nil, true},
		"other paths":     {object.Live{UID: "a", OwnedFields: owned}, mustParse(t, "spec"), true},
		"the strict mark": {object.Live{UID: "a", OwnedFields: `{"f:metadata":{"f:labels":{"f:` + api.LabelStrict + `":{},"f:a":{}}}}`}, nil, false},
	} {
		if moved := fieldsDigest(&c.live, c.ignored) != base; moved != c.moves {
			t.Errorf("%s: moved is %t", name, moved)
		}
	}
}
