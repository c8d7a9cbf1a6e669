package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// plainWord matches what a shell takes without quotes.
var plainWord = regexp.MustCompile(`^[\w./:=,-]+$`)

// Process is a program that logs to a file.
type Process struct {
	command *exec.Cmd
	logPath string
	done    chan struct{}
}

// StartProcess starts a program, and appends its output to logPath.
func StartProcess(logPath string, env []string, binary string, args ...string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &Process{command: exec.Command(binary, args...), logPath: logPath, done: make(chan struct{})}
	p.command.Stdout, p.command.Stderr, p.command.Env = log, log, append(os.Environ(), env...)
	p.command.SysProcAttr = childAttributes()
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.command.Wait()
		close(p.done)
	}()
	return p, nil
}

// PID returns the process ID.
func (p *Process) PID() int { return p.command.Process.Pid }

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) { _ = p.command.Process.Signal(signal) }

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.done }

// Kill ends the process at once.
func (p *Process) Kill() {
	if p != nil {
		p.Signal(os.Kill)
		<-p.done
	}
}

// Stop asks the process to end, kills it if it does not, and returns its exit code.
func (p *Process) Stop() int {
	p.Signal(syscall.SIGTERM)
	defer time.AfterFunc(30*time.Second, p.Kill).Stop()
	<-p.done
	return p.command.ProcessState.ExitCode()
}

// Log returns everything that the process has printed.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

// LogTail returns the last lines that the process has printed.
func (p *Process) LogTail(count int) string {
	lines := strings.Split(strings.TrimSuffix(p.Log(), "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// CheckLog fails if the process has printed any of the signs, and quotes the first place of each.
func (p *Process) CheckLog(signs ...string) (err error) {
	log := p.Log()
	for _, sign := range signs {
		if at := strings.Index(log, sign); at >= 0 {
			err = errors.Join(err, fmt.Errorf("the log of %s holds %q:\n%s", filepath.Base(p.command.Path), sign, log[max(0, at-300):min(len(log), at+6000)]))
		}
	}
	return err
}

// CommandLine returns the program and its arguments, quoted for a shell.
func (p *Process) CommandLine() string {
	words := slices.Clone(p.command.Args)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// await waits until ready succeeds, and fails at once if the process ends.
func (p *Process) await(ready func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	go func() {
		select {
		case <-p.done:
			cancel()
		case <-ctx.Done():
		}
	}()
	if err := Await(ctx, ready); err != nil {
		return fmt.Errorf("%s did not become ready: %w\n%s", filepath.Base(p.command.Path), err, p.LogTail(20))
	}
	return nil
}

// Await polls until check succeeds, and returns its last error when ctx ends first.
func Await(ctx context.Context, check func() error) error {
	for pause := 5 * time.Millisecond; ; pause = min(pause*3/2, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

// AwaitWithin is Await with a time limit.
func AwaitWithin(ctx context.Context, limit time.Duration, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return Await(ctx, check)
}
