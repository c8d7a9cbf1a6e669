package preview

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/resolve"
)

// written has the ConfigMaps, Secrets and Templates that a child's ancestors would write. A nil one would be deleted.
type written map[object.ID]*object.Rendered

func (w written) with(changes []plan.Action) written {
	all := written{}
	maps.Copy(all, w)
	for _, change := range changes {
		id := change.Object.Ref.ID()
		mayBeRead := id.Is("", "ConfigMap") || id.Is("", "Secret") || id.Is(api.Group, api.KindTemplate)
		if mayBeRead && (change.Object.Rendered != nil || change.Verb == plan.Delete) {
			all[id] = change.Object.Rendered
		}
	}
	return all
}

// reach reports whether one of them is the instance's Template, or a source that it has read.
func (w written) reach(instance *api.TemplateInstance) bool {
	return w[templateID(instance)] != nil || slices.ContainsFunc(engine.KnownSources(instance), func(from api.ValueSource) bool {
		source := sourceID(from)
		source.Namespace = cmp.Or(source.Namespace, instance.Namespace)
		_, found := w[source]
		return found
	})
}

// sourceID is the zero value unless the source is in the core group.
func sourceID(from api.ValueSource) object.ID {
	switch {
	case from.ConfigMapKeyRef != nil:
		return object.ID{Kind: "ConfigMap", Namespace: from.ConfigMapKeyRef.Namespace, Name: from.ConfigMapKeyRef.Name}
	case from.SecretKeyRef != nil:
		return object.ID{Kind: "Secret", Namespace: from.SecretKeyRef.Namespace, Name: from.SecretKeyRef.Name}
	case from.ObjectFieldRef != nil && from.ObjectFieldRef.APIVersion == "v1":
		return object.ID{Kind: from.ObjectFieldRef.Kind, Namespace: from.ObjectFieldRef.Namespace, Name: from.ObjectFieldRef.Name}
	}
	return object.ID{}
}

func templateID(instance *api.TemplateInstance) object.ID {
	k := engine.TemplateKey(instance)
	return object.ID{Group: api.Group, Kind: api.KindTemplate, Namespace: k.Namespace, Name: k.Name}
}

// templateOf returns the Template that an instance follows after the writes. Followed is the one before them, or nil.
// The edit of a Template with a rollout gets a plan of its own. The dry run reports a render that is no Template.
func (w written) templateOf(instance *api.TemplateInstance, followed *engine.Template) *engine.Template {
	id, given := templateID(instance), &api.Template{}
	if w[id] == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(Content(*w[id]), given) != nil {
		return followed
	}
	if fillDefaults(&given.Spec); followed == nil {
		given.Namespace = id.Namespace
		return engine.Compile(given)
	}
	if given.Spec.Rollout != nil {
		return followed
	}
	edited := *followed.Template
	edited.Spec = given.Spec
	return engine.Compile(&edited)
}

// fillDefaults stands in for the API server, which has not seen the render. A length that it would refuse must not be drawn.
func fillDefaults(spec *api.TemplateSpec) {
	const defaultLength, maxLength = 32, 1024
	for _, parameter := range spec.Parameters {
		if generate := parameter.Generate; generate != nil && (generate.Length <= 0 || generate.Length > maxLength) {
			generate.Length = defaultLength
		}
	}
	if helm := spec.Helm; helm != nil {
		helm.Version, helm.Hooks = cmp.Or(helm.Version, "v3"), cmp.Or(helm.Hooks, api.HooksRun)
	}
}

// over returns a reader that gives their data in place of that of the live objects.
func (w written) over(live resolve.Reader) resolve.Reader {
	return overwritten{Reader: live, written: w}
}

type overwritten struct {
	resolve.Reader
	written written
}

// Get asks for the live object too, which says whether the instance may read it, and has the UID that digests are salted with.
func (o overwritten) Get(ref object.Ref) (*unstructured.Unstructured, error) {
	live, err := o.Reader.Get(ref)
	rendered, isWritten := o.written[ref.ID()]
	if err != nil || !isWritten || ref.Kind == api.KindTemplate {
		return live, err
	}
	if rendered == nil {
		return nil, nil
	}
	after := &unstructured.Unstructured{Object: Content(*rendered)}
	if live == nil {
		return after, nil
	}
	for _, field := range []string{"data", "binaryData"} {
		live.Object[field] = after.Object[field]
	}
	return live, nil
}
