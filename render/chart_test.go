package render

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/testing/charttest"
	"github.com/templet-io/templet/render/helm"
)

func helmVersions(t *testing.T, test func(t *testing.T, helm string)) {
	for _, helm := range []string{"v3", "v4"} {
		t.Run(helm, func(t *testing.T) { test(t, helm) })
	}
}

func chartInput(version string, archive []byte, values string) Input {
	return Input{
		Source:   values,
		Instance: Instance{Name: "instance", Namespace: "store"},
		Chart:    &helm.Chart{Archive: archive, Helm: version, ReleaseName: "main", Capabilities: external.Capabilities{KubeVersion: "v1.34.3", APIVersions: []string{"v1"}}},
	}
}

// chartWith packs the files, with a Chart.yaml unless they have one.
func chartWith(t *testing.T, files map[string]string) []byte {
	t.Helper()
	all := map[string]string{"Chart.yaml": charttest.ChartYAML("small", "1.0.0")}
	maps.Copy(all, files)
	return charttest.Pack(t, all)
}

func chartConfigMap(name, data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata:\n" + data
}

func chartMustRender(t *testing.T, in Input) (chartObjects, Result) {
	t.Helper()
	result, failure := Run(in)
	if failure != nil {
		t.Fatal(failure)
	}
	objects := chartObjects{}
	for _, rendered := range result.Objects {
		objects.add(t, rendered.JSON)
	}
	if len(objects) != len(result.Objects) {
		t.Errorf("%d of the objects are repeats", len(result.Objects)-len(objects))
	}
	return objects, result
}

func chartMustHave(t *testing.T, objects chartObjects, fields map[string]string) {
	t.Helper()
	for path, want := range fields {
		if got := objects.field(path); got != want {
			t.Errorf("%s = %q, want %q", path, got, want)
		}
	}
}

func chartMustFail(t *testing.T, in Input, want string) Error {
	t.Helper()
	_, failure := Run(in)
	if failure == nil || !strings.Contains(failure.Message, want) {
		t.Fatalf("failure = %v, want one with %q", failure, want)
	}
	return *failure
}

func TestChartRendersAsHelmTemplate(t *testing.T) {
	archive := charttest.PackDir(t, "testdata/charts/shop")
	always := []string{"ConfigMap main-shop", "CustomResourceDefinition baskets.example.com", "CustomResourceDefinition orders.example.com", "Deployment main-shop"}
	cache := []string{"CustomResourceDefinition shards.example.com", "Service main-cache"}
	cases := map[string]struct {
		values      string
		apiVersions []string
		objects     []string
		fields      map[string]string
	}{
		"defaults": {objects: cache, fields: map[string]string{
			"ConfigMap main-shop:metadata.namespace":    "store",
			"ConfigMap main-shop:data.repeated":         "last",
			"ConfigMap main-shop:data.greeting":         "hello main",
			"ConfigMap main-shop:data.release":          "Helm 1 true false",
			"ConfigMap main-shop:data.kube":             "v1.34.3 1 34",
			"ConfigMap main-shop:data.lookup":           "{}",
			"ConfigMap main-shop:data.cachePort":        "6379",
			"ConfigMap main-shop:data.motd":             "Open every day.\n",
			"Service main-cache:metadata.labels.region": "north",
		}},
		"values merge over the chart's": {
			values:  "replicas: 3\nlabels: {team: null}\nglobal: {region: south}\ncache: {service: {port: 7000}}",
			objects: cache,
			fields: map[string]string{
				"Deployment main-shop:spec.replicas":        "3",
				"Deployment main-shop:spec.strategy.type":   "RollingUpdate",
				"Deployment main-shop:metadata.labels":      "map[tier:web]",
				"Service main-cache:metadata.labels.region": "south",
				"Service main-cache:spec.ports":             "[map[port:7000]]",
			},
		},
		"a condition drops a subchart and its CRDs": {values: "cache: {enabled: false}"},
		"a tag adds an alias":                       {values: "tags: {sessions: true}", objects: append([]string{"Service main-sessions"}, cache...)},
		"an API of the cluster adds an object": {
			apiVersions: []string{"monitoring.coreos.com/v1/ServiceMonitor"},
			objects:     append([]string{"ServiceMonitor main-shop"}, cache...),
		},
	}
	helmVersions(t, func(t *testing.T, helm string) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				in := chartInput(helm, archive, c.values)
				in.Chart.APIVersions = append(in.Chart.APIVersions, c.apiVersions...)
				objects, result := chartMustRender(t, in)
				if diff := cmp.Diff(slices.Sorted(slices.Values(slices.Concat(always, c.objects))), slices.Sorted(maps.Keys(objects))); diff != "" {
					t.Errorf("objects (-want +got):\n%s", diff)
				}
				if diff := cmp.Diff([]string{"Job migrate", "Pod smoke", "ServiceAccount migrate"}, result.SkippedHooks); diff != "" {
					t.Errorf("hooks (-want +got):\n%s", diff)
				}
				chartMustHave(t, objects, c.fields)
				chartMustHave(t, objects, map[string]string{"ConfigMap main-shop:data.helm": helm[1:]})
				helmMustAgree(t, in, objects)
			})
		}
	})
}

func TestChartBlockScalarsEndAsInHelm(t *testing.T) {
	archive := chartWith(t, map[string]string{
		"templates/a.yaml": chartConfigMap("clip", "  text: |\n    line\n\n\n") + "---\n" + chartConfigMap("strip", "  text: |-\n    line\n"),
		"templates/b.yaml": chartConfigMap("unended", "  text: |\n    line"),
		"templates/c.yaml": chartConfigMap("keep", "  text: |+\n    line\n\n"),
		"templates/d.yaml": chartConfigMap("last", "  text: |+\n    line\n\n"),
	})
	helmVersions(t, func(t *testing.T, helm string) {
		in := chartInput(helm, archive, "")
		objects, _ := chartMustRender(t, in)
		chartMustHave(t, objects, map[string]string{
			"ConfigMap clip:data.text":    "line\n",
			"ConfigMap strip:data.text":   "line",
			"ConfigMap unended:data.text": "line\n",
			"ConfigMap keep:data.text":    map[string]string{"v3": "line\n", "v4": "line\n\n\n"}[helm],
			"ConfigMap last:data.text":    "line\n",
		})
		helmMustAgree(t, in, objects)
	})
}

func TestChartIsRefusedAsByHelm(t *testing.T) {
	metadata := charttest.ChartYAML("small", "1.0.0")
	cases := map[string]struct {
		files                 map[string]string
		values, release, want string
	}{
		"library": {files: map[string]string{"Chart.yaml": metadata + "type: library"}, want: "library charts are not installable"},
		"missing dependency": {
			files: map[string]string{"Chart.yaml": metadata + "dependencies: [{name: db, version: 1.0.0}]"},
			want:  "missing in charts/ directory: db",
		},
		"kubeVersion":        {files: map[string]string{"Chart.yaml": metadata + "kubeVersion: <1.30.0"}, want: "requires kubeVersion"},
		"no version":         {files: map[string]string{"Chart.yaml": "apiVersion: v2\nname: small"}, want: "version is required"},
		"long release name":  {release: strings.Repeat("a", 54), want: "longer than 53"},
		"upper-case release": {release: "Main", want: "invalid release name"},
		"required":           {files: map[string]string{"templates/a.yaml": `{{ required "give a host" .Values.host }}`}, want: "give a host"},
		"env":                {files: map[string]string{"templates/a.yaml": `{{ env "HOME" }}`}, want: `"env" not defined`},
		"bad YAML":           {files: map[string]string{"templates/a.yaml": "a: b: c"}, want: "small/templates/a.yaml"},
		"schema": {
			files:  map[string]string{"values.schema.json": `{"properties": {"port": {"type": "integer"}}}`},
			values: "port: 1.5", want: "at '/port': got number, want integer",
		},
	}
	helmVersions(t, func(t *testing.T, helm string) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				in := chartInput(helm, chartWith(t, c.files), c.values)
				if c.release != "" {
					in.Chart.ReleaseName = c.release
				}
				if chartMustFail(t, in, c.want).Limit {
					t.Error("the failure counts as a limit")
				}
				t.Run("oracle", func(t *testing.T) {
					if _, err := helmOracle(t, in); err == nil || !strings.Contains(err.Error(), c.want) {
						t.Errorf("helm's error = %v, want one with %q", err, c.want)
					}
				})
			})
		}
	})
}

func TestChartSchemaFailureIsStable(t *testing.T) {
	archive := charttest.PackDir(t, "testdata/charts/shop")
	helmVersions(t, func(t *testing.T, helm string) {
		in := chartInput(helm, archive, "replicas: -1\ngreeting: 1\nlabels: {tier: 1, team: 2, c: x, b: x, a: x}")
		first := chartMustFail(t, in, "additional properties 'a', 'b', 'c' not allowed")
		for _, place := range []string{"/replicas", "/greeting", "/labels/tier", "/labels/team"} {
			chartMustFail(t, in, place)
		}
		for range 20 {
			chartMustFail(t, in, first.Message)
		}
	})
}

func TestChartValuesKeepEveryDigit(t *testing.T) {
	archive := chartWith(t, map[string]string{
		"values.schema.json": `{"properties": {"numbers": {"items": {"type": "number"}}}}`,
		"templates/a.yaml": chartConfigMap("a", `  bare: "{{ range .Values.numbers }}{{ . }} {{ end }}"
  json: {{ toJson .Values.numbers | quote }}
  yaml: {{ toYaml .Values.numbers | quote }}`),
	})
	helmVersions(t, func(t *testing.T, helm string) {
		in := chartInput(helm, archive, "numbers: [999999, 1000000, -1000000, 0.5, {{ .parameters.id }}]")
		in.Parameters = []Parameter{{Name: "id", Data: int64(9007199254740993), Untrusted: true}}
		objects, _ := chartMustRender(t, in)
		chartMustHave(t, objects, map[string]string{
			"ConfigMap a:data.bare": "999999 1000000 -1000000 0.5 9007199254740993 ",
			"ConfigMap a:data.json": "[999999,1000000,-1000000,0.5,9007199254740993]",
			"ConfigMap a:data.yaml": "- 999999\n- 1000000\n- -1000000\n- 0.5\n- 9007199254740993",
		})
	})
}

func TestChartValuesMustBeAMapping(t *testing.T) {
	chartMustFail(t, chartInput("v3", chartWith(t, nil), "- item"), "valuesTemplate must give a mapping")
	chartMustFail(t, chartInput("v3", chartWith(t, nil), "a: 1\na: 2"), "repeated")
}

func TestChartCapabilities(t *testing.T) {
	archive := chartWith(t, map[string]string{
		"Chart.yaml": charttest.ChartYAML("small", "1.0.0") + "kubeVersion: '>=1.33.0'",
		"templates/a.yaml": chartConfigMap("a", `  seen: "{{ with .Capabilities }}{{ .KubeVersion.Version }} `+
			`{{ .APIVersions.Has "apps/v1" }} {{ .APIVersions.Has "example.com/v1" }}{{ end }}"`),
	})
	helmVersions(t, func(t *testing.T, helm string) {
		for kubeVersion, want := range map[string]string{
			"v1.34.3-gke.100": "v1.34.3-gke.100 false true",
			"":                "v1.37.0 true true",
		} {
			in := chartInput(helm, archive, "")
			in.Chart.KubeVersion, in.Chart.APIVersions, in.Chart.WithBuiltIn = kubeVersion, []string{"example.com/v1"}, kubeVersion == ""
			objects, _ := chartMustRender(t, in)
			chartMustHave(t, objects, map[string]string{"ConfigMap a:data.seen": want})
		}
	})
}

func TestChartLimits(t *testing.T) {
	const maxUnpackedBytes = 100 << 20
	half := string(chartWith(t, map[string]string{"files/zeros": strings.Repeat("\x00", maxUnpackedBytes/2+1)}))
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"one file":         {map[string]string{"files/zeros": strings.Repeat("\x00", maxUnpackedBytes+1)}, "unpacks to more than 100 MiB"},
		"packed subcharts": {map[string]string{"charts/a.tgz": half, "charts/b.tgz": half}, "unpacks to more than 100 MiB"},
		"objects": {
			map[string]string{"templates/a.yaml": "{{ range until 5001 }}\n---\n" + chartConfigMap("a{{ . }}", "{{ end }}")},
			"more than 5000 objects",
		},
	} {
		t.Run(name, func(t *testing.T) {
			archive := chartWith(t, c.files)
			helmVersions(t, func(t *testing.T, helm string) {
				if !chartMustFail(t, chartInput(helm, archive, ""), c.want).Limit {
					t.Error("the failure does not count as a limit")
				}
			})
		})
	}
}

func TestChartArchiveIsDamaged(t *testing.T) {
	archive := charttest.PackDir(t, "testdata/charts/shop")
	helmVersions(t, func(t *testing.T, helm string) {
		chartMustFail(t, chartInput(helm, archive[:len(archive)/2], ""), "unexpected EOF")
	})
}
