package render

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/yamlvalue"
	"github.com/templet-io/templet/render/guard"
	"github.com/templet-io/templet/render/random"
	"github.com/templet-io/templet/render/sourcemap"
)

// A listed run of a template notes which node writes what. Only a failure, or a command that asks, pays for one.

// positionFunc is called before each node of a listed run.
const positionFunc = "_position"

// maxListedBytes keeps a listing far below a render's limit on memory. A span counts as spanBytes.
const maxListedBytes, spanBytes = 16 << 20, 64

var errTooLongToList = errors.New("the text is too long to list")

// Fault is a failure of the rendered text, at the template's line that must be mended.
type Fault struct {
	// Text is "gotemplate" or "valuesTemplate".
	Text string
	Line int
	// Syntax is set when the text is not YAML, and OfValue when an instance's value is the cause of that.
	Syntax, OfValue bool
}

// pointToLine gives a failure of the rendered text the template's own line, by a second run, if the first has left time for one.
func (in Input) pointToLine(from *outside, start time.Time, err *error) {
	if *err == nil || time.Since(start) > TimeLimit/4 {
		return
	}
	original, inText := errors.AsType[*yamlvalue.Error](*err)
	_, stopped := errors.AsType[template.ExecError](*err)
	message := (*err).Error()
	ofValue := strings.HasSuffix(message, guard.MustStayData)
	if stopped || !ofValue && (!inText || original.Limit) {
		return
	}
	listing, fault := list(in, from)
	if fault == nil || listing.Fault == 0 || ofValue && !fault.Syntax {
		return
	}
	if !ofValue {
		cause := original.Message
		if original.Syntax {
			cause = "invalid YAML: " + cause
		}
		document := strings.TrimSuffix(message, ", "+original.Error())
		message = strings.TrimPrefix(document+": "+cause, in.sourceName()+": ")
	}
	at := Fault{Text: in.sourceName(), Line: listing.Lines[listing.Fault-1].Origin, Syntax: fault.Syntax, OfValue: ofValue}
	*err = &Error{Message: fmt.Sprintf("template: %s:%d: %s", at.Text, at.Line, message[:min(len(message), maxErrorBytes)]), Fault: at}
}

// listWithoutRandomValues answers Input.List.
func listWithoutRandomValues(in Input, begin func()) *sourcemap.Listing {
	var runs []*sourcemap.Listing
	random.Twice(func(overrides template.FuncMap) ([]object.Rendered, error) {
		begin()
		listing, _ := list(in, newOutside(in, overrides))
		runs = append(runs, listing)
		return nil, nil
	})
	if len(runs) > 1 && runs[0] != nil {
		runs[0].Conceal(runs[1])
	}
	return runs[0]
}

// list also returns the fault that it has met in the text.
func list(in Input, from *outside) (*sourcemap.Listing, *yamlvalue.Error) {
	in.List = true
	out, err := execute(in, from, guard.New(func(string) bool { return true }))
	if err != nil {
		return nil, nil
	}
	listing := sourcemap.List(in.Source, out.mapped(), out.values.Reveal)
	if in.Chart != nil {
		listing.Roots, err = out.valuesRoots()
	} else {
		stream := objectStream{keys: yamlvalue.UniqueKeys, keepsNodes: true}
		err = stream.add("", out.documents())
		listing.Roots = stream.nodes
	}
	fault, found := errors.AsType[*yamlvalue.Error](err)
	if found {
		listing.Blame(fault)
	}
	return listing, fault
}

func (r *rendition) valuesRoots() (roots []*yaml.Node, _ error) {
	for root, err := range r.documents() {
		if err != nil {
			return nil, err
		}
		if value, err := yamlvalue.Value(root, yamlvalue.UniqueKeys); err != nil {
			return nil, err
		} else if value != nil {
			roots = append(roots, root)
		}
	}
	return roots, nil
}

// mapped moves the spans to their places in the settled text.
func (r *rendition) mapped() sourcemap.Text {
	spans := r.written.spans
	starts := make([]int, len(spans))
	for i, span := range spans {
		starts[i] = span.Start
	}
	for i, start := range r.values.SettledOffsets(r.written.text.String(), starts) {
		spans[i].Start = start
	}
	return sourcemap.Text{Content: r.text, Spans: spans}
}

// notePositions makes the run a listed one.
func (e *execution) notePositions() {
	e.template.Funcs(template.FuncMap{positionFunc: e.startSpan})
	for _, defined := range e.template.Templates() {
		if defined.Tree != nil {
			insertPositions(defined.Tree, defined.Root)
		}
	}
}

// insertPositions puts {{ _position OFFSET PRINTS }} before each node.
func insertPositions(tree *parse.Tree, list *parse.ListNode) {
	if list == nil {
		return
	}
	nodes := make([]parse.Node, 0, 2*len(list.Nodes))
	for _, node := range list.Nodes {
		at := node.Position()
		offset := &parse.NumberNode{NodeType: parse.NodeNumber, Pos: at, IsInt: true, Int64: int64(at), Text: strconv.Itoa(int(at))}
		prints := &parse.BoolNode{NodeType: parse.NodeBool, Pos: at, True: node.Type() == parse.NodeAction}
		nodes = append(nodes, &parse.ActionNode{NodeType: parse.NodeAction, Pos: at, Pipe: pipeOf(callOf(tree, positionFunc, at, offset, prints))}, node)
		if branch := branchOf(node); branch != nil {
			insertPositions(tree, branch.List)
			insertPositions(tree, branch.ElseList)
		}
	}
	list.Nodes = nodes
}

func (e *execution) startSpan(source int, printed bool) (string, error) {
	span := sourcemap.Span{Start: e.out.text.Len(), Source: source, Printed: printed}
	if last := len(e.out.spans) - 1; last >= 0 && e.out.spans[last].Start == span.Start {
		e.out.spans[last] = span
		return "", nil
	}
	e.out.spans = append(e.out.spans, span)
	if e.listedBytes += spanBytes; e.listedBytes+e.out.size > maxListedBytes {
		return "", errTooLongToList
	}
	return "", nil
}

// noteIncluded does nothing unless the run is listed.
func (e *execution) noteIncluded(inner *output) {
	if last := len(e.out.spans) - 1; last >= 0 {
		e.listedBytes += inner.size
		e.out.spans[last].Included = append(e.out.spans[last].Included, sourcemap.Text{Content: inner.text.String(), Spans: inner.spans})
	}
}
