package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/yamlvalue"
	"github.com/templet-io/templet/render"
)

// spot is the place of a failure in one of a Template's texts.
type spot struct {
	text string
	// line counts in that text. It is 0 if it is not known.
	line    int
	excerpt string
	// strays is set when the rendered line is indented too little to be the value of the key above it.
	strays bool
	// ofValue is set when a chart's schema refuses the value on that line.
	ofValue bool
	sought  bool
}

// isSameAs reports whether two renders have failed at the same place, whatever their names and values.
func (f failure) isSameAs(other failure) bool {
	if f.object == nil || other.object == nil {
		return f.position == other.position && (f.message == other.message || f.line > 0 && f.line == other.line)
	}
	return f.position == other.position && f.object.ref.Kind == other.object.ref.Kind && f.refusal.Field == other.refusal.Field
}

// sourceOfLine is empty if the failure has no line.
func (p *pass) sourceOfLine(f failure) string {
	if lines := strings.Split(p.template.template.Text(f.text).Source, "\n"); f.line > 0 && f.line <= len(lines) {
		return lines[f.line-1]
	}
	return ""
}

// isOwnText reports whether a failure is at a line without an action.
func (p *pass) isOwnText(f failure) bool {
	return f.line > 0 && !strings.Contains(p.sourceOfLine(f), "{{")
}

// fault is zero unless the rendered text is at fault.
func (p *pass) fault() render.Fault {
	if p.evaluation != nil {
		if failure, final := errors.AsType[*render.Error](p.evaluation.Err); final {
			return failure.Fault
		}
	}
	return render.Fault{}
}

// pinpoint moves each failure of a render, or of its objects, to the template's line, and gives it the rendered lines around that.
func (p *pass) pinpoint(ctx context.Context) {
	for i := range p.failures {
		f := &p.failures[i]
		switch fault := p.fault(); {
		case f.sought || p.inputs == nil:
		case f.object != nil:
			p.pointToField(ctx, f)
		case f.ofRender && fault.Line > 0:
			if listing := p.listing(ctx, fault.Text); listing != nil && listing.Fault > 0 && listing.Lines[listing.Fault-1].Origin == fault.Line {
				p.pointTo(f, fault.Text, listing.Fault)
			}
		case f.ofRender && strings.HasPrefix(f.message, "values don't meet"):
			p.pointToValue(ctx, f)
		case f.ofRender && f.line == 0:
			p.pointToObject(ctx, f)
		}
		f.sought = true
	}
}

// pointTo takes a line of a listing that has been made.
func (p *pass) pointTo(f *failure, name string, rendered int) {
	listing, text := p.listings[name], p.template.template.Text(name)
	if rendered < 1 || rendered > len(listing.Lines) {
		return
	}
	f.text, f.line, f.strays = name, listing.Lines[rendered-1].Origin, listing.Strays(rendered)
	if f.position = p.template.sourceLine(text, f.line); f.ofKind && f.doubtful {
		// The kind is only unknown here, so no line needs mending.
		return
	}
	f.excerpt = p.excerpt(text, listing, rendered)
	if !p.template.keepsLines(text) && !templateLine.MatchString(f.message) {
		f.note = fmt.Sprintf(" (line %d of %s)", f.line, name)
	}
}

// pointToField names the file of a chart's object, since nothing maps a chart's lines.
func (p *pass) pointToField(ctx context.Context, f *failure) {
	isChart := p.template.template.Spec.Helm != nil
	own := slices.DeleteFunc(slices.Clone(p.evaluation.Objects), func(rendered object.Rendered) bool {
		return isChart && rendered.BesideChart != p.isBesideChart(f.object)
	})
	at := slices.IndexFunc(own, func(rendered object.Rendered) bool { return rendered.Ref == f.object.ref })
	if at < 0 {
		return
	}
	if isChart && !own[at].BesideChart {
		file, _, _ := strings.Cut(own[at].Position, ": document ")
		f.note = " (from " + file + ")"
	} else if listing := p.listing(ctx, engine.GoTemplateName); listing != nil && at < len(listing.Roots) {
		node, line := yamlvalue.Descend(listing.Roots[at], f.refusal.Field)
		p.pointTo(f, engine.GoTemplateName, lineOfMember(node, f.refusal.Member, line))
	}
}

// lineOfMember returns the line at which a mapping has some key or value, or else the fallback.
func lineOfMember(node *yaml.Node, member string, fallback int) int {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && member != "" && child.Value == member {
			return node.Content[i-i%2].Line
		}
	}
	return fallback
}

// complaint finds in what a chart's schema says the name of each chart, and each place with its fault.
var complaint = regexp.MustCompile(`(?m)^(?:(\S+):$|- at '(.*?)': (?:additional properties '(.*?)')?(.*))`)

// pointToValue goes to the first value that the valuesTemplate gives and the chart's schema refuses. It prefers one that no action has printed.
func (p *pass) pointToValue(ctx context.Context, f *failure) {
	listing := p.listing(ctx, engine.ValuesTemplateName)
	if listing == nil || len(listing.Roots) != 1 {
		return
	}
	values := listing.Roots[0]
	for _, match := range complaint.FindAllStringSubmatch(f.message, -1) {
		if chart := match[1]; chart != "" {
			// A subchart's values are under its name.
			if values = yamlvalue.Find(listing.Roots[0], chart); values == nil || chart == p.template.template.Spec.Helm.Chart.Repository.Name {
				values = listing.Roots[0]
			}
			continue
		}
		path := ""
		for _, step := range strings.FieldsFunc(match[2]+"/"+match[3], func(c rune) bool { return c == '/' }) {
			path += "[" + strings.NewReplacer("~1", "/", "~0", "~").Replace(step) + "]"
		}
		node, line := yamlvalue.Descend(values, path)
		found := *f
		if p.pointTo(&found, engine.ValuesTemplateName, line); node != values && (f.line == 0 || !p.isOwnText(*f) && p.isOwnText(found)) {
			*f = found
			f.ofValue = match[3] != "" || node.Kind == yaml.ScalarNode
		}
	}
}

// positionOfObject finds where the engine says that an object starts. After a file's name, that is in a chart.
var positionOfObject = regexp.MustCompile(`(\S+: )?document \d+, line (\d+)`)

// pointToObject puts the template's lines in place of the rendered ones that a message names.
func (p *pass) pointToObject(ctx context.Context, f *failure) {
	prefix := ""
	if p.template.template.Spec.Helm != nil {
		prefix = render.BesidePrefix
	}
	first := 0
	f.message = positionOfObject.ReplaceAllStringFunc(f.message, func(position string) string {
		match := positionOfObject.FindStringSubmatch(position)
		rendered, _ := strconv.Atoi(match[2])
		if match[1] != prefix {
			return position
		}
		listing := p.listing(ctx, engine.GoTemplateName)
		if listing == nil || rendered < 1 || rendered > len(listing.Lines) {
			return position
		}
		first = cmp.Or(first, rendered)
		return fmt.Sprintf("%s:%d", engine.GoTemplateName, listing.Lines[rendered-1].Origin)
	})
	if first > 0 {
		p.pointTo(f, engine.GoTemplateName, first)
		f.note = ""
	}
}
