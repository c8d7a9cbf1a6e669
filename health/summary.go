package health

import (
	"fmt"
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
}

// Add takes one object.
func (s *Summary) Add(ref object.Ref, judged verdict.Verdict) {
	if s.counts[judged.State]++; judged.State == verdict.Healthy || len(s.named[judged.State]) == namesInAMessage {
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
	s.named[judged.State] = append(s.named[judged.State], name)
}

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
	message := fmt.Sprintf("%d of %d objects %s %s: %s", count, total, verb, word, strings.Join(s.named[state], ", "))
	if more := count - len(s.named[state]); more > 0 {
		message += fmt.Sprintf(", and %d more", more)
	}
	return message
}
