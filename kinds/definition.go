package kinds

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// maxWarningBytes is the API server's limit.
const maxWarningBytes = 256

// Definition is the CRD that the revisions in use ask for, before any stored object has had a say. It is immutable.
type Definition struct {
	api.ServedKind
	// frame is the CRD without its spec's schema.
	frame *apiextensionsv1.CustomResourceDefinition
	// spec takes every revision, and newest only that one. Neither has the rules that demands give.
	spec, newest *props
	demands      []demands
}

// Define works out the CRD of a Template that has an API and sound parameters. Older are the other revisions
// that instances may be on. The error is Faults, which the API server's own checks of a CRD add to.
func Define(template *api.Template, older ...*api.TemplateSpec) (*Definition, error) {
	if faults := checkNames(&template.Spec); len(faults) > 0 {
		return nil, faults
	}
	d := define(template, nil)
	if faults := check(d.CRD(), &template.Spec); len(faults) > 0 {
		return nil, faults
	}
	var taken []*api.TemplateSpec
	for _, revision := range older {
		// A revision from before the Template had an API may have what cannot go into a CRD. No object of the kind can suit that.
		if len(checkParameterNames(revision.Parameters)) > 0 {
			continue
		}
		if wider := define(template, append(taken, revision)); len(check(wider.CRD(), &template.Spec)) == 0 {
			d, taken = wider, append(taken, revision)
		}
	}
	return d, nil
}

func define(template *api.Template, older []*api.TemplateSpec) *Definition {
	d := &Definition{
		ServedKind: NamesOf(template.Spec.API), newest: new(specSchema(template.Spec.Parameters)),
		demands: demandsOf(append([]*api.TemplateSpec{&template.Spec}, older...)),
	}
	spec, status := *d.newest.DeepCopy(), statusSchema(template.Spec.Outputs)
	for _, revision := range older {
		spec = widen(spec, specSchema(revision.Parameters))
		widenOutputs(&status, revision.Outputs)
	}
	for _, demanded := range d.demands {
		if all := demanded.all(); len(all) == 1 && demanded.required {
			spec.Required = append(spec.Required, all[0])
		}
	}
	d.spec = &spec
	d.frame = &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: markedFor(template, d.DefinitionName()),
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: d.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names:    apiextensionsv1.CustomResourceDefinitionNames{Kind: d.Kind, Plural: d.Plural, ShortNames: template.Spec.API.ShortNames, Categories: []string{"templet"}},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{versionOf(template, status)},
		},
	}
	rootOf(d.frame).XValidations = immutableRules(d.demands)
	apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&d.frame.Spec)
	return d
}

func markedFor(template *api.Template, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Labels: map[string]string{api.LabelServedKind: "true"},
		Annotations: map[string]string{api.AnnotationTemplate: object.Key{Namespace: template.Namespace, Name: template.Name}.String()},
	}
}

func versionOf(template *api.Template, status props) apiextensionsv1.CustomResourceDefinitionVersion {
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name: NamesOf(template.Spec.API).Version, Served: true, Storage: true,
		Subresources:             &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
		AdditionalPrinterColumns: columnsOf(template.Spec.API),
		SelectableFields:         []apiextensionsv1.SelectableField{{JSONPath: ".status." + phaseField}},
		Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &props{
			// The server publishes the title to everyone, so it leads a consumer who may not read the CRD to the Template.
			Title: object.KeyOf(template).String(),
			Type:  typeObject, Description: template.Spec.Description, Properties: map[string]props{"status": status},
		}},
	}
	if message := template.Spec.Deprecated; message != "" {
		version.Deprecated, version.DeprecationWarning = true, new(AsWarning(template.Spec.API.Kind+" is deprecated: "+message))
	}
	return version
}

// AsWarning makes a text one short line, as the API server demands of a warning.
func AsWarning(text string) string {
	line := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	if len(line) <= maxWarningBytes {
		return line
	}
	return strings.ToValidUTF8(line[:maxWarningBytes-len("...")], "") + "..."
}

// columnsOf shows a parameter from the status, since the spec lacks a default, and may have a source or a former name.
func columnsOf(wanted *api.API) (columns []apiextensionsv1.CustomResourceColumnDefinition) {
	add := func(name, of, path string, priority int32) {
		if !slices.ContainsFunc(columns, func(column apiextensionsv1.CustomResourceColumnDefinition) bool {
			return strings.EqualFold(column.Name, name)
		}) {
			columns = append(columns, apiextensionsv1.CustomResourceColumnDefinition{Name: name, Type: of, JSONPath: path, Priority: priority})
		}
	}
	for _, column := range wanted.Columns {
		if column.Output != "" {
			add(column.Name, typeString, ".status."+column.Output, 0)
		} else {
			add(column.Name, typeString, fmt.Sprintf(".status.%s.resolvedParameters[?(@.name==%q)].value", api.OwnField, column.Parameter), 0)
		}
	}
	const ready = `.status.conditions[?(@.type=="` + api.ConditionReady + `")]`
	add("Phase", typeString, ".status."+phaseField, 0)
	add("Reason", typeString, ready+".reason", 0)
	add("Age", "date", ".metadata.creationTimestamp", 0)
	add("Revision", typeString, ".status."+api.OwnField+".appliedRevision", 1)
	add("Message", typeString, ready+".message", 1)
	return columns
}

// CRD returns the CRD for a kind that has no objects.
func (d *Definition) CRD() *apiextensionsv1.CustomResourceDefinition {
	return d.withSpec(d.spec.DeepCopy(), specRules(d.demands))
}

// withSpec takes over the spec that it is given.
func (d *Definition) withSpec(spec *props, rules []rule) *apiextensionsv1.CustomResourceDefinition {
	crd := d.frame.DeepCopy()
	root, needsSpec := rootOf(crd), len(spec.Required) > 0
	for _, one := range rules {
		spec.XValidations = append(spec.XValidations, one.ValidationRule)
		needsSpec = needsSpec || !one.holds(nil)
	}
	// The rules on a spec are not run for an object without one.
	if needsSpec {
		root.Required = []string{"spec"}
	} else {
		spec.Default = &apiextensionsv1.JSON{Raw: []byte("{}")}
	}
	root.Properties["spec"] = *spec
	return crd
}

func rootOf(crd *apiextensionsv1.CustomResourceDefinition) *props {
	return crd.Spec.Versions[0].Schema.OpenAPIV3Schema
}
