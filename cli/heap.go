package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// The heap may grow by minHeadroom between collections, or by a part of what is live if that is more.
	minHeadroom     = 32 << 20
	minHeadroomPart = 25
	maxHeadroomPart = 400
)

// paceCollections replaces Go's doubling of the heap, unless GOGC is set. Nearly all of a large
// heap is caches that stay, and a small one would be collected every few changes.
func paceCollections() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(headroomPercent(live[0].Value.Uint64()))
	// The next collection finds this object unused.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollections() }, struct{}{})
}

func headroomPercent(liveBytes uint64) int {
	return int(min(max(100*minHeadroom/max(liveBytes, 1), minHeadroomPart), maxHeadroomPart))
}
