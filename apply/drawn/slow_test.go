package drawn

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/object"
)

func TestADeletedObjectGetsItsSiblingsTime(t *testing.T) {
	stamped := func(name, at string) object.Rendered {
		return object.Rendered{Ref: object.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: name}, JSON: fmt.Appendf(nil, `{"data":{"at":%q}}`, at)}
	}
	render := []object.Rendered{stamped("deleted", "20:00"), stamped("intact", "20:00")}
	recovery, err := Recover(render, render, []Holder{{Ref: render[0].Ref, Applied: true}, {
		Ref: render[1].Ref, Applied: true, Content: map[string]any{"data": map[string]any{"at": "09:15"}}, Ours: fieldtree.Parse(`{"f:data":{"f:at":{}}}`),
		WasRenderedAs: func(text []byte) bool { return bytes.Equal(text, stamped("intact", "09:15").JSON) },
	}})
	if err != nil {
		t.Fatal(err)
	}
	if got := recovery.Objects[0].JSON; !bytes.Equal(got, stamped("deleted", "09:15").JSON) {
		t.Errorf("the deleted object is rendered as %s", got)
	}
}
