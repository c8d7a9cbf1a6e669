//go:build !race

package pool

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// arenaBytes is the step in which the runtime reserves addresses.
const arenaBytes = 64 << 20

// limitMemory has the kernel refuse memory past the limit, which stops even one
// huge allocation before it is touched.
func limitMemory() error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	// The runtime has mapped, but not used, some tens of MiB by now.
	var totalPages, unused, dataPages uint64
	if _, err := fmt.Sscan(string(statm), &totalPages, &unused, &unused, &unused, &unused, &dataPages); err != nil {
		return err
	}
	allow := func(resource int, pages, more uint64) error {
		limit := pages*uint64(os.Getpagesize()) + more
		return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit})
	}
	// Go maps memory over addresses that it has reserved, and RLIMIT_DATA notices
	// that only at the next mapping. RLIMIT_AS refuses the reservation.
	return errors.Join(allow(syscall.RLIMIT_DATA, dataPages, memoryLimit), allow(syscall.RLIMIT_AS, totalPages, memoryLimit+arenaBytes))
}
