package object

import "testing"

func TestIsList(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind, name string
		hasItems, want         bool
	}{
		{"v1", "List", "", false, true},
		{"v1", "ConfigMapList", "", true, true},
		{"v1", "ConfigMapList", "named", true, true},
		{"v1", "ConfigMap", "", true, false},
		{"example.com/v1", "WidgetList", "", true, true},
		{"example.com/v1", "AllowList", "named", true, false},
		{"example.com/v1", "AllowList", "", false, false},
	} {
		fields := map[string]any{"apiVersion": c.apiVersion, "kind": c.kind, "metadata": map[string]any{"name": c.name}}
		if c.hasItems {
			fields["items"] = []any{}
		}
		if got := IsList(fields); got != c.want {
			t.Errorf("IsList(%v) = %t", fields, got)
		}
	}
}
