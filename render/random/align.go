package random

import (
	"regexp"
	"slices"
	"strings"
)

// spot is the text of one field, with the spans of its values.
type spot struct {
	text  string
	spans []span
	// words tell the field from the others of its address.
	words []string
	// A rendered one has landings, and a live one a holder.
	landings []landing
	holder   Holder
}

// liveSpots returns the fields of an address in some holders, and in each what stands where the rendered ones have values.
func liveSpots(holders []holder, path string, depth int, rendered []spot) (spots []spot) {
	for _, h := range holders {
		var ofObject []string
		if len(holders) > 1 || len(rendered) > 1 && rendered[0].landings[0].field.object != rendered[1].landings[0].field.object {
			ofObject = word.FindAllString(h.text(), -1)
		}
		for _, f := range h.fields {
			if text, decodes := f.decoded(depth); decodes && Matches(path, f.path) {
				words := slices.Concat(ofObject, word.FindAllString(f.beside, -1))
				spots = append(spots, spot{text: text, spans: align(rendered, text), words: words, holder: h.Holder})
			}
		}
	}
	return spots
}

// pairSpots says what the live fields have for each landing.
func pairSpots(rendered, live []spot, depth int) (seen []sighting) {
	// Only a word that both sides have can tell a value, or tell it from one that is new.
	ours, theirs := wordsIn(rendered), wordsIn(live)
	known := map[string]bool{}
	for _, one := range rendered {
		for _, w := range one.words {
			known[w] = true
		}
	}
	for i := range live {
		live[i].words = slices.DeleteFunc(live[i].words, func(w string) bool { return !known[w] })
	}
	renderedPlaces, renderedValues := placesOf(rendered, ours)
	livePlaces, liveValues := placesOf(live, theirs)
	for i, j := range pairUp(livePlaces, renderedPlaces) {
		if j < 0 {
			continue
		}
		from, to := liveValues[j], renderedValues[i]
		for _, l := range to.spot.landings {
			isWithin := l.depth == depth && to.span.start <= l.span.start && l.span.end <= to.span.end
			if text := from.span.in(from.spot.text); isWithin && text != "" {
				one := sighting{landing: l, Holder: from.spot.holder, text: text, wasLiteral: l.literal}
				one.literal, one.span = l.literal && l.span == to.span, to.span
				seen = append(seen, one)
			}
		}
	}
	return seen
}

func wordsIn(spots []spot) map[string]bool {
	var fixed strings.Builder
	for _, s := range spots {
		fixed.WriteString(strings.Join(between(s.text, s.spans), " ") + " ")
	}
	return wordSet(fixed.String())
}

type valueAt struct {
	spot *spot
	span span
}

func placesOf(spots []spot, counts map[string]bool) (places []Place, values []valueAt) {
	for i, s := range spots {
		for j, near := range nearWords(s.text, s.spans, s.words, counts) {
			places, values = append(places, Place{Near: near}), append(values, valueAt{&spots[i], s.spans[j]})
		}
	}
	return numbered(places), values
}

var (
	pemBlock = regexp.MustCompile(`(?s)-----BEGIN .*?-----END [A-Z ]+-----`)
	// punctuation is what a text has before its first word, line break or end of a list.
	punctuation = regexp.MustCompile(`^[^\pL\pN\n\]]*`)
	// label is the last word before a value, with what follows that word.
	label = regexp.MustCompile(`[\pL\pN_.-]*[^\pL\pN\n]*$`)
)

// align returns where a live text has values.
func align(rendered []spot, live string) (spans []span) {
	for _, s := range rendered {
		if spans, whole := alignWhole(s, live); whole {
			return spans
		}
	}
	// The text around the values has changed. Each is then known by its label, and by the character that ends it.
	patterns := map[string]bool{}
	for _, s := range rendered {
		pieces := between(s.text, s.spans)
		for i, value := range s.spans {
			start := regexp.QuoteMeta(label.FindString(pieces[i][max(len(pieces[i])-reach, 0):]))
			end := regexp.QuoteMeta(string([]rune(pieces[i+1] + "\n")[0]))
			if strings.HasPrefix(value.in(s.text), pemStart) {
				patterns["("+pemBlock.String()+")"] = true
			} else if start == "" {
				patterns[`(?m)^(.+?)(?:`+end+`|$)`] = true
			} else {
				patterns[`(?m)(?:^|[^\pL\pN_.-])`+start+`(.+?)(?:`+end+`|$)`] = true
			}
		}
	}
	for pattern := range patterns {
		// A text that is not UTF-8 has no labels.
		if compiled, err := regexp.Compile(pattern); err == nil {
			spans = append(spans, matchesOf(compiled, live)...)
		}
	}
	return merged(spans)
}

// matchesOf lets the character that ends one value come before the next one's label.
func matchesOf(pattern *regexp.Regexp, text string) (spans []span) {
	for from := 0; ; {
		match := pattern.FindStringSubmatchIndex(text[from:])
		if match == nil {
			return spans
		}
		spans, from = append(spans, span{from + match[2], from + match[3]}), from+match[3]
	}
}

func alignWhole(rendered spot, live string) (spans []span, ok bool) {
	if rendered.spans[0] == (span{0, len(rendered.text)}) {
		return []span{{0, len(live)}}, true
	}
	pieces := between(rendered.text, rendered.spans)
	at, end := len(pieces[0]), len(live)-len(pieces[len(pieces)-1])
	if !strings.HasPrefix(live, pieces[0]) || !strings.HasSuffix(live, pieces[len(pieces)-1]) || end < at {
		return nil, false
	}
	for i, s := range rendered.spans {
		rest, next, isLast := live[at:end], pieces[i+1], i == len(rendered.spans)-1
		// The length goes first, since a value may hold the text that follows it.
		length := s.end - s.start
		isPEM, ending := strings.HasPrefix(s.in(rendered.text), pemStart), punctuation.FindString(next)
		endsInTime := length < len(rest) && ending != "" && strings.HasPrefix(rest[length:], ending)
		switch block := pemBlock.FindStringIndex(rest); {
		case isPEM && isLast:
			length = len(rest)
		case isPEM && block != nil && strings.HasPrefix(rest[block[1]:], next):
			length = block[1]
		case endsInTime && (isLast || !strings.HasPrefix(rest[length:], next)):
			// Items follow that have since left the render.
			return nil, false
		case isLast:
			length = len(rest)
		case length > len(rest) || !strings.HasPrefix(rest[length:], next):
			length = strings.Index(rest, next)
		}
		// A line that has since left the render would otherwise pass for a part of the value before it.
		if length <= 0 || strings.Contains(rest[:length], "\n") && !strings.Contains(s.in(rendered.text), "\n") {
			return nil, false
		}
		spans, at = append(spans, span{at, at + length}), at+length+len(next)
	}
	return spans, true
}
