// Package health judges an instance's objects by its Template's checks and the
// built-in rules, and sums them up. It makes no API call.
package health

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// Rules is a Template's health checks, compiled once and safe to share. The zero value has none.
type Rules struct {
	checks map[schema.GroupKind]*verdict.Check
}

// Fault is a mistake in a check.
type Fault struct {
	Path    *field.Path
	Message string
}

// Compile prepares the checks. One with a fault finds every object of its kind unhealthy.
func Compile(spec *api.Health) (rules Rules, faults []Fault) {
	if spec == nil {
		return rules, nil
	}
	rules.checks = map[schema.GroupKind]*verdict.Check{}
	compile := func(path *field.Path, text string) *verdict.Expression {
		expression, err := verdict.Compile(path.String(), text)
		if err != nil {
			faults = append(faults, Fault{Path: path, Message: fmt.Sprintf("%s: %v", path, err)})
		}
		return expression
	}
	for i, definition := range spec.Checks {
		path, kind := field.NewPath("spec", "health", "checks").Index(i), schema.FromAPIVersionAndKind(definition.APIVersion, definition.Kind).GroupKind()
		if rules.checks[kind] != nil {
			faults = append(faults, Fault{Path: path, Message: fmt.Sprintf("%s: %s already has a check", path, kind)})
		}
		rules.checks[kind] = &verdict.Check{Healthy: compile(path.Child("healthy"), definition.Healthy)}
		if definition.Failed != "" {
			rules.checks[kind].Failed = compile(path.Child("failed"), definition.Failed)
		}
	}
	return rules, faults
}

// Checks reports whether a Template's check, and not a built-in rule, judges an object.
func (r Rules) Checks(ref object.Ref) bool { return r.checkFor(ref) != nil }

func (r Rules) checkFor(ref object.Ref) *verdict.Check {
	return r.checks[schema.GroupKind{Group: ref.ID().Group, Kind: ref.Kind}]
}

// Definitions returns the CRD of an object's kind, or nil if it has none.
type Definitions func(object.Ref) (*object.Live, error)

// Judge returns the health of a live object. The error is that of definitions.
func (r Rules) Judge(ref object.Ref, live *object.Live, definitions Definitions) (verdict.Verdict, error) {
	builtIn := live.Health()
	if c := r.checkFor(ref); c != nil && !live.Terminating {
		return live.HealthBy(c, func() verdict.Verdict { return c.Judge(live.Content()) }), nil
	}
	if !builtIn.NoStatus || !ref.ID().IsCustom() {
		return builtIn, nil
	}
	crd, err := definitions(ref)
	if err != nil || crd != nil && slices.Contains(crd.Definition().WithConditions, ref.GVK().Version) {
		return verdict.NoStatusYet(), err
	}
	return builtIn, nil
}
