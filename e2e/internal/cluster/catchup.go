package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

const (
	// pace is how long the controller may put off a write of a Template's status. Its first retries come sooner.
	pace = time.Second
	// spacing gathers the tests that wait, so that scrapes and sentinel rounds leave the processor to the others.
	spacing = 300 * time.Millisecond
	// drainLimit ends the wait for queues that other tests keep busy.
	drainLimit = 5 * time.Second
)

// Observer tells when the controller has done all that the events so far call for.
type Observer struct {
	Sentinel *Sentinel
	// Controller and Proxy are nil for a deployed controller, whose queues and requests cannot be seen.
	Controller *Controller
	Proxy      *Proxy
}

// CatchUp waits for a sentinel pass, and then for the work that was queued or under way to end.
// Work on a timer is in no queue. If the namespace may have some, it waits for that and starts over.
func (o Observer) CatchUp(ctx context.Context, namespace string) error {
	if err := o.pass(ctx); err != nil || o.pending(ctx, namespace) == nil {
		return err
	}
	_ = AwaitWithin(ctx, pace, func() error { return o.pending(ctx, namespace) })
	return o.pass(ctx)
}

func (o Observer) pass(ctx context.Context) error {
	if err := o.Sentinel.Pass(ctx); err != nil {
		return err
	}
	o.Drain(ctx)
	return nil
}

// Drain waits until each of the controller's queues has been seen with nothing waiting or under way.
// It gives up on a controller that stays busy, whose requests then tell the caller if the work is its own.
func (o Observer) Drain(ctx context.Context) {
	if o.Controller == nil {
		return
	}
	var busy map[string]float64
	_ = AwaitWithin(ctx, drainLimit, func() error {
		open, err := o.Controller.unfinished()
		if err != nil {
			return err
		}
		if busy == nil {
			busy = maps.Clone(open)
		}
		// A pass whose request a test holds back cannot end.
		held := float64(o.Proxy.holding.Load())
		maps.DeleteFunc(busy, func(name string, _ float64) bool { return open[name] <= held })
		if len(busy) > 0 {
			return errors.New("the controller is busy")
		}
		return nil
	})
}

// sharedScrape lets the tests that wait together share one scrape, which costs more than most passes.
type sharedScrape struct {
	mu    sync.Mutex
	begun time.Time
	open  map[string]float64
}

// unfinished gives the result of a scrape that began after the call.
func (c *Controller) unfinished() (map[string]float64, error) {
	asked, last := time.Now(), &c.lastScrape
	last.mu.Lock()
	defer last.mu.Unlock()
	if last.begun.Before(asked) {
		time.Sleep(time.Until(last.begun.Add(spacing)))
		begun := time.Now()
		scraped, err := c.Scrape()
		if err != nil {
			return nil, err
		}
		last.begun, last.open = begun, scraped.unfinished()
	}
	return last.open, nil
}

// unfinished counts the keys of each queue that wait or are under way, and the watches that a pass may wait for.
func (m Metrics) unfinished() map[string]float64 {
	const added, done = "workqueue_adds_total", "workqueue_work_duration_seconds"
	open := map[string]float64{"watches": m.Value("templet_informers", "state=syncing")}
	for _, series := range m.Series(added) {
		queue := "name=" + series.GetLabel()[0].GetValue()
		open[queue] = m.Value(added, queue) - m.Value(done, queue)
	}
	return open
}

// pending says why the controller may have put off work in the namespace, or returns nil.
func (o Observer) pending(ctx context.Context, namespace string) error {
	if o.Proxy == nil {
		return errors.New("the controller's retries cannot be seen")
	}
	if time.Since(o.Proxy.lastFailure(namespace)) < pace {
		return errors.New("a failed request may be tried again")
	}
	templates, err := o.Sentinel.admin.Templates(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, u := range templates.Items {
		template, err := Convert[api.Template](&u)
		if err != nil {
			return err
		}
		if err := o.isReported(ctx, template); err != nil {
			return err
		}
	}
	return nil
}

// isReported fails unless the Template's status has nothing left to say.
func (o Observer) isReported(ctx context.Context, template *api.Template) error {
	status := template.Status
	if status.ObservedGeneration != template.Generation || status.Rollout != nil && status.Rollout.Phase != api.PhaseComplete {
		return fmt.Errorf("the Template %s is changing", template.Name)
	}
	if enforced := meta.FindStatusCondition(status.Conditions, api.ConditionEnforcementActive); enforced != nil && enforced.Status != metav1.ConditionTrue {
		return fmt.Errorf("the Template %s is not yet enforced", template.Name)
	}
	// Most Templates are used in their own namespace only, and a list of all instances is long.
	counted, err := o.count(ctx, template, template.Namespace)
	if err == nil && status.Instances != nil && status.Instances.Total > counted.Total {
		counted, err = o.count(ctx, template, metav1.NamespaceAll)
	}
	if err == nil && (status.Instances == nil || *status.Instances != counted) {
		err = fmt.Errorf("the Template %s has not counted its instances", template.Name)
	}
	return err
}

func (o Observer) count(ctx context.Context, template *api.Template, namespace string) (counts api.InstanceCounts, err error) {
	list, err := o.Sentinel.admin.Instances(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return counts, err
	}
	add := func(count *int32, holds bool) {
		if holds {
			*count++
		}
	}
	for _, u := range list.Items {
		instance, err := Convert[api.TemplateInstance](&u)
		if err != nil {
			return counts, err
		}
		ref, status := instance.Spec.TemplateRef, instance.Status
		if ref.Name != template.Name || cmp.Or(ref.Namespace, instance.Namespace) != template.Namespace {
			continue
		}
		counts.Total++
		add(&counts.Updated, status.AppliedRevision == template.Status.Revision)
		add(&counts.Ready, meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady))
		add(&counts.Healthy, meta.IsStatusConditionTrue(status.Conditions, api.ConditionHealthy))
		add(&counts.Failed, meta.IsStatusConditionFalse(status.Conditions, api.ConditionReady))
	}
	return counts, nil
}
