package faults

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// spareGoroutines allows for five connections and a render worker, which start
// on demand. One leaked informer has more.
const spareGoroutines = 8

// quietWindow is, in a soak, longer than the longest pause between tries of an output or a watch.
func quietWindow() time.Duration {
	if *soak {
		return 3 * time.Second
	}
	return 1200 * time.Millisecond
}

// settle waits until the cluster matches the model both before and after a window without requests.
func (r *run) settle() {
	r.t.Helper()
	r.awaitLeader()
	var passed *audit
	r.await("the cluster matches the model, and the controller is silent", func() (err error) {
		if err = r.check(); err == nil {
			err = r.staysQuiet()
		}
		if err == nil {
			passed, err = r.audit()
		}
		return err
	})
	r.note("SETTLED")
	r.remember(passed.live)
	r.agree(passed)
}

// staysQuiet also fails for the renewal of a watch, which is rare enough for the next try to pass.
func (r *run) staysQuiet() error {
	requests := r.proxy.Record()
	for end := time.Now().Add(quietWindow()); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		if made := slices.DeleteFunc(requests(), func(q cluster.Request) bool { return isLease(q.Path) }); len(made) > 0 {
			return fmt.Errorf("the controller still makes requests: %+v", made)
		}
	}
	return nil
}

// remember starts the next round from a snapshot that matches the model.
func (r *run) remember(live snapshot) {
	clear(r.kept)
	clear(r.leaving)
	for _, t := range r.templates {
		t.retired = nil
	}
	children := r.children()
	for at := range children {
		r.kept[at] = live[at].GetUID()
	}
	for at := range r.orphans {
		if _, rendered := children[at]; !rendered {
			if delete(r.orphans, at); live[at] != nil {
				r.bystanders[at] = live[at].GetResourceVersion()
			}
		}
	}
}

// footprint is what a controller holds on to.
type footprint struct {
	watches               []string
	informers, goroutines float64
}

func (r *run) measure() (footprint, error) {
	metrics, err := r.awaitLeader().Scrape()
	f := footprint{informers: metrics.Value("templet_informers"), goroutines: metrics.Value("go_goroutines")}
	for _, watch := range r.proxy.Watches() {
		f.watches = append(f.watches, watch.Path)
	}
	slices.Sort(f.watches)
	return f, err
}

// measureBaseline measures a controller that has never had any work, so that no leak can be part of the baseline.
func measureBaseline(t *testing.T, rig *rig) footprint {
	r := newRun(t, rig, 0)
	r.settle()
	idle, err := r.measure()
	r.must(err)
	if len(idle.watches) == 0 || idle.informers == 0 || idle.goroutines == 0 {
		t.Fatalf("the baseline measures nothing: %+v", idle)
	}
	return idle
}

func (f footprint) compare(r *run) error {
	now, err := r.measure()
	if err == nil && (!slices.Equal(now.watches, f.watches) || now.informers != f.informers || now.goroutines > f.goroutines+spareGoroutines) {
		return fmt.Errorf("the controller holds %+v, and held %+v when it started", now, f)
	}
	return err
}
