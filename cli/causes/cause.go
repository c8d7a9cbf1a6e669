// Package causes finds out why an object is not healthy, from the Pods and claims below it and from Warning Events.
package causes

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/internal/shorten"
)

const (
	maxCauses       = 5
	maxNames        = 3
	maxMessageRunes = 400
)

// Cause is one thing that is wrong with some objects of a kind. It is also the JSON output.
type Cause struct {
	Kind string `json:"kind"`
	// Names has the first few of Count objects.
	Names []string `json:"names"`
	Count int      `json:"count"`
	// Container is "container NAME" or "init container NAME".
	Container string `json:"container,omitempty"`
	Reason    string `json:"reason"`
	Message   string `json:"message,omitempty"`
	// OlderRevision is set for the Pods of a revision that their workload has left.
	OlderRevision bool `json:"olderRevision,omitempty"`
	// LastSeen is set for an Event, which may tell of something that is over.
	LastSeen time.Time `json:"lastSeen,omitzero"`
}

// finding is what is wrong with one object.
type finding struct {
	kind, name, container, reason string
	// text is in our own words. quote is the cluster's, and can hold anything that is in an object's spec.
	text, quote string
	// particulars are what a quote says of its own object alone, such as its name.
	particulars []string
	// vague is set if it says only what the object waits for.
	vague, olderRevision bool
	lastSeen             time.Time
}

func about(kind string, o metav1.Object) finding {
	return finding{kind: kind, name: o.GetName(), particulars: []string{o.GetName(), string(o.GetUID())}}
}

func (f finding) saying(reason, text string) finding {
	f.reason, f.text = reason, text
	return f
}

func (f finding) quoting(reason, quote string) finding {
	f.reason, f.quote = reason, quote
	return f
}

func (f finding) waiting(reason, text string) finding {
	f.vague = true
	return f.saying(reason, text)
}

func (f finding) message() string {
	return strings.Join(strings.Fields(strings.Trim(f.text+": "+f.quote, ": ")), " ")
}

var (
	// runtimeID matches the ID of a sandbox or a container.
	runtimeID = regexp.MustCompile(`[0-9a-f]{32,}`)
	// token matches a whole name, UID or address, so that the Pod "db" is not found in "dbus".
	token = regexp.MustCompile(`\[[0-9a-f:]+\]|[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?`)
)

// likeness is equal for the findings that have the same cause.
func (f finding) likeness() string {
	quote := token.ReplaceAllStringFunc(runtimeID.ReplaceAllString(f.quote, ""), func(word string) string {
		if slices.Contains(f.particulars, strings.Trim(word, "[]")) {
			return ""
		}
		return word
	})
	return fmt.Sprintf("%q %t", []string{f.kind, f.container, f.reason, f.text, quote}, f.olderRevision)
}

// grouped gives one Cause for all equal findings, with the vague ones last.
func grouped(findings []finding) (causes []Cause) {
	positions := map[string]int{}
	for _, vague := range []bool{false, true} {
		for _, f := range findings {
			if f.vague != vague {
				continue
			}
			likeness := f.likeness()
			if _, known := positions[likeness]; !known {
				positions[likeness] = len(causes)
				causes = append(causes, Cause{Kind: f.kind, Container: f.container, Reason: shorten.To(maxMessageRunes, f.reason), Message: shorten.To(maxMessageRunes, f.message()), OlderRevision: f.olderRevision})
			}
			causes[positions[likeness]].add(f)
		}
	}
	return causes
}

func (c *Cause) add(f finding) {
	if f.lastSeen.After(c.LastSeen) {
		c.LastSeen = f.lastSeen.UTC()
	}
	if c.Count++; len(c.Names) < maxNames {
		c.Names = append(c.Names, f.name)
	}
}

// String gives the cause in one line, without its time.
func (c Cause) String() string {
	subject := c.Kind + " " + c.Names[0]
	if c.Count > 1 {
		subject += fmt.Sprintf(" and %d more", c.Count-1)
	}
	if c.OlderRevision {
		subject += ", of an older revision"
	}
	if c.Container != "" {
		subject += ", " + c.Container
	}
	return strings.TrimSuffix(subject+": "+cmp.Or(c.Reason, "Unknown")+": "+c.Message, ": ")
}
