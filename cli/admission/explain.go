package admission

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ofJSONType tells a wrong type from a wrong format, which the library words alike.
var ofJSONType = regexp.MustCompile(`must be of type (string|integer|number|boolean|object|array)`)

// explain keeps the server's words, and adds the cure where YAML is the cause.
func explain(errs field.ErrorList) (refusals []Refusal) {
	mistyped := map[string]bool{}
	for _, err := range errs {
		mistyped[err.Field] = mistyped[err.Field] || err.Type == field.ErrorTypeTypeInvalid
	}
	for _, err := range errs {
		// A value of the wrong type breaks every other constraint too.
		if !mistyped[err.Field] || err.Type == field.ErrorTypeTypeInvalid {
			member, _ := err.BadValue.(string)
			refusals = append(refusals, Refusal{
				Field: err.Field, Message: err.Error() + quotingHint(err), Discreet: discreet(err), Mistyped: ofJSONType.MatchString(err.Detail), Member: member,
			})
		}
	}
	return refusals
}

// discreet keeps the rules that the library words without the value.
func discreet(err *field.Error) string {
	text := err.Field + ": " + err.Type.String()
	if _, rule, found := strings.Cut(err.Detail, " in body should "); found && err.Type == field.ErrorTypeInvalid {
		return text + ": it should " + rule
	}
	return text + quotingHint(err)
}

func quotingHint(err *field.Error) string {
	if err.Type != field.ErrorTypeTypeInvalid || !strings.Contains(err.Detail, "must be of type string") {
		return ""
	}
	switch err.BadValue {
	case "boolean":
		return `; YAML reads an unquoted off, on, no or yes as a boolean, so quote it, as in "off"`
	case "integer", "number":
		return "; YAML reads it as a number, so quote it"
	case "object":
		return "; YAML reads an unquoted {...} as a mapping, so quote it"
	}
	return ""
}
