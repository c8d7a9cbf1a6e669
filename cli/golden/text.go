package golden

import (
	"regexp"
	"slices"
	"strings"

	"github.com/templet-io/templet/cli/offline"
	"github.com/templet-io/templet/internal/yamlvalue"
)

// text has a YAML document for each instance. None has a kind, so kubectl applies nothing of it.
func text(outcomes []offline.Outcome) (string, error) {
	var out strings.Builder
	for _, outcome := range outcomes {
		out.WriteString("---\n")
		for _, field := range fieldsOf(outcome) {
			written, err := yamlvalue.Marshal(field)
			if err != nil {
				return "", err
			}
			out.WriteString(written)
		}
	}
	return out.String(), nil
}

// fieldsOf gives a map for each field, to keep them in order.
func fieldsOf(outcome offline.Outcome) []map[string]any {
	fields := []map[string]any{{"instance": outcome.Instance.String()}}
	var errors, warnings []string
	for _, failure := range outcome.Failures {
		if message := withoutPositions(failure.Message); failure.Warning {
			warnings = append(warnings, message)
		} else {
			errors = append(errors, message)
		}
	}
	fields = slices.Concat(fields, listField("errors", slices.Sorted(slices.Values(errors))), listField("warnings", slices.Sorted(slices.Values(warnings))))
	if len(outcome.Outputs) > 0 {
		fields = append(fields, map[string]any{"outputs": outcome.Outputs})
	}
	var objects []map[string]any
	for _, u := range outcome.Objects {
		objects = append(objects, u.Object)
	}
	return append(fields, listField("objects", objects)...)
}

// listField gives no field for an empty list.
func listField[Item any](name string, items []Item) []map[string]any {
	if len(items) == 0 {
		return nil
	}
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return []map[string]any{{name: list}}
}

// positions are the parts of a message that move when lines are added to a template, each with what takes its place.
var positions = []struct {
	pattern *regexp.Regexp
	with    string
}{
	// template: gotemplate:4:11:, and the same for a chart's file.
	{regexp.MustCompile(`\b(gotemplate|valuesTemplate|[^\s(]+/templates/[^\s:]+):\d+(:\d+)?`), "$1"},
	// document 2, line 7
	{regexp.MustCompile(`\bdocument \d+(, line \d+)?: `), ""},
	{regexp.MustCompile(`\bdocument \d+(, line \d+)?`), "another document"},
	{regexp.MustCompile(`(yaml:|valuesTemplate,|^|\n *) ?line \d+:`), "$1"},
	{regexp.MustCompile(` (at|on|in) line \d+| \(line \d+ of \w+\)`), ""},
}

// withoutPositions leaves alone what an author has given to fail.
func withoutPositions(whole string) string {
	message, _, _ := strings.Cut(whole, "error calling fail: ")
	authors := whole[len(message):]
	for _, position := range positions {
		message = position.pattern.ReplaceAllString(message, position.with)
	}
	return strings.TrimSpace(message + authors)
}

var lineEndSpaces = regexp.MustCompile(`(?m) +$`)

// tidied takes out what editors add or remove unasked. YAML is written with quotes wherever such white space counts.
func tidied(text string) string {
	return strings.TrimRight(lineEndSpaces.ReplaceAllString(text, ""), "\n") + "\n"
}
