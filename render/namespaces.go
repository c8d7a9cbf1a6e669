package render

import (
	"cmp"
	"iter"
	"slices"
	"text/template"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/yamlvalue"
	"github.com/templet-io/templet/render/guard"
	"github.com/templet-io/templet/render/random"
)

// unknownOrigin stands for a tenant's value where a namespace cannot be shown to be the author's.
const unknownOrigin = "a value that is not the Template's own text"

// noteChosenNamespaces sets NamespaceChosenBy in a tenant's objects. It runs the template again only if one is outside the instance's namespace.
func noteChosenNamespaces(in Input, objects []object.Rendered, begin func()) {
	chart := ofChart(objects)
	noteChosenInHalf(in, chart, begin)
	noteChosenInHalf(in.besideChart(), objects[len(chart):], begin)
}

func noteChosenInHalf(in Input, objects []object.Rendered, begin func()) {
	if !in.Tenant || !slices.ContainsFunc(objects, in.isOutside) {
		return
	}
	find := tracedOrigins
	if in.Chart != nil {
		find = decoyedOrigins
	}
	for i, origin := range find(in, objects, begin) {
		if in.isOutside(objects[i]) {
			objects[i].NamespaceChosenBy = origin
		}
	}
}

func (in Input) isOutside(rendered object.Rendered) bool {
	return rendered.Namespace != "" && rendered.Namespace != in.Instance.Namespace
}

// traced is the documents of a traced run, and their shadows.
type traced struct {
	tracer             *guard.Guard
	documents, shadows []any
}

// trace is nil if the run fails, or if its documents and their shadows do not pair up.
func trace(in Input, begin func()) *traced {
	begin()
	tracer := guard.NewTracer()
	var out *rendition
	if _, err := random.Unrecorded(func(overrides template.FuncMap) (_ []object.Rendered, err error) {
		out, err = execute(in, newOutside(in, overrides), tracer)
		return nil, err
	}); err != nil {
		return nil
	}
	documents, err := valuesOf(out.documents())
	shadows, shadowErr := valuesOf(out.values.ShadowDocuments(out.shadow))
	if err != nil || shadowErr != nil || len(documents) != len(shadows) {
		return nil
	}
	return &traced{tracer: tracer, documents: documents, shadows: shadows}
}

// valuesOf leaves out empty documents.
func valuesOf(documents iter.Seq2[*yaml.Node, error]) (values []any, _ error) {
	for root, err := range documents {
		if err != nil {
			return nil, err
		}
		value, err := yamlvalue.Value(root, yamlvalue.LastKeyWins)
		if err != nil {
			return nil, err
		}
		if value != nil {
			values = append(values, value)
		}
	}
	return values, nil
}

// tracedOrigins returns what chose the namespace of each of a gotemplate's objects. It is the author's if the object's shadow has it too.
func tracedOrigins(in Input, objects []object.Rendered, begin func()) []string {
	origins := slices.Repeat([]string{unknownOrigin}, len(objects))
	run := trace(in, begin)
	if run == nil {
		return origins
	}
	shadows := shadowsOfObjects(run.documents, run.shadows)
	if len(shadows) != len(objects) {
		return origins
	}
	for i, shadow := range shadows {
		if namespace, whole := nearest(shadow, "metadata", "namespace"); whole && namespace == objects[i].Namespace {
			origins[i] = ""
		} else {
			origins[i] = cmp.Or(run.tracer.OriginIn(namespace), unknownOrigin)
		}
	}
	return origins
}

// shadowsOfObjects opens each List, and returns one shadow for each object.
func shadowsOfObjects(documents, shadows []any) (opened []any) {
	for i, document := range documents {
		fields, _ := document.(map[string]any)
		if !object.IsList(fields) {
			opened = append(opened, shadows[i])
			continue
		}
		items, _ := fields["items"].([]any)
		around, _ := nearest(shadows[i], "items")
		itemShadows, _ := around.([]any)
		if len(itemShadows) != len(items) {
			// The list around it keeps an item from finding a namespace in what is not its shadow.
			itemShadows = slices.Repeat([]any{[]any{around}}, len(items))
		}
		opened = append(opened, shadowsOfObjects(items, itemShadows)...)
	}
	return opened
}

// nearest follows a path as far as it leads, and reports whether that was all the way.
func nearest(value any, path ...string) (found any, whole bool) {
	for _, key := range path {
		members, _ := value.(map[string]any)
		member, has := members[key]
		if !has {
			return value, false
		}
		value = member
	}
	return value, true
}
