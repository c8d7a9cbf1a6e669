// Package scaffold drafts a Template that offers a Helm chart as a kind. It makes no request.
package scaffold

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/helm"
)

// Request is what a Template is drafted from.
type Request struct {
	// Base has the Template's metadata, its api, its chart and who may use it.
	Base     *api.Template
	Contents *helm.Contents
	// Expose has a PATH or a NAME=PATH for each parameter.
	Expose []string
	// Render renders without a cluster.
	Render func(*engine.Inputs) (render.Result, error)
}

// Result is a Template whose kind can be served, and what its author should know about it.
type Result struct {
	Template *api.Template
	Notes    []string
}

type draft struct {
	Request
	chart      *chart
	parameters []*parameter
}

// New drafts a Template. An object of its kind that sets nothing gets what the chart gives by default.
func New(request Request) (Result, error) {
	d := &draft{Request: request, chart: newChart(request.Contents)}
	if err := Check(d.Base); err != nil {
		return Result{}, err
	}
	if err := d.exposeAll(); err != nil {
		return Result{}, err
	}
	tried := d.findNeeded()
	var notes []string
	if tried.err == nil {
		notes = append(clashNote(d.Base.Spec.API.Kind, tried.objects, d.try(otherTrialName, tried.given...).objects), grantNote(tried.objects)...)
	} else if err := d.explain(tried); err != nil {
		return Result{}, err
	} else {
		notes = []string{"the chart is not checked, since it does not render without real values or a cluster: " + tried.err.Error()}
	}
	for _, p := range tried.given {
		p.Required, p.Value = true, nil
	}
	template := d.template()
	template.Spec.API.Columns = parameterColumns(d.parameters)
	showServices(&template.Spec, tried.objects)
	return Result{Template: template, Notes: append(slices.Concat(mapped(d.parameters, d.notesOn)...), notes...)}, Check(template)
}

// Check says why a Template is invalid, or why its kind cannot be served.
func Check(template *api.Template) error {
	compiled := engine.Compile(template)
	if len(compiled.Faults) > 0 {
		return errors.New(compiled.Faults[0].Message)
	}
	if _, err := compiled.DefineKind(); err != nil {
		return fmt.Errorf("the kind cannot be served: %w", err)
	}
	return nil
}

func (d *draft) exposeAll() error {
	var failures []error
	for _, text := range d.Expose {
		if err := d.expose(strings.TrimSpace(text)); err != nil {
			failures = append(failures, fmt.Errorf("--expose %s: %w", text, err))
		}
	}
	if len(failures) > 0 {
		return errors.Join(failures...)
	}
	for _, outer := range d.parameters {
		// A chart may take a map in place of a default of another type.
		if outer.of != typeObject && slices.ContainsFunc(d.parameters, func(inner *parameter) bool { return inner.at.isInside(outer.at) }) {
			outer.setType(typeObject)
			outer.byDefault = nil
		}
	}
	if err := nameAll(d.parameters); err != nil {
		return err
	}
	for _, p := range d.parameters {
		p.define(d.parameters, d.fits)
	}
	return nil
}

func (d *draft) expose(text string) error {
	name, written, isNamed := strings.Cut(text, "=")
	if !isNamed {
		name, written = "", text
	}
	at, err := parsePath(written)
	if err != nil {
		return err
	}
	if at, err = d.chart.find(at); err != nil {
		return err
	}
	if slices.ContainsFunc(d.parameters, func(p *parameter) bool { return slices.Equal(p.at, at) }) {
		return errors.New("it is given twice")
	}
	d.parameters = append(d.parameters, d.chart.newParameter(name, at))
	return nil
}

func (d *draft) fits(definition api.ParameterDefinition) bool {
	alone := *d.Base
	alone.Spec.Parameters = []api.ParameterDefinition{definition}
	return Check(&alone) == nil
}

// template shares nothing with the draft that a caller changes.
func (d *draft) template() *api.Template {
	template := *d.Base
	spec := &template.Spec
	spec.API, spec.Helm, spec.Description = new(*spec.API), new(*spec.Helm), strings.TrimSpace(d.Contents.Description)
	spec.Parameters = mapped(d.parameters, func(p *parameter) api.ParameterDefinition { return p.ParameterDefinition })
	spec.Helm.ValuesTemplate = valuesTemplate(d.parameters)
	return &template
}
