package kinds

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func decode(t *testing.T, kind *Kind, content map[string]any) *api.TemplateInstance {
	t.Helper()
	before := runtime.DeepCopyJSON(content)
	instance, err := kind.Decode(&unstructured.Unstructured{Object: content})
	if diff := cmp.Diff(before, content); err != nil || diff != "" {
		t.Fatalf("got %v, and the object has changed by %q", err, diff)
	}
	return instance
}

func TestDecode(t *testing.T) {
	kind := Read(defineRevisions(t, "{name: mailFrom}, {name: owner, reference: Optional}, {name: count, type: integer}").CRD())
	got := decode(t, kind, mapping(t, `metadata: {name: shop, managedFields: [{manager: a}]},
		spec: {mailFrom: me, count: 9007199254740993, ownerFrom: {secretKeyRef: {name: a, key: b}, defaultValue: c}, templet: {suspend: true}},
		status: {observedGeneration: 2, phase: Ready, port: 80, templet: {appliedRevision: r, outputKeys: {port: web}}}`))
	want := yamltest.Parse[*api.TemplateInstance](t, `
apiVersion: platform.example.com/v1
kind: Database
metadata: {name: shop}
spec:
  templateRef: {name: db, namespace: platform}
  suspend: true
  parameters: [{name: count, value: 9007199254740993}, {name: mailFrom, value: me}, {name: owner, valueFrom: {secretKeyRef: {name: a, key: b}}, defaultValue: c}]
status: {observedGeneration: 2, phase: Ready, appliedRevision: r, outputs: {port: {web: "80"}}}`)
	want.Plural, want.Status.OutputForms = "databases", []api.OutputForm{{Field: "port", Bare: true, Typed: true}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSpecOfKeepsTheMeaningOfAParameterWithoutAValue(t *testing.T) {
	if got := jsonvalue.Text(SpecOf(yamltest.Parse[*api.TemplateInstance](t, "spec: {parameters: [{name: a}]}"))); got != `{"a":""}` {
		t.Errorf("got %s", got)
	}
}

func TestReadTakesOnlyATemplatesCRD(t *testing.T) {
	unmarked, twoVersions := defineRevisions(t, "").CRD(), defineRevisions(t, "").CRD()
	unmarked.Annotations, twoVersions.Spec.Versions = nil, append(twoVersions.Spec.Versions, twoVersions.Spec.Versions...)
	if Read(unmarked) != nil || Read(twoVersions) != nil {
		t.Error("got a kind")
	}
}

func TestWhereAnOutputStands(t *testing.T) {
	bare := func(of string) string { return "{name: o, from: {name: a}, fields: [{name: f, type: '" + of + "'}]}" }
	keyed := func(of string) string { return "{name: o, fromAll: {}, fields: [{name: f, type: '" + of + "'}]}" }
	const waits = "it waits"
	for _, c := range []struct{ served, servedToo, output, values, want string }{
		{bare(""), "", bare(""), `k: "80"`, `"80"`},
		{bare("integer"), "", bare("integer"), `k: "80"`, "80"},
		{bare("object"), "", bare("object"), `k: '{"a":null}'`, `{"a":null}`},
		{keyed("bool"), "", keyed("bool"), `k: "true", l: "false"`, `{"k":true,"l":false}`},
		{"", "", "{name: o, from: {name: a}, forEach: a, fields: [{name: f}]}", "k: a", `{"k":"a"}`},
		// The CRD is behind its Template, or has two revisions.
		{"", "", bare("integer"), `k: "80"`, "80"},
		{bare(""), "", bare("integer"), `k: "80"`, waits},
		{bare(""), "", keyed(""), "k: a", waits},
		{keyed(""), "", bare("object"), `k: "{}"`, waits},
		{keyed(""), "", keyed("integer"), `k: "1"`, waits},
		{bare("integer"), keyed(""), keyed(""), "k: a", `{"k":"a"}`},
		{keyed("integer"), keyed(""), keyed(""), "k: a", `{"k":"a"}`},
		// The values are left from another revision.
		{bare("integer"), "", bare("integer"), "k: a", waits},
		{bare("integer"), "", bare("integer"), `k: "007"`, waits},
		{bare(""), "", bare(""), "k: a, l: b", waits},
		{bare(""), "", "", "k: a", waits},
	} {
		withOutput := func(output string) *api.Template { return templateOf(t, "outputs: ["+output+"]") }
		crd := mustDefine(t, withOutput(c.served), &withOutput(c.servedToo).Spec).CRD()
		status := &api.InstanceStatus{Outputs: yamltest.Parse[map[string]map[string]string](t, "f: {"+c.values+"}")}
		status.OutputForms = Read(crd).Forms(withOutput(c.output).Spec.Outputs, status.Outputs)
		encoded := throughJSON(t, EncodeStatus(status))
		got, _ := jsonvalue.Encode(encoded["f"])
		if _, isWaiting := asMap(encoded[api.OwnField])["outputs"]; isWaiting != (c.want == waits) || !isWaiting && string(got) != c.want {
			t.Errorf("%+v: got %v", c, encoded)
		}
		if faults := serve(t, crd).schema.CheckValues(map[string]any{"status": encoded}); len(faults) > 0 {
			t.Errorf("%+v: %v", c, faults)
		}
	}
}
