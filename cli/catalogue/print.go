package catalogue

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/internal/shorten"
)

// maxListedNames keeps a row of the list on one line.
const maxListedNames = 5

// List prints one row for each Template.
func (v Viewer) List(ctx context.Context) error {
	templates, partial, err := v.visible(ctx)
	if err != nil {
		return err
	}
	entries := []entry{}
	for _, template := range templates {
		entries = append(entries, v.entryFor(ctx, template))
	}
	switch {
	case v.JSON:
		err = v.Out.JSON(map[string][]entry{"templates": entries})
	case len(entries) == 0 && v.OneNamespace:
		v.Notes.Line(display.Plain.Sprintf("No Templates found in namespace %s. Shared ones are in a namespace of their own; try without -n.", v.Cluster.Namespace))
	case len(entries) == 0:
		v.Notes.Line(display.Plain.Of("No Templates found."))
	default:
		v.printList(entries)
	}
	if partial {
		v.Notes.Line(display.Faint.Of("You may not list namespaces, so this may not be all. If there is a shared catalogue, name its namespace with -n."))
	}
	return err
}

func (v Viewer) printList(entries []entry) {
	rows := [][]string{{"NAMESPACE", "NAME", "KIND", "PHASE", "SYNC", "PARAMETERS", "OUTPUTS", "DESCRIPTION"}}
	for _, e := range entries {
		var parameters, outputs []string
		for _, definition := range e.Parameters {
			parameters = append(parameters, definition.Name)
		}
		for _, field := range e.Outputs {
			outputs = append(outputs, field.Name)
		}
		kind, description := "-", shorten.To(maxCellRunes, e.Description)
		if e.Kind != nil {
			kind = e.Kind.QualifiedName()
		}
		if e.Deprecated != "" {
			description = "(deprecated) " + description
		}
		rows = append(rows, []string{e.Namespace, e.Name, kind, e.Phase, string(e.Sync), someOf(parameters), someOf(outputs), description})
	}
	v.printTable("", rows)
}

func someOf(names []string) string {
	if more := len(names) - maxListedNames; more > 0 {
		names = append(names[:maxListedNames:maxListedNames], fmt.Sprintf("+%d", more))
	}
	return cmp.Or(strings.Join(names, ","), "-")
}

// Describe prints one Template's parameters and outputs, and an instance to start from.
func (v Viewer) Describe(ctx context.Context, name string) error {
	template, err := v.find(ctx, name)
	if err != nil {
		return err
	}
	e := v.entryFor(ctx, template)
	if v.JSON {
		return v.Out.JSON(e)
	}
	v.Out.Line(display.Bold.Sprintf("Template %s/%s", e.Namespace, e.Name), display.Plain.Sprintf("  %s, sync %s", e.Phase, e.Sync))
	v.printStanding(e)
	v.Out.Line(display.Plain.Of("Usable from: " + e.UsableFrom))
	parameters, outputs := [][]string{{"NAME", "TYPE", "DEFAULT", "RULES", "DESCRIPTION"}}, [][]string{{"NAME", "TYPE", "FROM", "PATH", "DESCRIPTION"}}
	for _, definition := range e.Parameters {
		parameters = append(parameters, parameterRows(definition, e.Kind != nil)...)
	}
	for _, field := range e.Outputs {
		outputs = append(outputs, []string{field.Name, field.Type, field.Kind, cmp.Or(field.JSONPath, field.Template), field.Description})
	}
	v.printSection("Parameters", parameters)
	v.printSection("Outputs", outputs)
	v.Out.Line()
	v.Out.Line(display.Bold.Of("An instance to start from:"))
	v.Out.Line()
	for line := range strings.Lines(e.Instance) {
		v.Out.Line(display.Plain.Of(strings.TrimSuffix(line, "\n")))
	}
	return nil
}

func (v Viewer) printStanding(e entry) {
	for line := range strings.Lines(e.Description) {
		v.Out.Line(display.Plain.Of(strings.TrimRight(line, "\r\n")))
	}
	if e.Deprecated != "" {
		v.Out.Line(display.Yellow.Of("Deprecated: " + strings.TrimSpace(e.Deprecated)))
	}
	if e.Kind != nil {
		v.Out.Line(display.Plain.Sprintf("Kind: %s of %s", e.Kind.Kind, e.Kind.GVK().GroupVersion()))
	}
	v.printRevision(e)
	for _, problem := range []string{e.Problem, e.KindProblem} {
		if problem != "" {
			v.Out.Line(display.Red.Of(problem))
		}
	}
}

func (v Viewer) printSection(title string, rows [][]string) {
	v.Out.Line()
	if len(rows) == 1 {
		v.Out.Line(display.Bold.Of(title+":"), display.Plain.Of(" none"))
		return
	}
	v.Out.Line(display.Bold.Of(title + ":"))
	v.printTable("  ", rows)
}

// printTable takes the first row for the heading.
func (v Viewer) printTable(indent string, rows [][]string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(cell), " ")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	// A strings.Builder takes every write.
	_ = table.Flush()
	style := display.Faint
	for line := range strings.Lines(text.String()) {
		v.Out.Line(style.Of(indent + strings.TrimRight(line, " \n")))
		style = display.Plain
	}
}
