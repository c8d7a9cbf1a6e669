package status

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/migrate"
	"github.com/templet-io/templet/cli/causes"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/health"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// maxDepth is past the longest chain of instances that the controller allows.
const maxDepth = 10

// objectView is one entry of an inventory.
type objectView struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// State is Healthy, Progressing, Unhealthy, Deleting or Unknown, or that of a child instance.
	State    string        `json:"state"`
	Reason   string        `json:"reason,omitempty"`
	Message  string        `json:"message,omitempty"`
	Instance *instanceView `json:"instance,omitempty"`
	// Causes say why it is not healthy, and MoreCauses counts those that are left out.
	Causes     []causes.Cause `json:"causes,omitempty"`
	MoreCauses int            `json:"moreCauses,omitempty"`
}

type treeReader struct {
	*live.Cache
	kinds  object.InstanceKinds
	finder *causes.Finder
}

func (r treeReader) read(ctx context.Context, v *instanceView, depth int) error {
	// Without the Template, the built-in rules judge.
	var rules health.Rules
	if template, _ := r.Followed(v.instance); template != nil {
		rules = template.Health
	}
	if template, _ := r.Template(engine.TemplateKey(v.instance)); template != nil {
		v.TemplateDeleting = whatHolds(template.Template)
	}
	for _, entry := range migrate.Inventory(v.instance.Status.RenderedResources, nil) {
		shown := objectView{APIVersion: entry.Ref.APIVersion, Kind: entry.Ref.Kind, Namespace: entry.Ref.Namespace, Name: entry.Ref.Name}
		found, err := r.Rendered(entry.Ref)
		if found != nil && found.InstanceUID != v.instance.UID {
			found = nil
		}
		switch {
		case apierrors.IsForbidden(err):
			shown.State, shown.Reason = unknown, "you may not read it"
		case err != nil && !errors.Is(err, object.ErrUnknownKind):
			return err
		case entry.Leaving:
			shown.State, shown.Reason = deleting, "no longer rendered"
		case found != nil && r.kinds.IsInstance(entry.Ref.ID()) && depth < maxDepth:
			if err := r.readChild(ctx, &shown, found, depth); err != nil {
				return err
			}
		default:
			judged := r.judge(rules, entry, found)
			if engine.ReadsSecrets(v.instance, &v.instance.Status) {
				judged = health.WithoutQuotes(entry.Ref, judged)
			}
			shown.take(judged)
		}
		r.explain(&shown, v.instance, rules, found)
		v.Objects = append(v.Objects, shown)
	}
	return nil
}

func (r treeReader) readChild(ctx context.Context, shown *objectView, found *object.Live, depth int) error {
	child, err := r.DecodeInstance(ctx, &unstructured.Unstructured{Object: found.Content()})
	if err != nil {
		return err
	}
	shown.Instance = newInstanceView(child)
	shown.State, shown.Reason, shown.Message = shown.Instance.State, shown.Instance.Reason, shown.Instance.Message
	return r.read(ctx, shown.Instance, depth+1)
}

func (r treeReader) judge(rules health.Rules, entry inventory.Entry, found *object.Live) verdict.Verdict {
	unapplied := entry.AwaitsApply() && entry.State() != inventory.Inherited
	switch result := entry.Run.Result; {
	case found == nil && result.State == object.JobComplete:
		return verdict.Verdict{Reason: "finished and removed"}
	case found == nil && result.State == object.JobFailed:
		return verdict.Verdict{State: verdict.Unhealthy, Reason: "failed and removed"}
	case entry.Failed:
		return verdict.Verdict{State: verdict.Unhealthy, Reason: "could not be applied"}
	case unapplied && (found == nil || !entry.IsHook()):
		return verdict.InProgress("not applied yet")
	case found == nil:
		return verdict.Verdict{State: verdict.Unhealthy, Reason: "missing"}
	}
	// Without its CRD, a resource that has no status is taken as it is.
	judged, _ := rules.Judge(entry.Ref, found, r.definition)
	return judged
}

func (r treeReader) definition(ref object.Ref) (*object.Live, error) {
	if resource, err := r.Resource(ref.GVK()); err == nil {
		if crd, _ := r.Read(object.DefinitionOf(resource)); len(crd) > 0 {
			return object.NewLive(crd[0]), nil
		}
	}
	return nil, nil
}

func (o *objectView) take(judged verdict.Verdict) {
	o.State = [...]string{verdict.Healthy: healthy, verdict.Progressing: progressing, verdict.Unhealthy: unhealthy}[judged.State]
	o.Reason, o.Message = judged.Reason, judged.Message
}
