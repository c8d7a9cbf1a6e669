package object

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func TestWhatAnUpdateOfACRDDrops(t *testing.T) {
	const open = "x-kubernetes-preserve-unknown-fields: true"
	version := func(name, served, root string) string {
		return "{name: " + name + ", served: " + served + ", schema: {openAPIV3Schema: {" + root + "}}}"
	}
	withSpec := func(spec string) string { return version("v1", "true", "properties: {spec: {"+spec+"}}") }
	v1, v2, unserved := version("v1", "true", ""), version("v2", "true", ""), version("v2", "false", "")
	for name, c := range map[string]struct{ live, next, want string }{
		"nothing changes":              {withSpec("properties: {a: {}}"), withSpec("properties: {a: {}}"), ""},
		"a new field":                  {withSpec("properties: {a: {}}"), withSpec("properties: {a: {description: d}, b: {}}"), ""},
		"two fields":                   {withSpec("properties: {a: {}, b: {}, c: {properties: {d: {}}}}"), withSpec("properties: {a: {}}"), "v1 .spec.b, v1 .spec.c"},
		"one in a list":                {withSpec("items: {properties: {a: {}, b: {}}}"), withSpec("items: {properties: {a: {}}}"), "v1 .spec[*].b"},
		"one in a map":                 {withSpec("additionalProperties: {properties: {a: {}}}"), withSpec("additionalProperties: true"), "v1 .spec.*.a"},
		"an object becomes a string":   {withSpec("properties: {a: {}}"), withSpec("type: string"), "v1 .spec.a"},
		"a map gets fixed keys":        {withSpec("additionalProperties: {}"), withSpec("properties: {a: {}}"), "v1 .spec.*"},
		"fixed keys become a map":      {withSpec("properties: {a: {}}"), withSpec("additionalProperties: {}"), ""},
		"unknown fields are pruned":    {withSpec(open), withSpec("properties: {a: {}}"), "v1 .spec.*"},
		"unknown fields are kept":      {withSpec("properties: {a: {properties: {b: {}}}}"), withSpec(open), ""},
		"but not below a named one":    {withSpec("properties: {a: {properties: {b: {}}}}"), withSpec(open + ", properties: {a: {}}"), "v1 .spec.a.b"},
		"the items of an open list":    {withSpec("items: {properties: {a: {}}}"), withSpec(open + ", items: {}"), ""},
		"what every resource has":      {version("v1", "true", "properties: {kind: {}, metadata: {}}"), v1, ""},
		"a new version":                {v1, v2 + "," + v1, ""},
		"a version":                    {v1 + "," + v2, v1, "version v2"},
		"one that is no longer served": {v1 + "," + v2, v1 + "," + unserved, "version v2"},
		"one that was not served":      {v1 + "," + unserved, v1, "version v2"},
		"one that stays unserved":      {v1 + "," + unserved, v1 + "," + unserved, ""},
	} {
		crd := func(versions string) map[string]any {
			return yamltest.Parse[map[string]any](t, "{kind: CustomResourceDefinition, spec: {versions: ["+versions+"]}}")
		}
		live := NewLive(&unstructured.Unstructured{Object: crd(c.live)}).WithoutContent()
		if got := strings.Join(live.Definition().DroppedBy(Rendered{JSON: []byte(jsonvalue.Text(crd(c.next)))}), ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
