package kinds

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/object"
)

// FrozenWarning is for a Template that has an API, and whose sync.mode is off.
const FrozenWarning = "sync.mode is off, so the objects of the kind follow neither the Template's edits nor their sources, and nothing is repaired; remove it to get revert"

// namedObjects is how many a message names.
const namedObjects = 3

// BlamesRevision reports whether a kind is refused, for this reason, because of the Template's newest revision. That one is not rolled out.
func BlamesRevision(reason string) bool {
	return reason == api.ReasonKindInvalid || reason == api.ReasonTypeChangeUnsafe
}

// CheckOwner refuses a CRD that has the name of a Template's kind, unless it was written for that Template.
func CheckOwner(crd metav1.Object, template object.Key) error {
	switch owner := crd.GetAnnotations()[api.AnnotationTemplate]; {
	case owner == "" || crd.GetLabels()[api.LabelServedKind] == "":
		return fmt.Errorf("the CRD %s exists and is not this Template's: choose another group or kind", crd.GetName())
	case owner != template.String():
		return fmt.Errorf("the CRD %s serves Template %s: choose another group or kind", crd.GetName(), owner)
	}
	return nil
}

// CheckResource refuses a kind that has the plural or the kind of another resource in its group.
func CheckResource(wanted api.ServedKind, plural, kind string) error {
	if plural == wanted.Plural || kind == wanted.Kind {
		return fmt.Errorf("the cluster already serves %s.%s as the kind %s: choose another group or kind", plural, wanted.Group, kind)
	}
	return nil
}

// CheckFree refuses a Template whose kind has a name that one of the CRDs has, unless that CRD is its own.
func CheckFree(template *api.Template, others []*apiextensionsv1.CustomResourceDefinition) error {
	for _, crd := range others {
		foreign := CheckOwner(crd, object.KeyOf(template))
		if foreign == nil {
			continue
		}
		if crd.Name == NamesOf(template.Spec.API).DefinitionName() {
			return foreign
		}
		if err := checkBeside(template.Spec.API, crd.Spec.Group, crd.Spec.Names); err != nil {
			return err
		}
	}
	return nil
}

// checkBeside also foresees what the API server says of a short name, once it has the CRD.
func checkBeside(wanted *api.API, group string, other apiextensionsv1.CustomResourceDefinitionNames) error {
	kind, name := NamesOf(wanted), other.Plural+"."+group
	if group != kind.Group {
		return nil
	}
	if err := CheckResource(kind, other.Plural, other.Kind); err != nil {
		return err
	}
	for _, taken := range append([]string{other.Plural, other.Singular}, other.ShortNames...) {
		if taken == kind.Plural || taken == strings.ToLower(kind.Kind) || slices.Contains(wanted.ShortNames, taken) {
			return fmt.Errorf("the API server refuses a name of the kind: %q is already in use by %s", taken, name)
		}
	}
	return nil
}

// InUse says why a kind that has objects is not removed. Leaving is set when its Template is being deleted.
func InUse(kind api.ServedKind, objects []Stored, leaving bool) error {
	names := make([]string, len(objects))
	for i, stored := range objects {
		names[i] = stored.Name
	}
	slices.Sort(names)
	remedy := "convert or delete them, or put api back as it was"
	if leaving {
		remedy = "convert or delete them"
	}
	return fmt.Errorf("the kind %s of %s is still served, because it has objects (%s): %s",
		kind.Kind, kind.GVK().GroupVersion(), firstfew.Joined(names, namedObjects), remedy)
}
