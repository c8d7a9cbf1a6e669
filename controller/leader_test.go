package controller

import (
	"context"
	"errors"
	"testing"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

type storedLease struct {
	resourcelock.Interface
	holder string
}

func (*storedLease) Identity() string { return "us" }

func (s *storedLease) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return &resourcelock.LeaderElectionRecord{HolderIdentity: s.holder}, nil, nil
}

func (s *storedLease) Update(_ context.Context, record resourcelock.LeaderElectionRecord) error {
	s.holder = record.HolderIdentity
	return nil
}

func TestADeposedLeaderLeavesItsSuccessorsLeaseAlone(t *testing.T) {
	stored, told := &storedLease{holder: "earlier"}, ""
	lock := &lease{Interface: stored, standingBy: func() { told += "standing by," }, deposed: func() { told += "deposed" }}
	_, _, _ = lock.Get(t.Context())
	if err := errors.Join(lock.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: "us"}), lock.held()); err != nil {
		t.Fatal(err)
	}

	stored.holder = "successor"
	// An elector releases by these two requests, whoever the first one names.
	_, _, _ = lock.Get(t.Context())
	_ = lock.Update(t.Context(), resourcelock.LeaderElectionRecord{})
	if stored.holder != "successor" || lock.held() == nil || told != "standing by,deposed" {
		t.Errorf("the holder is %q, the fence says %v, and the process was told %q", stored.holder, lock.held(), told)
	}
}
