package object

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
)

func TestContentIsAsItCame(t *testing.T) {
	u := &unstructured.Unstructured{Object: map[string]any{
		"metadata": map[string]any{"labels": map[string]any{api.LabelInstance: "a", api.LabelInstanceUID: "b"}},
		"data":     map[string]any{shortMarkPrefix: markPrefix, "text": `\` + markPrefix + shortMarkPrefix},
	}}
	if got := NewLive(u.DeepCopy()).Content(); !reflect.DeepEqual(got, u.Object) {
		t.Errorf("got %q, want %q", got, u.Object)
	}
}
