package apply

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/base/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// receipt is the digest of an inventory entry: what a restarted controller
// needs to know that an object is as it was left. Every part is salted with the
// object's UID, so only someone who can read the object could test a guess.
//
// It is stored as OBJECT.CONTENT.FIELDS, followed by ".s" for shared.
type receipt struct {
	// object identifies the UID. It is empty until an apply is known to have succeeded.
	object string
	// content is what was rendered. It is empty while the entry awaits an apply or a prune.
	content string
	// fields is what we owned after the apply, less the ignored fields.
	fields string
	shared bool
}

func parseReceipt(digest string) receipt {
	parts := strings.Split(digest, ".")
	if len(parts) < 3 {
		return receipt{}
	}
	return receipt{object: parts[0], content: parts[1], fields: parts[2], shared: slices.Contains(parts[3:], "s")}
}

func (r receipt) String() string {
	text := r.object + "." + r.content + "." + r.fields
	if r.shared {
		text += ".s"
	}
	return text
}

func salted(uid types.UID, length int, text string) string {
	sum := sha256.Sum256([]byte(string(uid) + "\x00" + text))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:length]
}

func objectDigest(uid types.UID) string { return salted(uid, 6, "") }

func contentDigest(uid types.UID, rendered object.Rendered) string {
	return salted(uid, 8, string(rendered.JSON))
}

// fieldsDigest changes when someone edits or removes a field that we render. It
// covers the ignored paths too, so a path that is no longer ignored is repaired.
func fieldsDigest(live *object.Live, ignored Paths) string {
	var content any
	if len(ignored) > 0 {
		content = live.Content()
	}
	tree := parseFieldTree(live.OwnedFields)
	tree.dropIgnored(append(Paths{
		keyPath("metadata", "labels", api.LabelStrict),
		keyPath("metadata", "annotations", api.AnnotationStrictObject),
	}, ignored...), content)
	return salted(live.UID, 6, jsonvalue.Text(tree)+fmt.Sprint(ignored))
}
