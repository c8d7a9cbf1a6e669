package diff

import (
	"fmt"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
)

// Report is what applying would do, by Template.
type Report struct {
	Templates []TemplateReport `json:"templates"`
	// Notes say where the report is less certain than the controller's plan.
	Notes []string `json:"notes,omitempty"`
	// Unreadable says which instances are missing from it, for want of a right.
	Unreadable []string `json:"unreadable,omitempty"`
	// Used are the objects of the input that an instance reads, or that are of a served kind.
	Used map[object.ID]bool `json:"-"`
	// Refusals are what the server would say of the latter. One that is refused has no part in the report.
	Refusals map[object.ID][]admission.Refusal `json:"-"`
}

// TemplateReport is what happens to the instances of one Template.
type TemplateReport struct {
	Template string `json:"template"`
	// PlanID is set when the Template would start a rollout.
	PlanID  string   `json:"planID,omitempty"`
	Risks   []string `json:"risks,omitempty"`
	Changes []Entry  `json:"changes"`
	// KindRefusal is set when the kind would not be served as the Template asks.
	KindRefusal *KindRefusal `json:"kindRefusal,omitempty"`
	// Held counts the instances that are frozen or suspended, and do not follow.
	Held int `json:"held,omitempty"`
	// PrunesHeld counts the instances whose deletions would wait for approval, and HeldObjects lists those.
	PrunesHeld  int          `json:"prunesHeld,omitempty"`
	HeldObjects []HeldObject `json:"heldObjects,omitempty"`
}

// HeldObject is one whose deletion would wait for approval.
type HeldObject struct {
	Object string `json:"object"`
	Reason string `json:"reason"`
}

// maxHeldShown is for a person. JSON has them all.
const maxHeldShown = 20

func (t *TemplateReport) addHeld(held *plan.HeldPrune) {
	if held == nil {
		return
	}
	t.PrunesHeld++
	for _, one := range held.Objects {
		t.HeldObjects = append(t.HeldObjects, HeldObject{Object: one.String(), Reason: one.Why()})
	}
}

func (t *TemplateReport) printHeld(out *display.Printer) {
	if t.PrunesHeld == 0 {
		return
	}
	out.Line(display.Plain.Sprintf("%s would hold these deletions until there is consent:", display.Count(t.PrunesHeld, "instance")))
	shown := t.HeldObjects[:min(len(t.HeldObjects), maxHeldShown)]
	for _, one := range shown {
		out.Line(display.Yellow.Of("    held     "), display.Plain.Of(one.Object), display.Faint.Of("  "+one.Reason))
	}
	if more := len(t.HeldObjects) - len(shown); more > 0 {
		out.Line(display.Faint.Sprintf("    and %s more; -o json lists them all", display.Number(more)))
	}
	template := object.ParseKey(t.Template)
	out.Line(display.Plain.Sprintf("To let them go: templet approve tpl/%s -n %s", template.Name, template.Namespace))
}

// Entry is one of a plan, with the diff of an example.
type Entry struct {
	api.PlanEntry
	Diff string `json:"diff,omitempty"`
	// Outdated is set when the instances keep their inputs, so that this happens only at their next change.
	Outdated bool `json:"outdated,omitempty"`
}

// Differs reports whether any instance would change or begin to fail, or a kind would be newly refused.
func (r *Report) Differs() bool {
	return slices.ContainsFunc(r.Templates, func(template TemplateReport) bool {
		return template.KindRefusal != nil && !template.KindRefusal.Already ||
			slices.ContainsFunc(template.Changes, func(entry Entry) bool { return entry.Risk || len(entry.Objects) > 0 })
	})
}

func (r *KindRefusal) print(out *display.Printer) {
	switch {
	case r == nil:
	case r.Already:
		out.Line(display.Faint.Sprintf("= KindServed stays False: %s: %s", r.Reason, r.Message))
	default:
		out.Line(display.Red.Sprintf("! KindServed would be False: %s: %s", r.Reason, r.Message))
	}
}

func (s *session) report() *Report {
	report := &Report{Templates: []TemplateReport{}, Used: s.used, Refusals: s.refusals}
	byTemplate := map[key]map[key]*result{}
	for k := range s.templates {
		byTemplate[k] = map[key]*result{}
	}
	for _, k := range sortedKeys(s.results) {
		r := s.results[k]
		if r.unreadable != nil {
			report.Unreadable = append(report.Unreadable, fmt.Sprintf("%s: %v", k, r.unreadable))
			continue
		}
		if byTemplate[r.template] == nil {
			byTemplate[r.template] = map[key]*result{}
		}
		byTemplate[r.template][k] = r
	}
	for _, k := range sortedKeys(byTemplate) {
		report.Templates = append(report.Templates, s.reportTemplate(k, byTemplate[k]))
	}
	slices.SortStableFunc(report.Templates, func(a, b TemplateReport) int { return min(len(b.Risks), 1) - min(len(a.Risks), 1) })
	report.Notes = slices.Concat(s.notes, s.notesOnChildren(), s.notesOnResults())
	return report
}

func (s *session) notesOnResults() (notes []string) {
	count := func(format string, matches func(*result) bool) {
		found := 0
		for _, r := range s.results {
			if r.unreadable == nil && matches(r) {
				found++
			}
		}
		if found > 0 {
			notes = append(notes, fmt.Sprintf(format, display.Count(found, "instance")))
		}
	}
	count("today's render of %s differs from what was applied, although the inputs are the same; an instance is left as it is until its next change of inputs",
		func(r *result) bool { return r.outdated != nil })
	count("%s with unchanged inputs could not be rendered and compared from here, so a difference from what was applied would not show",
		func(r *result) bool { return r.unchecked })
	count("you may not read the objects or Secrets of %s, so they are taken to be as last rendered", func(r *result) bool { return r.assumed })
	count("the API server could not try every change of %s with your rights or with the CRDs that it has now, so an invalid or immutable field may not show",
		func(r *result) bool {
			return r.example != nil && r.example.untried || r.outdated != nil && r.outdated.untried
		})
	return notes
}

func (s *session) reportTemplate(template key, results map[key]*result) TemplateReport {
	report := TemplateReport{Template: template.String(), Changes: []Entry{}, KindRefusal: s.kindRefusals[template]}
	if refusal := report.KindRefusal; refusal != nil && !refusal.Already {
		report.Risks = []string{refusal.Reason}
	}
	changing, outdated := map[*example][]string{}, map[*example][]string{}
	var planned []preview.Group
	for _, k := range sortedKeys(results) {
		r := results[k]
		report.addHeld(r.heldPrune)
		if r.inPlan {
			planned = append(planned, preview.Group{Shape: r.example.planned})
		}
		switch {
		case r.outdated != nil:
			outdated[r.outdated] = append(outdated[r.outdated], k.String())
		case r.held:
			report.Held++
		default:
			changing[r.example] = append(changing[r.example], k.String())
		}
	}
	report.add(changing, false)
	report.add(outdated, true)
	if applied := s.templates[template]; applied != nil && applied.Spec.Rollout != nil && s.startsRollout(template, applied.Revision) {
		report.PlanID = preview.Summarize(applied.Revision, planned).ID
	}
	return report
}

// add makes an entry for each shape. Unlike a plan, which must fit in a status, it leaves out no shape, kind or field.
func (t *TemplateReport) add(instances map[*example][]string, outdated bool) {
	var groups []preview.Group
	diffs := map[string]string{}
	for e, names := range instances {
		groups = append(groups, preview.Group{Shape: e.shape, Message: e.message, Instances: names})
		diffs[e.shape.Key()] = max(diffs[e.shape.Key()], e.diff)
	}
	for _, group := range preview.Order(groups) {
		entry := preview.Summarize("", []preview.Group{group}).Changes[0]
		entry.Objects = group.Shape.Objects
		t.Changes = append(t.Changes, Entry{PlanEntry: entry, Diff: diffs[group.Shape.Key()], Outdated: outdated})
		t.Risks = append(t.Risks, group.Shape.Risks()...)
	}
	slices.Sort(t.Risks)
	t.Risks = slices.Compact(t.Risks)
}

func (s *session) startsRollout(template key, revision string) bool {
	stored, _ := s.cluster.Template(template)
	return stored != nil && stored.StableRevision() != revision && !s.kindRefusals[template].stopsRollout()
}

// Print writes the report for a person. The entries come first, so that no diff pushes a deletion out of sight.
func (r *Report) Print(out *display.Printer) {
	for _, template := range r.Templates {
		out.Line(display.Bold.Of("Template " + template.Template))
		template.KindRefusal.print(out)
		for _, entry := range template.Changes {
			if out.Entry(entry.PlanEntry); entry.Outdated {
				out.Line(display.Faint.Of("    not now, but at the next change of inputs"))
			}
		}
		if template.Held > 0 {
			out.Line(display.Faint.Sprintf("= %s: frozen or suspended", display.Count(template.Held, "instance")))
		} else if len(template.Changes) == 0 {
			out.Line(display.Faint.Of("= no instances"))
		}
		template.printHeld(out)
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
