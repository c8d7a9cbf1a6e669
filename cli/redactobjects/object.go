package redactobjects

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/redacttext"
)

// maxSearchedLine stays below the length at which a Redactor cuts its text.
const maxSearchedLine = 32 << 10

// checksum matches the results of the hash functions that templates have.
var checksum = regexp.MustCompile(`[0-9a-fA-F]{40,}|\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}`)

// Object returns a masked copy of actual. Decoy is the same object rendered with
// decoys; where it is nil or has another shape, the values are searched for.
// The data of a Secret is always masked.
func (s *Secrets) Object(actual, decoy map[string]any) map[string]any {
	masked := s.withoutValues(actual, decoy)
	if actual["apiVersion"] == "v1" && actual["kind"] == "Secret" {
		maskData(masked)
	}
	return masked
}

// LandIn reports whether any of the values is in an object, or has gone into it. The arguments are those of Object.
func (s *Secrets) LandIn(actual, decoy map[string]any) bool {
	return !reflect.DeepEqual(s.withoutValues(actual, decoy), actual)
}

func (s *Secrets) withoutValues(actual, decoy map[string]any) map[string]any {
	if s.Empty() {
		return maps.Clone(actual)
	}
	if s.comparison == nil {
		s.comparison = newComparison(s)
	}
	masked := s.comparison.members(actual, decoy)
	masked["apiVersion"], masked["kind"] = actual["apiVersion"], actual["kind"]
	return masked
}

// maskData puts every key under data. The marker is no base64, while stringData would take it for a password.
func maskData(secret map[string]any) {
	data := map[string]any{}
	for _, field := range []string{"data", "stringData"} {
		members, isMap := secret[field].(map[string]any)
		if !isMap && secret[field] != nil {
			secret[field] = marker
		}
		for key := range members {
			data[key] = marker
		}
	}
	if len(data) > 0 {
		secret["data"] = data
		delete(secret, "stringData")
	}
}

// comparison holds what is costly to make, and serves every object of a render.
type comparison struct {
	*Secrets
	// index is made for the first search. Most renders need none.
	index func() *redacttext.Index
	// reveal and conceal turn decoys into the real values, and into markers.
	reveal, conceal *strings.Replacer
}

func newComparison(s *Secrets) *comparison {
	markers := make(map[string]string, len(s.actual))
	for decoy := range s.actual {
		markers[decoy] = marker
	}
	return &comparison{Secrets: s, index: sync.OnceValue(s.redactor.Index), reveal: replacer(s.actual), conceal: replacer(markers)}
}

func (c comparison) value(actual, decoy any) any {
	switch actual := actual.(type) {
	case nil:
		return nil
	case map[string]any:
		decoys, _ := decoy.(map[string]any)
		return c.members(actual, decoys)
	case []any:
		decoys := aligned(decoy, len(actual))
		masked := make([]any, len(actual))
		for i := range actual {
			masked[i] = c.value(actual[i], decoys[i])
		}
		return masked
	}
	text := jsonvalue.Text(actual)
	shown := c.scalar(text, decoy)
	if shown == text {
		return actual
	}
	c.hide(text, shown)
	return shown
}

func aligned(value any, length int) []any {
	if items, _ := value.([]any); len(items) == length {
		return items
	}
	return make([]any, length)
}

func (c comparison) members(actual, decoy map[string]any) map[string]any {
	masked := make(map[string]any, len(actual))
	for _, key := range slices.Sorted(maps.Keys(actual)) {
		shown := key
		if _, unaffected := decoy[key]; !unaffected {
			shown = c.search(key)
		}
		if _, taken := masked[shown]; taken {
			shown = fmt.Sprintf("%s-%d", shown, len(masked))
		}
		masked[shown] = c.value(actual[key], decoy[key])
	}
	return masked
}

func (c comparison) scalar(text string, decoy any) string {
	decoyText := jsonvalue.Text(decoy)
	switch {
	case decoy == nil:
		return c.lines(text, "", false)
	case decoyText == text:
		return text
	case c.reveal.Replace(decoyText) == text:
		return c.conceal.Replace(decoyText)
	}
	return c.lines(text, decoyText, true)
}

// lines masks the lines of text that the decoy lacks. One in which no value is
// found is hidden whole if it is derived from one, as a checksum is.
func (c comparison) lines(text, decoy string, derived bool) string {
	unaffected := lineSet(decoy)
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if unaffected[line] || strings.TrimSpace(line) == "" {
			continue
		}
		if lines[i] = c.search(line); lines[i] == line && derived {
			lines[i] = strings.TrimSuffix(line, strings.TrimLeft(line, " \t")) + marker
		}
		// No search can tell whether a checksum is of a secret value.
		lines[i] = checksum.ReplaceAllString(lines[i], marker)
	}
	return strings.Join(lines, "\n")
}

// search masks the values in text. A line too long to search at once is checked
// in overlapping pieces, and hidden whole if any holds a value.
func (c comparison) search(text string) string {
	if len(text) <= maxSearchedLine {
		return c.index().Text(text)
	}
	for start := 0; start < len(text); start += maxSearchedLine / 2 {
		if piece := strings.ToValidUTF8(text[start:min(len(text), start+maxSearchedLine)], ""); c.index().Text(piece) != piece {
			return marker
		}
	}
	return text
}

func lineSet(text string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.SplitSeq(text, "\n") {
		set[line] = true
	}
	return set
}
