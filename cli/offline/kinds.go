package offline

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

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

// warnOfFields is what render says of an unknown field or a wrong type. A cluster may be newer than
// these schemas, so its objects must still be printed.
func (s *Session) warnOfFields(ctx context.Context, passes []*pass) (warnings manifestfiles.Problems) {
	custom, _ := s.customKinds(passes)
	for _, p := range passes {
		p.failures = slices.DeleteFunc(p.checkKinds(ctx, custom), func(f failure) bool { return !f.refusal.Unknown && !f.refusal.Mistyped })
		p.pinpoint(ctx)
		for _, warning := range s.failuresOf(p) {
			warning.Warning = true
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// checkKinds holds what a pass has rendered against the schemas and rules of its kinds.
func (p *pass) checkKinds(ctx context.Context, custom *admission.Schemas) (found []failure) {
	release := p.session.release()
	reported := map[string]bool{}
	for _, e := range p.entries {
		if e.isOurs() || len(e.refusals) > 0 {
			continue
		}
		switch kind := e.ref.GVK(); {
		case custom.Defines(kind.GroupKind()):
			_, refusals := custom.Admit(ctx, e.stored)
			found = append(found, p.refused(e, refusals)...)
		case admission.IsBuiltIn(kind) && admission.Removal(kind) == "":
			found = append(found, p.refused(e, admission.CheckBuiltIn(e.stored))...)
			found = append(found, p.refused(e, admission.CheckRules(e.stored, release))...)
		default:
			unknown := p.session.unknownKind(e.ref)
			if unknown.needsCRD {
				// Every CRD has the same rules for names.
				found = append(found, p.refused(e, admission.CheckRules(e.stored, release))...)
			}
			if !reported[kind.String()] {
				found = append(found, p.ofUnknownKind(e, unknown))
			}
			reported[kind.String()] = true
		}
	}
	return found
}

func (p *pass) ofUnknownKind(e *entry, unknown unknownKind) failure {
	refusal := admission.Refusal{Field: "kind"}
	if !unknown.needsCRD && admission.IsBuiltInName(e.ref.Kind) {
		refusal.Field = "apiVersion"
	}
	return failure{position: p.originOf(e), message: unknown.message, doubtful: !unknown.misspelt, object: e, refusal: refusal, ofKind: true}
}

// release is nil without the flag that names it.
func (s *Session) release() *version.Version {
	release, _ := version.ParseGeneric(s.options.KubeVersion)
	return release
}

func (p *pass) refused(e *entry, refusals []admission.Refusal) (failures []failure) {
	for _, refusal := range refusals {
		message, harmless := p.describeRefusal(e, refusal), refusal.Unknown && p.template.template.IsHelm3() && !p.isBesideChart(e)
		if harmless {
			message = fmt.Sprintf("%s would be applied without its %s, as by Helm 3", e.ref, refusal.Message)
		}
		failures = append(failures, failure{position: p.originOf(e), message: message, doubtful: harmless, object: e, refusal: refusal})
	}
	return failures
}

// unknownKind is what can be said of a kind that no schema here covers. It is misspelt if no CRD could define it.
type unknownKind struct {
	message            string
	misspelt, needsCRD bool
}

func (s *Session) unknownKind(ref object.Ref) unknownKind {
	unknown := fmt.Sprintf("the kind %s %s is unknown", ref.APIVersion, ref.Kind)
	unchecked, vouched := unknown+", so its fields are not checked: ", ref.APIVersion+"/"+ref.Kind
	switch removal, unserved := admission.Removal(ref.GVK()), s.unservedKind(ref); {
	case unserved.message != "":
		return unserved
	case removal != "":
		return unknownKind{message: unchecked + removal}
	case slices.Contains(s.options.APIVersions, vouched):
		return unknownKind{message: unchecked + "this templet has no schema for it"}
	// The group of a CRD has a dot.
	case ref.ID().IsCustom() && strings.Contains(ref.ID().Group, "."):
		return unknownKind{message: unchecked + "add its CRD to the input, or pass --api-versions " + vouched + " if it has none", needsCRD: true}
	}
	remedy := "check the spelling and the apiVersion, or pass --api-versions " + vouched + " if your cluster has it"
	return unknownKind{message: unknown + ": Kubernetes has no such kind; " + remedy, misspelt: true}
}

// misspeltInput checks the kinds of the input's own objects, which may be partial, and those that its outputs and sources name.
func (s *Session) misspeltInput(custom *admission.Schemas) (problems manifestfiles.Problems) {
	for _, e := range s.input.entries {
		for path, ref := range e.namedKinds() {
			kind, served := ref.GVK(), s.offeringOf(ref)
			// Admission has judged the version of an instance itself.
			isServed := served != nil && (path == "kind" || served.GVK() == kind)
			if isServed || kind.Group == api.Group || admission.IsBuiltIn(kind) || custom.Defines(kind.GroupKind()) {
				continue
			}
			if unknown := s.unknownKind(ref); unknown.misspelt {
				problems = append(problems, e.at(path).Errorf("%s: %s", e.ref, unknown.message))
			}
		}
	}
	return problems
}

// namedKinds is by the path that names each.
func (e *entry) namedKinds() map[string]object.Ref {
	named := map[string]object.Ref{"kind": e.ref}
	if !e.usable() {
		return named
	}
	if e.template != nil {
		for i, output := range e.template.Spec.Outputs {
			named[fmt.Sprintf("spec.outputs[%d]", i)] = sourceOf(output)
		}
	}
	for _, source := range e.fieldSources() {
		named[source.path] = source.kind
	}
	return named
}

// fieldSource is the kind that an objectFieldRef reads, and the path that names it.
type fieldSource struct {
	path string
	kind object.Ref
}

// fieldSources returns those of a Template's or an instance's parameters.
func (e *entry) fieldSources() (sources []fieldSource) {
	add := func(path string, from *api.ValueSource) {
		if from != nil && from.ObjectFieldRef != nil {
			sources = append(sources, fieldSource{path: path, kind: object.Ref{APIVersion: from.ObjectFieldRef.APIVersion, Kind: from.ObjectFieldRef.Kind}})
		}
	}
	switch {
	case e.template != nil:
		for i, definition := range e.template.Spec.Parameters {
			add(fmt.Sprintf("spec.parameters[%d].valueFrom", i), definition.ValueFrom)
		}
	case e.instance != nil:
		for i, parameter := range e.instance.Spec.Parameters {
			add(e.parameterPath(i), parameter.ValueFrom)
		}
	}
	return sources
}
