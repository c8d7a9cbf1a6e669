package render

import (
	"encoding/json"
	"errors"
	"math/big"
	"reflect"
	"slices"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// operation gives a new number from two.
type operation func(a, b *big.Rat) *big.Rat

// operations are the exact forms of Sprig's functions for integers.
var operations = map[string]operation{
	"add":     sum,
	"add1":    sum,
	"sub":     difference,
	"mul":     product,
	"div":     wholeQuotient,
	"mod":     func(a, b *big.Rat) *big.Rat { return difference(a, product(b, wholeQuotient(a, b))) },
	"max":     larger,
	"biggest": larger,
	"min":     func(a, b *big.Rat) *big.Rat { return slices.MinFunc([]*big.Rat{a, b}, (*big.Rat).Cmp) },
}

func sum(a, b *big.Rat) *big.Rat { return new(big.Rat).Add(a, b) }

func difference(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }

func product(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }

func larger(a, b *big.Rat) *big.Rat { return slices.MaxFunc([]*big.Rat{a, b}, (*big.Rat).Cmp) }

func wholeQuotient(a, b *big.Rat) *big.Rat {
	if b.Sign() == 0 {
		// text/template turns this into the call's error, as it does for Sprig's div.
		panic(errors.New("division by zero"))
	}
	quotient := new(big.Rat).Quo(a, b)
	return new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
}

// asDeclaredNumber marks a number that Sprig would cut to an int64. Other fractions stay unmarked, since templates count on that cut.
func asDeclaredNumber(value any) any {
	switch value.(type) {
	case float64, json.Number:
		return decimal(jsonvalue.Text(value))
	}
	return value
}

// asOperand is asValue that keeps a declared number known.
func asOperand(value any) any {
	switch value := value.(type) {
	case decimal:
		return value
	case numberText:
		return asDeclaredNumber(value.number())
	}
	return asValue(value)
}

func isDecimal(value any) bool {
	_, is := value.(decimal)
	return is
}

// calculating leaves a call to Sprig, unless an operand is a decimal.
func (e *execution) calculating(name string, sprigs any) templateFunction {
	function := reflect.ValueOf(sprigs)
	return func(given ...any) (any, error) {
		operands, err := e.input.arguments(name, function.Type(), given)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(operands, isDecimal) {
			return call(function, operands)
		}
		if name == "add1" {
			operands = append(operands, 1)
		}
		return calculate(operations[name], operands), nil
	}
}

func calculate(operate operation, operands []any) any {
	result := exactOperand(operands[0])
	for _, operand := range operands[1:] {
		result = operate(result, exactOperand(operand))
	}
	if result.IsInt() && result.Num().IsInt64() {
		return result.Num().Int64()
	}
	digits, _ := result.FloatPrec()
	return decimal(result.FloatString(digits))
}

// exactOperand takes a fraction by its decimal digits, so that three times 0.1 is 0.3.
func exactOperand(operand any) *big.Rat {
	if text, isText := operand.(string); isText && spellsNumber(text) {
		operand = numberText(text)
	}
	operand = asValue(operand)
	if number := exactNumber(asDigits(operand)); number != nil {
		return number
	}
	// Sprig has a reading for what is no number, such as 0 for an unset parameter.
	return big.NewRat(sprigFunctions()["int64"].(func(any) int64)(operand), 1)
}

func asDigits(value any) any {
	if fraction, isFraction := value.(float64); isFraction {
		return json.Number(jsonvalue.Text(fraction))
	}
	return value
}
