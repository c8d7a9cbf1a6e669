package execute

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

var claimKind = listedKind{
	Resource: object.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"), Namespaced: true},
	kind:     "PersistentVolumeClaim",
}

// inspect asks the server, because what it looks for is in no cache or inventory.
func (b batch) inspect(ctx context.Context, t target) (found plan.Inspection, err error) {
	// The owners of the traced ones are looked up.
	var listed, traced []item
	switch id := t.ref.ID(); {
	case object.IsCRD(id):
		_, group, _ := strings.Cut(id.Name, ".")
		traced, err = b.Finder.ofKind(ctx, schema.GroupKind{Group: group, Kind: t.Object.Live.Definition().Kind}, b.namespacesInUse())
	case id.IsContainer():
		if listed, err = b.Finder.inNamespace(ctx, id.Name); err != nil {
			return found, err
		}
		listed = slices.DeleteFunc(listed, func(one item) bool { return one.Ref.ID().IsClaim() })
		traced, err = b.Finder.listOnce(ctx, claimKind, id.Name)
	default:
		if found.Descendants, err = b.descendants(ctx, id, map[object.ID]bool{}); err == nil {
			traced, err = b.claimsBeside(ctx, id, found.Descendants)
		}
	}
	if isDenial(err) {
		found.Denied, err = err, nil
	}
	for i, one := range slices.Concat(traced, listed) {
		if one.Instance = b.instance(one.Marks.InstanceRef); i < len(traced) && err == nil {
			one.Owners, err = b.owners(ctx, one, nil)
		}
		found.Occupants = append(found.Occupants, one.Found)
	}
	return found, err
}

var errNoInventory = errors.New("a child instance has not listed its objects yet")

// isDenial reports whether an error only leaves a part of the answer unknown.
func isDenial(err error) bool {
	return rbac.Denied(err) || errors.Is(err, errNotGranted) || errors.Is(err, errNoInventory)
}

// descendants returns the objects of an instance, at any depth. Anything else has none.
func (b batch) descendants(ctx context.Context, id object.ID, visited map[object.ID]bool) (found []plan.Descendant, err error) {
	if !b.snapshot.IsInstance(id) || visited[id] {
		return nil, nil
	}
	visited[id] = true
	child := b.Cluster.Instance(id.Key())
	switch {
	case child == nil && len(visited) > 1 && !b.snapshot.Owner.Kinds.MayHide(id.Key()):
		return nil, nil
	case child == nil, lostItsStatus(child):
		return nil, errNoInventory
	}
	for _, stored := range child.Status.RenderedResources {
		one := plan.Descendant{Entry: inventory.Parse(stored)}
		if one.DeletesClaims, err = b.deletesClaims(ctx, one.Entry.Ref); err != nil {
			return nil, err
		}
		below, err := b.descendants(ctx, one.Entry.Ref.ID(), visited)
		if err != nil {
			return nil, err
		}
		found = append(append(found, one), below...)
	}
	for i := range found {
		found[i].Orphaned = found[i].Orphaned || plan.DeletionGoal(child) == plan.ReleaseAll
	}
	return found, nil
}

// lostItsStatus goes by the finalizer, which shows that an instance was applied before a restore.
func lostItsStatus(instance *api.TemplateInstance) bool {
	blank := instance.Status.InputsDigest == "" && len(instance.Status.RenderedResources) == 0
	return blank && slices.Contains(instance.Finalizers, api.FinalizerInstance)
}

func (b batch) deletesClaims(ctx context.Context, ref object.Ref) (bool, error) {
	if !ref.ID().IsStatefulSet() {
		return false, nil
	}
	readings, err := b.Find(ctx, b.snapshot, ref)
	return len(readings) > 0 && object.NewRenderedLive(readings[0].Object).DeletesClaims, err
}

// claimsBeside returns the claims that an object or its descendants could own. A cluster-scoped one could own any.
func (b batch) claimsBeside(ctx context.Context, id object.ID, descendants []plan.Descendant) (claims []item, err error) {
	namespaces := map[string]bool{id.Namespace: true}
	for _, descendant := range descendants {
		namespaces[descendant.Entry.Ref.Namespace] = true
	}
	if namespaces[""] {
		return b.Finder.listOnce(ctx, claimKind, "")
	}
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		more, listErr := b.Finder.listOnce(ctx, claimKind, namespace)
		claims, err = append(claims, more...), cmp.Or(err, listErr)
	}
	return claims, err
}

// owners follows ownerReferences upwards. Below has the objects on the way there, since they may form a cycle.
func (b batch) owners(ctx context.Context, of item, below []types.UID) (owners []plan.Owner, err error) {
	if slices.Contains(below, of.uid) {
		return nil, nil
	}
	for _, reference := range of.references {
		ref := object.Ref{APIVersion: reference.APIVersion, Kind: reference.Kind, Namespace: of.Ref.Namespace, Name: reference.Name}
		owner := plan.Owner{ID: ref.ID(), UID: reference.UID}
		switch found, err := b.owner(ctx, reference, of.Ref.Namespace); {
		case isDenial(err):
			owner.Denied = err
		case err != nil:
			return nil, err
		case found == nil:
			owner.Gone = true
		default:
			if owner.Owners, err = b.owners(ctx, *found, append(below, of.uid)); err != nil {
				return nil, err
			}
		}
		owners = append(owners, owner)
	}
	return owners, nil
}

// owner lists, since the owners of one namespace's claims are mostly of one kind.
func (b batch) owner(ctx context.Context, reference metav1.OwnerReference, namespace string) (*item, error) {
	kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind)
	resource, err := b.Cluster.Resource(kind)
	if errors.Is(err, object.ErrUnknownKind) {
		// The reference may name a version that is no longer served.
		resource, err = b.Cluster.AnyResource(kind)
	}
	if errors.Is(err, object.ErrUnknownKind) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !resource.Namespaced {
		namespace = ""
	}
	all, err := b.Finder.listOnce(ctx, listedKind{Resource: resource, kind: kind.Kind}, namespace)
	if at := slices.IndexFunc(all, func(one item) bool { return one.uid == reference.UID }); at >= 0 {
		return &all[at], nil
	}
	return nil, err
}

// namespacesInUse is where to look for a kind that is granted in some namespaces only.
func (b batch) namespacesInUse() []string {
	namespaces := map[string]bool{b.snapshot.Owner.Namespace: true}
	for _, o := range b.snapshot.Objects {
		if o.Ref.Namespace != "" {
			namespaces[o.Ref.Namespace] = true
		}
	}
	return slices.Sorted(maps.Keys(namespaces))
}
