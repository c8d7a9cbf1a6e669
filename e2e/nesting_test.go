package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

func TestInstancesRenderTemplatesAndInstances(t *testing.T) {
	s := parallel(t)
	s.template("parent", revert+`, outputs: [{name: c, fromAll: {apiVersion: `+api.GroupVersion+`, kind: TemplateInstance},
		fields: [{name: phase, jsonPath: "{.status.phase}"}, {name: value, jsonPath: "{.status.outputs.value.w}"}]}]`, fmt.Sprintf(`
{apiVersion: %[1]s, kind: TemplateInstance, metadata: {name: child, labels: {a: b} }, spec: {templateRef: {name: inner}, parameters: [{name: p, value: x}] } }
---
{apiVersion: %[1]s, kind: Template, metadata: {name: inner}, spec: {gotemplate: %q, parameters: [{name: p}], %s} }`, api.GroupVersion, widget("w", ""), widgetOutput))
	s.instance("parent", "parent", "")
	s.get("Widget w")
	s.setStatus("Widget w", "{value: deep}")
	s.outputs("parent", "{phase: {$NS/child: Ready}, value: {$NS/child: deep}}")
	// The child's own status writes must not look like drift to its parent.
	s.quiet()
	same(s, 0, s.events()["DriftRepaired"]+s.events()["Applied"])
	s.delete("TemplateInstance parent")
	for _, object := range []string{"Widget w", "TemplateInstance child", "Template inner"} {
		s.gone(object)
	}
}

func TestNestingStopsAtEightLevels(t *testing.T) {
	s := parallel(t)
	const child = "{apiVersion: " + api.GroupVersion + ", kind: TemplateInstance, metadata: {name: {{ .instance.name }}%s}, spec: {templateRef: {name: %s} } }"
	s.template("endless", "", fmt.Sprintf(child, "x", "endless"))
	s.instance("x", "endless", "")
	s.failed(strings.Repeat("x", 8), "Rendered", "RenderLimitExceeded", "8 levels")
	same(s, 8, len(s.list(api.KindInstance)))

	s.template("self", "", fmt.Sprintf(child, "", "endless"))
	s.instance("self", "self", "")
	s.failed("self", "Applied", "OwnershipConflict", "itself")
	s.field("TemplateInstance self", ".spec.templateRef.name", "self")
}
