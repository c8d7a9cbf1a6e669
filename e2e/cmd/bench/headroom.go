package main

import (
	"context"
	"errors"
	"os"
)

const headroomKiB = 2 << 20

// whileMemoryLasts ends a context when the machine runs short of memory, before
// the kernel kills some other process. stop says whether it did.
func whileMemoryLasts(ctx context.Context) (_ context.Context, stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	result := make(chan error, 1)
	go func() {
		defer close(result)
		defer cancel()
		for pause(ctx, memoryInterval) == nil {
			text, _ := os.ReadFile("/proc/meminfo")
			if free := kibibytes(string(text), "MemAvailable"); free > 0 && free < headroomKiB {
				result <- errors.New("stopped with less than 2 GiB of memory free; lower -scale")
				return
			}
		}
	}()
	return ctx, func() error {
		cancel()
		return <-result
	}
}
