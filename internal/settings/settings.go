// Package settings has the controller's flags that decide what a change does. The
// controller publishes them in a ConfigMap, so that the commands can go by them too.
package settings

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/internal/object"
)

// DefaultNamespace is the controller's, as the manifests install it.
const DefaultNamespace = "templet-system"

// The keys are named after the flags.
const (
	keyTrustedNamespaces = "trusted-namespaces"
	keyDefaultPruneLimit = "default-prune-limit"
)

// Settings are as the flags give them.
type Settings struct {
	// TrustedNamespaces are those whose instances are not tenants. "*" is all.
	TrustedNamespaces []string
	// DefaultPruneLimit is a number or a percentage, for Templates that set no sync.pruneLimit. Empty is none.
	DefaultPruneLimit string
}

// ConfigMap names the one that a controller publishes.
func ConfigMap(controllerNamespace string) object.Ref {
	return object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: controllerNamespace, Name: "templet-settings"}
}

// Data returns the content of the ConfigMap.
func (s Settings) Data() map[string]string {
	return map[string]string{keyTrustedNamespaces: strings.Join(s.TrustedNamespaces, ","), keyDefaultPruneLimit: s.DefaultPruneLimit}
}

// Parse reads the content of the ConfigMap.
func Parse(data map[string]string) (Settings, error) {
	trusted, published := data[keyTrustedNamespaces]
	if !published {
		return Settings{}, fmt.Errorf("it has no key %q", keyTrustedNamespaces)
	}
	s := Settings{TrustedNamespaces: strings.FieldsFunc(trusted, func(c rune) bool { return c == ',' }), DefaultPruneLimit: data[keyDefaultPruneLimit]}
	_, err := s.PruneLimit()
	return s, err
}

var numberOrPercentage = regexp.MustCompile(`^(\d{1,9}|(100|[1-9]?\d)%)$`)

// PruneLimit returns DefaultPruneLimit as a Template would have it, or nil.
func (s Settings) PruneLimit() (*intstr.IntOrString, error) {
	if s.DefaultPruneLimit == "" {
		return nil, nil
	}
	if !numberOrPercentage.MatchString(s.DefaultPruneLimit) {
		return nil, fmt.Errorf("--default-prune-limit is %q, and must be a number, or a percentage such as 20%%", s.DefaultPruneLimit)
	}
	return new(intstr.Parse(s.DefaultPruneLimit)), nil
}
