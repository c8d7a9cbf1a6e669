package marks

import (
	"bytes"
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// MayRecreate reports whether a rendered object allows templet to delete and create it.
func MayRecreate(rendered object.Rendered) bool {
	value, _ := onImmutable(rendered)
	return value == api.OnImmutableRecreate
}

// CheckOnImmutable refuses any other value of that annotation, which would be silently ignored.
func CheckOnImmutable(rendered object.Rendered) error {
	if value, set := onImmutable(rendered); set && value != api.OnImmutableRecreate {
		return fmt.Errorf("%s: %s is %q, and must be %s or left out", rendered.Ref, api.AnnotationOnImmutable, value, api.OnImmutableRecreate)
	}
	return nil
}

func onImmutable(rendered object.Rendered) (value string, set bool) {
	if !bytes.Contains(rendered.JSON, []byte(api.AnnotationOnImmutable)) {
		return "", false
	}
	u, err := Decode(rendered)
	if err != nil {
		return "", false
	}
	value, set = u.GetAnnotations()[api.AnnotationOnImmutable]
	return value, set
}
