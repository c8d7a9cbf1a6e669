package secretfields

import (
	"regexp"
	"strings"

	"github.com/templet-io/templet/internal/jsonpath"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/redacttext"
)

// minLong is the length from which a text does not stand inside another by chance.
const minLong = 2 * minWord

var (
	// wholeToken matches a mask that is no part of a longer name. A dot or dash joins only what has a letter or digit beyond it.
	wholeToken = regexp.MustCompile(`(?:^|[^\pL\pN.\x00-])[.-]*\x00[.\x00-]*(?:$|[^\pL\pN.\x00-])`)
	base64Run  = regexp.MustCompile(`[A-Za-z0-9+/]{4,}={0,2}`)
)

// copies finds what a controller has copied from the secret fields into a status.
type copies struct{ long, short *redacttext.Index }

// newCopies also takes in the parts of each value, since one field may join a user name and a password.
func newCopies(values []any) copies {
	var long, short redacttext.Redactor
	add := func(text string) {
		switch {
		case strings.EqualFold(text, "true"), strings.EqualFold(text, "false"):
			// Every condition has one.
		case len(text) < minLong:
			short.Add(text, mask)
		default:
			long.Add(text, mask)
		}
	}
	jsonvalue.Walk(values, func(scalar any, isKey bool) {
		if isKey || scalar == nil {
			return
		}
		text := jsonvalue.Text(scalar)
		add(text)
		if plain, isEncoded := decoded(text); isEncoded {
			text = plain
		}
		for _, part := range parts(text) {
			add(part)
		}
	})
	return copies{long: long.Index(), short: short.Index()}
}

func (c copies) in(text string) bool {
	if c.long.Text(text) != text || wholeToken.MatchString(c.short.Text(text)) {
		return true
	}
	for _, run := range base64Run.FindAllString(text, -1) {
		if plain, isEncoded := decoded(run); isEncoded && c.in(plain) {
			return true
		}
	}
	return false
}

func (c copies) maskIn(value any) any {
	switch value := value.(type) {
	case map[string]any:
		members := make(map[string]any, len(value))
		for key, member := range value {
			// A short key is more likely the API's own word than a copy.
			if len(key) >= minLong && (c.long.Text(key) == mask || c.short.Text(key) == mask) {
				members[jsonpath.HiddenKey] = hide(value)
			} else {
				members[key] = c.maskIn(member)
			}
		}
		return members
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = c.maskIn(item)
		}
		return items
	}
	text := jsonvalue.Text(value)
	// A small count equals a value by chance.
	if _, isText := value.(string); value != nil && (isText || len(text) >= minWord) && c.in(text) {
		return hide(value)
	}
	return value
}
