package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render/guard"
)

// decoys stand in for a tenant's values in one render of a chart.
type decoys struct {
	replaces func(origin string) bool
	// namespaces are those in question.
	namespaces []string
	// origins are those that have got a decoy, and texts has what each decoy stands for.
	origins map[string]bool
	texts   map[string]string
}

func newDecoys(namespaces []string, replaces func(origin string) bool) *decoys {
	return &decoys{replaces: replaces, namespaces: namespaces, origins: map[string]bool{}, texts: map[string]string{}}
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
			return jsonvalue.Number(strings.Map(otherDigit, jsonvalue.Text(scalar)))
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
	return strings.Map(other, text)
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
		return d.forFound(found, "", kind == "Secret", describeLookup(external.Lookup{Kind: kind, Name: name})).(map[string]any), nil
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
				key = d.forText(key, origin)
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
		words := strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(other, word) })
	}
	key = strings.ToLower(key)
	return slices.ContainsFunc(d.namespaces, func(namespace string) bool { return sharesWord(key, namespace) || sharesWord(namespace, key) })
}
