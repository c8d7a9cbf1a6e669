package main

import (
	"cmp"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// describeSetup lists the hardware and the versions. It runs first, so that a
// wrong path fails before minutes are spent.
func describeSetup(o options) (string, error) {
	assets, binary := os.Getenv("KUBEBUILDER_ASSETS"), os.Getenv("TEMPLET_BINARY")
	if assets == "" || binary == "" {
		return "", errors.New("KUBEBUILDER_ASSETS and TEMPLET_BINARY must be set; make bench sets both")
	}
	server, serverErr := firstLine(filepath.Join(assets, "kube-apiserver"), "--version")
	etcd, etcdErr := firstLine(filepath.Join(assets, "etcd"), "--version")
	templet, templetErr := firstLine(binary, "version")
	disk := "not syncing to disk (`--unsafe-no-fsync`)"
	if o.fsync {
		disk = "syncing to disk"
	}
	lines := []string{
		"Hardware: " + hardware(),
		fmt.Sprintf("Control plane: %s and etcd %s, %s, on the same machine", server, strings.TrimPrefix(etcd, "etcd Version: "), disk),
		fmt.Sprintf("Controller: %s, with %s", templet, cmp.Or(strings.Join(o.templetFlags, " "), "its default flags")),
		fmt.Sprintf("Run: scale %g, rounds %d, %d requests in flight", o.scale, o.rounds, concurrency),
	}
	if o.profiles != "" {
		lines = append(lines, "Profiled, which disturbs the figures")
	}
	var releaseErr error
	if o.release != "" && o.wants(scenarioNamespaces) {
		_, releaseErr = firstLine(o.release, "version")
		lines = append(lines, "The release: "+filepath.Base(os.Getenv("TEMPLET_RELEASE"))+", with its default flags")
	}
	var kroErr error
	if o.kro != "" {
		var kro string
		kro, kroErr = moduleVersion(o.kro)
		lines = append(lines, fmt.Sprintf("kro: %s, tuned with `%s`", kro, strings.Join(kroTuning(), " ")))
	}
	return "- " + strings.Join(lines, "\n- ") + "\n", errors.Join(serverErr, etcdErr, templetErr, releaseErr, kroErr)
}

func hardware() string {
	cpu, _ := os.ReadFile("/proc/cpuinfo")
	total, _ := os.ReadFile("/proc/meminfo")
	text := fmt.Sprintf("%d cores of %s, %s/%s", runtime.NumCPU(), cmp.Or(procField(string(cpu), "model name"), "an unknown CPU"), runtime.GOOS, runtime.GOARCH)
	if size := kibibytes(string(total), "MemTotal"); size > 0 {
		text += fmt.Sprintf(", %.0f GiB of memory", size/(1<<20))
	}
	return text
}

func firstLine(binary string, args ...string) (string, error) {
	out, err := exec.Command(binary, args...).Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", binary, err)
	}
	line, _, _ := strings.Cut(string(out), "\n")
	return line, nil
}

func moduleVersion(binary string) (string, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", err
	}
	return info.Main.Version, nil
}
