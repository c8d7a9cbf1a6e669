package kinds

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

const (
	// maxDefinitionBytes leaves room below etcd's limit for the fields that stored objects keep.
	maxDefinitionBytes = 1 << 20
	// maxWarningBytes is the API server's limit.
	maxWarningBytes = 256
)

// Definition is the CRD that the revisions in use ask for, before any stored object has had a say. It is immutable.
type Definition struct {
	api.ServedKind
	// bare has no rule on the spec yet.
	bare  *apiextensionsv1.CustomResourceDefinition
	rules []rule
	// newest is the spec of the newest revision alone.
	newest props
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
	for i := range older {
		// A revision from before the Template had an API may have what cannot go into a CRD. No object of the kind can suit that.
		if len(checkParameterNames(older[i].Parameters)) > 0 {
			continue
		}
		if wider := define(template, older[:i+1]); len(check(wider.CRD(), &template.Spec)) == 0 {
			d = wider
		}
	}
	return d, nil
}

func define(template *api.Template, older []*api.TemplateSpec) *Definition {
	d := &Definition{ServedKind: NamesOf(template.Spec.API), newest: specSchema(template.Spec.Parameters)}
	spec, status := *d.newest.DeepCopy(), statusSchema(template.Spec.Outputs)
	for _, revision := range older {
		spec, status = widen(spec, specSchema(revision.Parameters)), widen(status, statusSchema(revision.Outputs))
	}
	for _, demanded := range demandsOf(append([]*api.TemplateSpec{&template.Spec}, older...)) {
		if all := demanded.all(); len(all) == 1 && demanded.required {
			spec.Required = append(spec.Required, all[0])
		}
		d.rules = append(d.rules, demanded.rules()...)
	}
	status.Default = blankStatus
	d.bare = &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: markedFor(template, d.DefinitionName()),
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: d.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names:    apiextensionsv1.CustomResourceDefinitionNames{Kind: d.Kind, Plural: d.Plural, ShortNames: template.Spec.API.ShortNames, Categories: []string{"templet"}},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{versionOf(template, spec, status)},
		},
	}
	apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&d.bare.Spec)
	return d
}

func markedFor(template *api.Template, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Labels: map[string]string{api.LabelServedKind: "true"},
		Annotations: map[string]string{api.AnnotationTemplate: object.Key{Namespace: template.Namespace, Name: template.Name}.String()},
	}
}

func versionOf(template *api.Template, spec, status props) apiextensionsv1.CustomResourceDefinitionVersion {
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name: NamesOf(template.Spec.API).Version, Served: true, Storage: true,
		Subresources:             &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
		AdditionalPrinterColumns: columnsOf(template.Spec.API),
		SelectableFields:         []apiextensionsv1.SelectableField{{JSONPath: ".status." + phaseField}},
		Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &props{
			Type: typeObject, Description: template.Spec.Description, Properties: map[string]props{"spec": spec, "status": status},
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
	return d.withSpec(rootOf(d.bare).Properties["spec"], d.rules)
}

func (d *Definition) withSpec(spec props, rules []rule) *apiextensionsv1.CustomResourceDefinition {
	crd, spec := d.bare.DeepCopy(), *spec.DeepCopy()
	root, needsSpec := rootOf(crd), len(spec.Required) > 0
	for _, one := range rules {
		spec.XValidations = append(spec.XValidations, one.ValidationRule)
		needsSpec = needsSpec || one.holds != nil && !one.holds(nil)
	}
	// The rules on a spec are not run for an object without one.
	if needsSpec {
		root.Required = []string{"spec"}
	} else {
		spec.Default = &apiextensionsv1.JSON{Raw: []byte("{}")}
	}
	root.Properties["spec"] = spec
	return crd
}

func rootOf(crd *apiextensionsv1.CustomResourceDefinition) *props {
	return crd.Spec.Versions[0].Schema.OpenAPIV3Schema
}

// check asks the code that the API server runs on a new CRD.
func check(crd *apiextensionsv1.CustomResourceDefinition, spec *api.TemplateSpec) (faults Faults) {
	if size := len(jsonvalue.Text(crd)); size > maxDefinitionBytes {
		faults.addf(apiPath, "the CRD would have %d KiB, over the limit of %d: shorten the descriptions and schemas", size>>10, maxDefinitionBytes>>10)
		return faults
	}
	var internal apiextensions.CustomResourceDefinition
	apiextensionsv1.SetDefaults_CustomResourceDefinition(crd)
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, &internal, nil); err != nil {
		faults.addf(apiPath, "the CRD cannot be read: %v", err)
		return faults
	}
	refusals := validation.ValidateCustomResourceDefinition(context.Background(), &internal)
	// Their order is that of a map.
	slices.SortFunc(refusals, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	for _, refusal := range refusals {
		if path, subject := blame(refusal.Field, spec); path != nil {
			faults.addf(path, "%s cannot go into a CRD: %s", subject, refusal.Detail)
		}
	}
	if len(faults) == 0 && len(refusals) > 0 {
		faults.addf(apiPath, "the CRD would be refused: %v", refusals.ToAggregate())
	}
	return slices.CompactFunc(faults, func(a, b Fault) bool { return a.Message == b.Message })
}

var inSpecField = regexp.MustCompile(`^spec\.validation\.openAPIV3Schema\.properties\[spec\]\.properties\[([^\]]+)\](.*)`)

// blame turns a place in the CRD into the part of the Template that it came from. It gives nil for one that only follows from another.
func blame(inCRD string, spec *api.TemplateSpec) (path *field.Path, subject string) {
	if match := inSpecField.FindStringSubmatch(inCRD); match != nil {
		for i, definition := range spec.Parameters {
			if slices.Contains(fieldsOf(definition).all(), match[1]) {
				return parametersPath.Index(i), fmt.Sprintf("parameter %q, at schema%s,", definition.Name, match[2])
			}
		}
	}
	for prefix, name := range map[string]string{
		"spec.group": "group", "spec.names.kind": "kind", "spec.names.plural": "plural", "spec.names.shortNames": "shortNames", "spec.versions[0].name": "version",
	} {
		if strings.HasPrefix(inCRD, prefix) {
			return apiPath.Child(name), "api." + name
		}
	}
	return nil, ""
}
