package offline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// failure is why a Template or an instance would not be ready.
type failure struct {
	position manifestfiles.Position
	// message may hold a Secret's value.
	message string
	// doubtful is set when a cluster may not meet the failure: it may have the
	// object that the input lacks, or no instance that keeps a default.
	doubtful bool
	// runtime is set when only a running cluster has what is missing. That is never an error.
	runtime bool
	// object and refusal are set when a rendered object would be refused. ofKind is set if that is for its kind.
	object  *entry
	refusal admission.Refusal
	ofKind  bool
	// ofRender is set when the render itself has failed.
	ofRender bool
	spot
	// note follows the message, and is no part of what tells two failures apart.
	note string
}

var templateLine = regexp.MustCompile(`template: (gotemplate|valuesTemplate):(\d+)`)

var failedPatch = regexp.MustCompile(`^helm\.patches\[\d+\]`)

// renderFailure points into the Template's text when the message names a line
// of it. Through nested includes, the last line named is the innermost.
func renderFailure(template *entry, message string) failure {
	if patch := failedPatch.FindString(message); patch != "" {
		return failure{position: template.at("spec." + patch), message: message, ofRender: true}
	}
	name, line := "", 0
	if strings.Contains(message, render.BesidePrefix) {
		name = engine.GoTemplateName
	}
	for _, match := range templateLine.FindAllStringSubmatch(message, -1) {
		name = match[1]
		line, _ = strconv.Atoi(match[2])
	}
	return failure{position: template.sourceLine(template.template.Text(name), line), message: message, ofRender: true, spot: spot{text: name, line: line}}
}

// isBesideChart reports whether an object has come from the gotemplate beside a chart.
func (p *pass) isBesideChart(e *entry) bool {
	return slices.ContainsFunc(p.evaluation.Objects, func(rendered object.Rendered) bool { return rendered.BesideChart && rendered.Ref == e.ref })
}

// originOf returns the position of the text that gave an object.
func (p *pass) originOf(e *entry) manifestfiles.Position {
	name := ""
	if p.isBesideChart(e) {
		name = engine.GoTemplateName
	}
	return p.template.sourceLine(p.template.template.Text(name), 0)
}

func (s *Session) problem(p *pass, f failure) manifestfiles.Problem {
	message := f.message
	if p.inputs != nil && !s.options.ShowSecrets {
		message = p.inputs.Redactor.Text(message)
	}
	if p.mayInherit() {
		message = s.withoutPassedOn(message)
	}
	problem := f.position.Errorf("%s: %s%s", p.subject.ref, message, f.note)
	problem.Warning, problem.Excerpt = f.runtime, f.excerpt
	return problem
}

func (s *Session) withoutPassedOn(message string) string {
	if s.options.ShowSecrets {
		return message
	}
	return s.passedOn.Text(message)
}
