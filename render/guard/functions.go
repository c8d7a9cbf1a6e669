package guard

import (
	"errors"
	"reflect"
	"strings"
	"unicode/utf8"
)

// derivation gives the strings in a function's result their shadows.
type derivation func(g *Guard, call call, result any) (any, error)

// derivationOf is nil for a function that makes no new strings.
func derivationOf(name string, function any) derivation {
	switch name {
	case "fromYaml", "fromJson", "mustFromJson":
		return (*Guard).deriveParsed
	case "split", "splitn", "splitList", "regexSplit", "mustRegexSplit", "regexFindAll", "mustRegexFindAll", "urlParse", "buildCustomCert":
		return (*Guard).derivePieces
	case "toStrings", "sortAlpha":
		return (*Guard).deriveItems
	case "shuffle", "bcrypt", "htpasswd", "encryptAES", "genPrivateKey":
		// Each call of these is recorded, so none is made with shadows.
		return (*Guard).deriveWhole
	case "kindOf", "typeOf":
		return nil
	}
	if reflect.TypeOf(function).Out(0).Kind() != reflect.String {
		return nil
	}
	return (*Guard).deriveString
}

// HandsOn reports whether a function only hands on the strings that it was given, shadows and all.
func HandsOn(name string, function any) bool { return derivationOf(name, function) == nil }

// Follow wraps a function that makes new strings, so that they get shadows.
func (g *Guard) Follow(name string, function any) any {
	fn, derive := reflect.ValueOf(function), derivationOf(name, function)
	if derive == nil {
		return function
	}
	return reflect.MakeFunc(fn.Type(), func(args []reflect.Value) []reflect.Value {
		call := g.newCall(name, fn, args)
		results := call.with(args)
		if call.origin < 0 || failed(results) || results[0].Interface() == nil {
			return results
		}
		derived, err := derive(g, call, results[0].Interface())
		if err != nil {
			// text/template turns this into the call's error; not every function returns one.
			panic(err)
		}
		results[0] = reflect.ValueOf(derived).Convert(fn.Type().Out(0))
		return results
	}).Interface()
}

// call is a function with its arguments and their shadows.
type call struct {
	fn            reflect.Value
	args, shadows []reflect.Value
	origin        int
	// counted is set if an integer argument is untrusted. No token can stand in for it.
	counted bool
}

func (g *Guard) newCall(name string, fn reflect.Value, args []reflect.Value) call {
	c := call{fn: fn, args: args, origin: -1}
	for _, arg := range args {
		switch shadow, origin := g.Shadow(arg.Interface()); {
		case origin < 0:
		case !arg.CanInt():
			arg, c.origin = reflect.ValueOf(shadow), g.Worse(c.origin, origin)
		case name != "indent" && name != "nindent":
			// The width of an indent gives only spaces. Any other integer may decide the text.
			c.counted, c.origin = true, g.Worse(c.origin, origin)
		}
		c.shadows = append(c.shadows, arg)
	}
	return c
}

func (c call) with(args []reflect.Value) []reflect.Value {
	if c.fn.Type().IsVariadic() {
		return c.fn.CallSlice(args)
	}
	return c.fn.Call(args)
}

// shadowResult is nil when the function cannot work on tokens.
func (c call) shadowResult() (result any) {
	if c.counted {
		return nil
	}
	defer func() { _ = recover() }()
	if results := c.with(c.shadows); !failed(results) {
		return results[0].Interface()
	}
	return nil
}

func failed(results []reflect.Value) bool { return len(results) == 2 && !results[1].IsNil() }

func (g *Guard) deriveWhole(call call, result any) (any, error) {
	return g.pair(result.(string), "", call.origin), nil
}

func (g *Guard) deriveString(call call, result any) (any, error) {
	text, shadow := result.(string), ""
	if !IsPlain(text) {
		shadow, _ = call.shadowResult().(string)
	}
	return g.pair(text, shadow, call.origin), nil
}

// pair remembers a derived string. If the function destroyed the tokens, as a
// decoder or a hash does, the whole result is untrusted.
func (g *Guard) pair(text, shadow string, origin int) string {
	if text != shadow && (!g.hasToken(shadow) || !utf8.ValidString(shadow)) {
		shadow = g.token(text, origin)
	}
	return g.shadows.remember(text, shadow, origin)
}

// derivePieces keeps the provider's own lines trusted when a template splits
// its own text, and distrusts the pieces of anything else.
func (g *Guard) derivePieces(call call, result any) (any, error) {
	pieces, isList := result.([]string)
	shadows, _ := call.shadowResult().([]string)
	if !isList || len(pieces) != len(shadows) {
		return g.Distrust(result, call.origin), nil
	}
	paired := make([]string, len(pieces))
	for i, piece := range pieces {
		paired[i] = g.pair(piece, shadows[i], call.origin)
	}
	return paired, nil
}

// deriveItems distrusts only the items that were not strings already. Pairing
// by position would not do, since tokens sort differently.
func (g *Guard) deriveItems(call call, result any) (any, error) {
	given := map[identity]bool{}
	MapStrings(call.args[0].Interface(), func(text string, _ bool) string {
		given[g.shadows.identify(text)] = true
		return text
	})
	return MapStrings(result, func(text string, _ bool) string {
		if given[g.shadows.identify(text)] {
			return text
		}
		return g.pair(text, "", call.origin)
	}), nil
}

// deriveParsed lets a provider parse a whole value, but not text of its own
// that a value has restructured.
func (g *Guard) deriveParsed(call call, result any) (any, error) {
	if g.Traces() {
		return g.DistrustDiffering(result, call.shadowResult(), call.origin), nil
	}
	text, shadow := call.args[0].String(), call.shadows[0].String()
	if !IsToken(strings.TrimSpace(shadow)) && Reshaped(text, shadow, true) != 0 {
		return nil, errors.New(g.origins[call.origin].Name + MustStayData)
	}
	return g.Distrust(result, call.origin), nil
}
