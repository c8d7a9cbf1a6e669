package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestValidateAgreesWithTheAPIServer(t *testing.T) {
	s := parallel(t)
	cases, err := filepath.Glob(filepath.Join(suite.root, "cli", "admission", "testdata", "*", "*.yaml"))
	s.must(err)
	same(s, true, len(cases) > 50)
	for _, path := range cases {
		text, err := os.ReadFile(path)
		s.must(err)
		objects, err := cluster.Parse(string(text))
		s.must(err)
		client, err := s.client.For(objects[0].GroupVersionKind(), s.ns)
		s.must(err)
		_, serverErr := client.Create(t.Context(), objects[0], metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: "Strict"})

		firstLine, _, _ := strings.Cut(string(text), "\n")
		want, refused := strings.CutPrefix(firstLine, "# want: ")
		report, cliErr := exec.Command(plainBinary(), "validate", "--namespace", s.ns, "-f", path).CombinedOutput()
		if (serverErr != nil) != refused || (cliErr != nil) != refused {
			t.Errorf("%s: the server says %v, and validate says %s", path, serverErr, report)
		} else if refused && (!strings.Contains(serverErr.Error(), want) || !strings.Contains(string(report), want)) {
			t.Errorf("%s: want %q from both, but the server says %v, and validate says %s", path, want, serverErr, report)
		}
	}
	s.agreeOnBuiltInKinds()
}

func TestAPipeFromRenderToKubectlChangesNoPassword(t *testing.T) {
	const generated = `password: "{{ .parameters.password }}"`
	for name, c := range map[string]struct {
		text  string
		flags []string
	}{
		"stringData":               {text: secret("o", generated)},
		"data":                     {text: document("v1", "Secret", "o", `data: {password: "{{ b64enc .parameters.password }}"}`)},
		"a fixed value":            {text: secret("o", "password: fixed")},
		"a ConfigMap":              {text: configMap("o", generated)},
		"a Deployment":             {text: withContainer(`env: [{name: PASSWORD, value: "{{ .parameters.password }}"}]`)},
		"a custom resource":        {text: widget("o", generated)},
		"a random value":           {text: configMap("o", `password: "{{ randAlphaNum 16 }}"`)},
		"a stand-in that is shown": {text: secret("o", generated), flags: []string{"--show-secrets"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			const spec = revert + ", parameters: [{name: password, generate: {}}]"
			command := exec.Command(plainBinary(), append([]string{"render", "-f", "-", "-n", s.ns}, c.flags...)...)
			command.Stdin = strings.NewReader(templateFile("t", spec, c.text) + instanceFile("i", "t", ""))
			printed, err := command.Output()
			s.must(err)
			objects, err := cluster.Parse(string(printed))
			s.must(err)
			object, file := objects[0].GetKind()+" "+objects[0].GetName(), filepath.Join(t.TempDir(), "printed.yaml")
			s.must(os.WriteFile(file, printed, 0o600))
			refusedByServer := func(verbs ...string) {
				for _, verb := range verbs {
					_, err := s.client.Kubectl(append(strings.Fields(verb), "--validate=false", "--filename", file)...)
					if err == nil || !strings.Contains(err.Error(), "made up a value") && !strings.Contains(err.Error(), "illegal base64") {
						t.Errorf("kubectl %s: %v", verb, err)
					}
				}
			}
			refusedByServer("create", "apply", "apply --server-side")
			s.absent(object)

			s.installWith(spec, c.text)
			content := s.steady(object, ".data} {.spec")
			refusedByServer("apply", "apply --server-side --force-conflicts", "replace")
			s.must(content())
		})
	}
}

func TestRenderGivesWhatTheControllerApplies(t *testing.T) {
	s := parallel(t)
	// application.yaml is left out: it needs running Pods, and values that only a cluster has.
	var examples []string
	for _, name := range []string{"00-setup.yaml", "fleet.yaml", "sources.yaml", "web.yaml"} {
		examples = append(examples, "-f", filepath.Join(suite.root, "examples", name))
	}
	s.removeWorkloadAfterwards("shop", "storefront")
	_, err := suite.admin.Kubectl(append([]string{"apply"}, examples...)...)
	s.must(err)
	render := []string{"render", "--recursive", "--show-secrets", "--trusted-namespaces", cluster.TrustedNamespace}
	printed, err := exec.Command(plainBinary(), append(render, examples...)...).Output()
	s.must(err)
	objects, err := cluster.Parse(string(printed))
	s.must(err)

	rendered := map[string][]string{}
	for _, u := range objects {
		owner := u.GetAnnotations()[api.AnnotationInstanceRef]
		rendered[owner] = append(rendered[owner], u.GetName())
		s.ready(owner)
		s.expectApplied(u, s.value("TemplateInstance "+owner, ".metadata.uid"))
	}
	for _, owner := range []string{"platform/teams", "shop/storefront", "shop/orders", "shop/baseline", "search/baseline"} {
		same(s, len(s.ready(owner).RenderedResources), len(rendered[owner]))
	}
}

// expectApplied has the server compare: applying the printed object as the
// controller would must change neither a value nor the set of fields it owns.
func (s scenario) expectApplied(printed *unstructured.Unstructured, ownerUID string) {
	s.Helper()
	labels := printed.GetLabels()
	labels[api.LabelInstanceUID] = ownerUID
	printed.SetLabels(labels)
	if plain, found, _ := unstructured.NestedStringMap(printed.Object, "stringData"); found {
		for key, value := range plain {
			s.must(unstructured.SetNestedField(printed.Object, inBase64(value), "data", key))
		}
		delete(printed.Object, "stringData")
	}
	client, err := s.client.For(printed.GroupVersionKind(), printed.GetNamespace())
	s.must(err)
	s.eventually(func() error {
		live, err := client.Get(s.Context(), printed.GetName(), metav1.GetOptions{})
		if err != nil {
			return err
		}
		applied, err := client.Apply(s.Context(), printed.GetName(), printed, metav1.ApplyOptions{FieldManager: api.FieldManager, DryRun: []string{metav1.DryRunAll}})
		if err != nil {
			return err
		}
		want, _ := yaml.Marshal(live)
		if got, _ := yaml.Marshal(applied); string(got) != string(want) {
			return fmt.Errorf("the controller applied\n%s\nand render gives\n%s", want, got)
		}
		return nil
	})
}

func TestRenderEvaluatesOutputsFromADump(t *testing.T) {
	s := parallel(t)
	s.installWith(widgetOutput, widget("w", ""))
	s.setStatus("Widget w", "{value: [1, two]}")
	s.outputs("i", `{value: {w: '[1,"two"]'}}`)
	exported, err := suite.admin.Kubectl("get", "tpl,tpli,widgets", "--namespace", s.ns, "-o", "yaml", "--show-managed-fields")
	s.must(err)
	command := exec.Command(plainBinary(), "render", "--outputs", "-f", "-")
	command.Stdin = strings.NewReader(exported)
	printed, err := command.Output()
	s.must(err)
	objects, err := cluster.Parse(string(printed))
	s.must(err)
	same(s, schema.FromAPIVersionAndKind(api.GroupVersion, api.KindInstance), objects[0].GroupVersionKind())
	offline, _, _ := unstructured.NestedStringMap(objects[0].Object, "status", "outputs", "value")
	same(s, s.status("i").Outputs["value"], offline)
}
