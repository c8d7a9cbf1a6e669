package conditions

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestClipCutsBetweenCharacters(t *testing.T) {
	for limit := 8; limit < 16; limit++ {
		if cut := Clip(strings.Repeat("€", 10), limit); len(cut) > limit || !utf8.ValidString(cut) || !strings.HasPrefix(cut, "€") {
			t.Errorf("clip to %d gives %q", limit, cut)
		}
	}
}
