package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render/guard"
	"github.com/templet-io/templet/render/helm"
)

// decoys stand in for a tenant's values in one render of a chart.
type decoys struct {
	replaces func(origin string) bool
	// namespaces are those in question.
	namespaces []string
	// origins are those that have got a decoy, and texts has what each decoy stands for.
	origins map[string]bool
	texts   map[string]string
	// words are the author's, and kept has the decoy of each key that stays because it is one of them.
	words helm.Words
	kept  map[string]string
}

func newDecoys(namespaces []string, words helm.Words, replaces func(origin string) bool) *decoys {
	return &decoys{
		replaces: replaces, namespaces: namespaces, words: words,
		origins: map[string]bool{}, texts: map[string]string{}, kept: map[string]string{},
	}
}

func (d *decoys) forValues(tracer *guard.Guard, values, shadow any) any {
	return d.flankKeptKeys(guard.MapDiffering(values, shadow, guard.Change{
		Scalar: func(scalar, shadow any) any { return d.forValue(tracer, scalar, shadow) },
		Key:    func(key string, shadow any) string { return d.forKey(key, d.forValue(tracer, key, shadow).(string)) },
		Items:  lengthened,
	}))
}

// lengthened repeats a list's last item that has a decoy, since the tenant may have chosen the length too.
func lengthened(changed, original []any) []any {
	for i, item := range slices.Backward(changed) {
		if !reflect.DeepEqual(item, original[i]) {
			return append(changed, item)
		}
	}
	return changed
}

// forKey keeps a key that the chart may read by name. One that overlaps a namespace goes all the same, since it may be that namespace's source.
func (d *decoys) forKey(key, decoy string) string {
	if decoy == key || !d.words[key] || d.overlapsNamespace(key) {
		return decoy
	}
	d.kept[key] = decoy
	return key
}

// flankKeptKeys gives each kept key a decoy that sorts before it and one that sorts after. A chart that goes through the keys meets those.
func (d *decoys) flankKeptKeys(value any) any {
	switch value := value.(type) {
	case []any:
		return mapItems(value, d.flankKeptKeys)
	case map[string]any:
		members := make(map[string]any, len(value))
		for key, member := range value {
			members[key] = d.flankKeptKeys(member)
			if decoy, isKept := d.kept[key]; isKept {
				// These get the member unflanked, or the value would triple at each level.
				members["0"+decoy], members["zz"+decoy] = member, member
			}
		}
		return members
	}
	return value
}

// forValue keeps the author's part of a string, which the chart may parse or pass to tpl.
func (d *decoys) forValue(tracer *guard.Guard, scalar, shadow any) any {
	model, isText := shadow.(string)
	if isText && tracer.Fill(model, func(text, _ string) string { return text }) == scalar {
		return tracer.Fill(model, d.forText)
	}
	return d.forScalar(scalar, cmp.Or(tracer.OriginIn(shadow), unknownOrigin))
}

func (d *decoys) forScalar(scalar any, origin string) any {
	switch scalar := scalar.(type) {
	case string:
		return d.forText(scalar, origin)
	case int64, float64, json.Number:
		if d.replaces(origin) {
			d.origins[origin] = true
			return jsonvalue.Number(largerNumber(jsonvalue.Text(scalar)))
		}
	}
	return scalar
}

func (d *decoys) forText(text, origin string) string {
	// These choose between branches, as a bool does, and a certificate must still parse.
	if text == "" || text == "true" || text == "false" || isPEM(text) || !d.replaces(origin) {
		return text
	}
	decoy := decoyOf(text)
	d.origins[origin], d.texts[decoy] = true, text
	return decoy
}

// decoyOf changes every letter and digit, so that no part of the text is left, and keeps the punctuation that a chart may split at.
// The letters come from a hash and the text grows, so that no tenant can give a list of names that are each other's decoys.
func decoyOf(text string) string {
	const letters, longestToGrow = 26, 40
	drawn := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(text)))) //nolint:gosec // It must repeat.
	other := func(c rune) rune {
		if !unicode.IsLetter(c) {
			return otherDigit(c)
		}
		first := 'a'
		if unicode.IsUpper(c) {
			first = 'A'
		}
		return first + (max(c-first, 0)+1+drawn.Int32N(letters-1))%letters
	}
	// Helm limits the length of a release's name.
	if len(text) <= longestToGrow {
		text += text[len(text)-1:]
	}
	// A version must still parse.
	if versionStart.MatchString(text) {
		return "v" + strings.Map(other, text[1:])
	}
	return strings.Map(other, text)
}

var versionStart = regexp.MustCompile(`^v\d`)

// largerNumber changes every digit and moves away from zero, so that a chart's test for "more than one" still holds.
func largerNumber(text string) string {
	if sign, rest, found := strings.Cut(text, "9"); found && (sign == "" || sign == "-") {
		return sign + "10" + strings.Map(otherDigit, rest)
	}
	return strings.Map(otherDigit, text)
}

// otherDigit gives no 0, which could make a number octal.
func otherDigit(c rune) rune {
	if c < '0' || c > '9' {
		return c
	}
	return '1' + (c-'0')%9
}

// lookup finds what the real render found, with decoys in it. A chart may fail if it finds nothing.
func (d *decoys) lookup(from *outside) func(apiVersion, kind, namespace, name string) (map[string]any, error) {
	var pairs []string
	for _, decoy := range slices.SortedFunc(maps.Keys(d.texts), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		// A shorter one could be part of the chart's own text.
		const shortestRecognised = 3
		if len(decoy) >= shortestRecognised {
			pairs = append(pairs, decoy, d.texts[decoy])
		}
	}
	restore := strings.NewReplacer(pairs...).Replace
	return func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		namespace, name = restore(namespace), restore(name)
		found, err := from.lookup(apiVersion, kind, namespace, name)
		if err != nil {
			return nil, err
		}
		origin := describeLookup(external.Lookup{Kind: kind, Name: name})
		return d.flankKeptKeys(d.forFound(found, "", kind == "Secret", origin)).(map[string]any), nil
	}
}

// forFound takes a part of a looked-up object, and the key that it is under.
func (d *decoys) forFound(value any, under string, inSecret bool, origin string) any {
	switch value := value.(type) {
	case []any:
		return mapItems(value, func(item any) any { return d.forFound(item, under, inSecret, origin) })
	case map[string]any:
		members := make(map[string]any, len(value))
		for key, member := range value {
			member = d.forFound(member, key, inSecret, origin)
			// A chart reads by key, so a key stays unless it may be where a namespace came from.
			if isFixed := under == "" || under == "items" || under == "metadata"; !isFixed && d.resemblesNamespace(key) {
				key = d.forKey(key, d.forText(key, origin))
			}
			members[key] = member
		}
		return members
	case string:
		if decoded, err := base64.StdEncoding.DecodeString(value); inSecret && err == nil {
			return base64.StdEncoding.EncodeToString([]byte(d.forText(string(decoded), origin)))
		}
	}
	return d.forScalar(value, origin)
}

func (d *decoys) resemblesNamespace(key string) bool {
	sharesWord := func(text, other string) bool {
		return slices.ContainsFunc(wordsOf(text), func(word string) bool { return strings.Contains(other, word) })
	}
	key = strings.ToLower(key)
	return slices.ContainsFunc(d.namespaces, func(namespace string) bool { return sharesWord(key, namespace) || sharesWord(namespace, key) })
}

// overlapsNamespace reports whether a key holds a namespace or is part of one, whatever its case and punctuation.
func (d *decoys) overlapsNamespace(key string) bool {
	key = strings.Join(wordsOf(strings.ToLower(key)), "")
	return slices.ContainsFunc(d.namespaces, func(namespace string) bool {
		namespace = strings.Join(wordsOf(namespace), "")
		return strings.Contains(namespace, key) || strings.Contains(key, namespace)
	})
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}
