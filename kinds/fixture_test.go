package kinds

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/crdschema"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/testing/yamltest"
	"github.com/templet-io/templet/resolve"
)

// templateOf takes the members of a spec. Without an api, the kind is Database.
func templateOf(t *testing.T, spec string) *api.Template {
	t.Helper()
	template := yamltest.Parse[*api.Template](t, "{metadata: {name: db, namespace: platform}, spec: {"+strings.ReplaceAll(spec, "\t", " ")+"}}")
	if template.Spec.API == nil {
		template.Spec.API = &api.API{Group: "platform.example.com", Kind: "Database"}
	}
	if _, _, problems := resolve.Defaults(template.Spec.Parameters); len(problems) > 0 {
		t.Fatalf("%s: %v", spec, problems)
	}
	return template
}

func mustDefine(t *testing.T, template *api.Template, older ...*api.TemplateSpec) *Definition {
	t.Helper()
	definition, err := Define(template, older...)
	if err != nil {
		t.Fatalf("%v, for %s", err, jsonvalue.Text(template.Spec))
	}
	return definition
}

// defineRevisions takes the parameters of each revision, newest first.
func defineRevisions(t *testing.T, newest string, older ...string) *Definition {
	t.Helper()
	var specs []*api.TemplateSpec
	for _, parameters := range older {
		specs = append(specs, &templateOf(t, "parameters: ["+parameters+"]").Spec)
	}
	return mustDefine(t, templateOf(t, "parameters: ["+newest+"]"), specs...)
}

// throughJSON gives a value the types that a server and its clients decode it into.
func throughJSON(t *testing.T, value any) (content map[string]any) {
	t.Helper()
	if err := utiljson.Unmarshal([]byte(jsonvalue.Text(value)), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

// mapping reads the members of a flow mapping.
func mapping(t *testing.T, members string) (content map[string]any) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte("{" + strings.ReplaceAll(members, "\t", " ") + "}"))
	if err = errors.Join(err, utiljson.Unmarshal(data, &content)); err != nil {
		t.Fatalf("%s: %v", members, err)
	}
	return content
}

// server judges the objects of one CRD with the API server's libraries.
type server struct{ schema *crdschema.Schema }

func serve(t *testing.T, crd *apiextensionsv1.CustomResourceDefinition) server {
	t.Helper()
	schema, err := crdschema.Compile(rootOf(crd), crdschema.Resource, nil)
	if err != nil {
		t.Fatal(err)
	}
	return server{schema}
}

// read returns an object as the server has it, and the fields that it has dropped.
func (s server) read(spec map[string]any) (content map[string]any, unknown []string) {
	content = map[string]any{"spec": runtime.DeepCopyJSON(spec)}
	return content, s.schema.Coerce(content)
}

func (s server) create(spec map[string]any) error {
	content, unknown := s.read(spec)
	if len(unknown) > 0 {
		return fmt.Errorf("unknown field %s", unknown)
	}
	if faults := s.schema.CheckValues(content); len(faults) > 0 {
		return faults.ToAggregate()
	}
	return s.schema.CheckRules(context.Background(), content).ToAggregate()
}

func (s server) update(before, after map[string]any) error {
	stored, _ := s.read(before)
	content, unknown := s.read(after)
	if len(unknown) > 0 {
		return fmt.Errorf("unknown field %s", unknown)
	}
	return s.schema.CheckRatcheted(context.Background(), content, stored).ToAggregate()
}

// expectVerdict wants no error if the refusal is empty.
func expectVerdict(t *testing.T, subject string, err error, refusal string) {
	t.Helper()
	if (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
		t.Errorf("%s: got %v, want %q", subject, err, refusal)
	}
}

func specOfCRD(crd *apiextensionsv1.CustomResourceDefinition) *props {
	return fieldOf(rootOf(crd), "spec")
}
