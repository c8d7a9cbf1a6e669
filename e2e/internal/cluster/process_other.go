//go:build !linux

package cluster

import (
	"os/exec"
	"syscall"
)

func childAttributes() *syscall.SysProcAttr { return nil }

// CancelAsGroup does nothing here, so the end of a command's context kills only the command.
func CancelAsGroup(*exec.Cmd) {}
