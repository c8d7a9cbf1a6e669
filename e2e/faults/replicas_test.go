package faults

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const replicaCount = 2

func isLease(path string) bool { return strings.HasPrefix(path, "/apis/coordination.k8s.io/") }

func hasEnded(replica *cluster.Controller) bool {
	select {
	case <-replica.Exited():
		return true
	default:
		return false
	}
}

// checkLogs looks for what a controller must never print.
func (r *rig) checkLogs() (err error) {
	for _, replica := range r.replicas {
		err = errors.Join(err, replica.CheckLog("DATA RACE", "Recovered from a panic", "Observed a panic", "panic: ", "fatal error: ", tokenPrefix))
	}
	return err
}

func (r *rig) logTails() (text string) {
	for _, replica := range r.replicas {
		text += fmt.Sprintf("the end of the log of process %d:\n%s\n\n", replica.PID(), replica.LogTail(30))
	}
	return text
}

// retire waits for a replica's end, and forgets it.
func (r *run) retire(replica *cluster.Controller) {
	r.await("a replica has ended", func() error {
		if !hasEnded(replica) {
			return errors.New("it still runs")
		}
		return nil
	})
	r.must(r.checkLogs())
	r.replicas = without(r.replicas, replica)
}

// replenish does a Deployment's work. Any long outage may cost the leader its Lease, and no replica may end for another reason.
func (r *run) replenish() error {
	for _, replica := range r.replicas {
		if !hasEnded(replica) {
			continue
		}
		if !strings.Contains(replica.Log(), "lost the leader lease") {
			r.must(fmt.Errorf("process %d has ended by itself", replica.PID()))
		}
		r.note("a replica has lost the Lease")
		r.retire(replica)
	}
	for len(r.replicas) < replicaCount {
		replica, err := r.Run(r.proxy, "--leader-elect", "--trusted-namespaces="+cluster.TrustedNamespace+","+estates, "--render-workers=1", "-v=1")
		if err != nil {
			return err
		}
		r.replicas = append(r.replicas, replica)
	}
	return nil
}

// leader fails unless one replica is at work, and another stands by.
func (r *run) leader() (*cluster.Controller, error) {
	if err := r.replenish(); err != nil {
		return nil, err
	}
	at := slices.IndexFunc(r.replicas, r.witness.sawLead)
	if at < 0 || len(r.proxy.Watches()) == 0 {
		return nil, errors.New("no replica is at work")
	}
	_, err := cluster.Fetch(r.replicas[at].HealthAddress, "/readyz")
	return r.replicas[at], err
}

func (r *run) awaitLeader() (leader *cluster.Controller) {
	r.await("a leader", func() (err error) {
		leader, err = r.leader()
		return err
	})
	return leader
}

// stopReplicas ends the leader last, so that no other takes over.
func (r *run) stopReplicas() {
	leader := r.awaitLeader()
	for _, replica := range append(without(r.replicas, leader), leader) {
		replica.Stop()
		r.retire(replica)
	}
}

// withholdLease refuses only the leader's requests for its Lease. It could go on with all else, and must not once another leads.
func (r *run) withholdLease() bool {
	victim := r.awaitLeader()
	lift := r.proxy.Emulate(func(server http.Handler) http.Handler {
		return http.HandlerFunc(func(out http.ResponseWriter, q *http.Request) {
			if isLease(q.URL.Path) && senderOf(q) == victim.Token {
				http.Error(out, "injected fault", http.StatusServiceUnavailable)
				return
			}
			server.ServeHTTP(out, q)
		})
	})
	r.edit()
	r.await("the standby takes over", func() error {
		if r.witness.sawLead(victim) {
			return errors.New("the old leader still has the Lease")
		}
		return nil
	})
	r.note("the standby has taken over")
	r.edit()
	lift()
	r.retire(victim)
	return true
}
