package inventory

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/memo"
	"github.com/templet-io/templet/internal/object"
)

// Digest is what a restarted controller needs to know that an object is as it
// was left. The hashes are salted with the object's UID, so only someone who can
// read the object could test a guess at its content.
//
// It is stored as UID.CONTENT.FIELDS and then optional parts, each of which
// starts with a letter that says what it is. A release skips those it does not know.
type Digest struct {
	// UID identifies the object. It is empty until an apply is known to have succeeded.
	UID string
	// Content is what was rendered. It is empty while the entry awaits an apply or a prune.
	Content string
	// Fields is what we owned after the apply, less the ignored fields.
	Fields string
	// Values is what those fields held. An older release's entries lack it.
	Values string
	// Paths is a fieldtree.PathSet of what was rendered, which lasts when managedFields do not.
	Paths string
	// Shared is that of ignore.Memory.
	Shared bool
	// Origin is set from taking an object back until its next apply.
	Origin Origin

	// Step is the object's step, or "" if it names none. It lets a deletion run backwards without a render.
	Step string
	// Source says where a CRD, a hook, or anything in a chart's crds/, was rendered from. An older release's entries lack it.
	Source Source
	// Leaving is set while the object is only waiting to be removed.
	Leaving bool
	// Clearance says why the prune limit lets it go.
	Clearance Clearance

	// Run is set for a Job or a hook. It outlasts the object.
	Run Run
}

// Run is the record that lets a Job or a hook run once.
type Run struct {
	// Version is that of a Job's render, or the ID of a hook's event.
	Version string
	// Result is set once it has ended.
	Result object.Job
}

// Source is a part of a Template or its chart.
type Source string

// The sources.
const (
	ChartCRDs Source = "c"
	Templates Source = "t"
	Hook      Source = "h"
)

// Clearance is the prune limit's consent to one deletion.
type Clearance string

// The clearances. Only the first counts against the limit.
const (
	WithinLimit Clearance = "w"
	Approved    Clearance = "a"
)

// Origin says how an earlier instance of the same name left an object.
type Origin string

// The origins.
const (
	// Restored objects still had that instance's marks, and came without its status.
	Restored Origin = "r"
	// RestoredWithStatus objects had those marks too, and the inventory knew them.
	RestoredWithStatus Origin = "s"
	// Released objects were let go, and came from other inputs than today's.
	Released Origin = "o"
	// ReleasedUnchanged objects were let go, and came from the same inputs.
	ReleasedUnchanged Origin = "u"
)

const (
	partShared    = 's'
	partOrigin    = 't'
	partStep      = 'n'
	partSource    = 'k'
	partLeaving   = 'l'
	partClearance = 'x'
	partValues    = 'v'
	partPaths     = 'p'
	partVersion   = 'j'
	partComplete  = 'c'
	partFailed    = 'f'
)

// ParseDigest gives the zero Digest for the vendor's entries, which have none.
func ParseDigest(text string) Digest {
	parts := strings.Split(text, ".")
	if len(parts) < 3 {
		return Digest{}
	}
	digest := Digest{UID: parts[0], Content: parts[1], Fields: parts[2]}
	for _, part := range parts[3:] {
		if part == "" {
			continue
		}
		switch value := part[1:]; part[0] {
		case partShared:
			digest.Shared = true
		case partOrigin:
			digest.Origin = Origin(value)
		case partStep:
			digest.Step = value
		case partSource:
			digest.Source = Source(value)
		case partLeaving:
			digest.Leaving = true
		case partClearance:
			digest.Clearance = Clearance(value)
		case partValues:
			digest.Values = value
		case partPaths:
			digest.Paths = value
		case partVersion:
			digest.Run.Version = value
		case partComplete:
			digest.Run.Result.State = object.JobComplete
		case partFailed:
			expiry, reason, _ := strings.Cut(value, "-")
			digest.Run.Result = object.Job{State: object.JobFailed, Reason: reason}
			digest.Run.Result.ExpiresAt, _ = strconv.ParseInt(expiry, 10, 64)
		}
	}
	return digest
}

func (d Digest) String() string {
	text := d.UID + "." + d.Content + "." + d.Fields
	add := func(part rune, present bool, value string) {
		if present {
			text += "." + string(part) + value
		}
	}
	add(partShared, d.Shared, "")
	add(partOrigin, d.Origin != "", string(d.Origin))
	add(partStep, d.Step != "", d.Step)
	add(partSource, d.Source != "", string(d.Source))
	add(partLeaving, d.Leaving, "")
	add(partClearance, d.Clearance != "", string(d.Clearance))
	add(partValues, d.Values != "", d.Values)
	add(partVersion, d.Run.Version != "", d.Run.Version)
	add(partComplete, d.Run.Result.State == object.JobComplete, "")
	add(partFailed, d.Run.Result.State == object.JobFailed, strconv.FormatInt(d.Run.Result.ExpiresAt, 10)+"-"+d.Run.Result.Reason)
	add(partPaths, d.Paths != "", d.Paths)
	return text
}

func salted(uid types.UID, length int, text string) string {
	sum := sha256.Sum256([]byte(string(uid) + "\x00" + text))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:length]
}

// UIDDigest gives Digest.UID.
func UIDDigest(uid types.UID) string { return salted(uid, 6, "") }

// ContentDigest gives Digest.Content.
func ContentDigest(uid types.UID, renderedJSON []byte) string {
	return salted(uid, 8, string(renderedJSON))
}

// FieldsDigest gives Digest.Fields. It changes when someone edits or removes a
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

// ValuesDigest gives Digest.Values.
func ValuesDigest(live *object.Live, ignored ignore.Paths) string {
	sum := live.OwnedValues
	if len(ignored) > 0 {
		content, tree := live.Content(), fieldtree.Parse(live.OwnedFields)
		ignore.Drop(tree, ignored, content)
		sum = tree.HashValues(content)
	}
	return salted(live.UID, 6, string(sum[:]))
}

// PathsDigest gives Digest.Paths, for what we own and the further paths given.
func PathsDigest(live *object.Live, further fieldtree.PathSet) string {
	paths := fieldtree.PathSet{}
	maps.Copy(paths, further)
	paths.AddTree(fieldtree.ParseShared(live.OwnedFields))
	return paths.String()
}

// saltLength is how much of a Job's version says which salts it was made with.
const saltLength = 3

// JobVersion gives Digest.Run.Version. A Job's UID goes with it, so the salts are those of the inputs.
func JobVersion(salts []string, renderedJSON []byte) string {
	salt := types.UID(strings.Join(salts, ","))
	return salted(salt, saltLength, "") + salted(salt, 8, string(renderedJSON))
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
