package shorten

import "testing"

func TestTo(t *testing.T) {
	for text, want := range map[string]string{"": "", "abc": "abc", "ééé": "ééé", "éééé": "ééé ...", "a\xff\xfeb": "a?b"} {
		if got := To(3, text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
