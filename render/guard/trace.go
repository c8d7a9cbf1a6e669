package guard

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
)

// trace is what a tracer knows beyond a guard.
type trace struct {
	// texts has what each token stands for.
	texts map[string]string
	// computed has the origin of each value that has no address to be known by, under its text.
	computed map[string]int
}

// NewTracer returns a guard that tells where values land. So it also shadows what
// cannot harm YAML: plain words, keys, numbers, and what is parsed into a time or a version.
//
// A number is known only by its value. An equal one of the template's own is therefore taken for it.
func NewTracer() *Guard {
	g := New(func(string) bool { return true })
	g.trace = &trace{texts: map[string]string{}, computed: map[string]int{}}
	return g
}

// Traces reports whether the guard is a tracer.
func (g *Guard) Traces() bool { return g.trace != nil }

// Spread gives a function's result the origin of its arguments, if the result is no string and so has no shadow.
func (g *Guard) Spread(args []any, result any) {
	if _, isRange := result.([]int); !isRange && !isComputed(result) {
		return
	}
	if _, origin := g.Shadow(args); origin >= 0 {
		g.noteComputed(result, origin)
		g.noteParts(result, origin)
	}
}

func (g *Guard) noteComputed(value any, origin int) {
	mapComputed(value, func(computed any) any {
		if _, known := g.trace.computed[textOf(computed)]; !known {
			g.trace.computed[textOf(computed)] = origin
		}
		return computed
	})
}

// noteParts notes what a template can get from a value's methods, such as the Prerelease of a version.
func (g *Guard) noteParts(value any, origin int) {
	receiver := reflect.ValueOf(value)
	if receiver.Kind() == reflect.Pointer && receiver.IsNil() {
		return
	}
	for i := range receiver.NumMethod() {
		method := receiver.Method(i)
		if signature := method.Type(); signature.NumIn() > 0 || signature.NumOut() != 1 {
			continue
		}
		if part := textOf(method.Call(nil)[0].Interface()); part != "" {
			g.trace.computed[part] = origin
		}
	}
}

// shadowComputed is the tracer's part of Shadow.
func (g *Guard) shadowComputed(value any, origin int) (any, int) {
	if len(g.trace.computed) == 0 {
		return value, origin
	}
	shadow := func(computed any) any {
		from, found := g.trace.computed[textOf(computed)]
		if !found {
			return computed
		}
		origin = g.Worse(origin, from)
		return g.token(textOf(computed), from)
	}
	// A function that asks for a string is given a number as one.
	value = MapStrings(value, func(text string, _ bool) string { return shadow(text).(string) })
	value = mapComputed(value, shadow)
	return value, origin
}

func isComputed(value any) bool {
	_, isDigits := value.(json.Number)
	v := reflect.ValueOf(value)
	return isDigits || v.CanInt() || v.CanUint() || v.CanFloat() || v.Kind() == reflect.Struct || v.Kind() == reflect.Pointer
}

func textOf(value any) string {
	if number, isFloat := value.(float64); isFloat {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// mapComputed copies value with each number, time and version passed through change.
func mapComputed(value any, change func(any) any) any {
	switch value := value.(type) {
	case []int:
		return mapComputedItems(value, change)
	case []any:
		return mapComputedItems(value, change)
	case [][]any:
		return mapComputedItems(value, change)
	case map[string]any:
		members := make(map[string]any, len(value))
		for key, member := range value {
			members[key] = mapComputed(member, change)
		}
		return members
	}
	if isComputed(value) {
		return change(value)
	}
	return value
}

func mapComputedItems[T any](items []T, change func(any) any) []any {
	changed := make([]any, len(items))
	for i, item := range items {
		changed[i] = mapComputed(item, change)
	}
	return changed
}

// OriginIn names the origin of a token in a shadow, or is empty.
func (g *Guard) OriginIn(shadow any) string {
	if origin := g.firstOrigin(fmt.Sprint(shadow)); origin >= 0 {
		return g.origins[origin].Name
	}
	return ""
}

// Fill returns a shadow with each token passed through fill, which gets the text that it stands for.
func (g *Guard) Fill(shadow string, fill func(text, origin string) string) string {
	return tokenPattern.ReplaceAllStringFunc(shadow, func(token string) string { return fill(g.trace.texts[token], g.OriginIn(token)) })
}

// DistrustDiffering distrusts only those parts of a parsed value that its parsed shadow has otherwise.
func (g *Guard) DistrustDiffering(value, shadow any, fallback int) any {
	distrust := func(scalar, shadow any) any {
		if origin := g.firstOrigin(fmt.Sprint(shadow)); origin >= 0 {
			return g.Distrust(scalar, origin)
		}
		return g.Distrust(scalar, fallback)
	}
	return MapDiffering(value, shadow, Change{Scalar: distrust, Key: func(key string, shadow any) string { return distrust(key, shadow).(string) }})
}

// Change replaces the parts of a value. Scalar and Key also get the nearest part of the shadow.
type Change struct {
	Scalar func(scalar, shadow any) any
	Key    func(key string, shadow any) string
	// Items, if set, gets each list after its items are changed, and the list as it was.
	Items func(changed, original []any) []any
}

// MapDiffering copies a JSON value with each key and scalar that its shadow lacks passed through change.
func MapDiffering(value, shadow any, change Change) any {
	switch value := value.(type) {
	case map[string]any:
		return mapDifferingMembers(value, shadow, change)
	case []any:
		shadows, _ := shadow.([]any)
		items := make([]any, len(value))
		for i, item := range value {
			if len(shadows) == len(value) {
				items[i] = MapDiffering(item, shadows[i], change)
			} else {
				items[i] = MapDiffering(item, unpaired{shadow}, change)
			}
		}
		if change.Items != nil {
			return change.Items(items, value)
		}
		return items
	}
	if reflect.DeepEqual(value, shadow) {
		return value
	}
	return change.Scalar(value, shadow)
}

// unpaired holds the shadow of something around a value. No part of the value equals it.
type unpaired struct{ around any }

func mapDifferingMembers(value map[string]any, shadow any, change Change) map[string]any {
	shadows, _ := shadow.(map[string]any)
	tokens := map[string]string{}
	for key := range shadows {
		if IsToken(key) {
			tokens[tokenPattern.FindStringSubmatch(key)[1]] = key
		}
	}
	members := make(map[string]any, len(value))
	for key, member := range value {
		if same, found := shadows[key]; found {
			members[key] = MapDiffering(member, same, change)
		} else if token, found := tokens[fingerprint(key)]; found {
			members[change.Key(key, token)] = MapDiffering(member, shadows[token], change)
		} else {
			members[change.Key(key, unpaired{shadow})] = MapDiffering(member, unpaired{shadow}, change)
		}
	}
	return members
}
