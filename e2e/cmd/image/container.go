package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// engine is the command line of docker or podman.
type engine []string

func (e engine) run(args ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.Command(e[0], slices.Concat(e[1:], args)...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", e[0], args[0], err, stderr.String())
	}
	return string(out), nil
}

// container is the controller in its image.
type container struct {
	engine engine
	name   string
	pod    pod
	// attached is the tool's own process. It collects the log, and ends when the container does.
	attached *cluster.Process
}

// inspection is the part of `inspect` that Docker and podman share.
type inspection struct {
	State struct {
		Running, OOMKilled bool
		Pid, ExitCode      int
	}
	Config     struct{ User string }
	HostConfig struct{ Memory int64 }
}

func (e engine) create(p pod) (*container, error) {
	c := &container{engine: e, name: "templet-e2e-" + strings.ToLower(rand.Text()[:8]), pod: p}
	// Podman's default limits are above what some hosts let it set.
	args := []string{"create", "--name=" + c.name, "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"}
	version, err := e.run("--version")
	if err != nil {
		return nil, err
	}
	if strings.Contains(version, "podman") {
		// Podman would mount a writable /tmp over a read-only root, and a kubelet does not.
		args = append(args, "--read-only-tmpfs=false")
	}
	_, err = e.run(append(args, p.createArgs()...)...)
	return c, err
}

func (c *container) inspect() (inspection, error) {
	var found [1]inspection
	text, err := c.engine.run("container", "inspect", c.name)
	if err == nil {
		err = json.Unmarshal([]byte(text), &found)
	}
	return found[0], err
}

// start starts the container, and waits until the Deployment's readiness probe passes.
func (c *container) start(ctx context.Context) error {
	created, err := c.inspect()
	if err != nil {
		return err
	}
	if err := c.pod.admitUser(created.Config.User); err != nil {
		return err
	}
	// Both tools only warn where the host cannot limit memory.
	if got, want := created.HostConfig.Memory, c.pod.memoryLimit(); got != want {
		return fmt.Errorf("the container's memory limit is %d bytes, and the Deployment's is %d", got, want)
	}
	logPath := filepath.Join(filepath.Dir(c.pod.credentials), "container.log")
	if c.attached, err = cluster.StartProcess(logPath, nil, c.engine[0], slices.Concat(c.engine[1:], []string{"start", "--attach", c.name})...); err != nil {
		return err
	}
	ctx, cancel := c.whileRunning(ctx)
	defer cancel()
	ctx, cancelTimeout := context.WithTimeout(ctx, 2*time.Minute)
	defer cancelTimeout()
	return cluster.Await(ctx, func() error {
		_, err := cluster.Fetch(c.pod.health, c.pod.main().ReadinessProbe.HTTPGet.Path)
		return err
	})
}

// whileRunning returns a context that ends when the container does.
func (c *container) whileRunning(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	go func() {
		select {
		case <-c.attached.Exited():
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// stop ends the container as a kubelet would. It fails unless the controller was running, and had neither run out of memory nor panicked.
func (c *container) stop() error {
	if c.attached == nil {
		return nil
	}
	before, err := c.inspect()
	if err != nil {
		return err
	}
	// The cgroup goes with the container, so its count is read first.
	killed := false
	if before.State.Running {
		if killed, err = killedForMemory(before.State.Pid); err != nil {
			return fmt.Errorf("reading the container's cgroup: %w", err)
		}
	}
	if _, err := c.engine.run("stop", "-t", fmt.Sprint(ptr.Deref(c.pod.spec.TerminationGracePeriodSeconds, 0)), c.name); err != nil {
		return err
	}
	<-c.attached.Exited()
	after, err := c.inspect()
	switch {
	case err != nil:
		return err
	case killed || after.State.OOMKilled:
		return errors.New("the kernel killed a process in the container for passing the memory limit")
	case !before.State.Running:
		return fmt.Errorf("the container exited by itself, with code %d", after.State.ExitCode)
	case after.State.ExitCode != 0:
		return fmt.Errorf("the container exited with code %d when it was stopped", after.State.ExitCode)
	case strings.Contains(c.attached.Log(), "Recovered from a panic"):
		return errors.New("the controller recovered from a panic")
	}
	return nil
}

func (c *container) logTail() string {
	if c.attached == nil {
		return "(it did not start)"
	}
	return c.attached.LogTail(50)
}

func (c *container) remove() error {
	_, err := c.engine.run("rm", "--force", c.name)
	return err
}
