package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/templet-io/templet/internal/testing/charttest"
)

const runSuite = "test -f . cases"

// enterSuite makes a copy of testdata/suite the working directory.
func enterSuite(t *testing.T) {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata/suite")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
}

func saveFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func editFile(t *testing.T, path, old, replacement string) {
	t.Helper()
	text := readFile(t, path)
	if !strings.Contains(text, old) {
		t.Fatalf("%s lacks %q", path, old)
	}
	saveFile(t, path, strings.Replace(text, old, replacement, 1))
}

func TestTheGoldensHoldOnAnyMachine(t *testing.T) {
	if *update {
		t.Log(templet("", "test -f testdata/suite testdata/suite/cases --update"))
	}
	enterSuite(t)
	here, _ := os.Getwd()
	t.Setenv("KUBECONFIG", filepath.Join(here, "templates.yaml"))
	for zone, command := range map[string]string{
		"UTC":                 runSuite,
		"Pacific/Kiritimati":  "test -f chart/ -f ./templates.yaml " + here + "/cases/",
		"America/Los_Angeles": "test -f " + here + " chart/../cases",
	} {
		// The render process inherits it.
		t.Setenv("TZ", zone)
		if got := templet("", command); got.code != 0 || !strings.HasSuffix(got.stdout, "3 cases passed\n") || got.stderr != "" {
			t.Errorf("in %s:\n%s", zone, got)
		}
	}
}

func TestWhatChangesAGolden(t *testing.T) {
	const templates, large = "templates.yaml", "cases/store/large.yaml"
	for name, test := range map[string]struct {
		file, old, new string
		// changed starts each line that the diff adds.
		changed []string
	}{
		"a line above a failure":    {templates, "      {{- if eq", "      # more\n      {{- if eq", nil},
		"an earlier random call":    {templates, "    {{- $ca :=", "    {{- $a := randAlphaNum 16 }}{{ $b := uuidv4 }}\n    {{- $ca :=", nil},
		"another random value":      {templates, "      first:", "      added: {{ randAlphaNum 16 }}\n      first:", []string{"added: '[redacted "}},
		"data for stringData":       {templates, "      tls.key: {{ $cert.Key | quote }}", "    data:\n      tls.key: {{ $cert.Key | b64enc }}", nil},
		"a password's length":       {templates, "randAlphaNum 16", "randAlphaNum 17", []string{"login: ann:$2a$10$", "password: '[redacted "}},
		"a swapped generated value": {templates, "{{ .parameters.first }}", "{{ .parameters.second }}", []string{"first: '[redacted "}},
		"a certificate's host":      {templates, "db.shop", "db.other", []string{"sums: ", "tls.key: '[redacted "}},
		"a Secret that is read":     {large, "correct-horse", "battery-staple", []string{"token=[redacted "}},
		"a line beside a Secret's":  {large, "own.example", "new.example", []string{"domain=new.example.com"}},
		"an output":                 {large, "10.0.0.7", "10.0.0.8", []string{"host: 10.0.0.8"}},
		"a failure":                 {templates, `fail "there is no room`, `fail "there is little room`, []string{"- "}},
	} {
		t.Run(name, func(t *testing.T) {
			enterSuite(t)
			editFile(t, test.file, test.old, test.new)
			got := templet("", runSuite)
			var added []string
			for line := range strings.Lines(got.stdout) {
				if strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++") {
					added = append(added, strings.TrimSpace(line[1:]))
				}
			}
			if len(added) != len(test.changed) || got.code != min(len(added), 1) || strings.Contains(got.String(), "battery") {
				t.Fatalf("want %q to change:\n%s", test.changed, got)
			}
			for i, start := range test.changed {
				if !strings.HasPrefix(added[i], start) {
					t.Errorf("want %q, got %q", start, added[i])
				}
			}
		})
	}
}

func TestAFailureHoldsWhenItsLinesMove(t *testing.T) {
	const settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	for want, text := range map[string]string{
		"did not find":         settings + "data:\n  a: b\n c: d\n",
		"duplicate object":     settings + "---\n" + settings,
		"is repeated":          settings + "data: {}\ndata: {}\n",
		"kind is missing":      "apiVersion: v1\nmetadata: {name: a}\n",
		"not defined":          "{{ nothing }}",
		"unexpected EOF":       "{{ if true }}",
		"must be a string":     "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: 1}\n",
		"error calling fail: ": `{{ define "a" }}{{ fail (randAlpha 9) }}{{ end }}{{ include "a" . }}`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Chdir(t.TempDir())
			saveFile(t, "a.yaml", instanceDoc("name: one", "t", ""))
			written := templet(templateDoc("t", "", text), "test -f - . --update")
			moved := templet(templateDoc("t", "", "apiVersion: v1\nkind: Secret\nmetadata: {name: b}\n---\n\n"+text), "test -f - .")
			if golden := readFile(t, "a.golden"); moved.code != 0 || !strings.Contains(golden, want) {
				t.Errorf("%s\n%s\n%s", written, golden, moved)
			}
		})
	}
}

func TestASearchPassesOverCases(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "beside other files", command: "render -f testdata/suite", holds: []string{"name: of-no-case"}, lacks: []string{"name: one"}},
		{name: "but not where it is named", command: "render -f testdata/suite -f testdata/suite/cases/draws.yml", holds: []string{"name: one"}},
		{name: "nor in a folder of nothing else", command: "render -f testdata/suite/cases/store", code: 1, holds: []string{"Store default/shop is also at"}},
	})
}

func TestUpdateWritesWhatDiffers(t *testing.T) {
	enterSuite(t)
	const large, mixed = "cases/store/large.golden", "cases/store/mixed.golden"
	want := readFile(t, large) + readFile(t, mixed)
	editFile(t, large, "size=large", "size=small")
	if err := os.Remove(mixed); err != nil {
		t.Fatal(err)
	}
	runScenarios(t, []scenario{
		{name: "before", command: runSuite, code: 1, holds: []string{
			"--- " + large + "\n+++ cases/store/large.yaml (rendered)\n@@ ", "\n-      size=small\n+      size=large\n",
			mixed + ": it does not exist: run with --update", "2 of 3 cases failed",
		}},
		{name: "update", command: runSuite + " --update", holds: []string{"ok    cases/draws.yml", "wrote " + mixed + " (3 failing instances)", "2 golden files written"}},
	})
	if got := readFile(t, large) + readFile(t, mixed); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAGoldenShowsASecretOnlyIfAsked(t *testing.T) {
	enterSuite(t)
	const large = "cases/store/large.golden"
	masked := readFile(t, large)
	if got := templet("", runSuite+" --update --show-secrets"); strings.Contains(masked, "correct-horse") || !strings.Contains(readFile(t, large), "token=correct-horse") {
		t.Errorf("before:\n%s\nafter:\n%s\n%s", masked, readFile(t, large), got)
	}
	runScenarios(t, []scenario{
		{name: "and is then the same each time", command: runSuite + " --show-secrets"},
		{name: "and is no manifest", command: "validate -f " + large, code: 1, holds: []string{"apiVersion is missing"}},
	})
}

func TestASuiteAsPeopleSaveIt(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, test := range map[string]struct {
		save func(string) string
		// chartsToo is set for what Helm reads.
		chartsToo bool
	}{
		"CRLF":            {crlf, true},
		"BOM":             {func(text string) string { return "\uFEFF" + text }, true},
		"no last newline": {func(text string) string { return strings.TrimSuffix(text, "\n") }, false},
		"UTF-16": {func(text string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(text))
			return wide
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			enterSuite(t)
			if err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && (test.chartsToo || !strings.HasPrefix(path, "chart")) {
					saveFile(t, path, test.save(readFile(t, path)))
				}
				return err
			}); err != nil {
				t.Fatal(err)
			}
			if got := templet("", runSuite+" --update"); got.code != 0 || !strings.Contains(got.stdout, "3 cases, 0 golden files written") {
				t.Error(got)
			}
		})
	}
}

func TestASuiteThatCannotBeRun(t *testing.T) {
	down := charttest.NewRepository(t, charttest.Auth{})
	down.Fail()
	one := instanceDoc("name: one", "echo", "{name: p, value: a}")
	for name, test := range map[string]struct {
		files         map[string]string
		command, want string
	}{
		"no folder":             {nil, "", "cases: no such file"},
		"no folder named":       {nil, "test -f echo.yaml", "name one folder of cases"},
		"a file for the folder": {map[string]string{"cases": one}, "", "it is not a folder"},
		"no case":               {map[string]string{"cases/README.md": ""}, "", "holds no case"},
		"no instance":           {map[string]string{"cases/a.yaml": doc("v1", "ConfigMap", "name: a", "")}, "", "cases/a.yaml: the case holds no instance"},
		"an empty case":         {map[string]string{"cases/a.yaml": ""}, "", "the case holds no instance"},
		"a golden alone":        {map[string]string{"cases/a.yaml": one, "cases/b.golden": ""}, "", "cases/b.golden: it has no case"},
		"two of one name":       {map[string]string{"cases/a.yaml": one, "cases/a.yml": one}, "", "would share cases/a.golden"},
		"bad YAML":              {map[string]string{"cases/a.yaml": one + "---\na: [\n"}, "", "cases/a.yaml:"},
		"a bad stand-in":        {map[string]string{"cases/a.yaml": one + doc("v1", "Secret", "name: a", "data: {a: '!'}")}, "", "Secret default/a"},
		"a refused Template":    {map[string]string{"cases/a.yaml": one, "echo.yaml": templateDoc("echo", "colour: red", "x")}, "", "spec.colour"},
		"no Template":           {map[string]string{"cases/a.yaml": one}, "test -f cases cases", "-f names no Template"},
		"a chart that is down":  {map[string]string{"cases/a.yaml": instanceDoc("name: one", "chart", ""), "echo.yaml": chartTemplate(down.URL, "v3", "")}, "", "503"},
		"a broken chart":        {map[string]string{"cases/a.yaml": one, "chart/Chart.yaml": "name: a\n"}, "test -f . cases", "chart: validation"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			saveFile(t, "echo.yaml", echo(".parameters.p"))
			for path, text := range test.files {
				saveFile(t, path, text)
			}
			command := test.command
			if command == "" {
				command = "test -f echo.yaml cases"
			}
			got := templet("", command+" --update")
			if _, err := os.Stat("cases/a.golden"); got.code != 1 || !strings.Contains(got.stderr, test.want) || err == nil {
				t.Errorf("want %q, and no golden:\n%s", test.want, got)
			}
		})
	}
}

func TestChildrenInACase(t *testing.T) {
	t.Chdir(t.TempDir())
	saveFile(t, "templates.yaml", echo(".parameters.p")+templateDoc("parent", "", instanceDoc("name: child", "echo", "{name: p, value: a{{ randAlpha 9 }}}")))
	saveFile(t, "family.yaml", instanceDoc("name: one", "parent", ""))
	const command = "test -f templates.yaml . --recursive"
	runScenarios(t, []scenario{{name: "update", command: command + " --update"}, {name: "again", command: command, holds: []string{"1 case passed"}}})
	if got := readFile(t, "family.golden"); !strings.Contains(got, "instance: TemplateInstance default/child\n") || !strings.Contains(got, "kind: ConfigMap") {
		t.Error(got)
	}
}

func TestALocalChartStandsInForItsRepository(t *testing.T) {
	server := serveChart(t, charttest.NewRepository(t, charttest.Auth{}))
	input := chartTemplate(server.URL, "v4", "") + instanceDoc("name: one", "chart", "")
	chart := func(version, says string) string {
		return string(charttest.Pack(t, map[string]string{"Chart.yaml": charttest.ChartYAML("app", version), "templates/a.yaml": doc("v1", "ConfigMap", "name: "+says, "")}))
	}
	t.Chdir(t.TempDir())
	saveFile(t, "app.tgz", chart("v1.0.0", "packed"))
	saveFile(t, "newer.tgz", chart("2.0.0", "newer"))
	saveFile(t, "app/Chart.yaml", charttest.ChartYAML("app", "1.0.0"))
	saveFile(t, "app/.helmignore", "ignored.yaml\n")
	saveFile(t, "app/templates/a.yaml", doc("v1", "ConfigMap", "name: unpacked", ""))
	saveFile(t, "app/templates/ignored.yaml", "{{ fail }}")
	runScenarios(t, []scenario{
		{name: "an archive", stdin: input, command: fromStdin + " -f app.tgz", holds: []string{"name: packed"}},
		{name: "a folder, found and named", stdin: input, command: fromStdin + " -f . -f app", holds: []string{"name: unpacked"}},
		{name: "two that differ", stdin: input, command: fromStdin + " -f app -f app.tgz", code: 1, holds: []string{"is also at app,"}},
	})
	if server.Requests() > 0 {
		t.Errorf("%d requests", server.Requests())
	}
	runScenarios(t, []scenario{{name: "another version", stdin: input, command: fromStdin + " -f newer.tgz", holds: []string{"greeting: hello"}}})
}
