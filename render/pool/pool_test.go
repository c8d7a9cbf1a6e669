package pool

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/templet-io/templet/render"
)

const endless = "{{ range 1000000 }}{{ range 1000000 }}{{ end }}{{ end }}"

func newTestPool(t testing.TB, size int) *Pool {
	pool := New(size)
	t.Cleanup(pool.Close)
	return pool
}

func mustWork(t *testing.T, pool *Pool) {
	t.Helper()
	if result, err := pool.Render(t.Context(), "healthy", render.Input{Source: header}); err != nil || len(result.Objects) != 1 {
		t.Fatalf("a healthy render gave %s, %v", result.Objects, err)
	}
}

func mustBeLimit(t *testing.T, err error, want string) {
	t.Helper()
	if failure, ok := errors.AsType[*render.Error](err); !ok || !failure.Limit || !strings.Contains(failure.Message, want) {
		t.Errorf("got %.300v, want a limit with %q", err, want)
	}
}

// raceEnabled matters because the detector takes ten times the time and memory.
func raceEnabled() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func repeatedObjects(count int, body string) string {
	return fmt.Sprintf("{{ range %d }}---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a{{ . }}\n%s\n{{ end }}", count, body)
}

func nested(depth int) string {
	return header + "v: " + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1)
}

func TestLimits(t *testing.T) {
	aliases := header + "a0: &a0 " + strings.Repeat("a", 1000) + "\n"
	for i := range 9 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	pool := newTestPool(t, 1)
	for _, c := range []struct {
		name, source, want string
		// needsKernelLimit is set where polling would let the worker take gigabytes first.
		needsKernelLimit bool
	}{
		{"until", "{{ range until 50000000 }}{{ end }}", "384 MiB of memory", true},
		{"one huge repeat", `{{ repeat 1000000000 "a" | len }}`, "384 MiB of memory", true},
		{"growth in a loop", `{{ $l := list }}{{ range 100000 }}{{ $l = append $l (repeat 8000000 "a") }}{{ end }}`, "384 MiB of memory", false},
		{"a map in itself", `{{ $d := dict }}{{ set $d "a" $d }}`, "384 MiB of memory", true},
		{"includes itself", `{{ define "t" }}{{ include "t" . }}{{ end }}{{ include "t" . }}`, "include is nested more than 1000 deep", false},
		{"calls itself", `{{ define "t" }}{{ template "t" . }}{{ end }}{{ template "t" . }}`, "calls itself", true},
		{"text", `{{ range 33 }}{{ repeat 1048576 "#" }}{{ end }}`, "32 MiB of text", false},
		{"objects", repeatedObjects(5001, ""), "5000 objects", false},
		{"nesting", nested(257), "nested more than 256 deep", false},
		{"nesting past the parser's own limit", nested(20000), "nested more than 256 deep", false},
		{"nesting in fromYaml", `{{ print (repeat 300 "[") (repeat 300 "]") | fromYaml }}`, "nested more than 256 deep", false},
		{"an alias bomb", aliases, "aliases expand", false},
		{"an alias in itself", header + "v: &a [*a]", "nested more than 256 deep", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.needsKernelLimit && raceEnabled() {
				t.Skip("too much memory under the race detector")
			}
			_, err := pool.Render(t.Context(), c.name, render.Input{Source: c.source})
			mustBeLimit(t, err, c.want)
			mustWork(t, pool)
		})
	}
}

func TestAHugeAllocationIsAlwaysRefused(t *testing.T) {
	if raceEnabled() || runtime.GOOS != "linux" {
		t.Skip("needs the kernel's limit")
	}
	for range 5 {
		worker, err := startProcess()
		if err != nil {
			t.Fatal(err)
		}
		request := render.Input{Source: `{{ $a := repeat 600000000 "a" }}`}
		_, err = worker.exchange(t.Context(), request)
		worker.stop()
		mustBeLimit(t, err, "384 MiB of memory")
	}
}

func TestAnEndlessRenderIsStoppedAndHoldsUpNobody(t *testing.T) {
	t.Parallel()
	pool := newTestPool(t, 2)
	slow := make(chan error, 1)
	go func() {
		_, err := pool.Render(t.Context(), "slow", render.Input{Source: endless})
		slow <- err
	}()
	if err := wait.PollUntilContextCancel(t.Context(), time.Millisecond, true, func(context.Context) (bool, error) { return len(pool.slots) == 1, nil }); err != nil {
		t.Fatal(err)
	}
	if _, err := pool.Render(t.Context(), "slow", render.Input{Source: header}); !errors.Is(err, render.ErrBusy) {
		t.Errorf("the same lane got %v, want ErrBusy", err)
	}
	mustWork(t, pool)
	if len(slow) > 0 {
		t.Error("another lane waited for the slow one")
	}
	mustBeLimit(t, <-slow, "more than 10 s")
	mustWork(t, pool)
	mustWork(t, pool)
}

func TestTheCallersDeadlineIsNoLimit(t *testing.T) {
	pool := newTestPool(t, 1)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := pool.Render(ctx, "slow", render.Input{Source: endless}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
	mustWork(t, pool)
}

func TestAKilledWorkerIsReplaced(t *testing.T) {
	pool := newTestPool(t, 1)
	idleWorker := func() *process {
		mustWork(t, pool)
		worker := <-pool.slots
		pool.slots <- worker
		return worker
	}
	worker := idleWorker()
	if idleWorker() != worker {
		t.Error("a healthy worker was not kept")
	}
	worker.stop()

	worker = idleWorker()
	time.AfterFunc(0, func() { _ = worker.command.Process.Kill() })
	request := render.Input{Source: endless}
	_, err := worker.exchange(t.Context(), request)
	if _, final := errors.AsType[*render.Error](err); err == nil || final {
		t.Errorf("a render whose worker is killed got %v, want an error worth a retry", err)
	}
	mustWork(t, pool)
}

func TestValuesReachTheWorkerExactly(t *testing.T) {
	pool := newTestPool(t, 1)
	composite := decoded(t, `[null, "", {}, [], 9007199254740993, 123456789012345678901234567890, 0.1, false]`)
	for _, c := range []struct {
		source  string
		x, want any
	}{
		{"{{ b64enc $x }}", "\x00\xff\xfe\r\n", "AP/+DQo="},
		{"{{ quote $x }}", "", ""},
		{"{{ toJson $x }}", composite, composite},
	} {
		result, err := pool.Render(t.Context(), "", withValue(header+"v: "+c.source, c.x))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.want, decoded(t, string(result.Objects[0].JSON)).(map[string]any)["v"]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.source, diff)
		}
	}
}

func TestJustUnderTheLimits(t *testing.T) {
	if raceEnabled() {
		t.Skip("the limits are sized for a build without the race detector")
	}
	pool := newTestPool(t, 1)
	for _, c := range []struct {
		name    string
		in      render.Input
		objects int
	}{
		{"objects", deployments(5000), 5000},
		{"text", largeText(30), 30},
		{"namespaces", overNamespaces(8000), 4000},
		{"nesting", render.Input{Source: nested(256)}, 1},
		{"a string built in a loop", withValue(header+`{{ $s := "" }}{{ range 8000 }}{{ $s = printf "%s,%s" $s $x }}{{ end }}v: {{ quote $s }}`, "team-a"), 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			if result, err := pool.Render(t.Context(), c.name, c.in); err != nil || len(result.Objects) != c.objects {
				t.Errorf("got %d objects and %v, want %d", len(result.Objects), err, c.objects)
			}
		})
	}
}
