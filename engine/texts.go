package engine

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/patch"
)

// The names by which messages tell a Template's texts apart.
const (
	GoTemplateName     = "gotemplate"
	ValuesTemplateName = "valuesTemplate"
)

// Text is a gotemplate or a valuesTemplate.
type Text struct {
	Name   string
	Path   *field.Path
	Source string
	Usage  render.Usage
}

// Text returns the text of a name, or else the first.
func (t *Template) Text(name string) Text {
	return t.Texts[max(slices.IndexFunc(t.Texts, func(text Text) bool { return text.Name == name }), 0)]
}

// beside returns the gotemplate that stands beside a chart, or "".
func (t *Template) beside() string {
	if t.Spec.Helm == nil {
		return ""
	}
	return t.Spec.GoTemplate
}

// ChartMayBeAtFault reports whether a failed render may be a chart's, which depends on the cluster's APIs.
func (t *Template) ChartMayBeAtFault(err error) bool {
	failure, final := errors.AsType[*render.Error](err)
	return t.Spec.Helm != nil && (!final || !failure.BesideChart)
}

func (t *Template) checkTexts(spec *field.Path) {
	if helm := t.Spec.Helm; helm != nil {
		t.Usage.Volatile = true
		t.addText(Text{Name: ValuesTemplateName, Path: spec.Child("helm", ValuesTemplateName), Source: helm.ValuesTemplate})
		t.checkPatches(spec.Child("helm", "patches"))
	}
	if t.Spec.Helm == nil || t.Spec.GoTemplate != "" {
		t.addText(Text{Name: GoTemplateName, Path: spec.Child(GoTemplateName), Source: t.Spec.GoTemplate})
	}
	t.bypassChart = t.bypassingChart()
}

func (t *Template) checkPatches(path *field.Path) {
	for i, given := range t.Spec.Helm.Patches {
		if _, err := patch.Parse(i, given); err != nil {
			t.fault(path.Index(i), err.Error())
		}
	}
}

func (t *Template) addText(text Text) {
	var err error
	if text.Usage, err = render.Inspect(text.Name, text.Source); err != nil {
		t.fault(text.Path, err.Error())
	}
	for _, fault := range t.checkOutputCalls(text) {
		t.fault(text.Path, fault.Error())
	}
	t.Texts = append(t.Texts, text)
	all, own := &t.Usage, text.Usage
	all.Labels, all.Annotations = all.Labels || own.Labels, all.Annotations || own.Annotations
	all.Volatile, all.AnyParameter = all.Volatile || own.Volatile, all.AnyParameter || own.AnyParameter
	all.OutputCalls = append(all.OutputCalls, own.OutputCalls...)
}

// bypassingChart returns the parameters that only the gotemplate beside a chart can read.
func (t *Template) bypassingChart() (names []string) {
	values := t.Text(ValuesTemplateName).Usage
	if t.beside() == "" || values.AnyParameter {
		return nil
	}
	for _, definition := range t.Spec.Parameters {
		if !slices.ContainsFunc(values.References, func(read render.Reference) bool { return read.Parameter == definition.Name }) {
			names = append(names, definition.Name)
		}
	}
	return names
}

// allText joins the Template's texts and patches.
func (t *Template) allText() string {
	parts := []string{t.Spec.GoTemplate}
	if helm := t.Spec.Helm; helm != nil {
		parts = append(parts, helm.ValuesTemplate)
		for _, given := range helm.Patches {
			parts = append(parts, given.Patch)
		}
	}
	return strings.Join(parts, "\n")
}
