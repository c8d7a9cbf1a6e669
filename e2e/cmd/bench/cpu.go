package main

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	// A process is idle once it spends less than idleMillis of CPU in an idleWindow.
	idleWindow = time.Second
	idleMillis = 10
	// millisPerTick is the unit of the times in /proc/PID/stat.
	millisPerTick = 10
)

// cpuMillisFor is the CPU that a process and its children spend on a change, until they
// are idle. It does not ask for their metrics, since a scrape costs CPU too.
func cpuMillisFor(ctx context.Context, pid int, change func() error) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, convergenceTimeout)
	defer cancel()
	before := treeCPUMillis(pid)
	if err := change(); err != nil || math.IsNaN(before) {
		return before, err
	}
	for last := treeCPUMillis(pid); ; {
		if err := pause(ctx, idleWindow); err != nil {
			return 0, errors.Join(errors.New("the controller never went idle"), err)
		}
		now := treeCPUMillis(pid)
		if now-last < idleMillis {
			return now - before, nil
		}
		last = now
	}
}

// treeCPUMillis includes the children that have ended. It is NaN without /proc.
func treeCPUMillis(pid int) float64 {
	children, known := childrenOf(pid)
	total := threadMillis(strconv.Itoa(pid))
	if !known || total == 0 {
		return math.NaN()
	}
	for _, child := range children {
		total += threadMillis(child)
	}
	return total + endedChildrenMillis(strconv.Itoa(pid))
}

// threadMillis reads the scheduler's nanoseconds, because ticks are too coarse for one change.
func threadMillis(pid string) (total float64) {
	threads, _ := filepath.Glob("/proc/" + pid + "/task/*/schedstat")
	for _, thread := range threads {
		text, _ := os.ReadFile(thread)
		running, _, _ := strings.Cut(string(text), " ")
		nanos, _ := strconv.ParseFloat(running, 64)
		total += nanos / 1e6
	}
	return total
}

func endedChildrenMillis(pid string) float64 {
	// These count from the field after the command's name, which may hold spaces.
	const childUser, childSystem = 13, 14
	text, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(text[strings.LastIndex(string(text), ")")+1:]))
	if len(fields) <= childSystem {
		return math.NaN()
	}
	user, _ := strconv.ParseFloat(fields[childUser], 64)
	system, _ := strconv.ParseFloat(fields[childSystem], 64)
	return (user + system) * millisPerTick
}
