package render

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var verb = regexp.MustCompile(`%[-+# 0-9.]*(?s:.)`)

// forVerbs gives each verb of printf the reading that it needs, so that %s and %d both take a number.
func forVerbs(given []any) []any {
	format, _ := asWritten(given[0]).(string)
	args, next := slices.Clone(given), 1
	for _, directive := range verb.FindAllString(format, -1) {
		letter := directive[len(directive)-1]
		// After an index or a star, verbs and arguments no longer go in step.
		if next == len(args) || letter == '[' || letter == '*' {
			break
		}
		if letter != '%' {
			args[next] = forVerb(letter, args[next])
			next++
		}
	}
	return args
}

func forVerb(letter byte, arg any) any {
	value := asValue(arg)
	switch {
	case !isBoolOrNumber(value):
		return arg
	case letter == 's':
		return printed(asWritten(arg))
	case letter == 't' || letter == 'd':
		return value
	case strings.IndexByte("eEfFgG", letter) >= 0:
		if fraction, err := strconv.ParseFloat(printed(value), 64); err == nil {
			return fraction
		}
	}
	return arg
}
