package offline

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/templet-io/templet/cli/redactobjects"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/shorten"
	"github.com/templet-io/templet/render/helm"
	"github.com/templet-io/templet/render/sourcemap"
	"github.com/templet-io/templet/resolve"
)

// An excerpt has so many lines that are not blank on each side, and so many characters of each.
const linesAround, maxLineRunes = 3, 160

// listing renders one of the Template's texts again, line by line, and hides what the command would. It is nil if that fails.
func (p *pass) listing(ctx context.Context, name string) *sourcemap.Listing {
	if known, made := p.listings[name]; made {
		return known
	}
	input := p.input
	input.List, input.Source, input.Chart = true, p.evaluation.Template.Text(name).Source, nil
	if name == engine.ValuesTemplateName {
		input.Chart = &helm.Chart{}
	}
	// The failure is reported all the same.
	result, _ := p.session.pool.Render(ctx, "", input)
	if result.Listing != nil && !p.session.options.ShowSecrets {
		redactobjects.ConcealIn(ctx, p.session.pool, redactobjects.Render{Evaluation: p.evaluation, Input: input, Picks: p.mayBeInherited}, result.Listing)
	}
	if p.listings == nil {
		p.listings = map[string]*sourcemap.Listing{}
	}
	p.listings[name] = result.Listing
	return result.Listing
}

// mayBeInherited is true for whatever a source gives that may have been rendered, since a failure comes before it is known what others hide.
func (p *pass) mayBeInherited(value resolve.Value, scalar any) bool {
	definition := resolve.DefinitionOf(p.evaluation.Template.Spec.Parameters, value.Name)
	override := resolve.OverrideOf(*definition, p.Owner)
	isSourced := override != nil && override.ValueFrom != nil || override == nil && definition.ValueFrom != nil
	text := jsonvalue.Text(scalar)
	return p.session.options.Recursive && isSourced || p.mayInherit() && p.session.passedOn.Text(text) != text
}

func (e *entry) keepsLines(text engine.Text) bool {
	return !e.rendered && e.document.KeepsLines(text.Path.String())
}

// excerpt marks one line of a listing, from 1. Each line has the number of the one that wrote it: in the file if that keeps them, or else in the text.
func (p *pass) excerpt(text engine.Text, listing *sourcemap.Listing, marked int) string {
	if p.template.rendered && !p.session.options.ShowSecrets {
		// Another instance may have written a Secret's value into the text itself.
		return ""
	}
	number := strconv.Itoa
	if p.template.keepsLines(text) {
		number = func(line int) string { return strconv.Itoa(p.template.sourceLine(text, line).Line) }
	}
	shown, width := around(listing.Lines, marked-1), 0
	for _, i := range shown {
		width = max(width, len(number(listing.Lines[i].Origin)))
	}
	var rows []string
	for _, i := range shown {
		line, mark := listing.Lines[i], " "
		if i == marked-1 {
			mark = ">"
		}
		rows = append(rows, strings.TrimRight(fmt.Sprintf("%s %*s | %s", mark, width, number(line.Origin), printable(line.String())), " "))
	}
	if at := listing.Lines[marked-1].IncludedAt; at != 0 {
		rows = append(rows, "included at line "+number(at))
	}
	return strings.Join(rows, "\n")
}

// around returns the indexes of a line and its neighbours in the same document.
func around(lines []sourcemap.Line, at int) []int {
	walk := func(step int) (found []int) {
		for i := at + step; i >= 0 && i < len(lines) && len(found) < linesAround && !lines[i].StartsDocument(); i += step {
			if !lines[i].IsBlank() {
				found = append(found, i)
			}
		}
		return found
	}
	return slices.Sorted(slices.Values(slices.Concat(walk(-1), []int{at}, walk(1))))
}

// printable spells out what a terminal would hide or obey, such as a tab.
func printable(line string) string {
	var text strings.Builder
	for _, c := range shorten.To(maxLineRunes, line) {
		if unicode.IsPrint(c) {
			text.WriteRune(c)
		} else {
			text.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		}
	}
	return text.String()
}
