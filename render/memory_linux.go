//go:build !race

package render

import (
	"fmt"
	"os"
	"syscall"
)

// limitMemory has the kernel refuse memory past the limit, which stops even one
// huge allocation before it is touched.
func limitMemory() error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	// The runtime has mapped, but not used, some tens of MiB by now.
	var unused, dataPages uint64
	if _, err := fmt.Sscan(string(statm), &unused, &unused, &unused, &unused, &unused, &dataPages); err != nil {
		return err
	}
	limit := dataPages*uint64(os.Getpagesize()) + memoryLimit
	return syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit})
}
