package health

import (
	"fmt"
	"slices"
	"strings"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

const (
	namesInAMessage = 3
	maxDetailRunes  = 300
)

// Summary counts the verdicts on an instance's objects. The zero value has none.
type Summary struct {
	// ReasonsOnly leaves out what the objects' controllers wrote, which could quote a Secret.
	ReasonsOnly bool

	counts [verdict.Unhealthy + 1]int
	named  [verdict.Unhealthy + 1][]string
	// failed names the objects that have failed. They go before the other unhealthy ones.
	failed []string
	// paused counts the healthy objects that are only stopped on purpose. They are the healthy ones that get named.
	paused int
}

// WithoutQuotes leaves out the text that could quote a Secret: all that a custom resource's controller wrote,
// and what one of Kubernetes' own passes on.
func WithoutQuotes(ref object.Ref, judged verdict.Verdict) verdict.Verdict {
	if judged.Relayed || ref.ID().IsCustom() {
		judged.Message = ""
	}
	return judged
}

// Add takes one object.
func (s *Summary) Add(ref object.Ref, judged verdict.Verdict) {
	names := &s.named[judged.State]
	if judged.Failed {
		names = &s.failed
	}
	s.counts[judged.State]++
	if judged.Paused {
		s.paused++
	}
	if works := judged.State == verdict.Healthy && !judged.Paused; works || len(*names) == namesInAMessage {
		return
	}
	if s.ReasonsOnly {
		judged = WithoutQuotes(ref, judged)
	}
	detail := judged.Reason
	if judged.Message != "" {
		detail = strings.TrimPrefix(detail+": "+judged.Message, ": ")
	}
	name := ref.String()
	if detail != "" && !judged.Paused {
		name += fmt.Sprintf(" (%.*s)", maxDetailRunes, detail)
	}
	*names = append(*names, name)
}

// AnyFailed reports whether some object has failed.
func (s *Summary) AnyFailed() bool { return len(s.failed) > 0 }

// State is that of the worst object.
func (s *Summary) State() verdict.State {
	for _, state := range []verdict.State{verdict.Unhealthy, verdict.Progressing} {
		if s.counts[state] > 0 {
			return state
		}
	}
	return verdict.Healthy
}

// Message counts the objects, and names the first few that are worst.
func (s *Summary) Message() string {
	state := s.State()
	count, total := s.counts[state], s.counts[verdict.Healthy]+s.counts[verdict.Progressing]+s.counts[verdict.Unhealthy]
	switch {
	case total == 0:
		return "there are no objects"
	case state == verdict.Healthy && s.paused > 0:
		count = s.paused
	case state == verdict.Healthy && total == 1:
		return "the 1 object is healthy"
	case state == verdict.Healthy:
		return fmt.Sprintf("all %d objects are healthy", total)
	}
	verb := "are"
	if count == 1 {
		verb = "is"
	}
	word := [...]string{verdict.Healthy: "paused, and not waited for", verdict.Progressing: "progressing", verdict.Unhealthy: "unhealthy"}[state]
	names := slices.Concat(s.failed, s.named[state])
	names = names[:min(len(names), namesInAMessage)]
	message := fmt.Sprintf("%d of %d objects %s %s: %s", count, total, verb, word, strings.Join(names, ", "))
	if more := count - len(names); more > 0 {
		message += fmt.Sprintf(", and %d more", more)
	}
	return message
}
