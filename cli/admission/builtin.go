package admission

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/version"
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

// apiService has its Go type in a module of its own, so only its metadata is checked.
var apiService = schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}

// IsBuiltIn reports whether a kind is one of Kubernetes' own, in this version.
func IsBuiltIn(kind schema.GroupVersionKind) bool {
	return builtIn().Recognizes(kind) || kind == apiService
}

// CheckBuiltIn finds the unknown fields and wrong types in an object of one of Kubernetes' own kinds.
func CheckBuiltIn(u *unstructured.Unstructured) (refusals []Refusal) {
	_, unknown, err := decode(u)
	if err != nil {
		return []Refusal{explainDecoding(err)}
	}
	for _, fault := range unknown {
		// Every strict error names its field.
		inField, _ := errors.AsType[strictjson.FieldError](fault)
		refusals = append(refusals, Refusal{Field: inField.FieldPath(), Message: fault.Error(), Unknown: true})
	}
	return refusals
}

// CheckRules finds the bad names and missing fields in an object. Of a custom kind, it checks only the metadata. The release is nil if it is not known.
func CheckRules(u *unstructured.Unstructured, release *version.Version) []Refusal {
	typed, _, err := decode(u)
	if err != nil {
		// CheckBuiltIn reports it, and a field that was not decoded is not missing.
		return nil
	}
	errs := checkMetadata(u.GroupVersionKind().GroupKind(), u, release)
	if typed != nil {
		errs = append(errs, applyRules(reflect.ValueOf(typed), nil)...)
	}
	return explain(errs)
}

// decode gives nil for a kind whose Go type is not known.
func decode(u *unstructured.Unstructured) (typed runtime.Object, unknown []error, err error) {
	if typed, _ = builtIn().New(u.GroupVersionKind()); typed == nil {
		return nil, nil, nil
	}
	data, err := json.Marshal(u.Object)
	if err != nil {
		return nil, nil, err
	}
	unknown, err = strictjson.UnmarshalStrict(data, typed)
	return typed, unknown, err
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
