package drawn

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// minLength keeps two short values that are equal by chance from passing for one draw.
const minLength = 4

// draw is one text as the two renders drew it, and as it was applied.
type draw struct{ first, second, applied string }

// knownValues holds the drawn values that were read back from live objects.
type knownValues struct {
	draws []draw
	// slow maps a text that both renders agree on, such as the time in seconds, to the applied one.
	slow map[string]string
	// restored is set when some of them come from objects that were taken back.
	restored bool
	// fromFirst and fromSecond turn a text of that render into the applied one. They are built on first use.
	fromFirst, fromSecond *strings.Replacer
}

// learn notes a value, and the forms in which a template commonly repeats one. The first to be learned wins.
func (k *knownValues) learn(v *value, takenBack bool) {
	k.restored = k.restored || takenBack
	whole := draw{first: v.text(v.first), second: v.text(v.second), applied: v.text(v.live)}
	for _, d := range slices.Concat([]draw{whole}, whole.decoded(), whole.words()) {
		if len(d.first) < minLength || len(d.second) < minLength {
			continue
		}
		k.draws = append(k.draws, d, d.each(url.QueryEscape),
			d.each(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
			d.each(func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }),
			d.each(func(text string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(text))) }))
	}
}

func (k *knownValues) learnSlow(v *value) {
	if k.slow == nil {
		k.slow = map[string]string{}
	}
	if len(v.firstText()) >= minLength {
		k.slow[v.firstText()] = v.text(v.live)
	}
}

func (d draw) each(change func(string) string) draw {
	return draw{first: change(d.first), second: change(d.second), applied: change(d.applied)}
}

// decoded gives what a field in base64 holds, such as the certificate in a caBundle.
func (d draw) decoded() []draw {
	valid := true
	plain := d.each(func(text string) string {
		data, err := base64.StdEncoding.DecodeString(text)
		valid = valid && err == nil && utf8.Valid(data)
		return string(data)
	})
	if !valid {
		return nil
	}
	return []draw{plain}
}

// words gives the drawn words of a longer text, such as the passwords in a settings file.
func (d draw) words() (drawn []draw) {
	split := func(text string) []string {
		return strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	}
	first, second, applied := split(d.first), split(d.second), split(d.applied)
	if len(first) < 2 || len(first) != len(second) || len(first) != len(applied) {
		return nil
	}
	for i := range first {
		if first[i] != second[i] {
			drawn = append(drawn, draw{first: first[i], second: second[i], applied: applied[i]})
		}
	}
	return drawn
}

// find returns what a value was when it was applied, if the known ones account for all that is drawn in it.
func (k *knownValues) find(v *value) (any, bool) {
	text, found := k.findText(v.text(v.first), v.text(v.second))
	if !found {
		return nil, false
	}
	return v.fromText(text), true
}

func (k *knownValues) findText(first, second string) (string, bool) {
	if k.fromFirst == nil {
		k.fromFirst, k.fromSecond = k.replacer(func(d draw) string { return d.first }), k.replacer(func(d draw) string { return d.second })
	}
	// The two renders check each other: they agree only if nothing drawn is left.
	if applied := k.fromFirst.Replace(first); applied == k.fromSecond.Replace(second) {
		return applied, true
	}
	for _, d := range k.draws {
		before, after, inside := strings.Cut(d.first, first)
		if !inside || len(first) < minLength || d.second != before+second+after {
			continue
		}
		rest, startsSo := strings.CutPrefix(d.applied, before)
		if applied, endsSo := strings.CutSuffix(rest, after); startsSo && endsSo {
			return applied, true
		}
	}
	return "", false
}

func (k *knownValues) replacer(from func(draw) string) *strings.Replacer {
	longestFirst := slices.Clone(k.draws)
	slices.SortStableFunc(longestFirst, func(a, b draw) int { return cmp.Compare(len(from(b)), len(from(a))) })
	var pairs []string
	for _, d := range longestFirst {
		pairs = append(pairs, from(d), d.applied)
	}
	return strings.NewReplacer(pairs...)
}

// mayDependOn reports whether a text of the first render shows signs of having been
// made from a known value: a password's hash, a certificate beside a known key, or a shared part.
func (k *knownValues) mayDependOn(text string) bool {
	const sharedPart = 12
	isPEM := func(text string) bool {
		return strings.Contains(text, "-----BEGIN") || strings.Contains(text, "LS0tLS1CRUdJT")
	}
	lower := strings.ToLower(text)
	return slices.ContainsFunc(k.draws, func(d draw) bool {
		// The start of a time or a URL is the same in each render, and so is no sign.
		start := d.first[:min(len(d.first), sharedPart)]
		repeated := !strings.HasPrefix(d.second, start) && strings.Contains(lower, strings.ToLower(start))
		return repeated || strings.Contains(text, "$2a$") || isPEM(text) && isPEM(d.first)
	})
}
