package secretfields

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonpath"
)

const mask = "\x00"

// lastApplied is where kubectl keeps a copy of the whole object.
var lastApplied = parsePath(memberPath("/.metadata/.annotations", corev1.LastAppliedConfigAnnotation))

// Mask returns a live object with a jsonpath.Hidden in place of these fields.
// The object's status was not rendered, so there the text alone shows what a controller has copied.
func Mask(content map[string]any, fields []api.SecretField) map[string]any {
	var values []any
	var masked any = content
	for _, field := range fields {
		steps := parsePath(field.Path)
		// Several fields may share a path, so the value is read where it has no mask yet.
		replace(content, steps, func(value any) any {
			values = append(values, secretPart(value, field))
			return value
		})
		masked = replace(masked, steps, hide)
	}
	masked = replace(masked, lastApplied, hide)
	masked = replace(masked, parsePath("/.status"), newCopies(values).maskIn)
	members, _ := masked.(map[string]any)
	return members
}

func hide(value any) any {
	switch value.(type) {
	case jsonpath.Hidden:
		return value
	case map[string]any, []any:
		return jsonpath.Hidden{HasMembers: true}
	}
	return jsonpath.Hidden{}
}

func secretPart(value any, field api.SecretField) any {
	text, isText := value.(string)
	if !isText || int(field.Prefix+field.Suffix) >= len(text) || field.Prefix < 0 || field.Suffix < 0 {
		return value
	}
	return text[field.Prefix : len(text)-int(field.Suffix)]
}

// replace copies what it changes, since the caches share the object.
func replace(value any, steps []step, change func(any) any) any {
	if len(steps) == 0 {
		return change(value)
	}
	switch value := value.(type) {
	case map[string]any:
		if member, present := value[steps[0].text]; present {
			value = maps.Clone(value)
			value[steps[0].text] = replace(member, steps[1:], change)
		}
		return value
	case []any:
		items := slices.Clone(value)
		for i := range items {
			if steps[0].selects(value, i) {
				items[i] = replace(items[i], steps[1:], change)
			}
		}
		return items
	}
	return value
}
