package offline

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/internal/object"
)

// customKinds compiles the CRDs in the input, and those that the passes render.
func (s *Session) customKinds(passes []*pass) (*admission.Schemas, manifestfiles.Problems) {
	entries := slices.Clone(s.input.entries)
	for _, p := range passes {
		entries = append(entries, p.entries...)
	}
	schemas := &admission.Schemas{}
	var problems manifestfiles.Problems
	// Every instance of a Template renders the same CRD, and compiling one is slow.
	defined := map[string]*unstructured.Unstructured{}
	for _, e := range entries {
		if !object.IsCRD(e.ref.ID()) {
			continue
		}
		if last := defined[e.ref.Name]; last != nil && reflect.DeepEqual(last.Object["spec"], e.stored.Object["spec"]) {
			continue
		}
		defined[e.ref.Name] = e.stored
		if err := schemas.Define(e.stored); err != nil {
			problems = append(problems, e.at("spec").Warnf("%s cannot be read, so its kind is not checked: %s", e.ref, s.withoutPassedOn(err.Error())))
		}
	}
	return schemas, problems
}

// checkKinds holds what a pass has rendered against the schemas of its kinds. Only validate
// does this: a cluster may be newer than these schemas, and its objects must still be printed.
func (p *pass) checkKinds(ctx context.Context, custom *admission.Schemas) {
	unknown := map[string]bool{}
	for _, e := range p.entries {
		if e.ref.ID().Group == api.Group {
			continue
		}
		kind := e.ref.APIVersion + " " + e.ref.Kind
		refusals, whyUnknown := checkKind(ctx, e.stored, custom)
		if whyUnknown != "" && !unknown[kind] {
			unknown[kind] = true
			p.absentf(p.template.sourceLine(0), "the kind %s is unknown, so its objects are not checked: %s", kind, whyUnknown)
		}
		for _, refusal := range refusals {
			message, harmless := p.describeRefusal(e, refusal), refusal.Unknown && p.template.template.IsHelm3()
			if harmless {
				message = fmt.Sprintf("%s would be applied without its %s, as by Helm 3", e.ref, refusal.Message)
			}
			p.failures = append(p.failures, failure{position: p.template.sourceLine(0), message: message, doubtful: harmless})
		}
	}
}

func checkKind(ctx context.Context, u *unstructured.Unstructured, custom *admission.Schemas) (refusals []admission.Refusal, whyUnknown string) {
	if custom.Defines(u.GroupVersionKind().GroupKind()) {
		_, refusals = custom.Admit(ctx, u)
		return refusals, ""
	}
	if removal := admission.Removal(u.GroupVersionKind()); removal != "" {
		return nil, removal
	}
	refusals, known := admission.CheckBuiltIn(u)
	switch {
	case known:
		return refusals, ""
	case object.RefTo(u).ID().IsCustom():
		return nil, "add its CRD to the input"
	}
	return nil, "Kubernetes has no such kind; check the spelling and the apiVersion"
}
