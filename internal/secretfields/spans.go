package secretfields

import (
	"regexp"
	"strings"

	"github.com/templet-io/templet/api"
)

// maxSpans bounds what one field adds to the status.
const maxSpans = 8

// wordOrGap cuts a text into words and what is between them.
var wordOrGap = regexp.MustCompile(`[\pL\pN]+|[^\pL\pN]+`)

// spans gives a field once for each stretch that differs from its decoy, so that the author's text between two values is in none.
// Where the two do not line up, one stretch has every difference.
func spans(path, text, decoy string) []api.SecretField {
	prefix, suffix := sharedEnds(text, decoy)
	whole := []api.SecretField{{Path: path, Prefix: prefix, Suffix: suffix}}
	cut := func(text string) []string { return wordOrGap.FindAllString(text[prefix:len(text)-int(suffix)], -1) }
	own, others := cut(text), cut(decoy)
	if len(own) != len(others) {
		return whole
	}
	var fields []api.SecretField
	at, isOpen := prefix, false
	for i, part := range own {
		end := at + int32(len(part))
		if part != others[i] {
			if !isOpen {
				fields, isOpen = append(fields, api.SecretField{Path: path, Prefix: at}), true
			}
			fields[len(fields)-1].Suffix = int32(len(text)) - end
		} else if strings.ContainsFunc(part, isAlphanumeric) {
			isOpen = false
		}
		at = end
	}
	if len(fields) == 0 || len(fields) > maxSpans {
		return whole
	}
	return fields
}

// sharedEnds measures the template's own text around a value.
func sharedEnds(text, decoy string) (prefix, suffix int32) {
	for text != "" && decoy != "" && text[0] == decoy[0] {
		text, decoy, prefix = text[1:], decoy[1:], prefix+1
	}
	for text != "" && decoy != "" && text[len(text)-1] == decoy[len(decoy)-1] {
		text, decoy, suffix = text[:len(text)-1], decoy[:len(decoy)-1], suffix+1
	}
	return prefix, suffix
}
