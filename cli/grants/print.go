package grants

import (
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/templet-io/templet/internal/rbac"
)

// The types below write a ClusterRole with its fields in the usual order, and each list on one line.

type printedRole struct {
	APIVersion string          `yaml:"apiVersion"`
	Kind       string          `yaml:"kind"`
	Metadata   printedMetadata `yaml:"metadata"`
	Rules      []printedRule   `yaml:"rules"`
}

type printedMetadata struct {
	Name   string            `yaml:"name"`
	Labels map[string]string `yaml:"labels"`
}

type printedRule struct {
	APIGroups     []string `yaml:"apiGroups,flow"`
	Resources     []string `yaml:"resources,flow"`
	ResourceNames []string `yaml:"resourceNames,flow,omitempty"`
	Verbs         []string `yaml:"verbs,flow"`
}

// Print writes a manifest, with the notes as comments above it.
func (r Role) Print(out io.Writer) error {
	role := printedRole{
		APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole",
		Metadata: printedMetadata{Name: r.Name, Labels: map[string]string{rbac.AggregationLabel: "true"}},
	}
	for _, rule := range r.Rules {
		role.Rules = append(role.Rules, printedRule{APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames, Verbs: rule.Verbs})
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, "#", note)
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := encoder.Encode(role)
	return errors.Join(err, encoder.Close())
}
