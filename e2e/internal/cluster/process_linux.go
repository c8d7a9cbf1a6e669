package cluster

import "syscall"

// childAttributes keeps Ctrl-C from reaching the servers before their clients,
// and ends them if this process dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
