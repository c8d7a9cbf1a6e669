// Package jsonvalue reads and prints decoded JSON without losing a digit.
//
// A value is nil, a bool, a string, an int64, a float64, a json.Number for a
// number that neither can hold, a []any or a map[string]any.
package jsonvalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// Decode parses one JSON value. It rounds a fraction to a float64, as the API server does.
func Decode(data []byte) (any, error) { return decode(data, Number) }

// DecodeExact is Decode that rounds nothing.
func DecodeExact(data []byte) (any, error) {
	return decode(data, func(text string) any {
		if number := Number(text); significantDigits(Text(number)) == significantDigits(text) {
			return number
		}
		return json.Number(text)
	})
}

func significantDigits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}

func decode(data []byte, convert func(number string) any) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text after the JSON value")
	}
	return Map(value, func(scalar any) any {
		if number, ok := scalar.(json.Number); ok {
			return convert(number.String())
		}
		return scalar
	}), nil
}

// Number converts text that strconv.ParseFloat accepts to the narrowest exact form.
func Number(text string) any {
	if integer, err := strconv.ParseInt(text, 10, 64); err == nil {
		return integer
	}
	if sign, digits := cutSign(text); digits != "" && strings.Trim(digits, "0123456789") == "" {
		return json.Number(sign + strings.TrimLeft(digits, "0"))
	}
	float, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return json.Number(text)
	case float != math.Trunc(float):
		return float
	case math.Abs(float) < math.MaxInt64:
		return int64(float)
	}
	return json.Number(Text(float))
}

func cutSign(text string) (sign, rest string) {
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		return "-", rest
	}
	return "", strings.TrimPrefix(text, "+")
}

// Encode gives compact JSON without HTML escapes.
func Encode(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), nil
}

// Text prints a scalar bare, and anything else as compact JSON.
func Text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	data, err := Encode(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(data)
}

// Map returns a deep copy of value with every scalar passed through change.
func Map(value any, change func(scalar any) any) any {
	switch value := value.(type) {
	case map[string]any:
		changed := make(map[string]any, len(value))
		for key, member := range value {
			changed[key] = Map(member, change)
		}
		return changed
	case []any:
		changed := make([]any, len(value))
		for i, item := range value {
			changed[i] = Map(item, change)
		}
		return changed
	}
	return change(value)
}

// Walk calls visit with every scalar of value, and with every map key.
func Walk(value any, visit func(scalar any, isKey bool)) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			visit(key, true)
			Walk(member, visit)
		}
	case []any:
		for _, item := range value {
			Walk(item, visit)
		}
	default:
		visit(value, false)
	}
}
