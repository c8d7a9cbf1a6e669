package scaffold

import (
	"slices"
	"testing"
)

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"image.tag", `annotations.example\.com/a`, `a\\.b`, `a\`, "a..b", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		keys, err := parsePath(text)
		if err != nil {
			return
		}
		if again, err := parsePath(keys.String()); !slices.Equal(again, keys) {
			t.Errorf("%q is written as %q, and read as %q: %v", []string(keys), keys.String(), []string(again), err)
		}
	})
}
