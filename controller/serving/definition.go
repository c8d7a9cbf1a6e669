package serving

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

const (
	// annotationWrittenFor has the CRD's own UID once it has been changed. With another UID, the CRD comes from a backup,
	// and keeps for a while what only objects that are yet to be restored may need.
	annotationWrittenFor = api.Group + "/written-for"
	// failureRest is how long a change that has failed is not tried again. Each try interrupts the watch of the kind.
	failureRest = 5 * time.Second
)

// checkFree refuses a kind or a resource that is someone else's. Such a CRD is never touched, and its kind gets no role.
func (p *pass) checkFree(kind api.ServedKind, own []*definition) error {
	for template, claimed := range p.allClaims() {
		if clashes := claimed.Group == kind.Group && (claimed.Plural == kind.Plural || claimed.Kind == kind.Kind); clashes && template != p.Key {
			p.next.Retry = true
			return refusef(api.ReasonKindTaken, "%s is about to be served for Template %s: choose another group or kind", claimed.DefinitionName(), template)
		}
	}
	isOwn := func(name string) bool {
		return slices.ContainsFunc(own, func(d *definition) bool { return d.crd.Name == name })
	}
	// The watch also tells when that CRD has gone.
	existing, err := p.Reads.Named(object.DefinitionOf(object.Resource{GroupVersionResource: kind.Resource()}))
	if err != nil {
		return err
	}
	if existing != nil && !isOwn(kind.DefinitionName()) {
		return p.refuseExisting(&unstructured.Unstructured{Object: existing.Content()})
	}
	served, err := p.resourcesOf(kind.Group)
	for _, resource := range served {
		if taken := kinds.CheckResource(kind, resource.Name, resource.Kind); taken != nil && !isOwn(resource.Name+"."+kind.Group) {
			p.next.Retry = true
			return refusef(api.ReasonKindTaken, "%v", taken)
		}
	}
	return err
}

func (p *pass) refuseExisting(crd *unstructured.Unstructured) error {
	if err := kinds.CheckOwner(crd, p.Key); err != nil {
		return refusef(api.ReasonKindTaken, "%v", err)
	}
	// One watch is a moment ahead of the other.
	p.next.Retry = true
	return object.ErrPending
}

// resourcesOf also has those of an aggregated API, which has no CRD.
func (p *pass) resourcesOf(group string) (resources []metav1.APIResource, err error) {
	groups, err := p.config.Discovery.ServerGroups()
	if err != nil {
		return nil, fmt.Errorf("discovering API groups: %w", err)
	}
	at := slices.IndexFunc(groups.Groups, func(served metav1.APIGroup) bool { return served.Name == group })
	if at < 0 {
		return nil, nil
	}
	for _, version := range groups.Groups[at].Versions {
		list, err := p.config.Discovery.ServerResourcesForGroupVersion(version.GroupVersion)
		if err != nil {
			return nil, fmt.Errorf("discovering API %s: %w", version.GroupVersion, err)
		}
		isSubresource := func(resource metav1.APIResource) bool { return strings.Contains(resource.Name, "/") }
		resources = append(resources, slices.DeleteFunc(list.APIResources, isSubresource)...)
	}
	return resources, nil
}

func (p *pass) create(known *memory) error {
	// The CRD in the backup may have fields that only the objects in it need.
	if err := p.wait(time.Until(p.RestoreUntil)); err != nil {
		return err
	}
	p.claimed = &known.wanted.ServedKind
	p.claim(p.Key, p.claimed)
	if err := cmp.Or(p.writeRoles(), p.awaitPolicies(*p.claimed)); err != nil {
		return err
	}
	answer, err := p.write(definitionsResource, func(ctx context.Context, client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return client.Create(ctx, ownapi.Encode(known.plain), metav1.CreateOptions{FieldManager: object.BookkeepingManager})
	})
	if err != nil {
		return err
	}
	klog.InfoS("Created the CRD of a kind", "template", p.Key, "name", known.plain.Name)
	p.definitions.Read(answer)
	return object.ErrPending
}

// update brings the CRD as close to the revisions in use as the stored objects allow.
func (p *pass) update(d *definition, known *memory) error {
	isServed := func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return equality.Semantic.DeepEqual(crd.Spec, d.crd.Spec) || known.written.version == d.crd.ResourceVersion && known.written.spec == jsonvalue.Text(crd.Spec)
	}
	if isServed(known.plain) {
		return nil
	}
	if err := cmp.Or(p.awaitObjects(d), p.awaitSettled(d), p.recentFailure(d)); err != nil {
		return err
	}
	leftovers := kinds.Tidy
	if writtenFor := d.crd.Annotations[annotationWrittenFor]; writtenFor != "" && writtenFor != string(d.crd.UID) {
		if p.wait(time.Until(d.crd.CreationTimestamp.Add(ownapi.SlowRestore))) != nil {
			leftovers = kinds.Keep
		}
	}
	// The cache says whether there is anything to do, and the server what may be done.
	var fitted *apiextensionsv1.CustomResourceDefinition
	for _, read := range []func(*definition) ([]kinds.Stored, error){p.cachedObjects, p.listObjects} {
		stored, err := read(d)
		if err != nil {
			return err
		}
		if fitted, err = known.wanted.Fit(d.Kind, stored, leftovers); err != nil {
			return refusef(api.ReasonTypeChangeUnsafe, "%v", err)
		}
		if isServed(fitted) {
			return nil
		}
	}
	version, err := p.replace(d, fitted, leftovers != kinds.Keep)
	known.written.version, known.written.spec = version, jsonvalue.Text(fitted.Spec)
	return cmp.Or(err, p.wait(settleTime))
}

func (p *pass) cachedObjects(d *definition) (stored []kinds.Stored, _ error) {
	if objects := p.config.Instances.Of(d.ServedKind); objects != nil {
		for _, instance := range objects.All() {
			stored = append(stored, kinds.StoredOf(instance))
		}
	}
	return stored, nil
}

func (p *pass) listObjects(d *definition) (stored []kinds.Stored, err error) {
	if d.hasNoObjects() {
		return nil, nil
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return p.config.Client.Resource(d.Resource()).List(ctx, options)
	})
	pages.PageBufferSize = 0
	err = pages.EachListItem(p.ctx, metav1.ListOptions{}, func(listed runtime.Object) error {
		u := listed.(*unstructured.Unstructured)
		spec, _ := u.Object["spec"].(map[string]any)
		stored = append(stored, kinds.Stored{Name: u.GetNamespace() + "/" + u.GetName(), Spec: spec})
		return nil
	})
	return stored, err
}

// replace writes a new spec, and returns the version that the CRD has then.
func (p *pass) replace(d *definition, with *apiextensionsv1.CustomResourceDefinition, endsRestore bool) (version string, err error) {
	annotations := maps.Clone(d.crd.Annotations)
	if endsRestore {
		annotations[annotationWrittenFor] = string(d.crd.UID)
	}
	if objects := p.config.Instances.Of(d.ServedKind); objects != nil {
		// From the moment of the write, the old watch may show objects without their new fields. The answer has them listed again.
		defer objects.Suspend()()
	}
	answer, err := p.write(definitionsResource, func(ctx context.Context, client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return ownapi.Patch(ctx, client, &d.crd.ObjectMeta, ownapi.Set("/spec", with.Spec), ownapi.Set("/metadata/annotations", annotations))
	})
	if err != nil {
		p.failures.set(p.Key, failure{version: d.crd.ResourceVersion, generation: p.Template.Generation, err: err, until: time.Now().Add(failureRest)})
		return "", err
	}
	klog.InfoS("Changed the CRD of a kind", "template", p.Key, "name", d.crd.Name)
	version = answer.GetResourceVersion()
	p.definitions.Read(answer)
	return version, nil
}

// recentFailure stands in for another try of a change that has just failed.
func (p *pass) recentFailure(d *definition) error {
	last := p.failures.get(p.Key)
	if last.version != d.crd.ResourceVersion || last.generation != p.Template.Generation || time.Now().After(last.until) {
		return nil
	}
	return last.err
}

func (p *pass) removeAll(unwanted []*definition) error {
	if len(unwanted) == 0 {
		return nil
	}
	return p.remove(unwanted[0])
}

// remove deletes a CRD that has no objects. That would take along one that is created at the same moment, so the kind is closed first.
func (p *pass) remove(d *definition) error {
	if err := cmp.Or(p.awaitObjects(d), p.recentFailure(d)); err != nil {
		return err
	}
	stored, _ := p.cachedObjects(d)
	if wantsClosed := len(stored) == 0; wantsClosed != kinds.IsClosed(d.crd) {
		_, err := p.replace(d, kinds.WithClosed(d.crd, wantsClosed), false)
		return cmp.Or(err, p.wait(settleTime))
	}
	if len(stored) > 0 {
		return refusef(api.ReasonKindInUse, "%v", kinds.InUse(d.ServedKind, stored, p.Leaving))
	}
	if err := p.awaitSettled(d); err != nil {
		return err
	}
	if stored, err := p.listObjects(d); err != nil || len(stored) > 0 {
		return cmp.Or(err, p.wait(settleTime))
	}
	_, err := p.write(definitionsResource, func(ctx context.Context, client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return nil, client.Delete(ctx, d.crd.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &d.crd.UID, ResourceVersion: &d.crd.ResourceVersion}})
	})
	if err == nil {
		klog.InfoS("Deleted the CRD of a kind", "template", p.Key, "name", d.crd.Name)
	}
	return cmp.Or(err, object.ErrPending)
}

// awaitDeletion says nothing of a deletion that ends at once, as templet's own does.
func (p *pass) awaitDeletion(d *definition) error {
	if err := p.wait(time.Until(d.crd.DeletionTimestamp.Add(aggregationTime))); err != nil {
		return err
	}
	return refusef(api.ReasonServingFailed, "the CRD %s is being deleted, and waits for the finalizers of its objects", d.crd.Name)
}
