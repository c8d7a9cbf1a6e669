package render

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/yamlvalue"
	"github.com/templet-io/templet/render/helm"
	"github.com/templet-io/templet/render/patch"
)

// patchChart patches the stream's objects and the chart's hooks, and returns the hooks that are left.
// As with a post-renderer of Helm 4, the patched annotations say which object is a hook.
//
// What goes wrong with a patch is noted for checkPatches, and fails no run: one with stand-ins or decoys has other names and values.
func (s *objectStream) patchChart(in Input, from *outside, hooks []helm.Hook) (left []helm.Hook, err error) {
	var steps []patch.Step
	for i, given := range in.Chart.Patches {
		parsed, err := patch.Parse(i, given)
		if err != nil {
			return nil, err
		}
		steps = append(steps, parsed...)
	}
	ordinary, ofHooks := patchable(s.objects), make([][]*patch.Object, len(hooks))
	for i, hook := range hooks {
		// The name of a hook that has only a generateName is that prefix for now.
		own := objectStream{keys: s.keys, nameSuffix: func() string { return "" }}
		// One that cannot be read fails later, if it is to run.
		if own.addChartFile(hook.File) == nil {
			ofHooks[i] = patchable(own.objects)
		}
	}
	chart := patch.Chart{Objects: slices.Concat(ordinary, slices.Concat(ofHooks...)), Admit: admitPatched}
	if chart.Namespace = in.Instance.Namespace; in.Chart.NamedByInstance {
		chart.Release = in.Chart.ReleaseName
	}
	from.patching = chart.Apply(steps)

	var sorted patchedChart
	err = sorted.add(ordinary, nil)
	for i := 0; i < len(hooks) && err == nil; i++ {
		if slices.ContainsFunc(ofHooks[i], func(o *patch.Object) bool { return o.PatchedBy != "" }) {
			err = sorted.add(ofHooks[i], &hooks[i])
		} else {
			sorted.hooks = append(sorted.hooks, hooks[i])
		}
	}
	if s.objects = sorted.objects; err != nil {
		return nil, err
	}
	return sorted.hooks, checkTotals(s.objects)
}

func patchable(objects []object.Rendered) (all []*patch.Object) {
	for _, rendered := range objects {
		all = append(all, patch.NewObject(rendered))
	}
	return all
}

// admitPatched holds a patched object to the rules of a rendered one.
func admitPatched(fields map[string]any) (object.Rendered, error) {
	// The usual message quotes the annotation, into which a patch may have copied anything.
	if checkStep(&yaml.Node{}, fields) != nil {
		return object.Rendered{}, fmt.Errorf(`%s must be an integer such as "1"`, api.AnnotationStep)
	}
	if object.IsList(fields) {
		return object.Rendered{}, errors.New("it would become a List")
	}
	own := objectStream{keys: yamlvalue.LastKeyWins}
	err := own.addValue("", &yaml.Node{}, fields)
	if fault, located := errors.AsType[*yamlvalue.Error](err); located {
		err = errors.New(fault.Message)
	}
	if err != nil {
		return object.Rendered{}, err
	}
	return own.objects[0], nil
}

// patchedChart sorts patched objects into hooks and others.
type patchedChart struct {
	objects []object.Rendered
	hooks   []helm.Hook
}

// add takes the objects that a hook has held, or with nil those that were none.
func (c *patchedChart) add(objects []*patch.Object, was *helm.Hook) error {
	for _, o := range objects {
		if o.Deleted {
			continue
		}
		keepsRole := o.PatchedBy == "" || o.FromChartCRDs || maps.Equal(hookAnnotations(o.Original), hookAnnotations(o.Rendered))
		if keepsRole && was == nil {
			c.objects = append(c.objects, o.Rendered)
			continue
		}
		file, name, err := asChartFile(o, was)
		if err != nil {
			return err
		}
		if keepsRole {
			hook := *was
			hook.File, hook.Kind, hook.ObjectName = file, o.Kind, name
			c.hooks = append(c.hooks, hook)
			continue
		}
		switch read, err := helm.Sort(map[string]string{file.Name: file.Text}); {
		case err != nil || len(read.Hooks)+len(read.Manifests) != 1:
			return fmt.Errorf("%s leaves %s with a helm.sh/hook that Helm does not know", o.PatchedBy, o.Original.Ref)
		case len(read.Hooks) == 1:
			// Helm has trimmed the text.
			read.Hooks[0].File = file
			c.hooks = append(c.hooks, read.Hooks[0])
		default:
			c.objects = append(c.objects, o.Rendered)
		}
	}
	return nil
}

func hookAnnotations(rendered object.Rendered) map[string]string {
	annotations := patch.MetadataOf(rendered).Annotations
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !strings.HasPrefix(key, "helm.sh/hook") })
	return annotations
}

// asChartFile writes an object as the chart could have given it. It has no name if one is still to be generated.
func asChartFile(o *patch.Object, was *helm.Hook) (_ helm.File, name string, err error) {
	// A render has encoded it.
	content, _ := jsonvalue.Decode(o.JSON)
	metadata := content.(map[string]any)["metadata"].(map[string]any)
	name = o.Name
	if was != nil && was.ObjectName == "" && metadata["generateName"] != nil && name == o.Original.Name {
		name = ""
		delete(metadata, "name")
	}
	text, err := yamlvalue.Marshal(content)
	return helm.File{Name: siteOf(o.Rendered).file, Text: text}, name, err
}
