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
}

// Add takes one object.
func (s *Summary) Add(ref object.Ref, judged verdict.Verdict) {
	names := &s.named[judged.State]
	if judged.Failed {
		names = &s.failed
	}
	if s.counts[judged.State]++; judged.State == verdict.Healthy || len(*names) == namesInAMessage {
		return
	}
	detail := judged.Reason
	if judged.Message != "" && (!s.ReasonsOnly || !ref.ID().IsCustom()) {
		detail = strings.TrimPrefix(detail+": "+judged.Message, ": ")
	}
	name := ref.String()
	if detail != "" {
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
	case state == verdict.Healthy && total == 1:
		return "the 1 object is healthy"
	case state == verdict.Healthy:
		return fmt.Sprintf("all %d objects are healthy", total)
	}
	verb, word := "are", "progressing"
	if count == 1 {
		verb = "is"
	}
	if state == verdict.Unhealthy {
		word = "unhealthy"
	}
	names := slices.Concat(s.failed, s.named[state])
	names = names[:min(len(names), namesInAMessage)]
	message := fmt.Sprintf("%d of %d objects %s %s: %s", count, total, verb, word, strings.Join(names, ", "))
	if more := count - len(names); more > 0 {
		message += fmt.Sprintf(", and %d more", more)
	}
	return message
}
