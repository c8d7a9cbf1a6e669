package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const memoryInterval = 250 * time.Millisecond

// memory is the resident MiB of a process and its children. PSS counts a page
// that they share once, and RSS once for each. Both are NaN without /proc.
type memory struct{ pss, rss float64 }

func (m memory) max(other memory) memory { return memory{max(m.pss, other.pss), max(m.rss, other.rss)} }

// peakMemory samples the controller while work runs. Reading a process's page
// tables stalls it briefly, so spaced changes are never timed meanwhile.
func (f *fleet) peakMemory(work func() error) (memory, error) {
	pid, done := f.controller.PID(), make(chan error, 1)
	go func() { done <- work() }()
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	for peak := treeMemory(pid); ; {
		select {
		case err := <-done:
			return peak.max(treeMemory(pid)), err
		case <-ticker.C:
			peak = peak.max(treeMemory(pid))
		}
	}
}

func treeMemory(pid int) memory {
	total, err := processMemory(strconv.Itoa(pid))
	if err != nil {
		return memory{math.NaN(), math.NaN()}
	}
	children, known := childrenOf(pid)
	if !known {
		// Leaving the children out would flatter the figure.
		return memory{math.NaN(), math.NaN()}
	}
	for _, child := range children {
		// A child may have ended since it was listed.
		used, _ := processMemory(child)
		total.pss, total.rss = total.pss+used.pss, total.rss+used.rss
	}
	return total
}

func childrenOf(pid int) (children []string, known bool) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		// A thread may have ended since it was listed.
		text, _ := os.ReadFile(list)
		children = append(children, strings.Fields(string(text))...)
	}
	return children, len(lists) > 0
}

func processMemory(pid string) (memory, error) {
	text, err := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	return memory{pss: kibibytes(string(text), "Pss") / 1024, rss: kibibytes(string(text), "Rss") / 1024}, err
}

func kibibytes(text, name string) float64 {
	value, _ := strconv.ParseFloat(strings.TrimSuffix(procField(text, name), " kB"), 64)
	return value
}

// procField finds "name: value" in the text of a /proc file.
func procField(text, name string) string {
	for line := range strings.Lines(text) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
