package fieldtree

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// Path names a field of an object. The zero value is the object itself.
type Path string

// Member returns the path of a map member.
func (p Path) Member(key string) Path { return p + "\x00f" + Path(key) }

// Item returns the path of a list item, by the name that Items gives it.
func (p Path) Item(name string) Path { return p + "\x00i" + Path(name) }

// hashLength is that of three bytes in base64.
const hashLength = 4

func (p Path) hash() string {
	sum := sha256.Sum256([]byte(p))
	return base64.RawURLEncoding.EncodeToString(sum[:3])
}

// PathSet remembers paths in four characters each. It can say whether it has a
// path, and is wrong about one in many thousands, but cannot list them.
type PathSet map[string]bool

// ParsePathSet reads what String wrote.
func ParsePathSet(text string) PathSet {
	set := make(PathSet, len(text)/hashLength)
	for ; len(text) >= hashLength; text = text[hashLength:] {
		set[text[:hashLength]] = true
	}
	return set
}

func (s PathSet) String() string { return strings.Join(slices.Sorted(maps.Keys(s)), "") }

// Add adds a path.
func (s PathSet) Add(path Path) { s[path.hash()] = true }

// Has reports whether the path was added.
func (s PathSet) Has(path Path) bool { return len(s) > 0 && s[path.hash()] }

// AddTree adds the lists and list items of a tree, and the fields that it owns whole. Our marks are left out.
func (s PathSet) AddTree(tree Tree) { s.addBelow("", tree) }

func (s PathSet) addBelow(path Path, tree Tree) {
	for name, child := range tree {
		switch kind, text, _ := strings.Cut(name, ":"); {
		case kind == "f" && isMark(text), name == ".":
		case kind == "f" && child.OwnedWhole():
			s.Add(path.Member(text))
		case kind == "f":
			s.addBelow(path.Member(text), child)
		default:
			identity, _ := jsonvalue.Decode([]byte(text))
			item := path.Item(jsonvalue.Text(identity))
			s.Add(path)
			s.Add(item)
			s.addBelow(item, child)
		}
	}
}

func isMark(key string) bool {
	name, ours := strings.CutPrefix(key, api.Group+"/")
	return ours && (strings.HasPrefix(name, "instance") || strings.HasPrefix(name, "strict") || name == "adopted" || name == "job-version")
}
