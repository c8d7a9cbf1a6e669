package offline

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// offering is a Template that asks to be served as a kind.
type offering struct {
	api.ServedKind
	template *entry
	// crd, schemas and kind are nil when the Template has faults, or would be refused.
	crd     *apiextensionsv1.CustomResourceDefinition
	schemas *admission.Schemas
	kind    *kinds.Kind
	faults  []engine.Fault
}

func newOffering(template *entry) *offering {
	o := &offering{ServedKind: kinds.NamesOf(template.template.Spec.API), template: template}
	if !template.usable() {
		return o
	}
	definition, err := template.template.DefineKind()
	if err == nil {
		crd, schemas := definition.CRD(), &admission.Schemas{}
		if err = schemas.Add(crd); err == nil {
			o.crd, o.schemas, o.kind = crd, schemas, kinds.Read(crd)
			return o
		}
	}
	switch faults, isAboutKind := errors.AsType[kinds.Faults](err); {
	case isAboutKind:
		for _, fault := range faults {
			o.faults = append(o.faults, engine.Fault(fault))
		}
	case len(template.template.ParameterFaults) > 0:
		o.faults = template.template.Faults
	default:
		o.faults = []engine.Fault{{Path: field.NewPath("spec", "api"), Message: err.Error()}}
	}
	return o
}

// learn takes in the kind of a Template, and reports whether that is news. A kind is never forgotten: an instance that
// renders a Template and a faulty object of its kind would otherwise fail in every second round.
func (s *Session) learn(e *entry) bool {
	if e.template == nil || e.template.Spec.API == nil {
		return false
	}
	at := slices.IndexFunc(s.offerings, func(o *offering) bool { return o.template.ref == e.ref })
	switch {
	case at >= 0 && reflect.DeepEqual(s.offerings[at].template.template.Spec, e.template.Spec):
		return false
	case at >= 0:
		s.offerings[at] = newOffering(e)
	case e.isServed():
		// Of two that claim one kind, the one that has it keeps it.
		s.offerings = slices.Insert(s.offerings, 0, newOffering(e))
	default:
		s.offerings = append(s.offerings, newOffering(e))
	}
	s.instanceKinds[kinds.NamesOf(e.template.Spec.API).QualifiedName()] = true
	return true
}

// isServed reports whether a Template is an export whose kind has a CRD.
func (e *entry) isServed() bool {
	status, _ := e.stored.Object["status"].(map[string]any)
	return status["servedKind"] != nil
}

// learnRendered takes in the kinds of rendered Templates, and reports whether any is news.
func (s *Session) learnRendered(passes []*pass) (news bool) {
	for _, p := range passes {
		for _, e := range p.entries {
			if s.learn(e) {
				news = true
				s.notePassedOn(p)
			}
		}
	}
	return news
}

// offeringOf returns nil unless a Template serves some version of an object's kind.
func (s *Session) offeringOf(ref object.Ref) *offering {
	id := ref.ID()
	for _, o := range s.offerings {
		if id.Is(o.Group, o.Kind) && id.Group != api.Group && id.IsCustom() {
			return o
		}
	}
	return nil
}

// obstacles says what would make KindServed False, for the offerings that matter.
func (s *Session) obstacles(matters func(*offering) bool) (problems manifestfiles.Problems) {
	for i, o := range s.offerings {
		if !matters(o) {
			continue
		}
		report := func(position manifestfiles.Position, message string) {
			if message = fmt.Sprintf("%s: %s", o.template.ref, message); o.template.rendered {
				message = s.withoutPassedOn(message)
			}
			problems = append(problems, position.Errorf("%s", message))
		}
		for _, fault := range o.faults {
			report(o.template.at(fault.Path.String()), fault.Message)
		}
		if err := s.checkFree(o, s.offerings[:i]); err != nil {
			report(o.template.at("spec.api"), err.Error())
		}
	}
	return problems
}

// checkFree holds an offering against those before it, and against the CRDs in the input.
func (s *Session) checkFree(o *offering, earlier []*offering) error {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, other := range earlier {
		crds = append(crds, other.crd)
	}
	for _, e := range s.input.entries {
		if object.IsCRD(e.ref.ID()) && strings.HasSuffix(e.ref.Name, "."+o.Group) {
			// customKinds reports one that cannot be read.
			crd, _ := live.Decode[apiextensionsv1.CustomResourceDefinition](e.stored.DeepCopy(), nil)
			crds = append(crds, crd)
		}
	}
	crds = slices.DeleteFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd == nil })
	return kinds.CheckFree(o.template.template.Template, crds)
}
