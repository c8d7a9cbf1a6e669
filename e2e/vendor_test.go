package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// leaveAsVendor writes an instance and its object as the vendor's operator leaves them.
func (s scenario) leaveAsVendor(name string) {
	s.instance(name, name, "parameters: [{name: name, value: "+name+"}]")
	s.patch("TemplateInstance "+name, "{metadata: {finalizers: ["+api.FinalizerInstance+"]}}")
	objects, err := cluster.Parse(s.expand(`---
{apiVersion: v1, kind: ConfigMap, data: {k: old, dropped: old}, metadata: {name: %[1]s, finalizers: [%[2]s/template-instance-resource],
  labels: {%[2]s/instance: %[1]s, %[2]s/instance-name: %[1]s, %[2]s/instance-namespace: $NS, %[2]s/instance-uid: %[3]s}}}`,
		name, api.Group, s.value("TemplateInstance "+name, ".metadata.uid")))
	s.must(err)
	configMaps, _, err := s.locate("ConfigMap " + name)
	s.must(err)
	_, err = configMaps.Apply(s.Context(), name, objects[0], metav1.ApplyOptions{FieldManager: "template-operator"})
	s.must(err)
	var conditions []string
	for _, conditionType := range []string{"TemplateResolved", "TargetNamespaceAllowed", "ParametersValid", "Rendered", "Applied", "Ready"} {
		conditions = append(conditions, fmt.Sprintf(`{type: %s, status: "True", reason: Success, message: ok, lastTransitionTime: "2026-01-01T00:00:00Z"}`, conditionType))
	}
	s.setStatus("TemplateInstance "+name, fmt.Sprintf(`{phase: Ready, observedGeneration: 1, firstAppliedAt: "2026-01-01T00:00:00Z", conditions: [%s],
		resolvedTemplateRef: {name: %[2]s, namespace: $NS, generation: 1}, outputs: {k: {%[2]s: old}}, trackedGVKs: [/v1/ConfigMap],
		renderedResources: [{apiVersion: v1, kind: ConfigMap, name: %[2]s, namespace: $NS, status: ""}]}`, strings.Join(conditions, ", "), name))
}

func TestSwitchingFromTheVendorRecreatesNothing(t *testing.T) {
	s := exclusive(t)
	s.stop(false)
	const spec = `parameters: [{name: name}], outputs: [{name: c, from: {apiVersion: v1, kind: ConfigMap, name: "{.parameters.name}"}, fields: [{name: k, jsonPath: "{.data.k}"}]}]`
	uids := map[string]string{}
	for name, sync := range map[string]string{"frozen": "", "synced": ", " + revert} {
		s.template(name, spec+sync, configMap(name, "k: new"))
		s.leaveAsVendor(name)
		uids[name] = s.value("ConfigMap "+name, ".metadata.uid")
	}
	s.start()
	s.expect("frozen", "Synced=False/Frozen")
	s.field("ConfigMap synced", ".data", `{"k":"new"}`)
	s.patch("ConfigMap frozen", "{data: {k: live}}")
	s.outputs("frozen", "{k: {frozen: live}}")
	same(s, "old", s.value("ConfigMap frozen", ".data.dropped"))
	for name, uid := range uids {
		s.ready(name)
		s.field("ConfigMap "+name, ".metadata.finalizers[*]", "")
		same(s, uid, s.value("ConfigMap "+name, ".metadata.uid"))
		s.delete("TemplateInstance " + name)
		s.gone("ConfigMap " + name)
	}
}
