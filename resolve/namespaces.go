package resolve

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/templet-io/templet/api"
)

// CheckNamespace returns why instances in a namespace may not use the
// Template, or nil when they may.
func CheckNamespace(template *api.Template, namespace string, namespaceLabels map[string]string) error {
	refuse := func(why string) error {
		return fmt.Errorf("namespace %q may not use Template %s/%s: %s", namespace, template.Namespace, template.Name, why)
	}
	targets := template.Spec.TargetNamespaces
	if targets == nil || targets.Explicit == nil && targets.Selector == nil {
		if namespace == template.Namespace {
			return nil
		}
		return refuse("without spec.targetNamespaces it allows its own namespace only")
	}
	if explicit := targets.Explicit; explicit != nil {
		if lists(explicit.Deny, namespace) {
			return refuse("it is in spec.targetNamespaces.explicit.deny")
		}
		// Beside a selector, a lone deny list only narrows it.
		if lists(explicit.Allow, namespace) || explicit.Allow == nil && explicit.Deny != nil && targets.Selector == nil {
			return nil
		}
	}
	selector, err := metav1.LabelSelectorAsSelector(targets.Selector)
	if err != nil {
		return refuse("spec.targetNamespaces.selector is invalid: " + err.Error())
	}
	if selector.Matches(labels.Set(namespaceLabels)) {
		return nil
	}
	return refuse("spec.targetNamespaces neither allows nor selects it")
}

func lists(list *api.NamespaceList, namespace string) bool {
	return list != nil && (slices.Contains(list.Literal, namespace) || slices.Contains(list.Literal, "*"))
}
