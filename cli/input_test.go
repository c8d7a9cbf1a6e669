package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	savedTemplate = `apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: t
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: c}
    data: {text: "é/😀"}
`
	savedInstance = `apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: one
spec:
  templateRef: {name: t}
`
	savedStream  = savedTemplate + "---\n" + savedInstance
	jsonType     = `"apiVersion": "templates.v2.stakater.com/v2alpha1", `
	jsonTemplate = "{\n\t" + jsonType + `"kind": "Template", "metadata": {"name": "t"},
	"spec": {"gotemplate": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {text: \u00e9\/\ud83d\ude00}}"}}`
	jsonBody     = `"metadata": {"name": "one", "creationTimestamp": null}, "spec": {"suspend": false, "templateRef": {"name": "t"}}`
	jsonInstance = "{" + jsonType + `"kind": "TemplateInstance", ` + jsonBody + "}"
)

func TestSavedFormsGiveTheSameResult(t *testing.T) {
	crlf := strings.ReplaceAll(savedStream, "\n", "\r\n")
	encoded := func(wide encoding.Encoding) string {
		text, err := wide.NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	exported := strings.Replace(savedInstance, "  name: one\n", `  name: one
  namespace: default
  resourceVersion: "7"
  generation: 2
  creationTimestamp: "2026-01-02T03:04:05Z"
  finalizers: [templates.v2.stakater.com/template-instance]
  managedFields: [{manager: kubectl, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:spec": {}}}]
`, 1) + "status: {phase: Ready, fromAnotherController: true}\n"

	want := templet(savedStream, fromStdin)
	if want.code != 0 || !strings.Contains(want.stdout, "é/") {
		t.Fatal(want)
	}
	for name, input := range map[string]string{
		"CRLF":                crlf,
		"BOM":                 "\uFEFF" + savedStream,
		"BOM in each part":    "\uFEFF" + savedTemplate + "---\n\uFEFF" + savedInstance,
		"UTF-16LE":            encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":            encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"UTF-16 without BOM":  encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)),
		"UTF-32":              encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)),
		"comments":            "# first\n---\n# empty\n--- # note\n" + savedTemplate + "...\n# between\n---\n" + savedInstance + "---\n# last",
		"concatenated JSON":   jsonTemplate + jsonInstance,
		"JSON array":          "[" + jsonTemplate + ",\n" + jsonInstance + "]",
		"JSON among YAML":     jsonInstance + "\n---\n" + savedTemplate,
		"List":                `{"apiVersion": "v1", "kind": "List", "items": [` + jsonTemplate + "," + jsonInstance + "]}",
		"typed list":          jsonTemplate + "\n{" + jsonType + `"kind": "TemplateInstanceList", "items": [{` + jsonBody + "}]}",
		"exported":            savedTemplate + "---\n" + exported,
		"manifest and export": savedStream + "---\n" + exported,
		"twice":               savedStream + "---\n" + savedStream,
	} {
		t.Run(name, func(t *testing.T) {
			if got := templet(input, fromStdin); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestFolders(t *testing.T) {
	root := writeFiles(t, map[string]string{
		"app/template.YML": savedTemplate, "app/deep/instance.json": jsonInstance,
		"app/kustomization.yaml": "resources: []", "app/README.md": "# [", "app/.github/ci.yaml": "on: push",
		"docs/README.md": "", "comment.json": "// exported\n" + jsonTemplate, "broken.json": "{\n\"kind\": \"Template\"\n\"spec\": {}}",
	})
	runScenarios(t, []scenario{
		{name: "nested", command: "render -f " + root + "/app", holds: []string{"kind: ConfigMap"}},
		{name: "no manifest", command: "render -f " + root + "/docs", code: 1, holds: []string{"docs: the folder holds no .yaml"}},
		{name: "no file", command: "render -f " + root + "/gone.yaml", code: 1, holds: []string{"gone.yaml: no such file"}},
		{name: "comment in JSON", command: "render -f " + root + "/comment.json", code: 1, holds: []string{"comment.json:1: invalid JSON: invalid character '/'"}},
		{name: "broken JSON", command: "render -f " + root + "/broken.json", code: 1, holds: []string{"broken.json:3: invalid JSON"}},
	})
}

func TestFaultyInputIsNamed(t *testing.T) {
	var scenarios []scenario
	for want, input := range map[string]string{
		"<stdin>:2: the text is neither UTF-8":                  "a: b\nc: caf\xe9\n",
		`<stdin>:3: key "kind" is repeated`:                     "apiVersion: v1\nkind: A\nkind: B\n",
		"is indented with a tab":                                "metadata:\n\tname: c\n",
		"is a Markdown fence":                                   "```yaml\n" + savedStream + "```\n",
		"holds a no-break space":                                "apiVersion:\u00a0v1\nkind: Pod\n",
		"<stdin>:1: a document must be a mapping":               "hello",
		"<stdin>:1: apiVersion is missing":                      "replicas: 3",
		"<stdin>:3: metadata.name is missing":                   "apiVersion: v1\nkind: Pod\nmetadata: {}",
		"<stdin>:2: metadata.name must be a string":             doc("v1", "Pod", "name: 2024", ""),
		`<stdin>:3: List: unknown field "item"`:                 "apiVersion: v1\nkind: List\nitem: []",
		`<stdin>:2: ConfigMap default/c: unknown field "dat"`:   doc("v1", "ConfigMap", "name: c", "dat: {}"),
		`data["port"] must be a string: quote it`:               doc("v1", "ConfigMap", "name: c", "data: {port: 80}"),
		`Secret default/s: data["k"] is not base64`:             doc("v1", "Secret", "name: s", "data: {k: plain-text}"),
		"is also at <stdin>:2, and the two differ in data":      doc("v1", "ConfigMap", "name: c", "data: {k: a}") + doc("v1", "ConfigMap", "name: c, namespace: default", "data: {k: b}"),
		"is not served: use templates.v2.stakater.com/v2alpha1": doc("templates.v2.stakater.com/v1", "Template", "name: t", ""),
		"use Template or TemplateInstance":                      doc("templates.v2.stakater.com/v2alpha1", "Instance", "name: t", ""),
		"is ignored: its apiVersion is example.com/v1":          doc("example.com/v1", "TemplateInstance", "name: t", ""),
		`<stdin>:3: Template default/t: unknown field "spec.x"`: strings.Replace(jsonTemplate, `"spec": {`, `"spec": {"x": 1, `, 1),
	} {
		scenarios = append(scenarios, scenario{name: want, stdin: input, command: fromStdin, code: 1, holds: []string{want}})
	}
	runScenarios(t, scenarios)
}
