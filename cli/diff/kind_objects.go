package diff

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// applyCustom takes an object for an instance if its kind is served. Until the last Template has been seen, that may yet change.
func (s *session) applyCustom(u *unstructured.Unstructured) error {
	ref := object.RefTo(u)
	k := ref.ID().Key()
	s.custom.put(ref, u)
	o, err := s.offeringOf(k)
	if o == nil || err != nil {
		return err
	}
	if o.kind.Template.Name == "" {
		return fmt.Errorf("the Template of its kind is not known, since you may not read the CRD %s: add the Template to the input", o.crd.Name)
	}
	admitted, refusals := o.schemas.Admit(s.ctx, u)
	if len(refusals) > 0 && admitted != nil && s.keepsSpec(u) {
		// The server lets an object keep what a later CRD would refuse.
		admitted, refusals = u, nil
	}
	if s.used[ref.ID()], s.refusals[ref.ID()] = true, refusals; len(refusals) > 0 {
		delete(s.instances, k)
		return nil
	}
	return s.applyInstance(o.kind, k, admitted)
}

func (s *session) keepsSpec(u *unstructured.Unstructured) bool {
	stored, _ := s.cluster.Read(object.RefTo(u))
	return len(stored) == 1 && reflect.DeepEqual(stored[0].Object["spec"], u.Object["spec"])
}

// kindOf returns nil for a TemplateInstance, and for a kind that cannot be read.
func (s *session) kindOf(k key) *kinds.Kind {
	if o, _ := s.offeringOf(k); o != nil {
		return o.kind
	}
	return nil
}

// pendingResource knows a kind whose CRD is yet to be written.
func (s *session) pendingResource(kind schema.GroupVersionKind) (_ object.Resource, found bool) {
	if o := s.offerings[kind.GroupKind().String()]; o != nil && o.pending && o.kind.GVK() == kind {
		return object.Resource{GroupVersionResource: o.kind.Resource(), Namespaced: true}, true
	}
	return object.Resource{}, false
}

// awaitsDefinition reports whether the server would judge one of the changes by a CRD that is going to be replaced.
func (s *session) awaitsDefinition(changes []preview.ObjectChange) bool {
	return slices.ContainsFunc(changes, func(change preview.ObjectChange) bool {
		_, pending := s.pendingResource(change.Ref.GVK())
		return pending && change.After != nil
	})
}

// notesOnChildren says what a dry run would have, of the rendered objects whose CRD is yet to be written.
func (s *session) notesOnChildren() (notes []string) {
	for id, refusals := range s.refusals {
		o := s.offerings[id.Key().Kind]
		if _, given := s.input[o.kind.GVK().GroupKind()][id]; given || !o.pending {
			continue
		}
		for _, refusal := range refusals {
			// A value may come from a Secret.
			note := fmt.Sprintf("the server would refuse the rendered %s %s/%s: %s", id.Kind, id.Namespace, id.Name, cmp.Or(refusal.Discreet, refusal.Message))
			notes = append(notes, s.passedOn.Text(note))
		}
	}
	slices.Sort(notes)
	return notes
}
