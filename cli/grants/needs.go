// Package grants is the command rbac. It works out the ClusterRole that the controller needs beside the shipped ones.
package grants

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/cli/offline"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

// need is some verbs on a kind.
type need struct {
	kind  schema.GroupVersionKind
	verbs string
	// name is empty for every object of the kind.
	name string
	// mayBeUnserved is set if a cluster that lacks the kind gets no request for it.
	mayBeUnserved bool
}

const (
	verbBind     = "bind"
	verbEscalate = "escalate"
	// chartCRDVerbs lack delete, since a chart's crds/ stay for good.
	chartCRDVerbs = rbac.ReadVerbs + ", create, patch"
)

// demand gathers what one Template needs.
type demand struct {
	*offline.Reach
	needs    []need
	warnings manifestfiles.Problems
	// literalRoles are the roles that its text names, by kind and name. Their names are the same for every instance.
	literalRoles map[object.Ref]bool
}

func demandOf(reach *offline.Reach) *demand {
	d := &demand{Reach: reach, literalRoles: map[object.Ref]bool{}}
	d.addTexts()
	for _, rendered := range d.Objects {
		d.addObject(rendered)
	}
	for _, lookup := range d.Lookups {
		d.addLookup(lookup)
	}
	for _, source := range d.Sources {
		d.add(source.GVK(), rbac.ReadVerbs)
	}
	if slices.ContainsFunc(d.Template.Spec.Parameters, func(definition api.ParameterDefinition) bool { return definition.Generate != nil }) {
		// Generated values are stored beside the instance.
		d.add(schema.FromAPIVersionAndKind("v1", "Secret"), rbac.RenderVerbs)
	}
	return d
}

func (d *demand) add(kind schema.GroupVersionKind, verbs string) {
	d.needs = append(d.needs, need{kind: kind, verbs: verbs})
}

func (d *demand) warnf(format string, args ...any) {
	template := object.Ref{Kind: api.KindTemplate, Namespace: d.Template.Namespace, Name: d.Template.Name}
	d.warnings = append(d.warnings, d.Position.Warnf("%s: %s", template, fmt.Sprintf(format, args...)))
}

func (d *demand) addLookup(lookup external.Lookup) {
	verb := "get"
	if lookup.Name == "" {
		verb = "list"
	}
	if !d.OnlyAsAccounts && lookup.APIVersion != "" && lookup.Kind != "" {
		d.needs = append(d.needs, need{kind: object.Ref(lookup).GVK(), verbs: verb, mayBeUnserved: true})
	}
}

func (d *demand) addObject(rendered object.Rendered) {
	if rendered.FromChartCRDs {
		d.add(rendered.GVK(), chartCRDVerbs)
		return
	}
	d.add(rendered.GVK(), rbac.RenderVerbs)
	var content struct {
		RoleRef rbacv1.RoleRef
		Spec    struct {
			ParamKind *admissionregistrationv1.ParamKind
		}
	}
	// A field of another type, in another kind, is of no interest.
	_ = json.Unmarshal(rendered.JSON, &content)
	switch id := rendered.ID(); {
	case isRole(id):
		d.addRole(verbEscalate, id.Kind, id.Name)
	case isBinding(id):
		d.addRole(verbBind, content.RoleRef.Kind, content.RoleRef.Name)
	case id.Is(admissionregistrationv1.GroupName, "ValidatingAdmissionPolicy"), id.Is(admissionregistrationv1.GroupName, "MutatingAdmissionPolicy"):
		// The server lets a policy read only what its writer may.
		if parameters := content.Spec.ParamKind; parameters != nil {
			d.add(schema.FromAPIVersionAndKind(parameters.APIVersion, parameters.Kind), "get")
		}
	case object.IsCRD(id):
		// A CRD is deleted only once a list has shown nobody else's resource.
		for _, defined := range object.DefinedKinds([]object.Rendered{rendered}) {
			d.add(defined.WithVersion(""), "list")
		}
	case strings.Contains(string(rendered.JSON), `"ephemeral":{"volumeClaimTemplate":`):
		d.addOwnersOfClaims(id)
	}
}

// addOwnersOfClaims is for a workload whose Pods own claims. Before a prune, those are traced up to their last owner.
func (d *demand) addOwnersOfClaims(workload object.ID) {
	d.add(schema.FromAPIVersionAndKind("v1", "Pod"), "list")
	switch {
	case workload.Is("apps", "Deployment"):
		d.add(schema.FromAPIVersionAndKind("apps/v1", "ReplicaSet"), "list")
	case workload.Is("batch", "CronJob"):
		d.add(schema.FromAPIVersionAndKind("batch/v1", "Job"), "list")
	}
}

var roleKinds = []string{"ClusterRole", "Role"}

func isRole(id object.ID) bool {
	return id.Group == rbacv1.GroupName && slices.Contains(roleKinds, id.Kind)
}

func isBinding(id object.ID) bool {
	return id.Group == rbacv1.GroupName && (id.Kind == "ClusterRoleBinding" || id.Kind == "RoleBinding")
}

// addRole limits the verb to the role's name only if the next instance would have that name too. An empty name is any.
func (d *demand) addRole(verb, kind, name string) {
	if !slices.Contains(roleKinds, kind) {
		return
	}
	if !d.literalRoles[object.Ref{Kind: kind, Name: name}] {
		name = ""
		d.warnf("%s is granted on every %s, since the name of one may differ from instance to instance; a literal or an enum would limit that", verb, kind)
	}
	d.needs = append(d.needs, need{kind: rbacv1.SchemeGroupVersion.WithKind(kind), verbs: verb, name: name})
}

func sortedKeys(set map[string]bool) []string { return slices.Sorted(maps.Keys(set)) }
