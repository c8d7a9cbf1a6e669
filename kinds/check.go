package kinds

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/jsonvalue"
)

const (
	// maxDefinitionBytes leaves room below etcd's limit for the fields that stored objects keep.
	maxDefinitionBytes = 1 << 20
	// namedParameters is how many a message names.
	namedParameters = 10
)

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
	refusals := causes(validation.ValidateCustomResourceDefinition(context.Background(), &internal))
	// One mistake shows in each field of a parameter, and in each name that is made from the kind.
	blamed := map[string]bool{}
	for _, refusal := range refusals {
		if path, subject := blame(refusal.Field, spec); path != nil && !blamed[subject] {
			blamed[subject] = true
			faults.addf(path, "%s cannot go into a CRD: %s", subject, refusal.Detail)
		}
	}
	switch {
	case len(faults) > 0 || len(refusals) == 0:
	case strings.Contains(refusals[0].Detail, "rule cost total"):
		faults.addf(parametersPath, "the rules in the schemas of %s cannot all go into one CRD: %s", firstfew.Joined(withRules(spec), namedParameters), refusals[0].Detail)
	default:
		faults.addf(apiPath, "the CRD would be refused: %s: %s", refusals[0].Field, refusals[0].Detail)
	}
	return faults
}

func withRules(spec *api.TemplateSpec) (names []string) {
	for _, definition := range spec.Parameters {
		if definition.Schema != nil && bytes.Contains(definition.Schema.Raw, []byte("x-kubernetes-validations")) {
			names = append(names, definition.Name)
		}
	}
	return names
}

// causes sorts the refusals. It leaves out the list of the dearest rules, which has sound ones too and is not the same each time.
func causes(refusals field.ErrorList) field.ErrorList {
	refusals = slices.DeleteFunc(refusals, func(refusal *field.Error) bool { return strings.HasPrefix(refusal.Detail, "contributed to") })
	slices.SortFunc(refusals, func(a, b *field.Error) int { return strings.Compare(a.Field+" "+a.Detail, b.Field+" "+b.Detail) })
	return refusals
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
	var name string
	switch strings.TrimRight(inCRD, "[0123456789]") {
	case "spec.group":
		name = "group"
	case "spec.versions[0].name":
		name = "version"
	case "spec.names.shortNames":
		name = "shortNames"
	case "spec.names.kind", "spec.names.listKind", "spec.names.singular":
		name = "kind"
	case "spec.names.plural":
		name = "plural"
		if spec.API.Plural == "" {
			name = "kind"
		}
	default:
		return nil, ""
	}
	return apiPath.Child(name), "api." + name
}
