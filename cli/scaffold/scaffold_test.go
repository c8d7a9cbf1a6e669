package scaffold

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/charttest"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

var shopPaths = strings.Fields(`replicas image.tag image.pullPolicy country maxBytes serial ratio history storageClass tolerations limits worker.memory
	worker.enabled resources.limits.cpu hosts greeting auth auth.password apiToken shop.ini.log-level surge routes debug global.registry global.tls
	fast-cache.enabled fast-cache.size fast-cache.policy spare.size withSpare=tags.spares`)

func shop(t *testing.T) packed { return charttest.PackDir(t, "testdata/shop") }

func TestGolden(t *testing.T) {
	drafted, err := shop(t).draft(shopPaths...)
	if err != nil {
		t.Fatal(err)
	}
	got, err := Print(drafted.Template)
	if err != nil {
		t.Fatal(err)
	}
	got = append(got, "# "+strings.Join(drafted.Notes, "\n# ")+"\n"...)
	const file = "testdata/shop.golden"
	if *update {
		if err := os.WriteFile(file, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, _ := os.ReadFile(file)
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// expectChartsDefaults compares with a Template that gives the chart no values.
func expectChartsDefaults(t failer, c packed, expose ...string) *api.Template {
	t.Helper()
	template, text := c.offer(t, expose...)
	want, err := c.order(base(), nil)
	if err != nil {
		t.Fatalf("%v", err)
	}
	got, err := c.order(template, nil)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatalf("%v (-want +got):\n%s\n%s", err, diff, text)
	}
	return template
}

func TestAnEmptySpecGetsTheChartsDefaults(t *testing.T) {
	for _, expose := range [][]string{shopPaths, nil, {"global", "fast-cache", "spare", "worker", "image", "shop.ini"}} {
		expectChartsDefaults(t, shop(t), expose...)
	}
}

func TestWhatIsSetReachesTheChart(t *testing.T) {
	c := shop(t)
	template, _ := c.offer(t, shopPaths...)
	for _, test := range []struct{ set, at, want, refusal string }{
		{set: `replicas: 3`, at: "replicas", want: `3`},
		{set: `replicas: 0`, refusal: "at least the minimum 1"},
		{set: `tag: "17"`, at: "image.tag", want: `"17"`},
		{set: `tag: latest`, refusal: "must match the pattern"},
		{set: `pullPolicy: Never`, refusal: "must be one of"},
		{set: `country: "true"`, at: "country", want: `"true"`},
		{set: `country: ""`, at: "country", want: `""`},
		{set: `country: "a: b # c"`, at: "country", want: `"a: b # c"`},
		{set: `maxBytes: 20971520`, at: "maxBytes", want: `20971520`},
		{set: `ratio: 0.5`, at: "ratio", want: `0.5`},
		{set: `history: 0`, at: "history", want: `0`},
		{set: `debug: false`, at: "debug", want: `false`},
		{set: `tls: false`, at: "spare.global.tls", want: `false`},
		{set: `storageClass: "1.10"`, at: "storageClass", want: `"1.10"`},
		{set: `surge: "3"`, at: "surge", want: `3`},
		{set: `surge: 50%`, at: "surge", want: `"50%"`},
		{set: `tolerations: [{key: a}]`, at: "tolerations", want: `[{"key":"a"}]`},
		{set: `hosts: []`, at: "hosts", want: `[]`},
		{set: `limits: {memory: 2Gi}`, at: "limits", want: `{"bytes":2000000,"memory":"2Gi","swap":null}`},
		{set: `limits: {memory: null}`, at: "limits", want: `{"bytes":2000000,"swap":null}`},
		{set: `cpu: 500m`, at: "resources", want: `{"limits":{"cpu":"500m"}}`},
		{set: `auth: {user: me}`, at: "auth", want: `{"existingSecret":"","password":"changeme","user":"me"}`},
		{set: `auth: {password: mine}`, refusal: "set spec.passwordFrom"},
		{set: `password: mine`, refusal: "give it a source alone"},
		{set: `logLevel: debug`, at: `shop\.ini.log-level`, want: `"debug"`},
		{set: `routes: [{path: /a, port: http}]`, at: "routes", want: `[{"path":"/a","port":"http"}]`},
		{set: `routes: [{port: 80}]`, refusal: "path: Required"},
		{set: `routes: [{path: /a, prot: 80}]`, refusal: "unknown key"},
		{set: `fastCacheEnabled: true`, at: "fast-cache.policy", want: `"lru"`},
		{set: `{fastCacheEnabled: true, policy: lfu}`, at: "fast-cache.policy", want: `"lfu"`},
		{set: `withSpare: false`, at: "spare.policy", want: `null`},
	} {
		t.Run(test.set, func(t *testing.T) {
			data, err := c.order(template, yamltest.Parse[map[string]any](t, test.set))
			if test.refusal != "" || err != nil {
				expectError(t, err, test.refusal)
			} else if at, _ := parsePath(test.at); valueSeen(data, at) != test.want {
				t.Errorf("the chart has %s, want %s", valueSeen(data, at), test.want)
			}
		})
	}
}

func expectError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || part == "" || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want %q", err, part)
	}
}

func TestPathsInsideEachOther(t *testing.T) {
	c := chartWith(t, "a: {x: 1, b: {x: 2, c: {x: 3, z: 4, d: {x: 5, z: 6}}}}")
	template := expectChartsDefaults(t, c, "inner=a.b.c.d.x", "a", "a.b.c")
	data, err := c.order(template, yamltest.Parse[map[string]any](t, `{a: {b: {x: 20}}, c: {x: 30, d: {z: 60}}, inner: 50}`))
	if want := `{"b":{"c":{"d":{"x":50,"z":60},"x":30,"z":4},"x":20},"x":1}`; err != nil || valueSeen(data, path{"a"}) != want {
		t.Errorf("got %v and %v, want %s", data, err, want)
	}
	_, err = c.order(template, yamltest.Parse[map[string]any](t, `c: {d: {x: 1}}`))
	expectError(t, err, "set spec.inner")
}

func TestAMapInPlaceOfAString(t *testing.T) {
	c := chartWith(t, `image: ""`, "templates/image.yaml", "# {{ if .Values.image }}{{ .Values.image.tag }}{{ end }}")
	data, err := c.order(expectChartsDefaults(t, c, "image", "image.tag"), yamltest.Parse[map[string]any](t, `{image: {name: a}, tag: b}`))
	if want := `{"name":"a","tag":"b"}`; err != nil || valueSeen(data, path{"image"}) != want {
		t.Errorf("got %v and %v, want %s", data, err, want)
	}
}

func TestUsualNamesGiveATypeThatTheChartDoesNot(t *testing.T) {
	template := expectChartsDefaults(t, chartWith(t, "podAnnotations:\ntolerations:\nnote:\nlabels: a=b"), "podAnnotations", "tolerations", "note", "labels")
	got := mapped(template.Spec.Parameters, func(definition api.ParameterDefinition) api.ParameterType { return definition.Type })
	if diff := cmp.Diff([]api.ParameterType{api.TypeObject, api.TypeArray, api.TypeString, api.TypeString}, got); diff != "" {
		t.Error(diff)
	}
}

func TestMistakenPaths(t *testing.T) {
	c := shop(t)
	for expose, want := range map[string]string{
		"replicsa":                  "--expose replicsa: the chart has no such value; the nearest is replicas",
		"image.Tag":                 "the nearest is image.tag",
		"pullPolicy":                "the nearest is image.pullPolicy",
		"debgu":                     "the nearest is debug",
		"fast-cache.polcy":          "the nearest is fast-cache.policy",
		"shop.ini.loglevel":         `the nearest is shop\.ini.log-level`,
		"replcas,contry":            "the nearest is country",
		"hosts[0]":                  "a list can only be replaced whole: expose hosts",
		"hosts.first":               "hosts is not a map",
		"image..tag":                "keys with dots between them",
		"":                          "keys with dots between them",
		"spare.global.tls":          "expose global.tls",
		`shop.ini,shop\.ini`:        "given twice",
		"a-b=replicas":              `"a-b" cannot be a field's name`,
		"templet=replicas":          `"templet" cannot be a field's name`,
		"x=replicas,x=country":      `country takes the name "x" too`,
		"x=apiToken,xFrom=country":  "takes the name",
		"resources.日本,resources.中国": "give it another, as NAME=resources.日本",
	} {
		t.Run(expose, func(t *testing.T) {
			_, err := c.draft(strings.Split(expose, ",")...)
			expectError(t, err, want)
		})
	}
}

func TestNames(t *testing.T) {
	for paths, want := range map[string]string{
		"image.tag replicaCount":                 "tag replicaCount",
		"image.tag metrics.image.tag":            "imageTag metricsImageTag",
		"tag image.tag":                          "tag imageTag",
		"a.x.size b.x.size c.size":               "aXSize bXSize cSize",
		"metrics.enabled enabled service.type":   "metricsEnabled enabled serviceType",
		`log-level max_conn env.LOG_FILE a\.b/c`: "logLevel maxConn logFile aBC",
		"clusterIP externalURL TLS":              "clusterIP externalURL tls",
		"ports.8080 a.templet":                   "ports8080 aTemplet",
	} {
		parameters := mapped(strings.Fields(paths), func(text string) *parameter {
			at, _ := parsePath(text)
			return &parameter{at: at}
		})
		err := nameAll(parameters)
		if got := strings.Join(mapped(parameters, func(p *parameter) string { return p.Name }), " "); err != nil || got != want {
			t.Errorf("%s: got %s and %v, want %s", paths, got, err, want)
		}
	}
}

func TestPasswords(t *testing.T) {
	for want, paths := range map[bool]string{
		true: "auth.password adminPassword env.DB_PASSWORD rootpassword smtp.pass apiKey oidc.clientSecret s3.secretKey devRootToken auth.password.value " +
			"configs.secret.githubSecret tls.key",
		false: "auth.existingSecret existingSecretPasswordKey auth.secretKeys.adminPasswordKey admin.passwordKey tlsSecret secretName passwordFile " +
			"tolerations.key bypass passwordSecretRef.key auth.existingSecret.secretKey pullSecret automountServiceAccountToken",
	} {
		for text := range strings.FieldsSeq(paths) {
			if at, _ := parsePath(text); looksLikePassword(at) != want {
				t.Errorf("%s: want %t", text, want)
			}
		}
	}
}

func TestValuesThatTheChartNeeds(t *testing.T) {
	const values = "cluster:\nregion: \"\"\nzone: \"\"\naccept: false\nsize: 1"
	for _, test := range []struct{ name, check, schema, expose, required, refusal, note string }{
		{name: "null", check: `required "give a cluster" .Values.cluster`, expose: "zone,cluster", required: "cluster"},
		{name: "two in turn", check: `list (required "region?" .Values.region) (required "cluster?" .Values.cluster)`, expose: "cluster,zone,region", required: "cluster,region"},
		{name: "unnamed", check: `required "no" .Values.region`, expose: "zone,region", required: "region"},
		{name: "two unnamed", check: `required "no" (and .Values.region .Values.zone)`, expose: "cluster,zone,region", required: "zone,region"},
		{name: "consent", check: `required "agree first" (.Values.accept | ternary "x" "")`, expose: "accept,size", required: "accept"},
		{name: "by the schema", schema: `{"required": ["team"], "properties": {"team": {"type": "integer"}}}`, expose: "team,zone", required: "team"},
		{name: "a default that the schema refuses", schema: `{"properties": {"zone": {"enum": ["a", "b"]}}}`, expose: "zone", required: "zone"},
		{name: "no made-up value will do", schema: `{"properties": {"zone": {"pattern": "^z-\\d$"}}}`, expose: "zone", required: "zone", note: "the chart is not checked"},
		{name: "not exposed", check: `required "give a cluster" .Values.cluster`, expose: "size", refusal: "add cluster to --expose"},
		{name: "broken", check: `fail "out of order"`, expose: "zone", refusal: "out of order"},
		{name: "a schema that does not compile", schema: `{"$ref": "#/nowhere"}`, expose: "size", refusal: "nowhere"},
	} {
		t.Run(test.name, func(t *testing.T) {
			files := []string{"values.schema.json", test.schema}
			if test.check != "" {
				files = []string{"templates/check.yaml", "# {{ " + test.check + " }}"}
			}
			drafted, err := chartWith(t, values, files...).draft(strings.Split(test.expose, ",")...)
			if test.refusal != "" || err != nil {
				expectError(t, err, test.refusal)
				return
			}
			var required []string
			for _, definition := range drafted.Template.Spec.Parameters {
				if definition.Required {
					required = append(required, definition.Name)
				}
			}
			if notes := strings.Join(drafted.Notes, "\n"); strings.Join(required, ",") != test.required || !strings.Contains(notes, test.note) {
				t.Errorf("%q are required, with the notes\n%s", required, notes)
			}
		})
	}
}

func TestFixedNamesAreNoted(t *testing.T) {
	drafted, err := chartWith(t, "", "templates/fixed.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: fixed}}").draft()
	if err != nil || !strings.HasSuffix(drafted.Notes[0], "in every release: Secret fixed") {
		t.Errorf("got %q and %v", drafted.Notes, err)
	}
}

func TestAValuesFileAsPeopleSaveIt(t *testing.T) {
	const clean = "# The first key.\nfirst: 1\ntext: |\n  a\n  b\n# -- The last key\nlast: \"no\" # Beside\n"
	_, want := chartWith(t, clean).offer(t, "first", "text", "last")
	for name, saved := range map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":              "\uFEFF" + clean,
		"document markers": "---\n" + clean + "...\n",
		"no last line end": strings.TrimSpace(clean),
	} {
		if _, got := chartWith(t, saved).offer(t, "first", "text", "last"); got != want {
			t.Errorf("%s:\n%s", name, cmp.Diff(want, got))
		}
	}
}
