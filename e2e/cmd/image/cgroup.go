package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

var (
	memoryCgroupV1 = regexp.MustCompile(`(?m)^\d+:memory:(.*)$`)
	memoryCgroupV2 = regexp.MustCompile(`(?m)^0::(.*)$`)
	someKills      = regexp.MustCompile(`(?m)^oom_kill [1-9]`)
)

// killedForMemory asks the kernel whether it has killed any process in the cgroup of a running one.
// Podman's OOMKilled misses the kill of a render worker, which the controller survives.
func killedForMemory(pid int) (bool, error) {
	cgroups, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	if err != nil {
		return false, err
	}
	var path string
	if group := memoryCgroupV1.FindSubmatch(cgroups); group != nil {
		path = filepath.Join("/sys/fs/cgroup/memory", string(group[1]), "memory.oom_control")
	} else if group := memoryCgroupV2.FindSubmatch(cgroups); group != nil {
		path = filepath.Join("/sys/fs/cgroup", string(group[1]), "memory.events")
	} else {
		return false, fmt.Errorf("process %d is in no memory cgroup", pid)
	}
	counters, err := os.ReadFile(path)
	return someKills.Match(counters), err
}
