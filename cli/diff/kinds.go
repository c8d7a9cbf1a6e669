package diff

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// offering is a kind as it would be served once the input is applied.
type offering struct {
	crd     *apiextensionsv1.CustomResourceDefinition
	kind    *kinds.Kind
	schemas *admission.Schemas
	// pending is set when the server has another CRD, or none, and so cannot try an object of the kind.
	pending bool
}

func newOffering(crd *apiextensionsv1.CustomResourceDefinition, pending bool) (*offering, error) {
	o := &offering{crd: crd, kind: kinds.Read(crd), schemas: &admission.Schemas{}, pending: pending}
	return o, o.schemas.Add(crd)
}

// KindRefusal is what the condition KindServed would say.
type KindRefusal struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Already is set when it says so now.
	Already bool `json:"already,omitempty"`
}

func refuse(reason string, err error) *KindRefusal {
	return &KindRefusal{Reason: reason, Message: err.Error()}
}

// stopsRollout reports whether the controller would make no plan.
func (r *KindRefusal) stopsRollout() bool {
	return r != nil && kinds.BlamesRevision(r.Reason)
}

// offeringOf returns nil unless a key is of a kind that is served, or would be.
func (s *session) offeringOf(k key) (*offering, error) {
	if o := s.offerings[k.Kind]; o != nil || k.Kind == "" {
		return o, nil
	}
	served, err := s.cluster.ServedAs(k)
	var crd *apiextensionsv1.CustomResourceDefinition
	if err == nil {
		crd, err = s.cluster.Schema(s.ctx, served)
	}
	if errors.Is(err, object.ErrUnknownKind) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	o, err := newOffering(crd, false)
	if err == nil {
		s.offerings[k.Kind] = o
	}
	return o, err
}

// servedFor returns the kind that a Template has now, if any. Its CRD outlasts a Template that was removed by force.
func (s *session) servedFor(stored, applied *engine.Template) *api.ServedKind {
	if stored != nil {
		return stored.Status.ServedKind
	}
	if applied.Spec.API == nil {
		return nil
	}
	// One that cannot be read is someone else's.
	kind, _ := s.cluster.Kind(s.ctx, live.KeyIn(kinds.NamesOf(applied.Spec.API)))
	if kind == nil || kind.Template != object.KeyOf(applied) {
		return nil
	}
	return &kind.ServedKind
}

// serve works out what the controller would make of a Template's kind. Applied has the served kind in its status, and stored is nil if it is new.
func (s *session) serve(stored, applied *engine.Template, users []*api.TemplateInstance) error {
	k := object.KeyOf(applied)
	crd, refusal, err := s.nextDefinition(stored, applied, users)
	if s.kindRefusals[k] = refusal; refusal != nil && stored != nil {
		now := meta.FindStatusCondition(stored.Status.Conditions, api.ConditionKindServed)
		refusal.Already = now != nil && now.Status == metav1.ConditionFalse && now.Reason == refusal.Reason && now.Message == refusal.Message
	}
	if crd == nil {
		return err
	}
	unchanged := stored != nil && stored.Status.ServedKind != nil && stored.Revision == applied.Revision && reflect.DeepEqual(stored.Spec.API, applied.Spec.API)
	o, err := newOffering(crd, !unchanged)
	if err != nil {
		return err
	}
	name := live.KeyIn(o.kind.ServedKind).Kind
	s.offerings[name], s.instanceKinds[name] = o, true
	// Its objects may have come first.
	waiting := s.custom[o.kind.GVK().GroupKind()]
	for _, id := range slices.SortedFunc(maps.Keys(waiting), object.ID.Compare) {
		if err := s.applyCustom(waiting[id]); err != nil {
			return err
		}
	}
	return nil
}

// nextDefinition returns no CRD if the cluster would stay as it is, or lose the kind.
func (s *session) nextDefinition(stored, applied *engine.Template, users []*api.TemplateInstance) (*apiextensionsv1.CustomResourceDefinition, *KindRefusal, error) {
	var objects []kinds.Stored
	for _, user := range users {
		if user.IsOfServedKind() {
			objects = append(objects, kinds.StoredOf(user))
		}
	}
	served := applied.Status.ServedKind
	var crd *apiextensionsv1.CustomResourceDefinition
	if applied.Spec.API != nil {
		wanted, err := applied.DefineKind(s.olderRevisions(stored, applied, users)...)
		if err != nil {
			return nil, refuse(api.ReasonKindInvalid, err), nil
		}
		if served != nil && *served == wanted.ServedKind {
			return s.fit(wanted, objects)
		}
		others, err := s.definitionsBeside(wanted.ServedKind, served)
		if err != nil {
			return nil, nil, err
		}
		if taken := kinds.CheckFree(applied.Template, others); taken != nil {
			return nil, refuse(api.ReasonKindTaken, taken), nil
		}
		crd = wanted.CRD()
	}
	if len(objects) > 0 {
		return nil, refuse(api.ReasonKindInUse, kinds.InUse(*served, objects, false)), nil
	}
	return crd, nil, nil
}

func (s *session) fit(wanted *kinds.Definition, objects []kinds.Stored) (*apiextensionsv1.CustomResourceDefinition, *KindRefusal, error) {
	current, err := s.cluster.Schema(s.ctx, wanted.ServedKind)
	if errors.Is(err, object.ErrUnknownKind) {
		return wanted.CRD(), nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	crd, err := wanted.Fit(kinds.Read(current), objects, kinds.Tidy)
	if err != nil {
		return nil, refuse(api.ReasonTypeChangeUnsafe, err), nil
	}
	return crd, nil, nil
}

// olderRevisions returns those that a rollout would keep in use, as far as they can be read.
func (s *session) olderRevisions(stored, applied *engine.Template, users []*api.TemplateInstance) (older []*engine.Template) {
	if stored == nil || applied.Spec.Rollout == nil {
		return nil
	}
	digests := map[string]bool{stored.StableRevision(): true}
	for _, user := range users {
		digests[stored.Followed(&user.Status)] = true
	}
	delete(digests, applied.Revision)
	for _, digest := range slices.Sorted(maps.Keys(digests)) {
		if revision, err := s.cluster.At(stored, digest); err == nil {
			older = append(older, revision)
		}
	}
	return older
}

// definitionsBeside returns what has a name in a kind's group, or would have, apart from the kind that it replaces.
func (s *session) definitionsBeside(wanted api.ServedKind, replaced *api.ServedKind) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	others, err := s.cluster.DefinitionsBeside(s.ctx, wanted)
	for _, name := range slices.Sorted(maps.Keys(s.offerings)) {
		others = append(others, s.offerings[name].crd)
	}
	isReplaced := func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return replaced != nil && crd.Name == replaced.DefinitionName()
	}
	return slices.DeleteFunc(others, isReplaced), err
}
