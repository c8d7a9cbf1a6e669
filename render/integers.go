package render

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
)

var (
	intType, intListType = reflect.TypeFor[int](), reflect.TypeFor[[]int]()
	anyType, anyListType = reflect.TypeFor[any](), reflect.TypeFor[[]any]()
)

// takingAnyInteger lets a function such as until take a parameter's integer. That is an
// int64, which text/template does not convert for a function that asks for an int.
func takingAnyInteger(function any) any {
	fn := reflect.ValueOf(function)
	asked := slices.Collect(fn.Type().Ins())
	taken := slices.Clone(asked)
	for i, parameter := range asked {
		if parameter == intType {
			taken[i] = anyType
		} else if parameter == intListType && fn.Type().IsVariadic() {
			taken[i] = anyListType
		}
	}
	if slices.Equal(asked, taken) {
		return function
	}
	signature := reflect.FuncOf(taken, slices.Collect(fn.Type().Outs()), fn.Type().IsVariadic())
	return reflect.MakeFunc(signature, func(given []reflect.Value) []reflect.Value {
		args := slices.Clone(given)
		for i, arg := range given {
			if asked[i] == intType {
				args[i] = reflect.ValueOf(mustBeInt(arg.Interface()))
			} else if asked[i] != taken[i] {
				var list []int
				for _, item := range arg.Interface().([]any) {
					list = append(list, mustBeInt(item))
				}
				args[i] = reflect.ValueOf(list)
			}
		}
		if signature.IsVariadic() {
			return fn.CallSlice(args)
		}
		return fn.Call(args)
	}).Interface()
}

// mustBeInt panics, which text/template turns into the call's error. The error quotes no value, since it may be from a Secret.
func mustBeInt(value any) int {
	switch number := value.(type) {
	case nil:
		// These are text/template's own words, by which a dry run knows a missing key.
		panic(errors.New("invalid value; expected int"))
	case int:
		return number
	case int64:
		return int(number)
	case float64:
		// A literal such as 1e3 arrives in this form.
		if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
			return int(number)
		}
	}
	panic(fmt.Errorf("wrong type for value; expected int; got %T", value))
}
