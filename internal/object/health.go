package object

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/verdict"
)

// Definition is what is kept of a CRD.
type Definition struct {
	Kind string
	// WithConditions are the versions whose schema declares status.conditions.
	WithConditions []string
}

func definitionOf(crd *unstructured.Unstructured) *Definition {
	definition := &Definition{}
	definition.Kind, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "kind")
	found, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	versions, _ := found.([]any)
	for _, item := range versions {
		version, _ := item.(map[string]any)
		name, _ := version["name"].(string)
		if _, declared, _ := unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema", "properties", "status", "properties", "conditions"); declared {
			definition.WithConditions = append(definition.WithConditions, name)
		}
	}
	return definition
}

// Definition is empty unless the object is a CRD.
func (l *Live) Definition() Definition {
	if l.definition == nil {
		return Definition{}
	}
	return *l.definition
}

// Health returns what the built-in rules made of a rendered object when its event arrived.
func (l *Live) Health() verdict.Verdict {
	if l.health == nil {
		return verdict.Verdict{}
	}
	return *l.health
}

type checkedHealth struct {
	rule    any
	verdict verdict.Verdict
}

// HealthBy returns the verdict of a Template's own rule, which judges each version of an object once.
func (l *Live) HealthBy(rule any, judge func() verdict.Verdict) verdict.Verdict {
	if last, known := l.checked.Load().(checkedHealth); known && last.rule == rule {
		return last.verdict
	}
	result := judge()
	l.checked.Store(checkedHealth{rule: rule, verdict: result})
	return result
}
