package verdict

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	isTrue    = "True"
	isFalse   = "False"
	isUnknown = "Unknown"
)

// condition is one entry of a list of conditions. The zero value is a missing one.
type condition struct {
	name, status, reason, message string
	// stamped is set if it names its generation, and stale if that is an older one.
	stamped, stale bool
}

// report is what an object's status says, whichever form its controller chose.
type report struct {
	// blank is set while there is no status, and stale while its observedGeneration is behind.
	blank, stale bool
	conditions   []condition
	// parts are the conditions of a Gateway's listeners, a route's parents or a policy's ancestors.
	parts []condition
}

func reportOf(content map[string]any) report {
	status, _ := content["status"].(map[string]any)
	generation := number(content, "metadata", "generation")
	observed, says := observedGeneration(status)
	r := report{blank: isBlank(status), stale: says && observed < generation, conditions: conditionsOf(status, generation)}
	for _, list := range []string{"listeners", "parents", "ancestors"} {
		for _, part := range items(status, list) {
			r.parts = append(r.parts, conditionsOf(part, generation)...)
		}
	}
	return r
}

// observedGeneration takes a number in a string too. Any other string, such as a hash of the spec, says nothing.
func observedGeneration(observer map[string]any) (generation int64, says bool) {
	if written, isText := observer["observedGeneration"].(string); isText {
		generation, err := strconv.ParseInt(written, 10, 64)
		return generation, err == nil
	}
	generation, says = observer["observedGeneration"].(int64)
	return generation, says
}

func conditionsOf(holder map[string]any, generation int64) (conditions []condition) {
	for _, item := range items(holder, "conditions") {
		observed, stamped := observedGeneration(item)
		conditions = append(conditions, condition{
			name: text(item, "type"), status: statusOf(item["status"]), reason: text(item, "reason"), message: text(item, "message"),
			stamped: stamped, stale: stamped && observed < generation,
		})
	}
	return conditions
}

func statusOf(written any) string {
	word, _ := written.(string)
	switch {
	case written == true || strings.EqualFold(word, isTrue):
		return isTrue
	case written == false || strings.EqualFold(word, isFalse):
		return isFalse
	}
	return isUnknown
}

// condition returns the last of that type, since a controller that keeps a history appends to it.
func (r report) condition(name string) condition {
	for _, one := range slices.Backward(r.conditions) {
		if one.name == name {
			return one
		}
	}
	return condition{}
}

func (r report) all() []condition { return slices.Concat(r.conditions, r.parts) }

// holds reports whether the condition has that status at the object's generation.
func (c condition) holds(status string) bool { return c.status == status && !c.stale }

func (c condition) String() string { return c.name + "=" + c.status }

// facts gives each current condition as "Type=Status" and as "Type=Status/Reason".
func facts(conditions []condition) []string {
	all := make([]string, 0, 2*len(conditions))
	for _, one := range conditions {
		if !one.stale {
			all = append(all, one.String(), one.String()+"/"+one.reason)
		}
	}
	return all
}

var oneWord = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]{0,63}$`)

// because adds a condition to a Verdict as its cause. Only a reason of one word goes
// into Reason, which is shown even where a sentence might quote a Secret.
func (v Verdict) because(cause condition) Verdict {
	if cause.name == "" {
		return v
	}
	label, message := cause.String(), cause.message
	// The reason of these says it all.
	isSummary := cause.name == "Ready" || cause.name == "Stalled" || cause.name == "Reconciling"
	switch {
	case !oneWord.MatchString(cause.reason):
		message = joined(cause.reason, ": ", message)
	case isSummary:
		label = cause.reason
	default:
		label += "/" + cause.reason
	}
	v.Reason, v.Message, v.Relayed = joined(v.Reason, ", ", label), message, message != ""
	return v
}

func joined(first, separator, second string) string {
	if first == "" || second == "" {
		return cmp.Or(first, second)
	}
	return first + separator + second
}

// ofStaleStatus keeps the cause, since some controllers advance observedGeneration only when they succeed.
func (r report) ofStaleStatus() Verdict {
	stamped := slices.DeleteFunc(r.all(), func(one condition) bool { return !one.stamped })
	if cause := worstOf(stamped); cause.name != "" {
		return InProgress("").because(cause)
	}
	return ofOlderGeneration()
}
