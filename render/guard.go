package render

import (
	"fmt"
	"hash/maphash"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/internal/object"
)

// The guard keeps untrusted strings data. While a template runs, it gives each
// of them a shadow: a harmless token, carried through every function that the
// string passes. The template thus prints two texts along the same branches.
// If they parse to different shapes, a value has become structure.
type guard struct {
	watches func(origin string) bool
	origins []origin
	// shadows is keyed by address as well as content: the output of toYaml can
	// equal an untrusted string, and must not be mistaken for it.
	shadows map[identity]string
	seed    maphash.Seed
	tokens  int
}

// origin is where an untrusted string entered.
type origin struct {
	name string
	// unsafeInChart marks an annotation that a tenant may not pass to a chart.
	unsafeInChart bool
}

type identity struct {
	address uintptr
	hash    uint64
}

// marker is in every token. It is a printable letter without case, so quoting
// and most string functions leave it alone.
const marker = "ᚠ"

var tokenPattern = regexp.MustCompile(marker + `(\d{6})\d*` + marker)

func newGuard(watches func(origin string) bool) *guard {
	return &guard{watches: watches, shadows: map[identity]string{}, seed: maphash.MakeSeed()}
}

// context copies the input for a template, which may change it.
func (g *guard) context(in Input) map[string]any {
	parameters := make(map[string]any, len(in.Parameters))
	for _, parameter := range in.Parameters {
		parameters[parameter.Name] = g.admit(parameter.Data, parameter.Untrusted, origin{name: fmt.Sprintf("parameter %q", parameter.Name)})
	}
	metadata := func(noun string, entries map[string]string) map[string]any {
		admitted := make(map[string]any, len(entries))
		for key, value := range entries {
			admitted[key] = g.admit(value, true, origin{name: fmt.Sprintf("instance %s %q", noun, key), unsafeInChart: object.UnsafeInChart(value)})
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

// distrust gives every string in value a token of its own.
func (g *guard) distrust(value any, origin int) any {
	return mapStrings(value, func(text string, _ bool) string { return g.remember(text, g.token(origin)) })
}

func (g *guard) token(origin int) string {
	g.tokens++
	return fmt.Sprintf("%s%06d%d%s", marker, origin, g.tokens, marker)
}

// remember returns a copy of text that has the given shadow.
func (g *guard) remember(text, shadow string) string {
	if text == "" || text == shadow {
		return text
	}
	text = strings.Clone(text)
	g.shadows[g.identify(text)] = shadow
	return text
}

func (g *guard) identify(text string) identity {
	return identity{address: reflect.ValueOf(text).Pointer(), hash: maphash.String(g.seed, text)}
}

// shadow returns value with each untrusted string replaced, and the origin of
// one of them, or -1.
func (g *guard) shadow(value any) (shadowed any, origin int) {
	origin = -1
	if len(g.shadows) == 0 {
		return value, origin
	}
	shadowed = mapStrings(value, func(text string, isKey bool) string {
		shadow, untrusted := g.shadows[g.identify(text)]
		// A plain key is harmless, and keeping it keeps lookups and key order.
		if !untrusted || isKey && isPlain(text) {
			return text
		}
		for _, found := range g.originsIn(shadow) {
			origin = g.worse(origin, found)
		}
		return shadow
	})
	return shadowed, origin
}

func (g *guard) worse(a, b int) int {
	if a < 0 || b >= 0 && g.origins[b].unsafeInChart {
		return b
	}
	return a
}

// originsIn returns the origins whose tokens are in a shadow.
func (g *guard) originsIn(shadow string) (origins []int) {
	for rest := shadow; ; {
		var found bool
		if _, rest, found = strings.Cut(rest, marker); !found || len(rest) < 6 {
			return origins
		}
		origin, err := strconv.Atoi(rest[:6])
		if err == nil && origin >= 0 && origin < len(g.origins) && !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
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
	return value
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
