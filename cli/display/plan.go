package display

import (
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine/preview"
)

// Plan prints a plan's entries, in their order.
func (p *Printer) Plan(planned *api.Plan) {
	p.Line(Bold.Of("Plan " + planned.ID))
	if len(planned.Changes) == 0 {
		p.Line(Plain.Of("  No instance follows this revision."))
	}
	for _, entry := range planned.Changes {
		p.Entry(entry)
	}
}

// Entry prints what happens to the instances of one shape.
func (p *Printer) Entry(entry api.PlanEntry) {
	mark := Yellow.Of("~ ")
	if entry.Risk {
		mark = Red.Of("! ")
	} else if len(entry.Objects) == 0 {
		mark = Faint.Of("= ")
	}
	p.Line(mark, Bold.Of(Count(entry.Instances, "instance")+": "), mark.Style.Of(entry.Summary))
	for _, change := range entry.Objects {
		p.Line(styleOf(plan.Verb(change.Verb)).Sprintf("    %-9s", change.Verb), Plain.Of(preview.Objects(change)), Faint.Of(strings.TrimRight("  "+strings.Join(change.Fields, ", "), " ")))
	}
	if entry.Message != "" {
		p.Line(Plain.Of("    " + entry.Message))
	}
	examples := strings.Join(entry.Examples, ", ")
	if more := int(entry.Instances) - len(entry.Examples); more > 0 {
		examples += ", and " + Number(more) + " more"
	}
	p.Line(Faint.Of("    in " + examples))
}

func styleOf(verb plan.Verb) Style {
	switch {
	case preview.IsRisk(verb):
		return Red
	case verb == plan.Create:
		return Green
	}
	return Yellow
}

// HeldPrune prints the deletions that wait for approval.
func (p *Printer) HeldPrune(held *api.HeldPrune) {
	p.Line(Red.Of("! "), Bold.Sprintf("Held prune %s: ", held.ID), Red.Of("delete "+Count(held.Count, "object")))
	for _, name := range held.Objects {
		p.Line(Red.Of("    delete   "), Plain.Of(name), Faint.Of(strings.TrimRight("  "+held.Reasons[name], " ")))
	}
	if more := int(held.Count) - len(held.Objects); more > 0 {
		p.Line(Faint.Of("    and " + Number(more) + " more"))
	}
}

// Diff prints a unified diff.
func (p *Printer) Diff(text string) {
	for line := range strings.Lines(text) {
		style := Plain
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
			style = Bold
		case strings.HasPrefix(line, "@@"):
			style = Cyan
		case line[0] == '-':
			style = Red
		case line[0] == '+':
			style = Green
		}
		p.Line(style.Of(strings.TrimSuffix(line, "\n")))
	}
}
