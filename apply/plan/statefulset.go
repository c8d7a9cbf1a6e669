package plan

import (
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/marks"
)

// SmallClaim is a claim of a StatefulSet that is smaller than its template.
type SmallClaim struct{ Namespace, Name, Size, Wanted string }

func (c SmallClaim) String() string {
	return fmt.Sprintf("PersistentVolumeClaim %s/%s has %s of %s", c.Namespace, c.Name, c.Size, c.Wanted)
}

// succession is how a recreated StatefulSet comes by its Pods. Any other kind has the zero value.
type succession int

const (
	// takesOverPods leaves the Pods running, and the claims in place whatever the retention policy.
	takesOverPods succession = iota + 1
	// replacesPods deletes the Pods with the old StatefulSet. The new ones find the claims by their names.
	replacesPods
)

var errClaimsWouldGo = errors.New("the change needs new Pods, and the claims would be deleted with the old ones: " +
	"restore the field, set persistentVolumeClaimRetentionPolicy.whenDeleted to Retain, and make the change in a later edit")

var errPodsLeft = errors.New("it was deleted to be created again, and its Pods were left running, which this version could not take over: " +
	"restore the selector, serviceName and claim templates, and change them in a later edit")

// successionOf compares an object that has been read with its render. The error says why the new one would not get the claims.
func (s *Snapshot) successionOf(o *Object) (succession, error) {
	if !o.Ref.ID().IsStatefulSet() {
		return 0, nil
	}
	found, err := s.successionFrom(o.Reading.Object, o)
	templates, _, _ := unstructured.NestedSlice(o.Reading.Object.Object, "spec", "volumeClaimTemplates")
	if found == replacesPods && o.Live.DeletesClaims && len(templates) > 0 {
		return 0, errClaimsWouldGo
	}
	return found, err
}

// checkSuccessor judges a StatefulSet again before its create, since the render may have changed after the old one was deleted.
func (s *Snapshot) checkSuccessor(o *Object) error {
	if !o.Ref.ID().IsStatefulSet() || !o.hasOld(true) {
		return nil
	}
	old := &unstructured.Unstructured{}
	if err := old.UnmarshalJSON(o.Old.JSON); err != nil {
		return err
	}
	found, err := s.successionFrom(old, o)
	if found == replacesPods && o.Old.LeftPods {
		return errPodsLeft
	}
	return err
}

// successionFrom compares an old StatefulSet with the render.
//
// A StatefulSet does not adopt a Pod that its selector misses, and cannot change a Pod's subdomain or volumes.
// Such a Pod would hold its name for good.
func (s *Snapshot) successionFrom(live *unstructured.Unstructured, o *Object) (succession, error) {
	rendered, err := marks.Decode(*o.Rendered)
	if err != nil {
		return 0, err
	}
	ignore.CarryOver(rendered, live, s.Ignored)
	var old, next appsv1.StatefulSet
	converter := runtime.DefaultUnstructuredConverter
	if err := errors.Join(converter.FromUnstructured(live.Object, &old), converter.FromUnstructured(rendered.Object, &next)); err != nil {
		return 0, err
	}
	oldClaims, nextClaims := claimTemplateNames(&old), claimTemplateNames(&next)
	for _, name := range oldClaims {
		if !slices.Contains(nextClaims, name) {
			return 0, fmt.Errorf("its new Pods would start without the claims of the template %q: "+
				"keep that template, or render the StatefulSet under a new name to start afresh", name)
		}
	}
	sameIdentity := equality.Semantic.DeepEqual(old.Spec.Selector, next.Spec.Selector) && old.Spec.ServiceName == next.Spec.ServiceName
	if sameIdentity && len(oldClaims) == len(nextClaims) {
		return takesOverPods, nil
	}
	return replacesPods, nil
}

func claimTemplateNames(set *appsv1.StatefulSet) (names []string) {
	for _, template := range set.Spec.VolumeClaimTemplates {
		names = append(names, template.Name)
	}
	return names
}
