package marks

import (
	"bytes"
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// PolicyError says that a rendered object has an unknown deletion policy.
type PolicyError struct {
	Ref    object.Ref
	Policy string
}

func (e *PolicyError) Error() string {
	return fmt.Sprintf("%s: %s is %q, and must be %s or %s", e.Ref, api.AnnotationDeletionPolicy, e.Policy, api.PolicyDelete, api.PolicyOrphan)
}

// CheckPolicy returns a *PolicyError if a rendered object has a deletion policy that we do not know.
func CheckPolicy(rendered object.Rendered) error {
	if !bytes.Contains(rendered.JSON, []byte(api.AnnotationDeletionPolicy)) {
		return nil
	}
	u, err := Decode(rendered)
	if err != nil {
		return err
	}
	if policy := object.MarksOf(u).Policy; policy != "" && policy != api.PolicyDelete && policy != api.PolicyOrphan {
		return &PolicyError{Ref: rendered.Ref, Policy: policy}
	}
	return nil
}
