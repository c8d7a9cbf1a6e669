package e2e

import (
	"maps"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestATenantAdoptsOnlyWhatIsStampedForIt(t *testing.T) {
	s := parallel(t)
	s.apply(configMap("existing", "k: theirs"))
	untouched := s.unchanged("ConfigMap existing")
	s.template("t", revert, configMap("existing", "k: ours")+configMap("beside", ""))
	s.instance("i", "t", "")
	s.failed("i", "Applied", "OwnershipConflict", api.AnnotationInstanceRef+"=$NS/i", "--trusted-namespaces")
	s.absent("ConfigMap beside")
	s.must(untouched())

	s.patch("ConfigMap existing", "{metadata: {annotations: {"+api.AnnotationInstanceRef+": $NS/i}}}")
	s.ready("i")
	s.field("ConfigMap existing", ".data.k", "ours")
	s.delete("TemplateInstance i")
	s.gone("ConfigMap existing")
}

func TestAnAdoptedObjectIsReleasedNotDeleted(t *testing.T) {
	s := parallel(t)
	const instance = cluster.TrustedNamespace + "/$NS"
	s.apply(configMap("adopted", "theirs: kept") + configMap("disposable", ""))
	text := func(value string) string {
		return configMap("adopted, namespace: $NS", "k: "+value) + annotated("disposable, namespace: $NS", api.AnnotationDeletionPolicy+": Delete")
	}
	s.template("t", revert+","+anywhere, text("one"))
	s.instance(instance, "t", "")
	s.ready(instance)
	s.template("t", revert+","+anywhere, text("two"))
	s.field("ConfigMap adopted", ".data.k", "two")

	s.delete("TemplateInstance " + instance)
	s.gone("TemplateInstance " + instance)
	s.gone("ConfigMap disposable")
	released := s.get("ConfigMap adopted")
	same(s, 0, len(released.GetLabels()))
	same(s, []string{api.Group + "/released-from"}, slices.Collect(maps.Keys(released.GetAnnotations())))
	same(s, `{"k":"two","theirs":"kept"}`, s.value("ConfigMap adopted", ".data"))
}

func TestTwoInstancesOfOneObjectHaveOneOwner(t *testing.T) {
	s := parallel(t)
	names := []string{cluster.TrustedNamespace + "/$NS-a", cluster.TrustedNamespace + "/$NS-b", cluster.TrustedNamespace + "/$NS-c"}
	for _, name := range names {
		s.instance(name, "t", "")
	}
	// Creating the Template last starts all three together.
	s.template("t", revert+","+anywhere, configMap("shared, namespace: $NS", "owner: {{ .instance.name }}"))
	owner := cluster.TrustedNamespace + "/" + s.value("ConfigMap shared", ".data.owner")
	untouched := s.unchanged("ConfigMap shared")
	s.ready(owner)
	var losers []string
	for _, name := range names {
		if s.expand(name) != owner {
			s.failed(name, "Applied", "OwnershipConflict", "belongs to instance "+owner)
			losers = append(losers, name)
		}
	}
	s.delete("TemplateInstance " + losers[0])
	s.gone("TemplateInstance " + losers[0])
	s.must(untouched())

	s.delete("TemplateInstance " + owner)
	s.ready(losers[1])
}

func TestCopiedMarksProveNothing(t *testing.T) {
	s := parallel(t)
	spec := `sync: {mode: strict}, outputs: [{name: all, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: k, jsonPath: "{.data.k}"}]}]`
	s.installWith(spec, configMap("ours", "k: one"))
	s.enforced("t", "ConfigMap ours")
	copied := s.get("ConfigMap ours")
	copied.Object["metadata"] = map[string]any{"name": "copy", "labels": copied.GetLabels(), "annotations": copied.GetAnnotations()}
	text, err := yaml.Marshal(copied)
	s.must(err)
	s.apply(string(text))
	s.patch("ConfigMap copy", "{data: {k: edited}}")
	untouched := s.unchanged("ConfigMap copy")

	s.template("t", spec, configMap("ours", "k: two"))
	s.outputs("i", "{k: {$NS/ours: two}}")
	s.uninstall("i")
	s.must(untouched())
}
