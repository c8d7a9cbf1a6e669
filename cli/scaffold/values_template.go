package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// entry is one line of a valuesTemplate, under the keys that lead to it.
type entry struct {
	// keys are as YAML writes them.
	keys path
	// value and condition are pipelines. Without a condition the line is always there.
	value, condition string
}

// valuesTemplate gives the chart each parameter, except where it would then not see its own default.
func valuesTemplate(parameters []*parameter) string {
	var entries []entry
	for _, p := range slices.SortedStableFunc(slices.Values(parameters), func(a, b *parameter) int { return slices.Compare(a.at, b.at) }) {
		entries = append(entries, p.entries(parameters)...)
	}
	var text strings.Builder
	writeEntries(&text, entries, 0, "")
	return text.String()
}

// entries has one line, unless other parameters lie inside this one. Then each map on the way to them is merged with their keys.
func (p *parameter) entries(all []*parameter) (entries []entry) {
	variable := ".parameters." + p.Name
	var opened []path
	for _, inner := range all {
		for end := len(p.at); inner.at.isInside(p.at) && end < len(inner.at); end++ {
			at := inner.at[:end]
			isTaken := func(other *parameter) bool { return other.at.isInside(p.at) && at.startsWith(other.at) }
			if !slices.ContainsFunc(all, isTaken) && !slices.ContainsFunc(opened, func(other path) bool { return slices.Equal(other, at) }) {
				opened = append(opened, at)
			}
		}
	}
	for _, at := range opened {
		members := variable
		if len(at) > len(p.at) {
			members = fmt.Sprintf("dig %s (dict) %s", strings.Join(mapped(at[len(p.at):], strconv.Quote), " "), variable)
		}
		entries = append(entries, entry{keys: append(mapped(at, asYAMLKey), "<<"), value: members + " | toJson", condition: p.condition()})
	}
	if entries != nil {
		return entries
	}
	value := variable + " | toJson"
	if p.isLoose {
		// A slot of its own reads 3 as a number and true as a boolean, as Helm's --set does.
		value = variable
	}
	return []entry{{keys: mapped(p.at, asYAMLKey), value: value, condition: p.condition()}}
}

// condition is true when the chart needs to be told of the parameter's value.
func (p *parameter) condition() string {
	variable, value := ".parameters."+p.Name, p.defaultValue()
	switch of := typeOf(value); {
	case p.Required, of != typeNull && p.defaultPasses:
		return ""
	case of == typeNull && p.isCollection():
		return variable
	case of == typeNull:
		return "ne " + variable + ` ""`
	case of == typeString:
		return "ne " + variable + " " + strconv.Quote(jsonvalue.Text(value))
	case p.of == typeInteger, p.of == typeBoolean:
		return "ne " + variable + " " + jsonvalue.Text(value)
	}
	return fmt.Sprintf("ne (toJson %s) (toJson (fromJson %s))", variable, asGoString(jsonvalue.Text(value)))
}

// writeEntries puts a key under the conditions of the lines below it, since a key with nothing below it is a null, by which Helm deletes.
func writeEntries(text *strings.Builder, entries []entry, depth int, holding string) {
	indent := strings.Repeat("  ", depth)
	for len(entries) > 0 {
		head := entries[0]
		isElsewhere := func(e entry) bool { return e.keys[depth] != head.keys[depth] }
		below := slices.DeleteFunc(slices.Clone(entries), isElsewhere)
		entries = slices.DeleteFunc(entries, func(e entry) bool { return !isElsewhere(e) })
		condition := anyCondition(below)
		if condition != holding {
			fmt.Fprintf(text, "%s{{- if %s }}\n", indent, condition)
		}
		if len(head.keys) == depth+1 {
			fmt.Fprintf(text, "%s%s: {{ %s }}\n", indent, head.keys[depth], head.value)
		} else {
			fmt.Fprintf(text, "%s%s:\n", indent, head.keys[depth])
			writeEntries(text, below, depth+1, condition)
		}
		if condition != holding {
			fmt.Fprintf(text, "%s{{- end }}\n", indent)
		}
	}
}

func anyCondition(entries []entry) string {
	conditions := slices.Compact(slices.Sorted(slices.Values(mapped(entries, func(e entry) string { return e.condition }))))
	if len(conditions) == 1 || conditions[0] == "" {
		return conditions[0]
	}
	return "or (" + strings.Join(conditions, ") (") + ")"
}

var plainKey = regexp.MustCompile(`^[A-Za-z_][\w./-]*$`)

// asYAMLKey escapes a brace, which could start an action.
func asYAMLKey(key string) string {
	if plainKey.MatchString(key) {
		return key
	}
	return strings.ReplaceAll(strconv.Quote(key), "{", `\x7b`)
}

func asGoString(text string) string {
	if strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}
