package admission

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/internal/crdschema"
)

// Schemas holds the compiled schema of each kind that some CRDs define.
type Schemas struct {
	kinds map[schema.GroupVersionKind]*crdschema.Schema
}

// Load compiles every file of crds, each of which holds one CRD.
func Load(crds fs.FS) (*Schemas, error) {
	s := &Schemas{}
	return s, fs.WalkDir(crds, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(crds, path)
		if err != nil {
			return err
		}
		var crd unstructured.Unstructured
		if err := cmp.Or(yaml.Unmarshal(data, &crd), s.Define(&crd)); err != nil {
			return fmt.Errorf("CRD %s: %w", path, err)
		}
		return nil
	})
}

// Define adds the served versions of a CRD's kind.
func (s *Schemas) Define(u *unstructured.Unstructured) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &crd); err != nil {
		return err
	}
	return s.Add(&crd)
}

// Add is Define for a CRD that has its Go type.
func (s *Schemas) Add(crd *apiextensionsv1.CustomResourceDefinition) error {
	if s.kinds == nil {
		s.kinds = map[schema.GroupVersionKind]*crdschema.Schema{}
	}
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			return errors.New("a version has no schema")
		}
		compiled, err := crdschema.Compile(version.Schema.OpenAPIV3Schema, crdschema.Resource, nil)
		if err != nil {
			return err
		}
		s.kinds[schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}] = compiled
	}
	return nil
}

// Defines reports whether some version of a kind is known.
func (s *Schemas) Defines(kind schema.GroupKind) bool {
	for known := range s.kinds {
		if known.GroupKind() == kind {
			return true
		}
	}
	return false
}
