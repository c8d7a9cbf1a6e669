package inventory

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/memo"
	"github.com/templet-io/templet/internal/object"
)

// salted takes the object's UID as salt, so only someone who can read the object could test a guess at its content.
func salted[Text string | []byte](uid types.UID, length int, text Text) string {
	// A plan takes several digests of each object, so the usual ones stay on the stack.
	var buffer [512]byte
	input := append(append(buffer[:0], uid...), 0)
	sum := sha256.Sum256(append(input, text...))
	return string(base64.RawURLEncoding.AppendEncode(buffer[:0], sum[:])[:length])
}

// UIDDigest gives Entry.UID.
func UIDDigest(uid types.UID) string { return salted(uid, 6, "") }

// ContentDigest gives Entry.Content.
func ContentDigest(uid types.UID, renderedJSON []byte) string {
	return salted(uid, 8, renderedJSON)
}

// FieldsDigest gives Entry.Fields. It changes when someone edits or removes a
// field that we render. It covers the ignored paths too, so a path that is no
// longer ignored is repaired.
func FieldsDigest(live *object.Live, ignored ignore.Paths) string {
	if len(ignored) > 0 {
		return salted(live.UID, 6, fieldsText(live.OwnedFields, ignored, live.Content()))
	}
	return salted(live.UID, 6, wholeFieldsText(live.OwnedFields))
}

// wholeFieldsText spares each pass the parsing of fields that many objects share.
var wholeFieldsText = memo.OfText(func(ownedFields string) string { return fieldsText(ownedFields, nil, nil) })

func fieldsText(ownedFields string, ignored ignore.Paths, content any) string {
	tree := fieldtree.Parse(ownedFields)
	ignore.Drop(tree, slices.Concat(
		ignore.Keys("metadata", "labels", api.LabelStrict), ignore.Keys("metadata", "annotations", api.AnnotationStrictObject), ignored,
	), content)
	return jsonvalue.Text(tree) + fmt.Sprint(ignored)
}

// ValuesDigest gives Entry.Values for an object that is right as it is.
func ValuesDigest(live *object.Live, ignored ignore.Paths) string {
	return OwnValuesDigest(live, ignored) + addedDigest(live, ignored)
}

// OwnValuesDigest gives Entry.Values where nothing has removed what others added to a child's spec, which then counts as drift.
func OwnValuesDigest(live *object.Live, ignored ignore.Paths) string {
	sum := live.OwnedValues
	if len(ignored) > 0 {
		content, tree := live.Content(), fieldtree.Parse(live.OwnedFields)
		ignore.Drop(tree, ignored, content)
		sum = tree.HashValues(content)
	}
	return salted(live.UID, 6, sum[:])
}

// addedDigest changes when someone adds to the spec of a child instance, and is empty if nobody has.
func addedDigest(live *object.Live, ignored ignore.Paths) string {
	if live.OthersSpec == "" {
		return ""
	}
	tree := fieldtree.Parse(live.OthersSpec)
	if ignore.Drop(tree, ignore.InChildSpec(ignored), live.Content()); len(tree) == 0 {
		return ""
	}
	return salted(live.UID, 4, jsonvalue.Text(tree))
}

// PathsDigest gives Entry.Paths, for what we own and the further paths given.
func PathsDigest(live *object.Live, further fieldtree.PathSet) string {
	paths := fieldtree.PathSet{}
	maps.Copy(paths, further)
	paths.AddTree(fieldtree.ParseShared(live.OwnedFields))
	return paths.String()
}

// saltLength is how much of a Job's version says which salts it was made with.
const saltLength = 3

// JobVersion gives Run.Version. A Job's UID goes with it, so the salts are those of the inputs.
func JobVersion(salts []string, renderedJSON []byte) string {
	salt := types.UID(strings.Join(salts, ","))
	return salted(salt, saltLength, "") + salted(salt, 8, renderedJSON)
}

// IsJobVersion reports whether a version is that of a render. It may date from before the last salt was added, or the first.
func IsJobVersion(version string, salts []string, renderedJSON []byte) bool {
	for i := range salts {
		if version == JobVersion(slices.Delete(slices.Clone(salts), i, i+1), renderedJSON) {
			return true
		}
	}
	return version == JobVersion(salts, renderedJSON) || version == JobVersion(nil, renderedJSON)
}

// SameSalts reports whether two versions of a Job can be compared.
func SameSalts(a, b string) bool {
	return len(a) > saltLength && strings.HasPrefix(b, a[:saltLength])
}
