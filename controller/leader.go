package controller

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/internal/roundtrip"
)

const (
	leaseName     = "templet"
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = time.Second
	leaseQPS      = 10
)

var (
	errLeaseLost   = errors.New("lost the leader lease")
	errLeaseLapsed = errors.New("could not renew the leader lease")
)

// elect waits as a standby, then calls lead with a context that ends with the
// term and a config that cannot write after it. The lease is released only
// when lead has returned. A lease that has lapsed, as in a long outage, is taken
// up again unless another replica has it by then.
func elect(ctx context.Context, config *rest.Config, namespace string, standingBy func(), lead func(context.Context, *rest.Config) error) error {
	lock, err := newLease(config, namespace)
	if err != nil {
		return err
	}
	candidacy, withdraw := context.WithCancelCause(context.WithoutCancel(ctx))
	defer withdraw(nil)
	lock.standingBy, lock.deposed = standingBy, func() { withdraw(errLeaseLost) }
	fenced := rest.CopyConfig(config)
	fenced.Wrap(roundtrip.Fenced(lock.held))
	for {
		err := serveTerm(ctx, candidacy, lock, func(term context.Context) error { return lead(term, fenced) })
		if !errors.Is(err, errLeaseLapsed) || ctx.Err() != nil {
			return err
		}
		klog.InfoS("Stopped working until the lease is renewed")
	}
}

// serveTerm waits for the lease, and leads until it has lapsed or the candidacy has ended.
func serveTerm(ctx, candidacy context.Context, lock *lease, lead func(term context.Context) error) error {
	term, endTerm := context.WithCancelCause(candidacy)
	defer endTerm(nil)
	elected := make(chan struct{})
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(held context.Context) {
				context.AfterFunc(held, func() { endTerm(errLeaseLapsed) })
				close(elected)
			},
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	campaign, resign := context.WithCancel(context.WithoutCancel(ctx))
	resigned := make(chan struct{})
	go func() {
		defer close(resigned)
		elector.Run(campaign)
	}()
	defer func() { resign(); <-resigned }()

	select {
	case <-ctx.Done():
		return nil
	case <-term.Done():
		return context.Cause(term)
	case <-elected:
		return lead(term)
	}
}

// lease notes when it was last renewed. The elector only notices a lost lease
// on its own schedule, which a process that was paused has missed.
type lease struct {
	resourcelock.Interface
	renewed atomic.Pointer[time.Time]
	// lost is set for good once another replica has the lease that was ours. An elector that gives up would release that too.
	lost                atomic.Bool
	standingBy, deposed func()
}

func newLease(config *rest.Config, namespace string) (*lease, error) {
	client, err := coordinationv1client.NewForConfig(budget(config, leaseQPS, renewDeadline/2))
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	return &lease{Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: leaseName},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}}, nil
}

func (l *lease) held() error {
	if renewed := l.renewed.Load(); l.lost.Load() || renewed == nil || time.Since(*renewed) > renewDeadline {
		return errLeaseLost
	}
	return nil
}

func (l *lease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	switch {
	case err != nil, record.HolderIdentity == "", record.HolderIdentity == l.Identity():
	case l.renewed.Load() == nil:
		l.standingBy()
	default:
		l.lost.Store(true)
		l.deposed()
	}
	return record, raw, err
}

func (l *lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renew(func() error { return l.Interface.Create(ctx, record) })
}

func (l *lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renew(func() error { return l.Interface.Update(ctx, record) })
}

func (l *lease) renew(write func() error) error {
	if l.lost.Load() {
		return errLeaseLost
	}
	sent := time.Now()
	err := write()
	if err == nil {
		l.renewed.Store(&sent)
	}
	return err
}
