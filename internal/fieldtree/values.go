package fieldtree

import (
	"crypto/sha256"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/memo"
)

// parseOnce spares each event the parsing of a tree that many objects share.
var parseOnce = memo.OfText(Parse)

// ParseShared is Parse for a caller that does not change the tree.
func ParseShared(text string) Tree { return parseOnce(text) }

// ValuesHash sums up what ownership alone does not show.
type ValuesHash [8]byte

// HashValues covers the scalars that a tree owns in an object, and the order of
// its list items. Some writes change those and leave the owner as it was. A map
// or list that is owned whole is left out: it changes owner with any edit, unless
// it was rendered empty for others to fill.
func (t Tree) HashValues(content map[string]any) (sum ValuesHash) {
	digest := sha256.New()
	t.writeValues(digest, content)
	copy(sum[:], digest.Sum(nil))
	return sum
}

func (t Tree) writeValues(digest hash.Hash, value any) {
	write := func(text string) { _, _ = digest.Write(append([]byte(text), 0)) }
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(t)) {
			// A change of sync mode rewrites the strict marks without an apply.
			if key, isMember := strings.CutPrefix(name, "f:"); isMember && key != api.LabelStrict && key != api.AnnotationStrictObject {
				write(key)
				t[name].writeValues(digest, value[key])
			}
		}
	case []any:
		if len(t) == 0 {
			return
		}
		items := ItemsOf(t)
		for _, item := range value {
			if name := items.Name(item); items.Node(0, name) != nil {
				write(name)
				items.Node(0, name).writeValues(digest, item)
			}
		}
	case nil:
	default:
		write(jsonvalue.Text(value))
	}
}

// Extract returns the part of a value that the tree owns.
func (t Tree) Extract(value any) any {
	if t.OwnedWhole() {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		owned := map[string]any{}
		for key, member := range value {
			if node := t["f:"+key]; node != nil {
				owned[key] = node.Extract(member)
			}
		}
		return owned
	case []any:
		owned, items := []any{}, ItemsOf(t)
		for _, item := range value {
			if node := items.Node(0, items.Name(item)); node != nil {
				owned = append(owned, node.Extract(item))
			}
		}
		return owned
	}
	return value
}
