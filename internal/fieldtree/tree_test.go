package fieldtree

import (
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

func TestSplit(t *testing.T) {
	const apply, update = metav1.ManagedFieldsOperationApply, metav1.ManagedFieldsOperationUpdate
	managers := []metav1.ManagedFieldsEntry{
		{Manager: api.FieldManager, Operation: apply, FieldsV1: metav1.NewFieldsV1(`{"f:data":{"f:a":{}}}`)},
		{Manager: api.FieldManager, Operation: update, FieldsV1: metav1.NewFieldsV1(`{"f:data":{"f:b":{}}}`)},
		{Manager: api.FieldManager, Operation: apply, Subresource: "status", FieldsV1: metav1.NewFieldsV1(`{"f:status":{}}`)},
		{Manager: "kubectl", Operation: apply, FieldsV1: metav1.NewFieldsV1(`{"f:data":{"f:c":{}}}`)},
		{Manager: "empty"},
	}
	if others := Others(managers); !reflect.DeepEqual(others, Tree{"f:data": {"f:b": {}, "f:c": {}}, "f:status": {}}) {
		t.Errorf("the others' fields are %v", others)
	}
	ours, theirs := Split(managers)
	if !reflect.DeepEqual(ours, Tree{"f:data": {"f:a": {}}}) || !reflect.DeepEqual(theirs, Tree{"f:data": {"f:c": {}}}) {
		t.Errorf("ours is %v, and theirs is %v", ours, theirs)
	}
}

func TestOwnership(t *testing.T) {
	tree := Parse(`{"f:selector":{},"f:data":{"f:a":{}},"f:env":{"k:{\"name\":\"A\"}":{}}}`)
	item := func(list Tree, name string) Tree {
		items := ItemsOf(list)
		return items.Node(0, items.Name(map[string]any{"name": name}))
	}
	for name, c := range map[string]struct {
		node Tree
		want bool
	}{
		"no text":                  {Parse(""), false},
		"a member":                 {tree.Member("data").Member("a"), true},
		"a map owned in part":      {tree.Member("data"), false},
		"below another's member":   {tree.Member("data").Member("b").Member("c"), false},
		"a member of a whole node": {tree.Member("selector").Member("any"), true},
		"an item":                  {item(tree.Member("env"), "A"), true},
		"another's item":           {item(tree.Member("env"), "B"), false},
	} {
		if got := c.node.OwnedWhole(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestNames(t *testing.T) {
	const port = `k:{"port":53,"protocol":"TCP"}`
	tcp, udp := map[string]any{"port": int64(53), "protocol": "TCP"}, map[string]any{"port": int64(53), "protocol": "UDP"}
	defaulted := map[string]any{"port": int64(53)}
	for _, c := range []struct {
		name string
		item any
		want bool
	}{
		{port, tcp, true},
		{port, defaulted, true},
		{port, udp, false},
		{`v:"a"`, "a", true},
		{`v:"a"`, "b", false},
		{"f:port", tcp, false},
		{"k:{", tcp, false},
	} {
		if got := Names(c.name, c.item); got != c.want {
			t.Errorf("%s and %v: got %t", c.name, c.item, got)
		}
	}
}
