package charts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// indexForms writes an index as the tools do, with web after some other charts.
func indexForms(t *testing.T, otherCharts int) map[string]string {
	t.Helper()
	decoy := "web:\n- version: 1.0.0\n  urls: [decoy.tgz]\n\n# " + strings.Repeat("words ", 200) + "\n"
	versions := func(name string) (entries []any) {
		for _, version := range []string{"2.0.0", "v1.0.0", "1.0.0", "0.1.0"} {
			entries = append(entries, map[string]any{
				"annotations":  map[string]any{"web": decoy},
				"dependencies": []any{map[string]any{"name": "web", "version": "9.0.0"}},
				"description":  strings.Repeat("a line that gets folded: ", 8),
				"digest":       "abc", "urls": []string{name + "-" + version + ".tgz"}, "version": version,
			})
		}
		return entries
	}
	entries := map[string]any{"web": append([]any{map[string]any{"urls": 1}}, versions("web")...), "web-next": versions("web-next"), "vacant": []any{}}
	for i := range otherCharts {
		entries[fmt.Sprint("other-", i)] = versions("other")
	}
	index := map[string]any{"apiVersion": "v1", "annotations": map[string]any{"entries": "decoy"}, "entries": entries, "generated": "now"}
	forms := map[string]string{}
	for name, marshal := range map[string]func(any) ([]byte, error){"helm": kubeyaml.Marshal, "indented lists": yaml.Marshal, "JSON": json.Marshal} {
		text, err := marshal(index)
		if err != nil {
			t.Fatal(err)
		}
		forms[name] = string(text)
	}
	forms["Windows"] = "\uFEFF" + strings.ReplaceAll("---\n# comment\n"+forms["helm"], "\n", "\r\n")
	forms["quoted keys"] = strings.NewReplacer("\n  web:\n", "\n  \"web\":\n\n", "\nentries:", "\n'entries':").Replace(forms["helm"])
	return forms
}

func TestIndexForms(t *testing.T) {
	for _, otherCharts := range []int{1, 100} {
		for form, text := range indexForms(t, otherCharts) {
			t.Run(fmt.Sprint(form, " with ", otherCharts), func(t *testing.T) {
				if streamed := len(text) > maxParsedBytes; streamed != (otherCharts > 1) {
					t.Fatalf("an index of %d bytes does not test the intended reader", len(text))
				}
				for asked, version := range map[string]string{"1.0.0": "1.0.0", "v1.0.0": "v1.0.0", "v2.0.0": "2.0.0", "0.1.0": "0.1.0"} {
					got, err := findInIndex(strings.NewReader(text), "web", asked)
					if diff := cmp.Diff(indexEntry{Version: version, Digest: "abc", URLs: []string{"web-" + version + ".tgz"}}, got); diff != "" {
						t.Errorf("%s: %v (-want +got):\n%s", asked, err, diff)
					}
				}
				for name, want := range map[string]string{"web": "this version", "web-next": "this version", "we": "this chart", "vacant": "this chart", "generated": "this chart"} {
					if _, err := findInIndex(strings.NewReader(text), name, "9.0.0"); err == nil || !strings.Contains(err.Error(), want) {
						t.Errorf("%s: error = %v, want one with %q", name, err, want)
					}
				}
			})
		}
	}
}

func TestBrokenIndexDownloadIsNotAMissingChart(t *testing.T) {
	for form, text := range indexForms(t, 100) {
		for _, cut := range []int{100, maxParsedBytes + 100, strings.Index(text, "web-1.0.0.tgz") + 5} {
			body := io.MultiReader(strings.NewReader(text[:cut]), iotest.ErrReader(io.ErrClosedPipe))
			if _, err := findInIndex(body, "web", "1.0.0"); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("%s cut at %d: error = %v", form, cut, err)
			}
		}
	}
}

func TestBadIndexes(t *testing.T) {
	long := strings.Repeat("x", 2*maxParsedBytes)
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"empty":       {"", errBadIndex},
		"page":        {"<html>Sign in</html>", errBadIndex},
		"long page":   {strings.Repeat("<p>Sign in</p>\n", maxParsedBytes/8), errBadIndex},
		"other JSON":  {`{"error": "no"}`, errBadIndex},
		"bad JSON":    {`{"entries": nope}`, errBadIndex},
		"deep JSON":   {`{"a": ` + strings.Repeat("[", 1000), errBadIndex},
		"long line":   {"entries:\n  a: " + long, errEntryTooLarge},
		"long string": {`{"entries": {"a": "` + long + `"}}`, errEntryTooLarge},
		"long entry":  {"entries:\n  web:\n  - urls:\n" + strings.Repeat("    - a.tgz\n", maxParsedBytes/8), errEntryTooLarge},
	} {
		if _, err := findInIndex(strings.NewReader(c.text), "web", "1.0.0"); !errors.Is(err, c.want) {
			t.Errorf("%s: error = %v, want %v", name, err, c.want)
		}
	}
}

// endless repeats a text.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(buffer []byte) (int, error) {
	count := copy(buffer, e.text[e.at:])
	e.at = (e.at + count) % len(e.text)
	return count, nil
}

func TestEndlessIndexTakesLittleMemory(t *testing.T) {
	chart := "  other:\n  - description: " + strings.Repeat("x", 2000) + "\n"
	body := io.MultiReader(strings.NewReader("entries:\n"), &endless{text: strings.Repeat(chart, 100)})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := findInIndex(body, "web", "1.0.0")
	runtime.ReadMemStats(&after)
	if err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("error = %v, want the limit", err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 {
		t.Errorf("reading allocated %d MiB", allocated>>20)
	}
}
