package redactobjects

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/secretdata"
)

// A fingerprint is long enough to change with its value, and short and slow enough to be of little use for finding it.
const (
	fingerprintBytes  = 4
	fingerprintRounds = 10_000
)

// Fingerprinted returns a copy of a shown object in which each marker changes with what it hides. It lacks the label of Unappliable.
func Fingerprinted(actual, shown *unstructured.Unstructured, salt string) *unstructured.Unstructured {
	actual, shown = actual.DeepCopy(), shown.DeepCopy()
	unstructured.RemoveNestedField(shown.Object, "metadata", "labels", labelDoNotApply)
	if shown.Object["stringData"] == nil {
		// Admission has refused a Secret that cannot be folded.
		_ = secretdata.Fold(actual)
	}
	fingerprinter(salt).members(actual.Object, shown.Object)
	return shown
}

// fingerprinter is the salt.
type fingerprinter string

func (f fingerprinter) value(actual, shown any) any {
	if reflect.DeepEqual(actual, shown) {
		return shown
	}
	switch shown := shown.(type) {
	case map[string]any:
		members, _ := actual.(map[string]any)
		f.members(members, shown)
	case []any:
		for i, item := range aligned(actual, len(shown)) {
			shown[i] = f.value(item, shown[i])
		}
	case string:
		return f.lines(jsonvalue.Text(actual), shown)
	}
	return shown
}

// members gives each masked key the fingerprint of all the members with such keys, since nothing pairs them.
func (f fingerprinter) members(actual, shown map[string]any) {
	renamed := maps.Clone(actual)
	maps.DeleteFunc(renamed, func(key string, _ any) bool {
		_, isShown := shown[key]
		return isShown
	})
	for key, member := range maps.Clone(shown) {
		if hidden, sameKey := actual[key]; sameKey {
			shown[key] = f.value(hidden, member)
		} else {
			delete(shown, key)
			shown[f.mark(jsonvalue.Text(renamed), key)] = member
		}
	}
}

// lines keeps an edit of one line of a file from changing the fingerprint in another.
func (f fingerprinter) lines(actual, shown string) string {
	hidden, lines := strings.Split(actual, "\n"), strings.Split(shown, "\n")
	if len(hidden) != len(lines) {
		return f.mark(actual, shown)
	}
	for i, line := range lines {
		if line != hidden[i] {
			lines[i] = f.mark(hidden[i], line)
		}
	}
	return strings.Join(lines, "\n")
}

func (f fingerprinter) mark(actual, shown string) string {
	// This fails only for a length that no hash can give.
	sum, _ := pbkdf2.Key(sha256.New, actual, []byte(f), fingerprintRounds, fingerprintBytes)
	before, after, _ := strings.Cut(shown, marker)
	return fmt.Sprintf("%s[redacted %x]%s", before, sum, after)
}
