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
