package memo

import (
	"strings"
	"testing"
)

func TestOnlyAShortTextIsComputedOnce(t *testing.T) {
	for length, want := range map[int]int{0: 1, longestText: 1, longestText + 1: 2} {
		calls := 0
		measure := OfText(func(text string) int {
			calls++
			return len(text)
		})
		text := strings.Repeat("x", length)
		if first, second := measure(text), measure(text); first != length || second != length || calls != want {
			t.Errorf("a text of %d bytes gave %d and %d in %d calls, want %d calls", length, first, second, calls, want)
		}
	}
}
