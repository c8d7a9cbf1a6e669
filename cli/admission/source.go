package admission

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretdata"
)

// AdmitSource checks and defaults, in place, the kinds that the engine itself
// reads. Its messages hold no value.
func AdmitSource(u *unstructured.Unstructured) (refusals []Refusal) {
	switch id := object.RefTo(u).ID(); {
	case id.Is("", "ConfigMap"):
		refusals = slices.Concat(checkStrings(u, "data"), checkBase64(u, "binaryData"), unknownFields(u))
	case id.Is("", "Secret"):
		refusals = slices.Concat(checkStrings(u, "stringData"), checkBase64(u, "data"), unknownFields(u))
		// checkStrings has reported what Fold refuses.
		_ = secretdata.Fold(u)
	case id.Is("", "Namespace"):
		refusals = slices.Concat(checkStrings(u, "metadata.labels"), unknownFields(u))
		if len(refusals) == 0 {
			LabelWithName(u)
		}
	}
	return refusals
}

// LabelWithName gives a Namespace the label that the server does.
func LabelWithName(namespace *unstructured.Unstructured) {
	namespace.SetLabels(labels.Merge(namespace.GetLabels(), labels.Set{corev1.LabelMetadataName: namespace.GetName()}))
}

func checkStrings(u *unstructured.Unstructured, path string) (refusals []Refusal) {
	value, _, _ := unstructured.NestedFieldNoCopy(u.Object, strings.Split(path, ".")...)
	members, isMap := value.(map[string]any)
	if value != nil && !isMap {
		return []Refusal{{Field: path, Message: path + " must be a mapping", Mistyped: true}}
	}
	for key, member := range members {
		if member == nil {
			members[key] = ""
		} else if _, isString := member.(string); !isString {
			refusals = append(refusals, Refusal{Field: path + "." + key, Message: fmt.Sprintf("%s[%q] must be a string: quote it", path, key), Mistyped: true})
		}
	}
	return refusals
}

func checkBase64(u *unstructured.Unstructured, field string) []Refusal {
	refusals := checkStrings(u, field)
	members, _, _ := unstructured.NestedStringMap(u.Object, field)
	for key, text := range members {
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			refusals = append(refusals, Refusal{Field: field + "." + key, Message: fmt.Sprintf("%s[%q] is not base64", field, key)})
		}
	}
	return refusals
}

// unknownFields leaves out the wrong types, whose messages may quote a value.
func unknownFields(u *unstructured.Unstructured) []Refusal {
	return slices.DeleteFunc(CheckBuiltIn(u), func(refusal Refusal) bool { return !refusal.Unknown })
}
