package kinds

import (
	"errors"
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/typedtext"
)

// SpecFor returns the spec that an instance of any other kind would have as an object of this one. It goes by the
// CRD's fields, which every user can see. The error names each parameter that would not keep its value.
func (k *Kind) SpecFor(instance *api.TemplateInstance) (map[string]any, error) {
	if len(k.spec.Properties) == 0 {
		return nil, fmt.Errorf("the API server does not show the fields of %s yet: try again in a moment", k.Kind)
	}
	spec := SpecOf(instance)
	var problems []error
	for _, parameter := range instance.Spec.Parameters {
		var err error
		name := parameter.Name
		switch field, takesLiteral := k.spec.Properties[name]; {
		case parameter.ValueFrom != nil && k.isSource(name+SourceSuffix):
			if _, takesFallback := k.spec.Properties[name+SourceSuffix].Properties[fallbackField]; parameter.DefaultValue != "" && !takesFallback {
				err = fmt.Errorf("has a defaultValue, and %s takes only a source for it: remove the defaultValue", k.Kind)
			}
		case parameter.ValueFrom != nil && takesLiteral:
			err = fmt.Errorf("has a valueFrom, and %s takes no source for it: give it a value, or have the Template set reference: Optional", k.Kind)
		case k.isSource(name+SourceSuffix) && !takesLiteral:
			err = fmt.Errorf("has a value, and %s takes only a source for it: put the value in a Secret or a ConfigMap, and use valueFrom", k.Kind)
		case !takesLiteral || name == api.OwnField:
			err = fmt.Errorf("is no field of %s: remove it, or have that kind's Template declare it, perhaps in formerNames", k.Kind)
		default:
			spec[name], err = typedAs(field.Type, spec[name])
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("parameter %q %w", name, err))
		}
	}
	return spec, errors.Join(problems...)
}

// typedAs gives a literal the type of its field. A template prints a scalar as it was written, so that text must stay.
func typedAs(fieldType string, value any) (any, error) {
	of, text := api.ParameterType(fieldType), jsonvalue.Text(value)
	if fieldType == typeBoolean {
		of = api.TypeBool
	}
	isComposite := jsonType(value) == typeArray || jsonType(value) == typeObject
	switch typed, fits := typedtext.Parse(text, of); {
	case fieldType == "":
		return value, nil
	case !fits, isComposite && fieldType == typeString:
		return nil, fmt.Errorf("does not fit its field, which is of type %s: correct the value, or the parameter's type in the Template", fieldType)
	case fieldType != typeArray && fieldType != typeObject && jsonvalue.Text(typed) != text:
		return nil, fmt.Errorf("is %q, which a field of type %s stores as %s, so the render could change: set it to %q first",
			text, fieldType, jsonvalue.Text(typed), jsonvalue.Text(typed))
	default:
		return typed, nil
	}
}
