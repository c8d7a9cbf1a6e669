package resolve

import (
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

// checkTenant comes before a read, so that a refusal does not tell whether the object exists.
func (r sourceReader) checkTenant(ref object.Ref) error {
	home := r.home
	switch isNamespace := ref.ID().Is("", "Namespace"); {
	case !r.tenant || r.hasAccount:
		return nil
	case isNamespace && (ref.Name == home || r.definition.AnyNamespace):
		return nil
	case r.ofTemplate && ref.Namespace != home:
		return deniedf("a Template may read %s only in a trusted namespace: add %s to --trusted-namespaces", ref.Kind, home)
	case isNamespace:
		return deniedf("a tenant may read no Namespace but its own, and select none: have the Template set anyNamespace on the parameter, "+
			"set spec.serviceAccountRef to an account that may, or add %s to --trusted-namespaces", home)
	case ref.Namespace != home:
		return deniedf("a tenant may not read kind %s outside its own namespace: set spec.serviceAccountRef "+
			"to an account that may, or add %s to --trusted-namespaces", ref.Kind, home)
	}
	err := r.Reader.CheckEditRole(ref)
	if rbac.IsNotInEdit(err) {
		return deniedf("%v", err)
	}
	return err
}

// checkSelecting asks for the right to list Namespaces, since what a selector matches tells their names and labels.
func (r sourceReader) checkSelecting() error {
	if !r.tenant || r.definition.AnyNamespace {
		return nil
	}
	_, err := r.listIn(object.Ref{APIVersion: "v1", Kind: "Namespace"}, "")
	return err
}

// deniedf is a refusal that no defaultValue covers.
func deniedf(format string, args ...any) *sourceError {
	return &sourceError{reason: api.ReasonParameterAccessDenied, message: fmt.Sprintf(format, args...)}
}
