//go:build !linux || race

package pool

import (
	"fmt"
	"os"
	"time"
)

// limitMemory polls where RLIMIT_DATA does not work: on other systems, and
// under the race detector, whose own mappings would count.
func limitMemory() error {
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			if mappedBytes() > memoryLimit {
				fmt.Fprintln(os.Stderr, "fatal error: out of memory")
				os.Exit(2)
			}
		}
	}()
	return nil
}
