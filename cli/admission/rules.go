package admission

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The API server's rules for its own kinds are in k8s.io/kubernetes, which is no library. So those
// about names and required fields are restated here, and a test holds them against a real server.

// rule judges the values of one Go type, wherever they are in an object.
type rule struct {
	of    reflect.Type
	check func(value reflect.Value, at *field.Path) field.ErrorList
}

var rulesByType = sync.OnceValue(func() map[reflect.Type][]rule {
	byType := map[reflect.Type][]rule{}
	for _, r := range slices.Concat(alwaysRequired, sometimesRequired, innerNames) {
		byType[r.of] = append(byType[r.of], r)
	}
	return byType
})

// ruleOf makes a rule of a function.
func ruleOf[T any](check func(value T, at *field.Path) field.ErrorList) rule {
	return rule{of: reflect.TypeFor[T](), check: func(value reflect.Value, at *field.Path) field.ErrorList { return check(value.Interface().(T), at) }}
}

// requires makes the rule that some fields, named as in JSON, are neither absent nor empty.
func requires[T any](names ...string) rule {
	return rule{of: reflect.TypeFor[T](), check: func(value reflect.Value, at *field.Path) (errs field.ErrorList) {
		for _, member := range reflect.VisibleFields(value.Type()) {
			if name := jsonName(member); slices.Contains(names, name) {
				errs = append(errs, requiredIf(isEmpty(value.FieldByIndex(member.Index)), at.Child(name), "")...)
			}
		}
		return errs
	}}
}

func requiredIf(missing bool, at *field.Path, detail string) field.ErrorList {
	if !missing {
		return nil
	}
	return field.ErrorList{field.Required(at, detail)}
}

func isEmpty(value reflect.Value) bool {
	return value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
}

func jsonName(member reflect.StructField) string {
	name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
	return name
}

// applyRules judges a value and all that it holds, apart from a status, which the server ignores.
func applyRules(value reflect.Value, at *field.Path) (errs field.ErrorList) {
	for _, r := range rulesByType()[value.Type()] {
		errs = append(errs, r.check(value, at)...)
	}
	switch {
	case value.Kind() == reflect.Pointer && !value.IsNil():
		errs = append(errs, applyRules(value.Elem(), at)...)
	case value.Kind() == reflect.Slice && value.Type().Elem().Kind() == reflect.Struct:
		for i := range value.Len() {
			errs = append(errs, applyRules(value.Index(i), at.Index(i))...)
		}
	case value.Kind() == reflect.Struct:
		for member, content := range value.Fields() {
			if name := jsonName(member); member.Anonymous && name == "" {
				errs = append(errs, applyRules(content, at)...)
			} else if member.IsExported() && name != "status" {
				errs = append(errs, applyRules(content, at.Child(name))...)
			}
		}
	}
	return errs
}
