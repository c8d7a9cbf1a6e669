package object

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// IsList also takes a typed list, such as a ConfigMapList. A custom resource may have such a kind too, but it has a name.
func IsList(fields map[string]any) bool {
	u := unstructured.Unstructured{Object: fields}
	_, hasItems := fields["items"]
	isCustomResource := u.GetName() != "" && Ref{APIVersion: u.GetAPIVersion()}.ID().IsCustom()
	return u.GetKind() == "List" || strings.HasSuffix(u.GetKind(), "List") && hasItems && !isCustomResource
}
