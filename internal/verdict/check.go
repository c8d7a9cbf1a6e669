package verdict

import (
	"cmp"
	"slices"
)

// Check judges the objects of one kind by CEL. It is a Template's, or a row of the built-in table.
type Check struct {
	// Failed may be nil.
	Healthy, Failed *Expression

	// Only a built-in check has the rest, which kinds.yaml explains.
	builtIn                 bool
	paused, reason, message *Expression
	blame                   []string
}

// Judge leaves content as it is.
func (c *Check) Judge(content map[string]any) Verdict {
	status := reportOf(content)
	variables := variablesOf(content, status)
	if isPaused, fault := c.paused.holds(variables); fault != nil {
		return *fault
	} else if isPaused {
		return paused()
	}
	// What an expression reads from an older status says nothing about the object as it is now.
	if status.stale && (c.Healthy.readsObject() || c.Failed.readsObject()) {
		judged := status.ofStaleStatus()
		return relaying(judged, cmp.Or(judged.Message, c.message.text(variables)))
	}
	if failed, fault := c.Failed.holds(variables); fault != nil {
		return *fault
	} else if failed {
		return c.explain(Failure(c.Failed.name+" is true"), status, variables)
	}
	if healthy, fault := c.Healthy.holds(variables); fault != nil {
		return *fault
	} else if !healthy {
		return c.explain(InProgress(c.Healthy.name+" is not true yet"), status, variables)
	}
	return Verdict{}
}

func variablesOf(content map[string]any, status report) map[string]any {
	self, _ := withoutNulls(content)
	return map[string]any{"self": self, "conditions": facts(status.conditions), "parts": facts(status.parts)}
}

// explain adds the cause that the object itself reports.
func (c *Check) explain(judged Verdict, status report, variables map[string]any) Verdict {
	cause := c.cause(status)
	if !c.builtIn {
		return judged.because(cause)
	}
	// Nobody can look up a built-in expression by its name.
	judged.Reason = c.reason.text(variables)
	if judged.Reason == "" {
		judged = judged.because(cause)
	}
	judged = relaying(judged, cmp.Or(c.message.text(variables), judged.Message))
	switch {
	case judged.Reason != "":
	case judged.Failed:
		judged.Reason = "Failed"
	case status.blank:
		return NoStatusYet()
	case slices.ContainsFunc(status.all(), func(one condition) bool { return one.stale }):
		return ofOlderGeneration()
	default:
		judged.Reason = "not ready yet"
	}
	return judged
}

func (c *Check) cause(status report) condition {
	all := status.all()
	for _, fact := range c.blame {
		if i := slices.IndexFunc(all, func(one condition) bool { return slices.Contains(facts([]condition{one}), fact) }); i >= 0 {
			return all[i]
		}
	}
	return worstOf(all)
}
