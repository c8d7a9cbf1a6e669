package redacttext

import (
	"encoding/base64"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnIndexHidesWhatItsRedactorDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// So few letters make the values share pieces.
		word := rapid.StringMatching(`[abB1"]{1,24}`)
		values := rapid.SliceOfN(word, 1, 8).Draw(t, "values")
		var r Redactor
		for _, value := range values {
			r.Add(value, "***")
		}
		parts := rapid.SliceOfN(rapid.OneOf(word, rapid.SampledFrom(values), rapid.Just(" ")), 0, 6).Draw(t, "parts")
		plain := strings.Join(parts, "")
		for _, text := range []string{plain, strings.ToUpper(plain), base64.StdEncoding.EncodeToString([]byte(plain))} {
			if got, want := r.Index().Text(text), r.Text(text); got != want {
				t.Fatalf("%q became %q, want %q", text, got, want)
			}
		}
	})
}
