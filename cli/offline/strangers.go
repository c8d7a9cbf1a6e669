package offline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/internal/object"
)

// minSlipped is the shortest name of which a near miss is more likely a slip than another name.
const minSlipped = 4

// meantOffering returns the offering that a kind is a misspelling of, or nil.
func (s *Session) meantOffering(ref object.Ref) *offering {
	kind := ref.GVK()
	if o := s.offeringOf(ref); o != nil {
		return o
	}
	for _, o := range s.offerings {
		if kind.Group == o.Group && (isSlipOf(kind.Kind, o.Kind) || strings.EqualFold(kind.Kind, o.Plural)) || kind.Kind == o.Kind && isSlipOf(kind.Group, o.Group) {
			return o
		}
	}
	return nil
}

// isSlipOf allows for the case, and for one letter that is missing, added, wrong, or swapped with the next.
func isSlipOf(written, meant string) bool {
	a, b := strings.ToLower(written), strings.ToLower(meant)
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return a == b || len(meant) >= minSlipped && (len(a) <= 1 && len(b) <= 1 || swapped)
}

// unservedKind says what is wrong with a kind that looks like an offering and is none. Its message is empty for any other.
func (s *Session) unservedKind(ref object.Ref) unknownKind {
	vouched := ref.APIVersion + "/" + ref.Kind
	if slices.Contains(s.options.APIVersions, vouched) {
		return unknownKind{}
	}
	unknown := fmt.Sprintf("the kind %s %s is unknown", ref.APIVersion, ref.Kind)
	if meant := s.meantOffering(ref); meant != nil {
		return unknownKind{misspelt: true, message: s.withoutPassedOn(fmt.Sprintf(
			"%s: %s is served as %s %s; check the spelling and the apiVersion, or pass --api-versions %s if your cluster has it",
			unknown, meant.template.ref, meant.GVK().GroupVersion(), meant.Kind, vouched))}
	}
	if slices.ContainsFunc(s.offerings, func(o *offering) bool { return o.Group == ref.ID().Group }) {
		return unknownKind{needsCRD: true, message: unknown + ", so its fields are not checked: check the spelling, or add its Template or CRD to the input"}
	}
	return unknownKind{}
}

// strangers finds the objects in the input that were probably meant as instances, and would be passed over.
func (s *Session) strangers(c *cluster) (problems manifestfiles.Problems) {
	for _, e := range s.input.entries {
		if _, defined := c.scopes[e.ref.GVK().GroupKind()]; defined || e.isOurs() || !e.ref.ID().IsCustom() {
			continue
		}
		if unserved := s.unservedKind(e.ref); unserved.message != "" {
			problem := e.at("kind").Errorf("%s: %s", e.ref, unserved.message)
			problem.Warning = !unserved.misspelt
			problems = append(problems, problem)
		}
	}
	return problems
}
