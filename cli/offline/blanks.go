package offline

import (
	"cmp"
	"context"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// fillerKey goes into each empty map. Where it lands, an instance can add any key.
const fillerKey = "templet-filler"

// filler is what takes the place of an empty string, and what goes into an empty list or map.
type filler struct {
	text string
	item any
}

// fillers are tried in turn, since a template may need a number or a map to render at all.
var fillers = []filler{
	{text: "x", item: "x"},
	{text: "1", item: "1"},
	{text: "x", item: map[string]any{fillerKey: "x", "name": "x", "value": "x"}},
}

// doubtBlanks doubts the failures of a dry run that an instance may cure, by giving what the dry run leaves blank.
func (p *pass) doubtBlanks(ctx context.Context, failures []failure) {
	if len(failures) == 0 {
		return
	}
	filled := p.withBlanksFilled(ctx)
	for i, f := range failures {
		if !slices.ContainsFunc(filled, func(u *unstructured.Unstructured) bool { return p.isCounterpart(u, f.object) && p.persists(f, u) }) {
			failures[i].doubtful = true
		}
	}
}

// withBlanksFilled repeats a dry run. It gives nothing if no made-up value will do, as for what a lookup finds.
func (p *pass) withBlanksFilled(ctx context.Context) []*unstructured.Unstructured {
	if len(p.inputs.Lookups()) > 0 {
		return nil
	}
	for _, with := range fillers {
		template, instance := engine.Compile(with.template(p.inputs)), &api.TemplateInstance{ObjectMeta: p.Owner.ObjectMeta}
		instance.Labels, instance.Annotations = with.metadata(p.input.Text()), with.metadata(p.input.Text())
		again := p.session.newPass(p.cluster, p.template, instance)
		again.template = p.template
		inputs, err := template.Resolve(instance, false, nil, engine.Generated{})
		evaluation := template.DryRun(again)
		if err != nil || evaluation == nil {
			continue
		}
		if evaluation.Inputs = inputs; again.evaluate(ctx, evaluation) {
			return again.marked
		}
	}
	return nil
}

// template returns a copy of the Template with no blank in a default that an instance may override.
func (f filler) template(dryRun *engine.Inputs) *api.Template {
	template := *dryRun.Template.Template
	template.Spec.Parameters = slices.Clone(template.Spec.Parameters)
	for i, definition := range template.Spec.Parameters {
		data := dryRun.Values[i].Bare()
		filled := f.fill(data, definition.Enum)
		if !definition.DisableOverride && !reflect.DeepEqual(filled, data) {
			// The constraints are left out, since a made-up value need not meet them.
			raw, _ := jsonvalue.Encode(filled)
			template.Spec.Parameters[i] = api.ParameterDefinition{Name: definition.Name, Type: definition.Type, Value: &apiextensionsv1.JSON{Raw: raw}}
		}
	}
	return &template
}

func (f filler) fill(data any, enum []string) any {
	switch data := data.(type) {
	case map[string]any:
		filled := map[string]any{}
		for key, member := range data {
			filled[key] = f.fill(member, enum)
		}
		if len(data) == 0 {
			filled[fillerKey] = f.item
		}
		return filled
	case []any:
		var filled []any
		for _, item := range data {
			filled = append(filled, f.fill(item, enum))
		}
		if len(data) == 0 {
			filled = append(filled, f.item)
		}
		return filled
	}
	switch data {
	case nil, "":
		return cmp.Or(cmp.Or(enum...), f.text)
	case "0":
		return "1"
	case int64(0):
		return int64(1)
	}
	return data
}

// possibleKey finds the fields and the quoted words of a template.
var possibleKey = regexp.MustCompile("\\.(\\w+)|[\"`]([\\w./-]+)[\"`]")

// metadata has each label or annotation that a template may ask for by name.
func (f filler) metadata(source string) map[string]string {
	entries := map[string]string{fillerKey: f.text}
	for _, match := range possibleKey.FindAllStringSubmatch(source, -1) {
		if key := cmp.Or(match[1], match[2]); len(validation.IsQualifiedName(key)) == 0 {
			entries[key] = f.text
		}
	}
	return entries
}

// isCounterpart reports whether filling the blanks may have made u of e, whose name it may have changed.
func (p *pass) isCounterpart(u *unstructured.Unstructured, e *entry) bool {
	ref := object.RefTo(u)
	isNew := !slices.ContainsFunc(p.entries, func(other *entry) bool { return other.ref.ID() == ref.ID() })
	return ref.ID() == e.ref.ID() || isNew && ref.GVK() == e.ref.GVK()
}

// persists reports whether an object still has a failure once its blanks are filled.
func (p *pass) persists(f failure, filled *unstructured.Unstructured) bool {
	before, _ := follow(f.object.stored.Object, f.field)
	after, open := follow(filled.Object, f.field)
	if open && isEmpty(before) {
		return false
	}
	if slices.ContainsFunc(admission.CheckBuiltIn(filled), func(refusal admission.Refusal) bool { return !refusal.Unknown }) {
		// A filler has the wrong type for some field, and so no rule can be checked.
		return reflect.DeepEqual(before, after)
	}
	return slices.ContainsFunc(admission.CheckRules(filled, p.session.release()), func(refusal admission.Refusal) bool { return refusal.Field == f.field })
}

func isEmpty(value any) bool {
	members, isMap := value.(map[string]any)
	return value == nil || isMap && len(members) == 0
}

// follow returns the value of a field such as spec.ports[0].name. It is open if a filler stands where that field would be added.
func follow(value any, field string) (found any, open bool) {
	for _, step := range strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		switch parent := value.(type) {
		case nil:
			return nil, open
		case map[string]any:
			value, open = parent[step], parent[fillerKey] != nil
		case []any:
			value = nil
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent) {
				value = parent[i]
			}
		default:
			return nil, true
		}
	}
	members, _ := value.(map[string]any)
	return value, open || members[fillerKey] != nil
}
