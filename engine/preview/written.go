package preview

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

// reach reports whether a parameter of the instance reads a key of one of them.
func (w written) reach(instance *api.TemplateInstance) bool {
	has := func(kind string, key *api.KeyReference) bool {
		if key == nil {
			return false
		}
		_, found := w[object.ID{Kind: kind, Namespace: cmp.Or(key.Namespace, instance.Namespace), Name: key.Name}]
		return found
	}
	return slices.ContainsFunc(instance.Spec.Parameters, func(parameter api.Parameter) bool {
		from := parameter.ValueFrom
		return from != nil && (has("ConfigMap", from.ConfigMapKeyRef) || has("Secret", from.SecretKeyRef))
	})
}

func (w written) hasTemplateOf(instance *api.TemplateInstance) bool {
	k := engine.TemplateKey(instance)
	return w[object.ID{Group: api.Group, Kind: api.KindTemplate, Namespace: k.Namespace, Name: k.Name}] != nil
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
