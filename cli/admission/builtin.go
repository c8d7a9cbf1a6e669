package admission

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	strictjson "sigs.k8s.io/json"
)

var builtIn = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme)))
	return scheme
})

// Removal says that Kubernetes no longer serves a built-in kind in this version. It is empty for any other.
func Removal(kind schema.GroupVersionKind) string {
	typed, _ := builtIn().New(kind)
	lifecycle, announced := typed.(interface{ APILifecycleRemoved() (major, minor int) })
	if !announced {
		return ""
	}
	if _, minor := lifecycle.APILifecycleRemoved(); minor <= oldestSupportedMinor {
		return fmt.Sprintf("Kubernetes stopped serving it in 1.%d", minor)
	}
	return ""
}

const oldestSupportedMinor = 33

// CheckBuiltIn finds the unknown fields and wrong types in an object of one of Kubernetes' own kinds.
// The server's other rules, such as which fields are required, are in no library.
func CheckBuiltIn(u *unstructured.Unstructured) (refusals []Refusal, known bool) {
	typed, err := builtIn().New(u.GroupVersionKind())
	if err != nil {
		// Its type is in a module of its own.
		return nil, u.GroupVersionKind() == schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}
	}
	data, err := json.Marshal(u.Object)
	if err != nil {
		return []Refusal{{Message: err.Error()}}, true
	}
	unknown, err := strictjson.UnmarshalStrict(data, typed)
	if err != nil {
		return []Refusal{explainDecoding(err)}, true
	}
	for _, fault := range unknown {
		// Every strict error names its field.
		inField, _ := errors.AsType[strictjson.FieldError](fault)
		refusals = append(refusals, Refusal{Field: inField.FieldPath(), Message: fault.Error(), Unknown: true})
	}
	return refusals, true
}

var wrongType = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type (\S+)`)

func explainDecoding(err error) Refusal {
	match := wrongType.FindStringSubmatch(err.Error())
	if match == nil {
		return Refusal{Message: err.Error(), Discreet: "a value has the wrong format"}
	}
	given, path, wanted := strings.Replace(match[1], "array", "list", 1), match[2], "a mapping"
	switch goType := match[3]; {
	case strings.HasPrefix(goType, "[]"):
		wanted = "a list"
	case strings.HasPrefix(goType, "int") && given == "number":
		return Refusal{Message: fmt.Sprintf("%s must be a whole number that fits in %s bits", path, cmp.Or(strings.TrimPrefix(goType, "int"), "64"))}
	case strings.HasPrefix(goType, "int"):
		wanted = "an integer"
	case goType == "string" || goType == "bool":
		wanted = "a " + goType
	case given == "object" || !strings.HasPrefix(goType, "map"):
		wanted = "of type " + goType
	}
	return Refusal{Message: fmt.Sprintf("%s must be %s, and is of type %s", path, wanted, given)}
}
