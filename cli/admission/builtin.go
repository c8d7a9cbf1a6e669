package admission

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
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

// IsBuiltInName reports whether some group of Kubernetes' own has a kind of this name.
func IsBuiltInName(name string) bool {
	for kind := range builtIn().AllKnownTypes() {
		if kind.Kind == name {
			return true
		}
	}
	return false
}

// CheckBuiltIn finds the unknown fields and wrong types in an object of one of Kubernetes' own kinds.
func CheckBuiltIn(u *unstructured.Unstructured) []Refusal {
	s := &sieve{kind: u.GroupVersionKind()}
	_, unknown, err := decode(s.kind, u.Object)
	if err != nil {
		_, unknown, _ = decode(s.kind, s.sift(u.Object, nil, func(whole any) any { return whole }))
	}
	for _, fault := range unknown {
		// Every strict error names its field.
		inField, _ := errors.AsType[strictjson.FieldError](fault)
		s.refusals = append(s.refusals, Refusal{Field: inField.FieldPath(), Message: fault.Error(), Unknown: true})
	}
	return s.refusals
}

// CheckRules finds the bad names and missing fields in an object. Of a custom kind, it checks only the metadata. The release is nil if it is not known.
func CheckRules(u *unstructured.Unstructured, release *version.Version) []Refusal {
	typed, _, err := decode(u.GroupVersionKind(), u.Object)
	errs := checkMetadata(u.GroupVersionKind().GroupKind(), u, release)
	// CheckBuiltIn reports the error, and a field that was not decoded is not missing.
	if typed != nil && err == nil {
		errs = append(errs, applyRules(reflect.ValueOf(typed), nil)...)
	}
	return explain(errs)
}

// decode gives nil for a kind whose Go type is not known.
func decode(kind schema.GroupVersionKind, content any) (typed runtime.Object, unknown []error, err error) {
	if typed, _ = builtIn().New(kind); typed == nil {
		return nil, nil, nil
	}
	data, err := json.Marshal(content)
	if err != nil {
		return nil, nil, err
	}
	unknown, err = strictjson.UnmarshalStrict(data, typed)
	return typed, unknown, err
}
