package render

import (
	"fmt"
	"hash/fnv"
	"iter"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/internal/chartsafe"
)

// The guard keeps untrusted strings data. While a template runs, it gives each
// of them a shadow: a harmless token, carried through every function that the
// string passes. The template thus prints two texts along the same branches.
// If they parse to different shapes, a value has become structure.
type guard struct {
	watches func(origin string) bool
	origins []origin
	shadows shadowTable
}

// origin is where an untrusted string entered.
type origin struct {
	name string
	// unsafeInChart marks an annotation that a tenant may not pass to a chart.
	unsafeInChart bool
	seen          bool
}

// marker is in every token. It is a printable letter without case, so quoting
// and most string functions leave it alone.
const marker = "ᚠ"

// A token holds six digits of origin, and then the fingerprint of its string.
var tokenPattern = regexp.MustCompile(marker + `\d{6}(\d*)` + marker)

func newGuard(watches func(origin string) bool) *guard {
	return &guard{watches: watches, shadows: newShadowTable()}
}

// context copies the input for a template, which may change it.
func (g *guard) context(in Input) map[string]any {
	parameters := make(map[string]any, len(in.Parameters))
	for _, parameter := range in.Parameters {
		parameters[parameter.Name] = g.admit(parameter.Data, parameter.Untrusted, origin{name: fmt.Sprintf("parameter %q", parameter.Name)})
	}
	metadata := func(noun string, entries map[string]string) map[string]any {
		admitted := make(map[string]any, len(entries))
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			value := entries[key]
			admitted[key] = g.admit(value, true, origin{name: fmt.Sprintf("instance %s %q", noun, key), unsafeInChart: chartsafe.Unsafe(value)})
		}
		return admitted
	}
	return map[string]any{"parameters": parameters, "instance": map[string]any{
		"name":        in.Instance.Name,
		"namespace":   in.Instance.Namespace,
		"labels":      metadata("label", in.Instance.Labels),
		"annotations": metadata("annotation", in.Instance.Annotations),
	}}
}

func (g *guard) admit(value any, untrusted bool, from origin) any {
	if !untrusted || !g.watches(from.name) {
		return mapStrings(value, func(text string, _ bool) string { return text })
	}
	g.origins = append(g.origins, from)
	return g.distrust(value, len(g.origins)-1)
}

// distrust gives every string in value a token.
func (g *guard) distrust(value any, origin int) any {
	return mapStrings(value, func(text string, _ bool) string { return g.shadows.remember(text, token(text, origin), origin) })
}

func token(text string, origin int) string {
	return fmt.Sprintf("%s%06d%s%s", marker, origin, fingerprint(text), marker)
}

func fingerprint(text string) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text))
	return strconv.FormatUint(hash.Sum64()%1e14, 10)
}

// shadow returns value with each untrusted string replaced, and the origin of
// one of them, or -1.
func (g *guard) shadow(value any) (shadowed any, origin int) {
	origin = -1
	if len(g.origins) == 0 {
		return value, origin
	}
	shadowed = mapStrings(value, func(text string, isKey bool) string {
		// A plain key is harmless, and keeping it keeps lookups and key order.
		if isKey && isPlain(text) {
			return text
		}
		entry, untrusted := g.shadows.find(text)
		if !untrusted {
			return text
		}
		g.origins[entry.origin].seen = true
		origin = g.worse(origin, entry.origin)
		return entry.shadow
	})
	return shadowed, origin
}

// worse picks the origin to blame. It ends up in messages, so the order of the arguments must not matter.
func (g *guard) worse(a, b int) int {
	switch {
	case a < 0 || b < 0:
		return max(a, b)
	case g.origins[a].unsafeInChart == g.origins[b].unsafeInChart:
		return min(a, b)
	case g.origins[a].unsafeInChart:
		return a
	}
	return b
}

// originsIn yields the origin of each token in a shadow.
func (g *guard) originsIn(shadow string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := shadow; ; {
			var found bool
			if _, rest, found = strings.Cut(rest, marker); !found || len(rest) < 6 {
				return
			}
			if origin, err := strconv.Atoi(rest[:6]); err == nil && origin >= 0 && origin < len(g.origins) && !yield(origin) {
				return
			}
		}
	}
}

func (g *guard) hasToken(shadow string) bool {
	for range g.originsIn(shadow) {
		return true
	}
	return false
}

func isToken(text string) bool { return text != "" && tokenPattern.FindString(text) == text }

// isPlain reports whether text means nothing to YAML wherever it stands.
func isPlain(text string) bool {
	for i, c := range []byte(text) {
		word := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
		if !word && (i == 0 || c != '-' && c != '.' && c != '/') {
			return false
		}
	}
	return true
}

// mapStrings copies value with each string passed through change. It knows the
// containers that JSON and Sprig produce.
func mapStrings(value any, change func(text string, isKey bool) string) any {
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
		changed[i], _ = mapStrings(item, change).(T)
	}
	return changed
}

func mapMembers[T any](members map[string]T, change func(string, bool) string) map[string]T {
	if members == nil {
		return nil
	}
	changed := make(map[string]T, len(members))
	for key, member := range members {
		changed[change(key, true)], _ = mapStrings(member, change).(T)
	}
	return changed
}
