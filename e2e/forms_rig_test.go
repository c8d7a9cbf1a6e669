package e2e

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/kinds"
)

// An instance has two forms: a TemplateInstance, and an object of its Template's kind. A test is written for the first, and
// asKind makes it run in the second. The Template "t" then has the kind Database, and each TemplateInstance of it that the
// test applies is a Database. That still goes by the name "TemplateInstance NAME", and is read and patched by a
// TemplateInstance's paths. Only get returns it as it is stored. What a Template renders is not translated.

// inBothForms ends the name of a case that sideBySide or acrossARestart is to run in each form.
const inBothForms = ", in both forms"

// bothForms runs a test in parallel, once in each form.
func bothForms(t *testing.T, test func(scenario)) {
	t.Parallel()
	t.Run("TemplateInstance", func(t *testing.T) { test(parallel(t)) })
	t.Run("kind", func(t *testing.T) { test(parallel(t).asKind()) })
}

// formedCase is a case of a table in one form.
type formedCase[Case any] struct {
	test   Case
	asKind bool
}

func inTheirForms[Case any](cases map[string]Case) map[string]formedCase[Case] {
	formed := map[string]formedCase[Case]{}
	for name, test := range cases {
		formed[strings.Replace(name, inBothForms, "", 1)] = formedCase[Case]{test: test}
		if strings.Contains(name, inBothForms) {
			formed[strings.Replace(name, inBothForms, ", as a kind", 1)] = formedCase[Case]{test: test, asKind: true}
		}
	}
	return formed
}

func (c formedCase[Case]) scenario(t *testing.T) scenario {
	if c.asKind {
		return newScenario(t).asKind()
	}
	return newScenario(t)
}

func (s scenario) asKind() scenario {
	s.databases = &sync.Map{}
	s.Cleanup(s.withdraw)
	return s
}

func (s scenario) isKind() bool { return s.databases != nil }

// isDatabase reports whether "TemplateInstance NAME" stands for a Database.
func (s scenario) isDatabase(object string) bool {
	name, isInstance := strings.CutPrefix(s.expand(object), api.KindInstance+" ")
	if !s.isKind() || !isInstance {
		return false
	}
	namespace, name := splitName(name, s.ns)
	_, applied := s.databases.Load(namespace + "/" + name)
	return applied
}

// instanceResource is the resource of the instances of "t", as a request's path has it.
func (s scenario) instanceResource() string {
	if s.isKind() {
		return "databases"
	}
	return api.ResourceInstances
}

// instanceArgument names an instance of "t" on a command line.
func (s scenario) instanceArgument(name string) string {
	if s.isKind() {
		return s.expand("databases." + kindGroup + "/" + name)
	}
	return "tpli/" + name
}

// inForm translates a file with the Template "t" or its TemplateInstances.
func (s scenario) inForm(file string) string {
	s.Helper()
	if !s.isKind() {
		return file
	}
	objects, err := cluster.Parse("---\n" + s.expand(file))
	s.must(err)
	var documents strings.Builder
	for _, u := range objects {
		s.translate(u)
		text, err := yaml.Marshal(u.Object)
		s.must(err)
		fmt.Fprintf(&documents, "---\n%s", text)
	}
	return documents.String()
}

// applyAsKind holds an object back until the CRD is that of the Template as it is now.
func (s scenario) applyAsKind(file string) error {
	s.Helper()
	objects, err := cluster.Parse(file)
	if err != nil {
		return err
	}
	for _, u := range objects {
		if s.translate(u); u.GroupVersionKind().Group == s.expand(kindGroup) && !controllerIsDown() {
			s.awaitVerdictOnKind()
		}
		if err := s.client.Apply(s.Context(), s.ns, jsonvalue.Text(u.Object)); err != nil {
			return err
		}
	}
	return nil
}

func (s scenario) awaitVerdictOnKind() {
	s.Helper()
	s.client = suite.admin
	s.eventually(func() error {
		template, err := cluster.Convert[api.Template](s.get(theTemplate))
		if err != nil {
			return err
		}
		served := meta.FindStatusCondition(template.Status.Conditions, api.ConditionKindServed)
		if served == nil || served.Status == metav1.ConditionUnknown || served.ObservedGeneration != template.Generation {
			return fmt.Errorf("the kind is not served: %v", served)
		}
		_, _, err = s.locate(theDatabase)
		return err
	})
}

func (s scenario) translate(u *unstructured.Unstructured) {
	s.Helper()
	namespace := s.ns
	if u.GetNamespace() != "" {
		namespace = u.GetNamespace()
	}
	switch {
	case u.GetAPIVersion() != api.GroupVersion:
	case u.GetKind() == api.KindTemplate && u.GetName() == "t" && namespace == s.ns:
		s.addKind(u.Object["spec"].(map[string]any))
	case u.GetKind() == api.KindInstance:
		instance, err := cluster.Convert[api.TemplateInstance](u)
		s.must(err)
		if instance.Spec.TemplateRef.Name == "t" {
			s.databases.Store(namespace+"/"+u.GetName(), true)
			u.Object["apiVersion"], u.Object["kind"], u.Object["spec"] = s.expand(kindGroup+"/v1"), "Database", kinds.SpecOf(instance)
		}
	}
}

// addKind spells out what a Template without a kind does by default.
func (s scenario) addKind(spec map[string]any) {
	spec["api"] = map[string]any{"group": s.expand(kindGroup), "kind": "Database"}
	if mode, _, _ := unstructured.NestedString(spec, "sync", "mode"); mode == "" {
		s.must(unstructured.SetNestedField(spec, string(api.SyncOff), "sync", "mode"))
	}
	parameters, _ := spec["parameters"].([]any)
	for _, parameter := range parameters {
		if definition := parameter.(map[string]any); definition["reference"] == nil && definition["disableOverride"] == nil {
			definition["reference"] = string(api.ReferenceOptional)
		}
	}
}

// tryView is tryGet that gives a Database the settings and the status of a TemplateInstance.
func (s scenario) tryView(object string) (*unstructured.Unstructured, error) {
	u, err := s.tryGet(object)
	if err != nil || !s.isDatabase(object) {
		return u, err
	}
	instance, err := new(kinds.Kind).Decode(u)
	if err != nil {
		return nil, err
	}
	flat, err := runtime.DefaultUnstructuredConverter.ToUnstructured(instance)
	u.Object["spec"], u.Object["status"] = flat["spec"], flat["status"]
	return u, err
}

// patchOfDatabase translates a merge patch of a TemplateInstance's settings or status.
func (s scenario) patchOfDatabase(patch string) string {
	s.Helper()
	var parts map[string]map[string]any
	s.must(yaml.Unmarshal([]byte(s.expand(patch)), &parts))
	if _, found := parts["spec"]["parameters"]; found {
		s.Fatal("a patch of parameters has no form for a kind: apply the instance")
	}
	if spec, found := parts["spec"]; found {
		parts["spec"] = map[string]any{api.OwnField: spec}
	}
	if status, found := parts["status"]; found {
		own := maps.Clone(status)
		maps.DeleteFunc(status, func(name string, _ any) bool {
			return name != "observedGeneration" && name != "phase" && name != "conditions"
		})
		maps.DeleteFunc(own, func(name string, _ any) bool { _, isShared := status[name]; return isShared })
		status[api.OwnField] = own
	}
	return jsonvalue.Text(parts)
}

// awaitsOnlyHealth reports whether a Database is where a TemplateInstance would be Ready, which does not follow Healthy by default.
func (s scenario) awaitsOnlyHealth(instance string) bool {
	object := api.KindInstance + " " + instance
	if !s.isDatabase(object) || s.has(theTemplate, ".spec.health.wait", "true")() == nil {
		return false
	}
	u, err := s.tryGet(object)
	return err == nil && hasCondition(u, "Ready=Unknown/Progressing") && hasCondition(u, isProgressing) && !hasCondition(u, "Applied=Unknown/Progressing")
}

// instanceRef is how the marks on an object name its instance.
func (s scenario) instanceRef(instance string) string {
	namespace, name := splitName(s.expand(instance), s.ns)
	if s.isDatabase(api.KindInstance + " " + instance) {
		return s.expand(databaseKind) + "/" + namespace + "/" + name
	}
	return namespace + "/" + name
}
