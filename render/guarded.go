package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/templet-io/templet/render/guard"
)

// executeGuarded runs the template, and fails if an untrusted string became structure.
func executeGuarded(in Input, from *outside) (*rendition, error) {
	start := time.Now()
	g := guard.New(func(string) bool { return true })
	out, err := execute(in, from, g)
	if err != nil {
		return nil, err
	}
	if out.origin >= 0 && g.Origin(out.origin).UnsafeInChart && in.Tenant && in.Chart != nil {
		return nil, fmt.Errorf("%s holds a line break or \"{{\", which a tenant may not pass to a Helm chart: "+
			"use a parameter with a pattern, or add the namespace to --trusted-namespaces", g.Origin(out.origin).Name)
	}
	if document := out.reshaped(in); document != 0 {
		return nil, fmt.Errorf("document %d: %s%s", document, strings.Join(culprits(in, from, g.Suspects(), start), ", "), guard.MustStayData)
	}
	return out, nil
}

// culprits narrows the suspects by running the template with one of them
// shadowed at a time, while there is time for it.
func culprits(in Input, from *outside, suspects []string, start time.Time) []string {
	guilty := slices.DeleteFunc(slices.Clone(suspects), func(suspect string) bool {
		if len(suspects) == 1 || time.Since(start) > TimeLimit/4 {
			return false
		}
		out, err := execute(in, from, guard.New(func(origin string) bool { return origin == suspect }))
		return err == nil && out.reshaped(in) == 0
	})
	if len(guilty) == 0 {
		return suspects
	}
	return guilty
}

func (r *rendition) reshaped(in Input) int {
	return guard.Reshaped(r.text, r.shadow, in.Chart != nil)
}
