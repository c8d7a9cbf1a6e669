package rollout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/rollout/turn"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

const (
	seeds = 400
	// longestTurn has the deadline, the end of a time of health that spans it, the same after Grace, and some ticks.
	longestTurn = healthTimeout + 3*(6*time.Second+turn.Grace)
)

// trial is a simulation with what is checked in it.
type trial struct {
	*simulation
	random      *rand.Rand
	maxInFlight int
}

func TestARolloutEndsOrSaysForWhatItWaits(t *testing.T) {
	seen, ran := map[string]int{}, 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			ran++
			r := newTrial(t, seed)
			for range r.random.IntN(120) {
				r.disturb()
				r.stepAndCheck()
			}
			// From here on, only health and sources change, and people do what the rollout asks for.
			for range 4 * len(r.instances) {
				r.settle()
				wait, ended := r.answer()
				if seen[wait]++; ended {
					return
				}
			}
			t.Errorf("the rollout keeps asking: %+v", r.rollout())
		})
	}
	for _, wait := range []string{api.PhaseComplete, api.PhaseRolledBack, api.PhasePaused, api.PhaseAwaitingApproval, "Progressing suspended", "Progressing broken", "RollingBack suspended"} {
		if seen[wait] == 0 && ran == seeds && !t.Failed() {
			t.Errorf("no seed comes to %q: %v", wait, seen)
		}
	}
}

func newTrial(t *testing.T, seed uint64) *trial {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	r := &trial{random: random, maxInFlight: 1 + random.IntN(3)}
	spec := fmt.Sprintf("groups: [%s], maxInFlight: %d, maxFailures: %s, minHealthy: %s, onFailure: %s, approval: %s",
		byLabel, r.maxInFlight, pick("0", "0", "1", "100%"), pick("0s", "6s", "6s"), pick("Pause", "RollBack"), pick("OnRisk", "Always", "Never"))
	r.simulation = &simulation{T: t, now: noon, template: templateWith(t, spec, planning), tookTurn: r.checkTurn}
	t.Log(spec)
	fleet, _ := fleetOf(t, r.template, pick("a:canary b", "a:canary b c d", "a:canary b:canary c d e", "a b c"))
	for _, instance := range fleet.Instances {
		i := &simulated{TemplateInstance: instance, running: oldRevision, restless: random.IntN(3) == 0}
		if instance.Status.HealthTimeout = (&metav1.Duration{Duration: healthTimeout}); random.IntN(3) == 0 {
			i.temper = temper(1 + random.IntN(int(unrenderable)))
		}
		t.Logf("%s has the temper %d, and restless is %v", i.Name, i.temper, i.restless)
		r.instances = append(r.instances, i)
	}
	r.wakeAll()
	return r
}

func (r *trial) disturb() {
	i := r.instances[r.random.IntN(len(r.instances))]
	switch r.random.IntN(60) {
	case 0, 1, 2:
		r.suspend(i, !i.Spec.Suspend)
	case 3, 4:
		r.edit(i, r.random.IntN(2) == 0)
	case 5:
		r.downUntil = r.now.Add(time.Duration(r.random.IntN(30)) * time.Second)
		r.Logf("%v: an outage until %v", r.now.Sub(noon), r.downUntil.Sub(noon))
	case 6:
		r.revise([]string{oldRevision, newerRevision, "third"}[r.random.IntN(3)])
	case 7, 8, 9, 10, 11, 12, 13, 14, 15, 16:
		r.approvePlan()
	}
}

func (r *trial) suspend(i *simulated, suspend bool) {
	r.Logf("%v: %s has suspend: %v", r.now.Sub(noon), i.Name, suspend)
	i.Spec.Suspend, i.Generation, i.needsPass, r.lookAt = suspend, i.Generation+1, true, r.now
}

func (r *trial) edit(i *simulated, breaks bool) {
	r.Logf("%v: %s is edited, and broken is %v", r.now.Sub(noon), i.Name, breaks)
	i.broken, i.Generation, i.needsPass, r.lookAt = breaks, i.Generation+1, true, r.now
	i.Spec.Parameters = []api.Parameter{{Name: fmt.Sprint(i.Generation)}}
}

func (r *trial) revise(revision string) {
	if revision != r.template.Revision {
		r.Logf("%v: the Template is at %s", r.now.Sub(noon), revision)
		r.template.Revision, r.template.Spec.GoTemplate = revision, revision
		r.template.Generation++
		r.wakeAll()
	}
}

func (r *trial) approve(id string) {
	r.template.Annotations, r.lookAt = map[string]string{api.AnnotationApprove: id}, r.now
}

func (r *trial) approvePlan() {
	if r.rollout().Phase == api.PhaseAwaitingApproval {
		r.approve(r.rollout().Plan.ID)
	}
}

// turnOf returns an instance's turn on the Template's revision, unless it was failing before.
func (r *trial) turnOf(i *simulated) *api.Turn {
	if open := r.template.OpenTurn(&i.Status); open != nil && open.Revision == r.template.Revision && !open.Excused {
		return open
	}
	return nil
}

// isUndecided reports whether an instance has taken its turn, and has neither counted nor failed.
func (r *trial) isUndecided(i *simulated) bool {
	return r.turnOf(i) != nil && r.turnOf(i).CountedGeneration == 0 && !i.hasFailed
}

func (r *trial) checkTurn(next *simulated) {
	r.Logf("%v: %s takes its turn", r.now.Sub(noon), next.Name)
	inFlight, canaries, spoiled := 1, 0, 0
	for _, i := range r.instances {
		goesBefore := len(i.Labels) > len(next.Labels)
		if r.isUndecided(i) {
			if inFlight++; goesBefore {
				r.Fatalf("%s takes its turn while the canary %s is in flight", next.Name, i.Name)
			}
		}
		if taken := r.turnOf(i); goesBefore && taken != nil {
			canaries++
			if i.broken && taken.CountedGeneration == 0 && taken.Foretold == "" && taken.Spec != engine.OwnersSpec(i.TemplateInstance) {
				spoiled++
			}
		}
	}
	if inFlight > r.maxInFlight {
		r.Fatalf("%d are in flight with %s, and %d may be", inFlight, next.Name, r.maxInFlight)
	}
	// A canary that is broken after the look has opened the gate before.
	hasLooked := r.lookAt.IsZero() || r.lookAt.After(r.now)
	if canaries > 0 && spoiled == canaries && r.rollout().ResumedAt == nil && hasLooked {
		r.Fatalf("%s takes its turn, and no canary has tested the revision", next.Name)
	}
}

func (r *trial) stepAndCheck() {
	was := r.rollout()
	undecided := slices.IndexFunc(r.instances, r.isUndecided)
	r.step()
	is := r.rollout()
	if is.StableRevision != was.StableRevision && undecided >= 0 {
		r.Fatalf("the revision is stable while %s is in flight", r.instances[undecided].Name)
	}
	if HasStopped(is) && (is.StoppedBecause == "" || !strings.HasPrefix(is.Message, is.StoppedBecause)) {
		r.Fatalf("the rollout has lost its reason: %+v", is)
	}
	for _, i := range r.instances {
		taken := r.turnOf(i)
		isOverdue := taken != nil && turn.IsOverdue(taken) && r.now.Sub(taken.OverdueAt.Time) > turn.Grace
		undisturbed := taken != nil && taken.Generation == i.Generation && !r.now.Before(r.downUntil.Add(longestTurn))
		if isOverdue && undisturbed && i.temper == sound && !i.broken {
			r.Fatalf("%s is healthy, and has missed its deadline", i.Name)
		}
		canGoBack := !i.broken && (i.Status.Turn == nil || !i.Status.Turn.Excused && !engine.ChangedByOwner(i.TemplateInstance, i.Status.Turn))
		hasLeft := i.Status.Turn != nil && i.Status.Turn.From == is.StableRevision && i.running != is.StableRevision
		if is.Phase == api.PhaseRolledBack && was.Phase != is.Phase && hasLeft && canGoBack && i.temper != unrenderable {
			r.Fatalf("the phase is RolledBack, and %s runs %s", i.Name, i.running)
		}
	}
}

// settle leaves the rollout the time to give every instance its turn.
func (r *trial) settle() {
	for end := r.now.Add(30*time.Second + time.Duration(len(r.instances))*longestTurn); r.now.Before(end); {
		r.stepAndCheck()
	}
}

// answer does what the rollout waits for, and says what that was.
func (r *trial) answer() (wait string, ended bool) {
	status := r.rollout()
	r.Logf("%v: it has come to %s: %s", r.now.Sub(noon), status.Phase, status.Message)
	switch status.Phase {
	case api.PhaseComplete, api.PhaseRolledBack:
		return status.Phase, true
	case api.PhaseAwaitingApproval:
		r.approvePlan()
		return status.Phase, false
	case api.PhasePaused:
		_, id, _ := strings.Cut(status.Message, api.AnnotationApprove+"=")
		r.approve(id)
		return status.Phase, false
	}
	_, awaited, _ := strings.Cut(status.Message, "aiting for ")
	for _, i := range r.instances {
		switch {
		case !strings.Contains(awaited, object.KeyOf(i).String()):
		case i.Spec.Suspend && strings.Contains(awaited, "is suspended"):
			r.suspend(i, false)
			return status.Phase + " suspended", false
		case strings.Contains(awaited, "fails with"), strings.Contains(awaited, "to be healthy"):
			if i.broken || i.temper != sound {
				i.temper = sound
				r.edit(i, false)
				return status.Phase + " broken", false
			}
		}
	}
	r.Fatalf("the rollout has not ended, and names nothing that a person could do: %s: %s", status.Phase, status.Message)
	return "", true
}
