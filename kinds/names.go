// Package kinds serves a Template as a kind of its own. It works out the CRD and the roles,
// and turns an object of the kind into an instance and back. It makes no request.
package kinds

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apimachinery/pkg/util/validation/field"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/templet-io/templet/api"
)

// SourceSuffix makes the field that takes a parameter's source out of the parameter's name.
const SourceSuffix = "From"

// The fields of the status that are no outputs.
const (
	observedGenerationField = "observedGeneration"
	phaseField              = "phase"
	conditionsField         = "conditions"
)

func isReservedInStatus(name string) bool {
	return name == observedGenerationField || name == phaseField || name == conditionsField || name == api.OwnField
}

// NamesOf fills in the names that an API leaves to their defaults.
func NamesOf(wanted *api.API) api.ServedKind {
	return api.ServedKind{Group: wanted.Group, Version: cmp.Or(wanted.Version, "v1"), Kind: wanted.Kind, Plural: cmp.Or(wanted.Plural, PluralOf(wanted.Kind))}
}

var (
	endsInConsonantY = regexp.MustCompile(`[^aeiou]y$`)
	endsInSibilant   = regexp.MustCompile(`(s|x|z|ch|sh)$`)
)

// PluralOf names stored CRDs, so it must stay the same from release to release. Kubernetes' own guess gives "gatewaies".
func PluralOf(kind string) string {
	switch singular := strings.ToLower(kind); {
	case endsInConsonantY.MatchString(singular):
		return strings.TrimSuffix(singular, "y") + "ies"
	case endsInSibilant.MatchString(singular):
		return singular + "es"
	default:
		return singular + "s"
	}
}

// Fault is something in a Template that cannot go into a CRD.
type Fault struct {
	Path    *field.Path
	Message string
}

// Faults is the error that names every Fault.
type Faults []Fault

func (f Faults) Error() string {
	messages := make([]string, len(f))
	for i, fault := range f {
		messages[i] = fault.Message
	}
	return strings.Join(messages, "; ")
}

func (f *Faults) addf(path *field.Path, format string, args ...any) {
	*f = append(*f, Fault{Path: path, Message: fmt.Sprintf(format, args...)})
}

var (
	apiPath        = field.NewPath("spec", "api")
	parametersPath = field.NewPath("spec", "parameters")
	outputsPath    = field.NewPath("spec", "outputs")
)

// checkNames finds the names that are reserved, taken twice, or that name nothing.
func checkNames(spec *api.TemplateSpec) (faults Faults) {
	if group := spec.API.Group; group == api.Group || apihelpers.IsProtectedCommunityGroup(group) {
		faults.addf(apiPath.Child("group"), "the group %s is reserved: use a domain of your own", group)
	}
	if kind := spec.API.Kind; kind == api.KindTemplate || kind == api.KindInstance {
		faults.addf(apiPath.Child("kind"), "the kind %s is reserved: choose another name", kind)
	}
	for i, output := range spec.Outputs {
		for _, outputField := range output.Fields {
			if isReservedInStatus(outputField.Name) {
				faults.addf(outputsPath.Index(i), "the output field %q has a name that is reserved in the status: rename it", outputField.Name)
			}
		}
	}
	return slices.Concat(faults, checkParameterNames(spec.Parameters), checkColumns(spec))
}

func checkParameterNames(definitions []api.ParameterDefinition) (faults Faults) {
	takenBy := map[string]string{}
	for i, definition := range definitions {
		// One fault is enough, since a new name changes each of its fields.
		if err := takeFields(definition, takenBy); err != nil {
			faults.addf(parametersPath.Index(i), "%v", err)
		}
	}
	return faults
}

// takeFields adds a parameter's name to takenBy, under each of its fields.
func takeFields(definition api.ParameterDefinition, takenBy map[string]string) error {
	for _, name := range fieldsOf(definition).all() {
		_, addressable := apiservercel.Escape(name)
		switch other, taken := takenBy[name]; {
		case name == api.OwnField:
			return fmt.Errorf("parameter %q cannot be a field, since spec.%s is reserved: rename it", definition.Name, name)
		case !addressable:
			return fmt.Errorf("parameter %q cannot be the field %q, which may have only ASCII letters, digits and _ . - /, and no digit first: rename it", definition.Name, name)
		case taken:
			return fmt.Errorf("parameters %q and %q would both be the field spec.%s: rename one", other, definition.Name, name)
		}
		takenBy[name] = definition.Name
	}
	return nil
}

func checkColumns(spec *api.TemplateSpec) (faults Faults) {
	for i, column := range spec.API.Columns {
		path := apiPath.Child("columns").Index(i)
		at := slices.IndexFunc(spec.Parameters, func(definition api.ParameterDefinition) bool { return definition.Name == column.Parameter })
		_, hasOutput := outputShapes(spec.Outputs)[column.Output]
		hasHeading := func(other api.Column) bool { return strings.EqualFold(other.Name, column.Name) }
		switch {
		case strings.EqualFold(column.Name, "Name"), slices.ContainsFunc(spec.API.Columns[:i], hasHeading):
			faults.addf(path, "kubectl get would have two columns headed %s: rename one", strings.ToUpper(column.Name))
		case column.Output != "" && !hasOutput:
			faults.addf(path, "column %q shows the output field %q, which the Template does not have", column.Name, column.Output)
		case column.Parameter != "" && at < 0:
			faults.addf(path, "column %q shows the parameter %q, which the Template does not have", column.Name, column.Parameter)
		case column.Parameter != "" && spec.Parameters[at].Generate != nil:
			faults.addf(path, "column %q shows the parameter %q, whose generated value is never shown", column.Name, column.Parameter)
		}
	}
	return faults
}
