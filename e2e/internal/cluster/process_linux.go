package cluster

import (
	"os/exec"
	"syscall"
)

// childAttributes keeps Ctrl-C from reaching the servers before their clients,
// and ends them if this process dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// CancelAsGroup makes the end of a command's context kill its children too, such as the test binary under `go test`.
func CancelAsGroup(command *exec.Cmd) {
	command.SysProcAttr = childAttributes()
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
