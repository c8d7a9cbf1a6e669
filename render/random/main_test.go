package random_test

import (
	"flag"
	"testing"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to explore.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}
