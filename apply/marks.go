package apply

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/base/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

func markLabels() []string {
	return []string{api.LabelInstance, api.LabelInstanceName, api.LabelInstanceNamespace, api.LabelInstanceUID, api.LabelStrict}
}

func markAnnotations() []string {
	return []string{api.AnnotationInstanceRef, api.AnnotationAdopted, api.AnnotationStrictObject}
}

// StrictMark returns the value of api.LabelStrict on the objects of a
// Template, or "" when it is not strict.
func StrictMark(template *api.Template) string {
	if template.Spec.Sync.Mode != api.SyncStrict {
		return ""
	}
	return shortHash(template.Namespace+"/"+template.Name, 24)
}

// Marked returns a rendered object with the marks of its instance.
func Marked(rendered object.Rendered, instance *api.TemplateInstance, strictMark string) (*unstructured.Unstructured, error) {
	u, err := decode(rendered)
	if err != nil {
		return nil, err
	}
	mark(u, instance, strictMark, false)
	return u, nil
}

// decode drops what belongs to the server: a template may hold an exported object.
func decode(rendered object.Rendered) (*unstructured.Unstructured, error) {
	content, err := jsonvalue.Decode(rendered.JSON)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", rendered.Ref, err)
	}
	u := &unstructured.Unstructured{Object: content.(map[string]any)}
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "managedFields", "selfLink"} {
		unstructured.RemoveNestedField(u.Object, "metadata", field)
	}
	u.SetNamespace(rendered.Namespace)
	return u, nil
}

func mark(u *unstructured.Unstructured, instance *api.TemplateInstance, strictMark string, adopted bool) {
	name := labelValue(instance.Name)
	labels := map[string]string{
		api.LabelInstance: name, api.LabelInstanceName: name,
		api.LabelInstanceNamespace: instance.Namespace, api.LabelInstanceUID: string(instance.UID),
	}
	annotations := map[string]string{api.AnnotationInstanceRef: instanceRef(instance)}
	if strictMark != "" {
		labels[api.LabelStrict], annotations[api.AnnotationStrictObject] = strictMark, strictObject(u)
	}
	if adopted {
		annotations[api.AnnotationAdopted] = "true"
	}
	u.SetLabels(replaceMarks(u.GetLabels(), markLabels(), labels))
	u.SetAnnotations(replaceMarks(u.GetAnnotations(), markAnnotations(), annotations))
}

func replaceMarks(rendered map[string]string, reserved []string, marks map[string]string) map[string]string {
	for _, key := range reserved {
		delete(rendered, key)
	}
	maps.Copy(marks, rendered)
	return marks
}

func instanceRef(instance *api.TemplateInstance) string {
	return instance.Namespace + "/" + instance.Name
}

func strictObject(u *unstructured.Unstructured) string {
	return u.GetKind() + "/" + u.GetNamespace() + "/" + u.GetName()
}

func labelValue(name string) string {
	const hashLength = 10
	if len(name) <= validation.LabelValueMaxLength {
		return name
	}
	return strings.TrimRight(name[:validation.LabelValueMaxLength-hashLength-1], ".-") + "-" + shortHash(name, hashLength)
}

func shortHash(text string, length int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])[:length]
}

// foldStringData moves a Secret's stringData into data. The server tracks no
// ownership through stringData, so a dropped key would stay and drift would not show.
func foldStringData(u *unstructured.Unstructured) error {
	plain, _ := u.Object["stringData"].(map[string]any)
	if u.GetAPIVersion() != "v1" || u.GetKind() != "Secret" || plain == nil {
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
