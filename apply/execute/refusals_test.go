package execute

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestOnlyTheServersOwnWordMeansImmutable(t *testing.T) {
	at := field.NewPath("spec", "x")
	invalid := func(causes ...*field.Error) error {
		return apierrors.NewInvalid(schema.GroupKind{Kind: "K"}, "n", causes)
	}
	immutable := field.Invalid(at, 1, "field is immutable")
	for name, c := range map[string]struct {
		err  error
		want bool
	}{
		"an immutable field":    {invalid(immutable), true},
		"a roleRef":             {invalid(field.Invalid(at, 1, "cannot change roleRef")), true},
		"a StatefulSet":         {invalid(field.Forbidden(at, "updates to statefulset spec for fields other than 'replicas' are forbidden")), true},
		"a typo beside it":      {invalid(immutable, field.Required(at, "")), false},
		"the word in a value":   {invalid(field.Invalid(at, "is immutable", "must be a DNS label")), false},
		"the word in the rule":  {invalid(field.Invalid(at, 1, "must be set when immutable is true")), false},
		"no cause":              {invalid(), false},
		"a policy":              {invalid(field.Invalid(at, 1, "ValidatingAdmissionPolicy 'p' denied request: it is immutable")), false},
		"a webhook":             {invalid(field.Invalid(at, 1, `admission webhook "w" denied the request: field is immutable`)), false},
		"a conflict":            {apierrors.NewConflict(schema.GroupResource{}, "n", errors.New("field is immutable")), false},
		"a refusal of any sort": {apierrors.NewForbidden(schema.GroupResource{}, "n", errors.New("field is immutable")), false},
	} {
		if got := onlyImmutable(c.err); got != c.want {
			t.Errorf("%s: got %t for %v", name, got, c.err)
		}
	}
}
