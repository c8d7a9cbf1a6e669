package pool

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/templet-io/templet/render"
)

// runFor takes a turn that lasts this long unless it is displaced. The channel tells whether it was.
func runFor(t *testing.T, l *lanes, lane string, length time.Duration) <-chan bool {
	t.Helper()
	stopped, displaced := make(chan struct{}, 100), make(chan bool, 1)
	entered, err := l.enter(t.Context(), lane, func() { stopped <- struct{}{} })
	if err != nil {
		t.Fatalf("%s: %v", lane, err)
	}
	go func() {
		start := time.Now()
		select {
		case <-stopped:
		case <-time.After(length):
		}
		l.leave(entered, time.Since(start))
		displaced <- entered.displaced
	}()
	return displaced
}

func TestAQuickRenderAlwaysGetsAProcess(t *testing.T) {
	for name, c := range map[string]struct {
		slow     []string
		quick    string
		wantWait time.Duration
	}{
		"beside one tenant of its Template":      {[]string{"t/a"}, "t/b", 0},
		"beside two tenants of its Template":     {[]string{"t/a", "t/b"}, "t/c", slowAfter},
		"beside a Template that is slow for all": {[]string{"t/a", "t/b"}, "u/a", patience},
		"beside two Templates":                   {[]string{"t/a", "u/a"}, "v/b", slowAfter},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l, start := newLanes(2), time.Now()
				var ends []<-chan bool
				for _, lane := range c.slow {
					ends = append(ends, runFor(t, l, lane, render.TimeLimit))
				}
				if <-runFor(t, l, c.quick, 0); time.Since(start) != c.wantWait {
					t.Errorf("it waited %v, want %v", time.Since(start), c.wantWait)
				}
				time.Sleep(patience)
				for _, lane := range c.slow {
					if _, err := l.enter(t.Context(), lane, nil); !errors.Is(err, render.ErrBusy) {
						t.Errorf("%s got %v while the oldest render runs, want ErrBusy", lane, err)
					}
				}
				for i, end := range ends {
					if displaced := <-end; displaced != (i > 0) {
						t.Errorf("render %d: displaced is %v", i, displaced)
					}
				}
				if <-runFor(t, l, c.slow[len(c.slow)-1], render.TimeLimit) {
					t.Error("a slow lane did not get its turn afterwards")
				}
			})
		})
	}
}

func TestWaitersAreCalledInOrderAndLanesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, called := newLanes(2), make(chan string, 10)
		<-runFor(t, l, "t/b", render.TimeLimit)
		<-runFor(t, l, "t/a", render.TimeLimit)
		first := runFor(t, l, "t/a", render.TimeLimit)
		for _, name := range []string{"a1", "a2", "a1", "a3", "b1", "b2"} {
			l.join("t/"+name[:1], waiter{name: name, wake: func() { called <- name }})
		}
		<-first
		start := time.Now()
		var order []string
		for range 5 {
			name := <-called
			order = append(order, name)
			<-runFor(t, l, "t/"+name[:1], render.TimeLimit)
		}
		if want := []string{"a1", "b1", "a2", "b2", "a3"}; !slices.Equal(order, want) || len(called) > 0 {
			t.Errorf("called %v and %d more, want %v", order, len(called), want)
		}
		if idle := time.Since(start) - 5*render.TimeLimit; idle > 0 {
			t.Errorf("the process was idle for %v", idle)
		}
	})
}

func TestWaitersThatAreGoneDoNotHoldUpTheLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, called := newLanes(2), make(chan struct{})
		first := runFor(t, l, "t/a", render.TimeLimit)
		for i := range 1000 {
			l.join("t/a", waiter{name: fmt.Sprint(i), wake: func() {}})
		}
		l.join("t/a", waiter{name: "last", wake: func() { close(called) }})
		<-first
		start := time.Now()
		if <-called; time.Since(start) > 10*answerTime {
			t.Errorf("the last was called after %v", time.Since(start))
		}
	})
}

func TestQuickRendersOfALaneKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, started := newLanes(2), make(chan int)
		runFor(t, l, "t/a", patience/2)
		for i := range 20 {
			go func() {
				entered, _ := l.enter(t.Context(), "t/a", nil)
				started <- i
				l.leave(entered, 0)
			}()
			synctest.Wait()
		}
		for want := range 20 {
			if got := <-started; got != want {
				t.Errorf("render %d started in place %d", got, want)
			}
		}
	})
}
