package diff

import (
	"fmt"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/engine/preview"
)

// Report is what applying would do, by Template.
type Report struct {
	Templates []TemplateReport `json:"templates"`
	// Notes say where the report is less certain than the controller's plan.
	Notes []string `json:"notes,omitempty"`
	// Unreadable says which instances are missing from it, for want of a right.
	Unreadable []string `json:"unreadable,omitempty"`
}

// TemplateReport is what happens to the instances of one Template.
type TemplateReport struct {
	Template string `json:"template"`
	// PlanID is set when the Template would start a rollout.
	PlanID  string   `json:"planID,omitempty"`
	Risks   []string `json:"risks,omitempty"`
	Changes []Entry  `json:"changes"`
	// Held counts the instances that are frozen or suspended, and do not follow.
	Held int `json:"held,omitempty"`
	// PrunesHeld counts the instances whose deletions would pass sync.pruneLimit, and wait for approval.
	PrunesHeld int `json:"prunesHeld,omitempty"`
}

// Entry is one of a plan, with the diff of an example.
type Entry struct {
	api.PlanEntry
	Diff string `json:"diff,omitempty"`
}

// Differs reports whether any instance would change, or begin to fail.
func (r *Report) Differs() bool {
	return slices.ContainsFunc(r.Templates, func(template TemplateReport) bool {
		return slices.ContainsFunc(template.Changes, func(entry Entry) bool { return entry.Risk || len(entry.Objects) > 0 })
	})
}

func (s *session) report() *Report {
	report := &Report{Templates: []TemplateReport{}, Notes: s.notes}
	byTemplate := map[key]map[key]*result{}
	for k := range s.templates {
		byTemplate[k] = map[key]*result{}
	}
	assumed, untried := 0, false
	for _, k := range sortedKeys(s.results) {
		r := s.results[k]
		if r.unreadable != nil {
			report.Unreadable = append(report.Unreadable, fmt.Sprintf("%s: %v", k, r.unreadable))
			continue
		}
		if byTemplate[r.template] == nil {
			byTemplate[r.template] = map[key]*result{}
		}
		if byTemplate[r.template][k] = r; r.assumed {
			assumed++
		}
		untried = untried || r.example != nil && r.example.untried
	}
	for _, k := range sortedKeys(byTemplate) {
		report.Templates = append(report.Templates, s.reportTemplate(k, byTemplate[k]))
	}
	slices.SortStableFunc(report.Templates, func(a, b TemplateReport) int { return min(len(b.Risks), 1) - min(len(a.Risks), 1) })
	if assumed > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("you may not read the objects or Secrets of %s, so they are taken to be as last rendered", display.Count(assumed, "instance")))
	}
	if untried {
		report.Notes = append(report.Notes, "the API server could not try every change with your rights, so an invalid or immutable field may not show")
	}
	return report
}

func (s *session) reportTemplate(template key, results map[key]*result) TemplateReport {
	report := TemplateReport{Template: template.String(), Changes: []Entry{}}
	instances := map[*example][]string{}
	for k, r := range results {
		if r.pruneHeld {
			report.PrunesHeld++
		}
		if r.held {
			report.Held++
		} else {
			instances[r.example] = append(instances[r.example], k.String())
		}
	}
	var groups []preview.Group
	diffs := map[string]string{}
	for e, names := range instances {
		groups = append(groups, preview.Group{Shape: e.shape, Message: e.message, Instances: names})
		diffs[e.shape.Key()] = max(diffs[e.shape.Key()], e.diff)
	}
	var revision string
	applied := s.templates[template]
	if applied != nil {
		revision = applied.Revision
	}
	plan, ordered := preview.Summarize(revision, groups), preview.Order(groups)
	for i, entry := range plan.Changes {
		report.Changes = append(report.Changes, Entry{PlanEntry: entry, Diff: diffs[ordered[i].Shape.Key()]})
	}
	if report.Risks = plan.Risks; applied != nil && applied.Spec.Rollout != nil && s.startsRollout(template, revision) {
		report.PlanID = plan.ID
	}
	return report
}

func (s *session) startsRollout(template key, revision string) bool {
	stored, _ := s.cluster.Template(template)
	return stored != nil && stored.StableRevision() != revision
}

// Print writes the report for a person. The entries come first, so that no diff pushes a deletion out of sight.
func (r *Report) Print(out *display.Printer) {
	for _, template := range r.Templates {
		out.Line(display.Bold.Of("Template " + template.Template))
		for _, entry := range template.Changes {
			out.Entry(entry.PlanEntry)
		}
		if template.Held > 0 {
			out.Line(display.Faint.Sprintf("= %s: frozen or suspended", display.Count(template.Held, "instance")))
		} else if len(template.Changes) == 0 {
			out.Line(display.Faint.Of("= no instances"))
		}
		if template.PrunesHeld > 0 {
			out.Line(display.Plain.Sprintf("The deletions of %s would pass sync.pruneLimit, and wait for approval.", display.Count(template.PrunesHeld, "instance")))
		}
		if template.PlanID != "" {
			out.Line(display.Plain.Of("This would be plan "), display.Bold.Of(template.PlanID), display.Plain.Of("."))
		}
		out.Line()
	}
	for _, template := range r.Templates {
		for _, entry := range template.Changes {
			if entry.Diff != "" {
				out.Line(display.Bold.Sprintf("# %s of %s: %s", display.Count(entry.Instances, "instance"), template.Template, entry.Summary))
				out.Diff(entry.Diff)
				out.Line()
			}
		}
	}
}
