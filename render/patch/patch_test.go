package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/yamltest"
	"github.com/templet-io/templet/internal/yamlvalue"
)

const shop = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}, annotations: {team: red}}
spec:
  replicas: 1
  template:
    spec:
      tolerations: [{key: a}]
      nodeSelector: {spot: "never"}
      containers:
        - {name: app, image: app, args: [a, b], env: [{name: A, value: "1"}, {name: B, value: b}], ports: [{containerPort: 80}]}
        - {name: proxy, image: proxy, env: [{name: L, value: "info"}], livenessProbe: {httpGet: {port: http}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {port: "80", page: "<a>&"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: far, namespace: other, labels: {tier: back}}, data: {a: b}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {parts: [{name: a}], size: 1}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}}
`

const ofDeployment = "apiVersion: apps/v1, kind: Deployment, metadata: {name: web}"

func admit(fields map[string]any) (object.Rendered, error) {
	ref := object.RefTo(&unstructured.Unstructured{Object: fields})
	if ref.Name == "" || ref.Kind == "" {
		return object.Rendered{}, errors.New("it has no name")
	}
	data, err := jsonvalue.Encode(fields)
	return object.Rendered{Ref: ref, JSON: data}, err
}

func chartOf(t testing.TB, text string) Chart {
	t.Helper()
	chart := Chart{Instance: Instance{Namespace: "shop", Release: "main"}, Admit: admit}
	for root, err := range yamlvalue.Documents(text) {
		if err != nil {
			t.Fatal(err)
		}
		value, _ := yamlvalue.Value(root, yamlvalue.UniqueKeys)
		rendered, err := admit(value.(map[string]any))
		if err != nil {
			t.Fatal(err)
		}
		chart.Objects = append(chart.Objects, NewObject(rendered))
	}
	return chart
}

// texts returns the JSON of each object that is left, sorted.
func (c Chart) texts() (texts []string) {
	for _, o := range c.those(func(*Object) bool { return true }) {
		texts = append(texts, string(o.JSON))
	}
	slices.Sort(texts)
	return texts
}

// given makes a patch of its text, and the other members of its entry.
func given(t *testing.T, text, members string) api.Patch {
	patch := yamltest.Parse[api.Patch](t, "{"+members+"}")
	patch.Patch = text
	return patch
}

func applied(t *testing.T, objects string, patches ...api.Patch) (Chart, Report) {
	t.Helper()
	var all []Step
	for i, patch := range patches {
		steps, err := Parse(i, patch)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, steps...)
	}
	chart := chartOf(t, objects)
	return chart, chart.Apply(all)
}

// kustomized builds the same with kustomize itself, in memory.
func kustomized(t *testing.T, objects string, patches []api.Patch) []string {
	t.Helper()
	files := filesys.MakeFsInMemory()
	kustomization := jsonvalue.Text(map[string]any{"resources": []string{"all.yaml"}, "patches": patches})
	if err := errors.Join(files.WriteFile("all.yaml", []byte(objects)), files.WriteFile("kustomization.yaml", []byte(kustomization))); err != nil {
		t.Fatal(err)
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		t.Fatal(err)
	}
	text, err := built.AsYaml()
	if err != nil {
		t.Fatal(err)
	}
	return chartOf(t, string(text)).texts()
}

func TestPatchesGiveWhatKustomizeGives(t *testing.T) {
	const (
		deployments = "target: {kind: Deployment}"
		annotate    = "[{op: add, path: /metadata/annotations/seen, value: it}]"
	)
	pod := func(spec string) string { return "{" + ofDeployment + ", spec: {template: {spec: {" + spec + "}}}}" }
	for name, entries := range map[string][][2]string{
		"a field":                  {{"{" + ofDeployment + ", spec: {replicas: 3, paused: true}}"}},
		"a container by its name":  {{pod("containers: [{name: proxy, image: other}]")}},
		"a new container and env":  {{pod("containers: [{name: new, image: new}, {name: app, env: [{name: C, value: 'no'}], ports: [{containerPort: 81}]}]")}},
		"a list without a key":     {{pod("tolerations: [{key: b}], containers: [{name: app, args: [c]}]")}},
		"a list of a custom kind":  {{"{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {parts: [{name: b}], mode: no}}"}},
		"null":                     {{pod("tolerations: null")}},
		"delete an item":           {{pod("containers: [{name: proxy, $patch: delete}]")}},
		"replace a list":           {{pod("containers: [{name: only, image: only}, {$patch: replace}]")}},
		"replace a mapping":        {{pod("$patch: replace, hostname: a")}},
		"delete an object":         {{"{" + ofDeployment + ", $patch: delete}"}},
		"delete by target":         {{"{kind: Any, metadata: {name: any}, $patch: delete}", "target: {kind: ConfigMap}"}},
		"a number for a string":    {{"{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {port: 8080}}"}},
		"a number for a word":      {{pod("nodeSelector: {spot: true}, containers: [{name: proxy, env: [{name: L, value: 1.10}], livenessProbe: {httpGet: {port: 80}}}]")}},
		"labels as they are typed": {{"{kind: Any, metadata: {name: any, namespace: any, labels: {v: 1.10}, annotations: {scrape: true}}}", "target: {}"}},
		"several documents":        {{"{" + ofDeployment + ", spec: {replicas: 3}}\n---\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: far, namespace: other}, data: {a: c}}"}},
		"a List":                   {{"{apiVersion: v1, kind: List, items: [{" + ofDeployment + ", spec: {replicas: 3}}]}"}},
		"aliases":                  {{pod("containers: [&a {name: app, image: both}, {<<: *a, name: proxy}]")}},
		"CRLF":                     {{"kind: Any\r\nmetadata:\r\n  name: any\r\nspec:\r\n  replicas: 2\r\n", deployments}},
		"a new name, and the old one later": {
			{"{kind: Any, metadata: {name: site}}", deployments + ", options: {allowNameChange: true}"},
			{"{" + ofDeployment + ", spec: {replicas: 2}}"}, {annotate, "target: {name: site}"}, {"[{op: remove, path: /metadata/labels}]", "target: {kind: Deployment, name: web}"},
		},
		"a new kind": {{"{kind: StatefulSet, metadata: {name: any}}", deployments + ", options: {allowKindChange: true}"}},
		"each operation": {{`
- {op: test, path: /spec/replicas, value: 1}
- {op: replace, path: /spec/replicas, value: 2}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: c}
- {op: copy, from: /metadata/labels, path: /spec/selector}
- {op: copy, from: /spec/template/spec/containers/0/args/1, path: /spec/template/spec/containers/0/args/0}
- {op: copy, from: /spec/template/spec/containers/0/args/2, path: /spec/last}
- {op: move, from: /spec/template/spec/tolerations, path: /spec/a~1b}
- {op: remove, path: /spec/template/spec/containers/1}`, deployments}},
		"operations as JSON":             {{`[{"op": "add", "path": "/metadata/namespace", "value": "moved"}]`, deployments}},
		"the first annotation, typed":    {{"- {op: add, path: /metadata/annotations/port, value: 80}", "target: {kind: ConfigMap}"}},
		"patterns are whole":             {{"- " + annotate[1:len(annotate)-1], "target: {name: 'w|f.*'}"}},
		"group and version":              {{"- " + annotate[1:len(annotate)-1], "target: {group: 'apps|example.*', version: v1}"}},
		"namespace":                      {{"- " + annotate[1:len(annotate)-1], "target: {namespace: other}"}},
		"label and annotation selectors": {{"{kind: Any, metadata: {name: any, labels: {a: b}}}", "target: {labelSelector: 'tier in (front,back)', annotationSelector: team!=red}"}},
	} {
		t.Run(name, func(t *testing.T) {
			var patches []api.Patch
			for _, entry := range entries {
				// Kustomize takes a text that starts with a bracket for JSON.
				patches = append(patches, given(t, "# A patch.\n"+entry[0], entry[1]))
			}
			chart, report := applied(t, shop, patches...)
			if report.Failure != nil || len(report.Misses) > 0 || slices.Equal(chart.texts(), chartOf(t, shop).texts()) {
				t.Fatalf("the patches went wrong, or changed nothing: %+v", report)
			}
			if diff := cmp.Diff(kustomized(t, shop, patches), chart.texts()); diff != "" {
				t.Errorf("objects differ (-kustomize +ours):\n%s", diff)
			}
		})
	}
}

func TestWhatAPatchDoesNotNameStaysExactly(t *testing.T) {
	const (
		values = `a: "16.10", b: "no", c: 9007199254740993, d: 123456789012345678901234567890, e: "x\n  y \n\n", f: null, g: {}, h: [], i: 0.1, ` +
			`j: "", k: "<&>\u0085", l: "2024-01-01", "on": "0x1f", "1": "null", "<<": "~"`
		lists = `env: [{name: A, value: "1"}, {name: B, value: $(A)}, {name: A, value: "2"}], ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]`
	)
	deployment := func(image string) string {
		return "{" + ofDeployment + ", spec: {" + values + ", deep: {" + values + "}, template: {spec: {containers: [{name: app, image: " + image + ", " + lists + "}]}}}}"
	}
	for _, text := range []string{
		"{" + ofDeployment + ", spec: {template: {spec: {containers: [{name: app, image: new}]}}}}",
		"{" + ofDeployment + ", spec: {deep: {" + strings.Replace(values, "f: null, ", "", 1) + "}, template: {spec: {containers: [{name: app, image: new}]}}}}",
		`[{op: replace, path: /spec/template/spec/containers/0/image, value: new}, {op: test, path: /spec/k, value: "<&>\u0085"}]`,
		"\uFEFF- {op: replace, path: /spec/template/spec/containers/0/image, value: new}\r\n- {op: add, path: /spec/deep, value: {" + values + "}}",
	} {
		chart, report := applied(t, deployment("old"), given(t, text, "target: {}"))
		if diff := cmp.Diff(chartOf(t, deployment("new")).texts(), chart.texts()); diff != "" || report.Failure != nil {
			t.Errorf("%s\ngave %v (-want +got):\n%s", text, report.Failure, diff)
		}
	}
}

func TestAPortWithoutAProtocolIsTCP(t *testing.T) {
	service := func(ports string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [" + ports + "]}}"
	}
	pod := func(ports string) string {
		return "{" + ofDeployment + ", spec: {template: {spec: {containers: [{name: app, ports: [" + ports + "]}]}}}}"
	}
	custom := func(ports string) string { return strings.Replace(service(ports), "v1", "example.com/v1", 1) }
	for _, c := range []struct {
		in                 func(ports string) string
		ports, patch, want string
	}{
		{service, "{port: 80, protocol: TCP, name: a}, {port: 81}", "{port: 80, nodePort: 1}", "{port: 80, protocol: TCP, name: a, nodePort: 1}, {port: 81}"},
		{service, "{port: 80, name: a}", "{port: 80, protocol: TCP, nodePort: 1}", "{port: 80, protocol: TCP, name: a, nodePort: 1}"},
		{service, "{port: 80, protocol: TCP}, {port: 81, protocol: TCP}", "{port: 80, $patch: delete}", "{port: 81, protocol: TCP}"},
		{service, "{port: 53}, {port: 53, protocol: UDP}", "{port: 80, protocol: TCP}", "{port: 80, protocol: TCP}, {port: 53, protocol: TCP}, {port: 53, protocol: UDP}"},
		{pod, "{containerPort: 80, protocol: TCP}", "{containerPort: 80, hostPort: 1}", "{containerPort: 80, protocol: TCP, hostPort: 1}"},
		{custom, "{port: 80, protocol: HTTP}", "{port: 80}", "{port: 80}"},
	} {
		chart, report := applied(t, c.in(c.ports), given(t, c.in(c.patch), ""))
		if diff := cmp.Diff(chartOf(t, c.in(c.want)).texts(), chart.texts()); diff != "" || report.Failure != nil {
			t.Errorf("%s over %s gave %v (-want +got):\n%s", c.patch, c.ports, report.Failure, diff)
		}
	}
}

func TestABlockAtTheEndOfAPatchKeepsItsLineBreak(t *testing.T) {
	chart, _ := applied(t, shop, given(t, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  page: |\n    a\n", ""))
	if got := string(chart.Objects[1].JSON); !strings.Contains(got, `"page":"a\n"`) {
		t.Errorf("got %s", got)
	}
}

func TestAnObjectWithoutANamespaceIsInTheInstances(t *testing.T) {
	const label = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, labels: {a: b}%s}}"
	for _, c := range []struct{ namespace, target, want string }{
		{target: "target: {namespace: shop}", want: "web web w"},
		{target: "target: {namespace: 'sh.*|other'}", want: "web web far w"},
		{target: "target: {namespace: default}"},
		{want: "web"},
		{namespace: ", namespace: shop", want: "web"},
		{namespace: ", namespace: default"},
	} {
		chart, report := applied(t, shop, given(t, fmt.Sprintf(label, c.namespace), c.target))
		var names []string
		for _, o := range chart.those(func(o *Object) bool { return o.PatchedBy != "" }) {
			if names = append(names, o.Name); o.Namespace != o.Original.Namespace {
				t.Errorf("%+v has moved %s", c, o.Ref)
			}
		}
		if got := strings.Join(names, " "); got != c.want || (len(report.Misses) == 1) != (c.want == "") {
			t.Errorf("%+v patched %q, and reports %+v", c, got, report)
		}
	}
}

func TestAMissThatAnotherInstanceMayNotHave(t *testing.T) {
	const objects = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: main-my-app, labels: {release: main, tier: front}}}
---
{apiVersion: v1, kind: Service, metadata: {name: main-my-app-headless}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed, namespace: other}}
`
	for target, want := range map[string]bool{
		"kind: Deployment, name: prod-my-app":     true,
		"kind: Deployment, name: my-app":          true,
		"kind: Deployment, name: my-app-prod":     true,
		"kind: Service, name: my-app-headless":    true,
		"kind: Deployment, namespace: far":        true,
		"labelSelector: 'release=db,tier=front'":  true,
		"labelSelector: 'release=db,tier=back'":   false,
		"kind: Deployment, name: my-ap":           false,
		"kind: Deployment, name: main":            false,
		"kind: Secret, name: my-app":              false,
		"kind: ConfigMap, namespace: far":         false,
		"namespace: 'sh.*', name: something-else": false,
	} {
		_, report := applied(t, objects, given(t, "[{op: add, path: /a, value: b}]", "target: {"+target+"}"))
		if len(report.Misses) != 1 || report.Misses[0].FollowsInstance != want {
			t.Errorf("%s gave %+v, want %t", target, report, want)
		}
	}
	for metadata, want := range map[string]bool{"name: my-app": true, "name: my-app, namespace: far": true, "name: typo, namespace: far": false} {
		_, report := applied(t, objects, given(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {"+metadata+"}}", ""))
		if len(report.Misses) != 1 || report.Misses[0].FollowsInstance != want {
			t.Errorf("%s gave %+v, want %t", metadata, report, want)
		}
	}
}

func TestAPatchThatCannotBeRead(t *testing.T) {
	const some, merged = "target: {}", "{kind: A, metadata: {name: a}"
	bomb := merged + ", a0: &a0 [x, x]"
	for i := range 40 {
		bomb += fmt.Sprintf(", a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i)
	}
	for _, c := range []struct{ text, members, want string }{
		{"a: b\n c: d", some, "line 2: "},
		{"# nothing", some, "the patch is empty"},
		{"[]", some, "the patch is empty"},
		{"patch.yaml", some, "line 1: a patch is an object to merge, or a list"},
		{"[{op: remove, path: /a}]", "", "a JSON patch needs a target"},
		{"{op: remove, path: /a}", some, "needs a kind and a metadata.name"},
		{"- {op: remove, path: /a}\n- {op: delete, path: /a}", some, "line 2: op must be"},
		{"[{op: add, path: /a}]", some, "add needs a value"},
		{"[{op: copy, path: /a}]", some, "copy needs a from"},
		{"[{op: remove, path: spec/a}]", some, "path must start with /"},
		{merged + "}", "", "needs an apiVersion"},
		{merged + "}\n---\n" + merged + "}", some, "must be one document"},
		{merged + ", a: {$patch: remove}}", some, "$patch must be"},
		{merged + ", a: 1, a: 2}", some, `key "a" is repeated`},
		{merged + ", a: !aside 0}", some, "the tag !aside"},
		{merged + ", a: &a [*a]}", some, "aliases expand too far"},
		{bomb + "}", some, "aliases expand too far"},
		{merged + "}", "target: {name: '*-web'}", "target: error parsing regexp"},
		{merged + "}", "target: {labelSelector: 'a in b'}", "target.labelSelector: "},
		{merged + "}", "target: {annotationSelector: '=='}", "target.annotationSelector: "},
	} {
		if _, err := Parse(3, given(t, c.text, c.members)); err == nil || !strings.HasPrefix(err.Error(), "helm.patches[3]: ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, want %q", c.text, err, c.want)
		}
	}
}

const withSecret = `{` + ofDeployment + `, spec: {word: hunter2, template: {spec: {containers: [{name: app, env: [{name: A, value: hunter2}], args: [hunter2]}]}}}}`

func TestAPatchThatCannotBeAppliedQuotesNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"[{op: test, path: /spec/word, value: guess}]":                                               "operation 1 (test /spec/word) finds another value",
		"[{op: add, path: /a, value: b}, {op: remove, path: /spec/gone}]":                            "operation 2 (remove /spec/gone) names a place that the object lacks",
		"[{op: add, path: /spec/word/a, value: b}]":                                                  "operation 1 (add /spec/word/a) names a place that the object lacks",
		"[{op: move, from: /spec/word, path: /spec/template/spec/containers/7}]":                     "operation 1 (move /spec/word to /spec/template/spec/containers/7) names a place that the object lacks",
		"[{op: copy, from: /spec/gone, path: /spec/word}]":                                           "operation 1 (copy /spec/gone to /spec/word) names a place that the object lacks",
		"[{op: remove, path: /metadata}]":                                                            "it has no name",
		"{" + ofDeployment + ", spec: {word: {a: b}}}":                                               "spec.word has another type there",
		"{" + ofDeployment + ", spec: {template: {spec: {containers: [{name: app, env: {A: b}}]}}}}": "spec.template.spec.containers[app].env has another type there",
	} {
		chart, report := applied(t, withSecret, given(t, text, "target: {kind: Deployment, name: w.*}"))
		want = "helm.patches[0] (kind Deployment, name w.*) cannot be applied to Deployment web: " + want
		if report.Failure == nil || report.Failure.Error() != want || chart.Objects[0].PatchedBy != "" {
			t.Errorf("%s gave\n%v, want\n%s", text, report.Failure, want)
		}
	}
}

func TestAPatchMayNotGiveTwoObjectsOneName(t *testing.T) {
	rename := given(t, "[{op: replace, path: /metadata/name, value: web}, {op: add, path: /metadata/namespace, value: shop}]", "target: {name: far}")
	if _, report := applied(t, shop, rename); report.Failure == nil || !strings.Contains(report.Failure.Error(), "gives ConfigMap web and ConfigMap other/far the same name") {
		t.Errorf("got %v", report.Failure)
	}
	const copyOfFar = "{apiVersion: v1, kind: ConfigMap, metadata: {name: far}}\n"
	if _, report := applied(t, copyOfFar+"---\n"+copyOfFar, rename); report.Failure != nil {
		t.Errorf("the chart's own copies: %v", report.Failure)
	}
}

func FuzzPatch(f *testing.F) {
	for _, text := range []string{
		"[{op: copy, from: /spec/word, path: /metadata/name}, {op: test, path: /spec, value: [null]}]",
		`[{op: replace, path: "", value: []}]`,
		"{" + ofDeployment + ", spec: {word: [a], template: {spec: {containers: [{name: app, env: [{name: A, $patch: delete}, a, null]}]}}}}",
		"{" + ofDeployment + ", $patch: replace, a: &a {b: c}, d: {<<: [*a]}}",
		"{kind: List, items: [1, []]}",
	} {
		f.Add(text, "")
		f.Add(text, "De.*")
	}
	f.Fuzz(func(t *testing.T, text, kind string) {
		patch := api.Patch{Patch: text, Options: &api.PatchOptions{AllowNameChange: true}}
		if kind != "" {
			patch.Target = &api.PatchTarget{Kind: kind}
		}
		steps, err := Parse(0, patch)
		if err != nil {
			return
		}
		chart, again := chartOf(t, withSecret), chartOf(t, withSecret)
		failure := chart.Apply(steps).Failure
		if failure != nil && strings.Contains(failure.Error(), "hunter2") && !strings.Contains(text+kind, "hunter2") {
			t.Errorf("the message quotes the object: %v", failure)
		}
		if again.Apply(steps); !slices.Equal(chart.texts(), again.texts()) {
			t.Errorf("the same steps gave %s, and then %s", chart.texts(), again.texts())
		}
	})
}
