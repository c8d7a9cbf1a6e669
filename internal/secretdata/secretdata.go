// Package secretdata converts between the two forms of a Secret's content.
package secretdata

import (
	"encoding/base64"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// IsSecret reports whether an object is a core Secret.
func IsSecret(u *unstructured.Unstructured) bool {
	return u.GetAPIVersion() == "v1" && u.GetKind() == "Secret"
}

// Fold moves a Secret's stringData into data, as the server does. The server
// tracks no ownership through stringData, so a dropped key would stay and drift
// would not show. Other kinds are left as they are.
func Fold(u *unstructured.Unstructured) error {
	plain, _ := u.Object["stringData"].(map[string]any)
	if !IsSecret(u) || plain == nil {
		return nil
	}
	data, _ := u.Object["data"].(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	var wrong string
	for key, value := range plain {
		text, isString := value.(string)
		if !isString && value != nil && (wrong == "" || key < wrong) {
			wrong = key
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	if wrong != "" {
		return fmt.Errorf("stringData[%q] must be a string; quote it", wrong)
	}
	u.Object["data"] = data
	delete(u.Object, "stringData")
	return nil
}

// Decode returns the data of a Secret.
func Decode(secret map[string]any) (map[string][]byte, error) {
	encoded, _, _ := unstructured.NestedStringMap(secret, "data")
	data := make(map[string][]byte, len(encoded))
	for key, text := range encoded {
		var err error
		if data[key], err = base64.StdEncoding.DecodeString(text); err != nil {
			return nil, fmt.Errorf("key %q is not base64", key)
		}
	}
	return data, nil
}
