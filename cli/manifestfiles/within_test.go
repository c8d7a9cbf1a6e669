package manifestfiles

import (
	"strings"
	"testing"
)

func withText(written string) []*Document {
	documents, _ := Read([]string{stdinPath}, strings.NewReader("# a comment\n---\napiVersion: v1\nkind: A\nmetadata: {name: é}\n"+written+"\nafter: 1\n"))
	return documents
}

func TestWithinFindsALineInEachStyle(t *testing.T) {
	const linesAbove = 5
	for _, written := range []string{
		"text: |\n  a\n  b\n  HERE\n  c", "text: |-\n\n\n  a\n  HERE", "text: |2+ # why\n     a\n\n  HERE\n\n", "text:\n  |\n  a\n  HERE",
		"text: >\n  a\n  b\n\n  HERE\n  c", "text: >-\n  a\n    b\n  HERE", "text: a\n  b\n\n  HERE",
		"text: 'a ''b''\n\n  c\n\n  HERE\n\n  d'", `text: "a\nHERE\nb"`, "text: \"a\\n\\u00e9 \\\n  \\ \\\"b\\\"\\n\\\n  HERE\\n\\\n  c\"",
		"other: &a |\n  a\n  HERE\ntext: *a", "text: !!str 'a\n\n  HERE'",
	} {
		document := withText(written)[0]
		inText, _, _ := strings.Cut(document.Object.Object["text"].(string), "HERE")
		inFile, _, _ := strings.Cut(written, "HERE")
		if got, want := document.Within("text", 1+strings.Count(inText, "\n")).Line, linesAbove+1+strings.Count(inFile, "\n"); got != want {
			t.Errorf("%q: got line %d, want %d", written, got, want)
		}
	}
}

func FuzzWithin(f *testing.F) {
	f.Add("\"a\\\n  b\"", 2)
	f.Add(">\n a\n\n b", 9)
	f.Fuzz(func(t *testing.T, written string, line int) {
		for _, document := range withText("text: " + written) {
			if got := document.Within("text", line).Line; got < 1 {
				t.Errorf("got line %d", got)
			}
		}
	})
}
