package object

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/secretdata"
	"github.com/templet-io/templet/internal/verdict"
)

const (
	// VendorFinalizer is what the vendor's operator leaves on rendered objects.
	VendorFinalizer = api.Group + "/template-instance-resource"
	// BookkeepingManager is the field manager of every write that is not a rendered object's apply.
	BookkeepingManager = "templet"
)

var (
	// ErrPending means that a cache cannot answer yet. It wakes the asker when it can.
	ErrPending = errors.New("the cache has not synced")
	// ErrUnknownKind means that the cluster does not serve a kind.
	ErrUnknownKind = errors.New("the cluster does not serve this kind")
)

// Live is an object as the caches keep it: the few facts that decisions need,
// and the rest as JSON, which takes a tenth of the memory of nested maps.
// It is immutable.
type Live struct {
	UID             types.UID
	ResourceVersion string
	// InstanceUID is the instance that the object's label names. Anyone can copy a label.
	InstanceUID types.UID
	// StrictMark is the value of api.LabelStrict.
	StrictMark string
	// OwnedFields is our entry in managedFields. An outside edit shrinks it.
	OwnedFields string
	// OwnedValues covers the edits that leave OwnedFields as it was. Only rendered objects have it.
	OwnedValues fieldtree.ValuesHash
	// OthersSpec is the fields that other writers own in the spec of a rendered instance, in the form of OwnedFields.
	OthersSpec string
	// LastWriters are the other field managers that wrote most recently.
	LastWriters string
	// Labels is kept for Namespaces only, which selectors run over.
	Labels          map[string]string
	Job             Job
	Terminating     bool
	VendorFinalizer bool
	// AwaitsTTL is set for a Job with a deferred TTL, and DeletesClaims for a StatefulSet whose claims go with it.
	AwaitsTTL, DeletesClaims bool

	// marks is interned, since the objects of one instance mostly share it.
	marks      unique.Handle[Marks]
	deletedAt  int64
	definition *Definition
	// health is nil for a healthy object. checked is the one part that is filled in later.
	health  *verdict.Verdict
	checked atomic.Value
	// body lacks resourceVersion and managedFields. droppedSum stands in for one that is not kept.
	body       string
	droppedSum uint64
}

// NewLive condenses u, which it takes over.
func NewLive(u *unstructured.Unstructured) *Live {
	live := withoutBody(u)
	live.body = bodyOf(u)
	return live
}

// The start of the marks' names is a quarter of a small object, so a body has one byte for it. JSON escapes that byte, so it is free.
const markPrefix, shortMarkPrefix = `"` + api.LabelInstance, "\x01"

func bodyOf(u *unstructured.Unstructured) string {
	return strings.ReplaceAll(jsonvalue.Text(u.Object), markPrefix, shortMarkPrefix)
}

func withoutBody(u *unstructured.Unstructured) *Live {
	labels := u.GetLabels()
	live := &Live{
		UID:             u.GetUID(),
		ResourceVersion: u.GetResourceVersion(),
		InstanceUID:     types.UID(labels[api.LabelInstanceUID]),
		StrictMark:      labels[api.LabelStrict],
		VendorFinalizer: slices.Contains(u.GetFinalizers(), VendorFinalizer),
	}
	if u.GetKind() == "Namespace" && u.GetAPIVersion() == "v1" {
		live.Labels = labels
	}
	if u.GetKind() == "CustomResourceDefinition" {
		live.definition = definitionOf(u)
	}
	if deleted := u.GetDeletionTimestamp(); deleted != nil {
		live.Terminating, live.deletedAt = true, deleted.Unix()
	}
	managers := specManagers(u)
	live.marks = unique.Make(marksIn(labels, u.GetAnnotations(), managers))
	live.OwnedFields, live.LastWriters = OwnedFields(managers), lastWriters(managers)
	unstructured.RemoveNestedField(u.Object, "metadata", "managedFields")
	unstructured.RemoveNestedField(u.Object, "metadata", "resourceVersion")
	return live
}

// specManagers leaves out the writers of the status, whose entries are the largest and say nothing about a render.
func specManagers(u *unstructured.Unstructured) []metav1.ManagedFieldsEntry {
	found, _, _ := unstructured.NestedFieldNoCopy(u.Object, "metadata", "managedFields")
	entries, _ := found.([]any)
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry any) bool {
		fields, _ := entry.(map[string]any)
		return fields["subresource"] == "status"
	})
	return (&unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"managedFields": entries}}}).GetManagedFields()
}

// NewRenderedLive is NewLive for an object that an instance rendered.
func NewRenderedLive(u *unstructured.Unstructured) *Live {
	othersSpec := othersSpecOf(u)
	live := withoutBody(u)
	live.OthersSpec = othersSpec
	if secretdata.IsSecret(u) {
		hashContent(u)
	}
	if health := verdict.Of(u); health != (verdict.Verdict{}) {
		live.health = &health
	}
	switch id := RefTo(u).ID(); {
	case id.Is("batch", "Job"):
		_, live.AwaitsTTL = DeferredTTL(u)
	case id.IsStatefulSet():
		whenDeleted, _, _ := unstructured.NestedString(u.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
		live.DeletesClaims = whenDeleted == "Delete"
	}
	live.Job, live.OwnedValues = jobOf(u), fieldtree.ParseShared(live.OwnedFields).HashValues(u.Object)
	live.body = bodyOf(u)
	return live
}

func othersSpecOf(u *unstructured.Unstructured) string {
	if !api.IsInstance(u.Object) {
		return ""
	}
	spec := fieldtree.Others(u.GetManagedFields())["f:spec"]
	if spec == nil {
		return ""
	}
	return jsonvalue.Text(fieldtree.Tree{"f:spec": spec})
}

// hashContent keeps only enough of a Secret to see that it has changed, since
// nothing may read a rendered one. An annotation can hold a copy of the data.
func hashContent(secret *unstructured.Unstructured) {
	for _, path := range [][]string{{"data"}, {"metadata", "annotations"}} {
		found, _, _ := unstructured.NestedFieldNoCopy(secret.Object, path...)
		members, _ := found.(map[string]any)
		for key, value := range members {
			members[key] = HashedValue(secret.GetUID(), value)
		}
	}
}

// HashedValue returns what the caches keep of one value of a rendered Secret.
func HashedValue(secret types.UID, value any) string {
	sum := sha256.Sum256([]byte(string(secret) + jsonvalue.Text(value)))
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}

// Marks returns what the object's metadata says about its instance.
func (l *Live) Marks() Marks {
	if l.marks == (unique.Handle[Marks]{}) {
		return Marks{}
	}
	return l.marks.Value()
}

// DeletedAt returns when a terminating object was deleted.
func (l *Live) DeletedAt() time.Time { return time.Unix(l.deletedAt, 0) }

// Content decodes the object, without managedFields. The caller owns the result.
func (l *Live) Content() map[string]any {
	content, err := jsonvalue.DecodeObject([]byte(strings.ReplaceAll(l.body, shortMarkPrefix, markPrefix)))
	if err != nil {
		return map[string]any{}
	}
	if metadata, ok := content["metadata"].(map[string]any); ok && l.ResourceVersion != "" {
		metadata["resourceVersion"] = l.ResourceVersion
	}
	return content
}

// SameContent reports whether the two are known to differ in bookkeeping at most.
func (l *Live) SameContent(other *Live) bool {
	return l.contentSum() != 0 && l.contentSum() == other.contentSum()
}

var contentSeed = maphash.MakeSeed()

func (l *Live) contentSum() uint64 {
	if l.body == "" {
		return l.droppedSum
	}
	return maphash.String(contentSeed, l.body)
}

// ContentSize is zero if the content is not kept. Content is empty then.
func (l *Live) ContentSize() int { return len(l.body) }

// WithoutContent returns a copy that has only the facts.
func (l *Live) WithoutContent() *Live {
	facts := *l
	facts.body, facts.droppedSum = "", l.contentSum()
	return &facts
}

// OwnedFields returns the fields that api.FieldManager applied, as FieldsV1 JSON.
func OwnedFields(managers []metav1.ManagedFieldsEntry) string {
	for _, entry := range managers {
		if fieldtree.IsOurs(entry) && entry.FieldsV1 != nil {
			// Objects from one Template mostly own the same fields.
			return unique.Make(entry.FieldsV1.GetRawString()).Value()
		}
	}
	return ""
}

func lastWriters(managers []metav1.ManagedFieldsEntry) string {
	var latest time.Time
	var names []string
	for _, entry := range managers {
		if entry.Manager == api.FieldManager || entry.Manager == BookkeepingManager {
			continue
		}
		// Writes to /scale carry no time. They are rare enough to be the likely rival.
		if entry.Time == nil {
			return entry.Manager
		}
		if entry.Time.After(latest) {
			latest, names = entry.Time.Time, nil
		}
		if entry.Time.Time.Equal(latest) {
			names = append(names, entry.Manager)
		}
	}
	return strings.Join(names, ", ")
}

// Health returns what the built-in rules made of a rendered object when its event arrived.
func (l *Live) Health() verdict.Verdict {
	if l.health == nil {
		return verdict.Verdict{}
	}
	return *l.health
}

type checkedHealth struct {
	rule    any
	verdict verdict.Verdict
}

// HealthBy returns the verdict of a Template's own rule, which judges each version of an object once.
func (l *Live) HealthBy(rule any, judge func() verdict.Verdict) verdict.Verdict {
	if last, known := l.checked.Load().(checkedHealth); known && last.rule == rule {
		return last.verdict
	}
	result := judge()
	l.checked.Store(checkedHealth{rule: rule, verdict: result})
	return result
}
