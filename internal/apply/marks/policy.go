package marks

import (
	"bytes"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Kept reports whether an object outlives its instance. A policy that someone
// misspelled on the live object keeps it.
func Kept(marks object.Marks, adopted bool) bool {
	switch {
	case marks.HelmKeep:
		return true
	case marks.Policy != "":
		return marks.Policy != api.PolicyDelete
	}
	return adopted || marks.Adopted
}

// UnknownPolicy returns the deletion policy of a rendered object, if it is not one that we know.
func UnknownPolicy(rendered object.Rendered) (string, error) {
	if !bytes.Contains(rendered.JSON, []byte(api.AnnotationDeletionPolicy)) {
		return "", nil
	}
	u, err := Decode(rendered)
	if err != nil {
		return "", err
	}
	if policy := object.MarksOf(u).Policy; policy != api.PolicyDelete && policy != api.PolicyOrphan {
		return policy, nil
	}
	return "", nil
}
