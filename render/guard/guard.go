// Package guard keeps untrusted strings data. While a template runs, it gives each
// of them a shadow: a harmless token, carried through every function that the
// string passes. The template thus prints two texts along the same branches.
// If they parse to different shapes, a value has become structure.
package guard

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Guard serves one run of a template.
type Guard struct {
	watches func(origin string) bool
	origins []Origin
	shadows shadowTable
	// trace is set in a tracer.
	trace *trace
}

// Origin is where an untrusted string entered.
type Origin struct {
	Name string
	// UnsafeInChart marks an annotation that a tenant may not pass to a chart.
	UnsafeInChart bool
	seen          bool
}

// marker is in every token. It is a printable letter without case, so quoting
// and most string functions leave it alone.
const marker = "ᚠ"

// A token holds six digits of origin, and then the fingerprint of its string.
var tokenPattern = regexp.MustCompile(marker + `\d{6}(\d*)` + marker)

// New returns a guard that shadows the strings of the origins that it watches.
func New(watches func(origin string) bool) *Guard {
	return &Guard{watches: watches, shadows: newShadowTable()}
}

// Admit returns a copy of value for a template, which may change it.
func (g *Guard) Admit(value any, untrusted bool, from Origin) any {
	if !untrusted || !g.watches(from.Name) {
		return MapStrings(value, func(text string, _ bool) string { return text })
	}
	// A tracer admits a value piece by piece.
	if last := len(g.origins) - 1; last < 0 || !g.Traces() || g.origins[last].Name != from.Name {
		g.origins = append(g.origins, from)
	}
	return g.Distrust(value, len(g.origins)-1)
}

// Origin returns what a number from Shadow or Worse stands for.
func (g *Guard) Origin(number int) Origin { return g.origins[number] }

// Remember returns a copy of text that has the given shadow.
func (g *Guard) Remember(text, shadow string, origin int) string {
	return g.shadows.remember(text, shadow, origin)
}

// ShadowOf returns the shadow and the origin of one string, or the string and -1. It makes no suspect of the origin.
func (g *Guard) ShadowOf(text string) (shadow string, origin int) {
	if entry, untrusted := g.shadows.find(text); untrusted {
		return entry.shadow, entry.origin
	}
	return text, -1
}

// Copy returns text at an address of its own, with the shadow that it had.
func (g *Guard) Copy(text string) string {
	if shadow, origin := g.ShadowOf(text); origin >= 0 {
		return g.Remember(text, shadow, origin)
	}
	return strings.Clone(text)
}

// Distrust gives every string in value a token.
func (g *Guard) Distrust(value any, origin int) any {
	if g.Traces() {
		g.noteComputed(value, origin)
	}
	return MapStrings(value, func(text string, _ bool) string { return g.shadows.remember(text, g.token(text, origin), origin) })
}

func (g *Guard) token(text string, origin int) string {
	token := fmt.Sprintf("%s%06d%s%s", marker, origin, fingerprint(text), marker)
	if g.Traces() {
		g.trace.texts[token] = text
	}
	return token
}

func fingerprint(text string) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text))
	return strconv.FormatUint(hash.Sum64()%1e14, 10)
}

// Shadow returns value with each untrusted string replaced, and the origin of
// one of them, or -1.
func (g *Guard) Shadow(value any) (shadowed any, origin int) {
	origin = -1
	if len(g.origins) == 0 {
		return value, origin
	}
	shadowed = MapStrings(value, func(text string, isKey bool) string {
		// A plain key is harmless, and keeping it keeps lookups and key order.
		if isKey && IsPlain(text) && !g.Traces() {
			return text
		}
		entry, untrusted := g.shadows.find(text)
		if !untrusted {
			return text
		}
		g.origins[entry.origin].seen = true
		origin = g.Worse(origin, entry.origin)
		return entry.shadow
	})
	if g.Traces() {
		return g.shadowComputed(shadowed, origin)
	}
	return shadowed, origin
}

// Worse picks the origin to blame. It ends up in messages, so the order of the arguments must not matter.
func (g *Guard) Worse(a, b int) int {
	switch {
	case a < 0 || b < 0:
		return max(a, b)
	case g.origins[a].UnsafeInChart == g.origins[b].UnsafeInChart:
		return min(a, b)
	case g.origins[a].UnsafeInChart:
		return a
	}
	return b
}

// hasToken reports whether a shadow still holds the start of a token, up to its origin.
func (g *Guard) hasToken(shadow string) bool { return g.firstOrigin(shadow) >= 0 }

// firstOrigin returns the origin of a shadow's first token, or -1.
func (g *Guard) firstOrigin(shadow string) int {
	for rest := shadow; ; {
		var found bool
		if _, rest, found = strings.Cut(rest, marker); !found || len(rest) < 6 {
			return -1
		}
		if origin, err := strconv.Atoi(rest[:6]); err == nil && origin >= 0 && origin < len(g.origins) {
			return origin
		}
	}
}

// IsToken reports whether a shadow is that of one whole untrusted string.
func IsToken(text string) bool { return text != "" && tokenPattern.FindString(text) == text }

// IsPlain reports whether text means nothing to YAML wherever it stands.
func IsPlain(text string) bool {
	for i, c := range []byte(text) {
		word := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
		if !word && (i == 0 || c != '-' && c != '.' && c != '/') {
			return false
		}
	}
	return true
}

// MapStrings copies value with each string passed through change. It knows the
// containers that JSON and Sprig produce.
func MapStrings(value any, change func(text string, isKey bool) string) any {
	switch value := value.(type) {
	case string:
		return change(value, false)
	case []any:
		return mapItems(value, change)
	case []string:
		return mapItems(value, change)
	case [][]any:
		return mapItems(value, change)
	case map[string]any:
		return mapMembers(value, change)
	case map[string]string:
		return mapMembers(value, change)
	}
	if record := reflect.ValueOf(value); record.Kind() == reflect.Struct {
		return mapFields(record, change)
	}
	return value
}

func mapFields(record reflect.Value, change func(string, bool) string) any {
	changed := reflect.New(record.Type()).Elem()
	changed.Set(record)
	for i := range changed.NumField() {
		if field := changed.Field(i); field.Kind() == reflect.String && field.CanSet() {
			field.SetString(change(field.String(), false))
		}
	}
	return changed.Interface()
}

func mapItems[T any](items []T, change func(string, bool) string) []T {
	changed := slices.Clone(items)
	for i, item := range items {
		changed[i], _ = MapStrings(item, change).(T)
	}
	return changed
}

func mapMembers[T any](members map[string]T, change func(string, bool) string) map[string]T {
	if members == nil {
		return nil
	}
	changed := make(map[string]T, len(members))
	for key, member := range members {
		changed[change(key, true)], _ = MapStrings(member, change).(T)
	}
	return changed
}

// Suspects names the origins that a function or an action has seen. The shadow
// alone would not tell: a hash of two values leaves the token of one.
func (g *Guard) Suspects() (names []string) {
	for _, origin := range g.origins {
		if origin.seen {
			names = append(names, origin.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
