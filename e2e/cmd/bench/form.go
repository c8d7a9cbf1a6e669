package main

import (
	"context"

	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
)

const servedGroup = "kinds.example.com"

// form is the kind that parents have: TemplateInstance, or one that is served for their Template.
type form struct {
	api.ServedKind
	spec map[string]any
}

func instanceForm(spec map[string]any) form {
	return form{api.ServedKind{Group: api.Group, Version: api.Version, Kind: api.KindInstance, Plural: api.ResourceInstances}, spec}
}

func appForm() form { return offeringForm("App", "apps") }

func offeringForm(kind, plural string) form {
	return form{api.ServedKind{Group: servedGroup, Version: "v1", Kind: kind, Plural: plural}, map[string]any{"size": "large", "zone": "south"}}
}

// offeringInstanceForm sets the same parameters as an offeringForm.
func offeringInstanceForm(template string) form {
	return instanceForm(map[string]any{
		"templateRef": map[string]any{"name": template},
		"parameters":  []any{map[string]any{"name": "size", "value": "large"}, map[string]any{"name": "zone", "value": "south"}},
	})
}

func (f form) isServed() bool { return f.Kind != api.KindInstance }

func (f form) on(relay floor) form {
	f.Group = relay.group()
	return f
}

func (f form) create(ctx context.Context, parents dynamic.ResourceInterface, name string) error {
	return create(ctx, parents, f.GVK(), name, "spec", f.spec)
}

// showing returns the part of a parent's status that shows its Widget's value.
func (f form) showing(name, value string) map[string]any {
	if f.isServed() {
		return map[string]any{"value": value}
	}
	return map[string]any{"outputs": map[string]any{"value": map[string]any{name: value}}}
}
