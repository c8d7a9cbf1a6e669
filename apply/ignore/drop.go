package ignore

import (
	"slices"
	"strings"

	"github.com/templet-io/templet/internal/fieldtree"
)

// Drop removes the ignored fields from the tree of the live value.
func Drop(tree fieldtree.Tree, ignored Paths, live any) {
	members, _ := live.(map[string]any)
	items, _ := live.([]any)
	for name, child := range tree {
		var rest Paths
		var value any
		if key, isField := strings.CutPrefix(name, "f:"); isField {
			rest, value = ignored.Member(key), members[key]
		} else if name != "." {
			index := slices.IndexFunc(items, func(item any) bool { return fieldtree.Names(name, item) })
			if rest = ignored.Item(index); index >= 0 {
				value = items[index]
			}
		}
		if len(rest) == 0 || child.OwnedWhole() && !rest.Whole() {
			continue
		}
		Drop(child, rest, value)
		// Write what is left as the server would.
		if rest.Whole() || len(child) == 0 {
			delete(tree, name)
		} else if len(child) == 1 {
			delete(child, ".")
		}
	}
}
