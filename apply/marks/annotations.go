package marks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// MayRecreate reports whether a rendered object allows templet to delete and create it.
func MayRecreate(rendered object.Rendered) bool {
	value, _ := annotation(rendered, api.AnnotationOnImmutable)
	return value == api.OnImmutableRecreate
}

// Policy returns the deletion policy of a rendered object, or "".
func Policy(rendered object.Rendered) string {
	value, _ := annotation(rendered, api.AnnotationDeletionPolicy)
	return value
}

// CheckOnImmutable refuses any other value of that annotation, which would be silently ignored.
func CheckOnImmutable(rendered object.Rendered) error {
	if value, set := annotation(rendered, api.AnnotationOnImmutable); set && value != api.OnImmutableRecreate {
		return fmt.Errorf("%s: %s is %q, and must be %s or left out", rendered.Ref, api.AnnotationOnImmutable, value, api.OnImmutableRecreate)
	}
	return nil
}

// Step returns the step of a rendered object in its shortest form, or "" if it names none.
func Step(rendered object.Rendered) string {
	value, _ := annotation(rendered, api.AnnotationStep)
	step, err := strconv.Atoi(value)
	if err != nil {
		// A render has refused any other text.
		return ""
	}
	return strconv.Itoa(step)
}

func annotation(rendered object.Rendered, key string) (value string, set bool) {
	if !bytes.Contains(rendered.JSON, []byte(key)) {
		return "", false
	}
	var partial struct {
		Metadata struct {
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
	}
	// A render has only strings there.
	_ = json.Unmarshal(rendered.JSON, &partial)
	value, set = partial.Metadata.Annotations[key]
	return value, set
}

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
