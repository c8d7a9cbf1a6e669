package firstfew

import "testing"

func TestTheRestIsCounted(t *testing.T) {
	for want, items := range map[string][]int{
		"":                 nil,
		"1, 2":             {1, 2},
		"1, 2, and 1 more": {1, 2, 3},
	} {
		if got := Joined(items, 2); got != want {
			t.Errorf("%v gave %q, want %q", items, got, want)
		}
	}
}
