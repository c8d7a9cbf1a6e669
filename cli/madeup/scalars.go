package madeup

import (
	"cmp"
	"encoding/base64"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/constraints"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// maxLength bounds one string.
const maxLength = 1 << 16

// commonTexts are what templates decode, split and compare. After them come the other formats that a schema can ask for.
var commonTexts = []string{
	"true", "example.com:8080", "https://example.com/path", `{"name":"example"}`, "1.2.3", "192.0.2.0/24", "1h", "example.com",
	"1Gi", "192.0.2.1", "2001:db8::1", "user@example.com", "2030-01-02T03:04:05Z", "2030-01-02", "02:00:00:00:00:01", "0 3 * * *",
	"11111111-1111-4111-8111-111111111111", "11111111-1111-3111-8111-111111111111", "11111111-1111-5111-8111-111111111111",
	"111111111111111111111111", "0306406152", "9780306406157", "4111111111111111", "111-11-1111", "#111111", "rgb(1,1,1)",
}

// scalarsOf returns those that pass a schema and the parameter's own constraints. Merged is the schema with some of its branches.
func (m *maker) scalarsOf(s, merged schema, serial int) []any {
	key := jsonvalue.Text([]any{s, merged, serial, m.hints.Least})
	if known, found := m.scalars[key]; found {
		return known
	}
	// A Template with a faulty pattern has no value that passes.
	pattern, _ := constraints.Pattern(m.definition)
	var passing []any
	fits := m.judgeOf(s)
	for _, option := range m.options(merged, serial) {
		if len(passing) == orderlyRounds && len(m.literals) == 0 {
			break
		}
		if (!isScalar(option) || !slices.Contains(passing, option) && constraints.Broken(m.definition, pattern, option) == "") && fits(option) {
			passing = append(passing, option)
		}
	}
	m.scalars[key] = passing
	return passing
}

// judgeOf holds a value against a part of the parameter's schema, by making that the items of a list.
func (m *maker) judgeOf(s schema) func(any) bool {
	if m.definition.Schema == nil || s.Type == "" && !s.XIntOrString {
		return func(any) bool { return true }
	}
	s.Default = nil
	list := Override("", map[string]any{"maxItems": 1, "items": s}).Value
	return func(value any) bool {
		return passes(api.ParameterDefinition{Name: "part", Type: api.TypeArray, Schema: list}, []any{value})
	}
}

func (m *maker) options(s schema, serial int) (options []any) {
	for _, allowed := range s.Enum {
		options = append(options, decoded(allowed))
	}
	if len(options) > 0 {
		return rotated(options, serial)
	}
	texts := rotated(m.definition.Enum, serial)
	if len(texts) == 0 {
		texts = m.textsFor(s, serial)
	}
	for _, text := range texts {
		options = append(options, m.typed(text, s)...)
	}
	return options
}

func rotated[T any](items []T, by int) []T {
	if len(items) == 0 {
		return nil
	}
	return slices.Concat(items[by%len(items):], items[:by%len(items)])
}

// typed returns the forms that a text may take under a schema.
func (m *maker) typed(text string, s schema) []any {
	var native any
	if _, isNumber := constraints.Number(text); isNumber && s.Type != "boolean" {
		native, _ = jsonvalue.Decode([]byte(text))
	} else if text == "true" || text == "false" {
		native = text == "true"
	}
	isWholeValue := m.definition.Type != api.TypeArray && m.definition.Type != api.TypeObject
	switch {
	case s.Type == "string":
		return []any{text}
	case native != nil && jsonvalue.Text(native) == text:
		if s.XIntOrString {
			return []any{native, text}
		}
		if s.Type == "" && !isWholeValue {
			return []any{text, native}
		}
		if s.Type != "" {
			return []any{native}
		}
	case !isWholeValue && s.Type != "":
		return nil
	}
	return []any{text}
}

func (m *maker) textsFor(s schema, serial int) []string {
	switch s.Type {
	case "boolean", string(api.TypeBool):
		if m.hints.Least {
			serial++
		}
		return slices.Concat(rotated([]string{"true", "false"}, serial), samples(m.definition.Pattern, 0, serial))
	case "integer", "number":
		return slices.Concat(m.numbers(s, serial), samples(m.definition.Pattern, 0, serial))
	}
	word := m.hints.Word
	if serial > 0 {
		word += strconv.Itoa(serial + 1)
	}
	least := int(min(max(ptr.Deref(s.MinLength, 0), 0), maxLength))
	fitted := ofLength(word, int(min(int64(max(len(word), least)), max(ptr.Deref(s.MaxLength, maxLength), 0))))
	texts := slices.Concat([]string{fitted}, samples(m.definition.Pattern, least, serial), samples(s.Pattern, least, serial))
	if m.definition.Minimum != nil || m.definition.Maximum != nil {
		texts = append(texts, m.numbers(s, serial)...)
	}
	texts = append(texts, strconv.Itoa(serial+1))
	for _, literal := range slices.Concat(m.hints.Texts, m.literals) {
		texts = append(texts, literal, word+literal, literal+word)
	}
	texts = slices.Concat(texts, []string{base64.StdEncoding.EncodeToString([]byte(fitted))}, commonTexts)
	for _, literal := range m.literals {
		// A rule may ask for a size, or for a match.
		if size, err := strconv.Atoi(literal); err == nil && size < maxLength {
			texts = append(texts, ofLength(word, size), ofLength(word, size+1))
		}
		texts = append(texts, samples(literal, least, serial)...)
	}
	return texts
}

// ofLength keeps the end of a word that it cuts, where a serial stands.
func ofLength(word string, length int) string {
	if length < len(word) {
		return word[len(word)-length:]
	}
	return word + strings.Repeat("x", length-len(word))
}

// numbers starts with small whole ones, which also serve as ports and counts.
func (m *maker) numbers(s schema, serial int) (texts []string) {
	least := max(ptr.Deref(s.Minimum, math.Inf(-1)), ptr.Deref(m.definition.Minimum, math.Inf(-1)))
	most := min(ptr.Deref(s.Maximum, math.Inf(1)), ptr.Deref(m.definition.Maximum, math.Inf(1)))
	step := ptr.Deref(s.MultipleOf, 1)
	offset := float64(serial) * step
	lowest, highest := math.Ceil(least/step)*step+offset, math.Floor(most/step)*step-offset
	values := []float64{step + offset, 2*step + offset}
	if least > step {
		values = append(values, lowest, lowest+step)
	}
	values = append(values, 80, 8080, highest, highest-step, lowest, lowest+step, least+(most-least)/float64(serial+2), least, most)
	for _, literal := range slices.Concat(m.hints.Texts, m.literals) {
		if value, isNumber := constraints.Number(literal); isNumber {
			values = append(values, value, value+1, value-1)
		}
	}
	for _, value := range values {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			texts = append(texts, strconv.FormatFloat(cmp.Or(value, 0), 'f', -1, 64))
		}
	}
	return texts
}

var literal = regexp.MustCompile(`'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|\b(\d+(?:\.\d+)?)\b`)

// literalsIn returns the strings and numbers of an expression, in CEL or in a template.
func literalsIn(expression string) (found []string) {
	for _, match := range literal.FindAllStringSubmatch(expression, -1) {
		if text := strings.ReplaceAll(cmp.Or(match[1:]...), `\\`, `\`); text != "" && !slices.Contains(found, text) {
			found = append(found, text)
		}
	}
	return found
}

func ruleLiterals(definition api.ParameterDefinition) []string {
	if definition.Schema == nil {
		return nil
	}
	var rules []string
	var collect func(value any)
	collect = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				collect(item)
			}
		case map[string]any:
			if rule, isRule := value["rule"].(string); isRule {
				rules = append(rules, rule)
			}
			for _, member := range value {
				collect(member)
			}
		}
	}
	collect(decoded(*definition.Schema))
	slices.Sort(rules)
	return literalsIn(strings.Join(rules, "\n"))
}
