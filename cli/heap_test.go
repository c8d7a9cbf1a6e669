package cli

import "testing"

func TestALargeHeapGetsLessHeadroom(t *testing.T) {
	for liveMiB, want := range map[uint64]int{0: 400, 4: 400, 32: 100, 64: 50, 200: 25, 4000: 25} {
		if got := headroomPercent(liveMiB << 20); got != want {
			t.Errorf("%d MiB may grow by %d%%, want %d%%", liveMiB, got, want)
		}
	}
}
