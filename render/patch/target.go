package patch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// target picks the objects of a step. As in kustomize, an object still answers to the name that it had before an earlier step.
type target interface {
	fmt.Stringer
	picks(o *Object, home string) bool
	// near reports whether only the name or the namespace could keep it from picking an object.
	near(o *Object) bool
	// mayPickElsewhere reports whether it could pick the object that another instance has in its place.
	mayPickElsewhere(o *Object, in Instance) bool
}

// idOf puts an object without a namespace in the instance's, where kustomize would assume "default".
func idOf(ref object.Ref, home string) resid.ResId {
	group, version := resid.ParseGroupVersion(ref.APIVersion)
	return resid.NewResIdWithNamespace(resid.NewGvk(group, version, ref.Kind), ref.Name, cmp.Or(ref.Namespace, home))
}

// selector is a patch's target.
type selector struct {
	given               api.PatchTarget
	patterns            *types.SelectorRegex
	labels, annotations labels.Selector
}

func parseSelector(given api.PatchTarget) (_ target, err error) {
	s := selector{given: given}
	kind := resid.Gvk{Group: given.Group, Version: given.Version, Kind: given.Kind}
	if s.patterns, err = types.NewSelectorRegex(&types.Selector{ResId: resid.NewResIdWithNamespace(kind, given.Name, given.Namespace)}); err != nil {
		return nil, fmt.Errorf("target: %w", err)
	}
	if s.labels, err = labels.Parse(given.LabelSelector); err != nil {
		return nil, fmt.Errorf("target.labelSelector: %w", err)
	}
	if s.annotations, err = labels.Parse(given.AnnotationSelector); err != nil {
		return nil, fmt.Errorf("target.annotationSelector: %w", err)
	}
	return s, nil
}

func (s selector) picks(o *Object, home string) bool {
	first, now := idOf(o.Original.Ref, home), idOf(o.Ref, home)
	inNamespace := s.patterns.MatchNamespace(first.EffectiveNamespace()) || s.patterns.MatchNamespace(now.EffectiveNamespace())
	hasName := s.patterns.MatchName(first.Name) || s.patterns.MatchName(now.Name)
	return inNamespace && hasName && s.near(o)
}

func (s selector) near(o *Object) bool {
	if !s.patterns.MatchGvk(idOf(o.Ref, "").Gvk) {
		return false
	}
	if s.labels.Empty() && s.annotations.Empty() {
		return true
	}
	metadata := MetadataOf(o.Rendered)
	return s.labels.Matches(labels.Set(metadata.Labels)) && s.annotations.Matches(labels.Set(metadata.Annotations))
}

func (s selector) mayPickElsewhere(o *Object, in Instance) bool {
	id, metadata := idOf(o.Ref, in.Namespace), MetadataOf(o.Rendered)
	inNamespace := s.patterns.MatchNamespace(id.EffectiveNamespace()) || id.EffectiveNamespace() == in.Namespace
	hasName := s.patterns.MatchName(id.Name) || in.mayBecome(id.Name, s.given.Name)
	return s.patterns.MatchGvk(id.Gvk) && inNamespace && hasName && in.maySelect(s.labels, metadata.Labels) && in.maySelect(s.annotations, metadata.Annotations)
}

func (s selector) String() string {
	var parts []string
	for _, field := range [][2]string{
		{"group", s.given.Group}, {"version", s.given.Version}, {"kind", s.given.Kind}, {"name", s.given.Name}, {"namespace", s.given.Namespace},
		{"labelSelector", s.given.LabelSelector}, {"annotationSelector", s.given.AnnotationSelector},
	} {
		if field[1] != "" {
			parts = append(parts, field[0]+" "+field[1])
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "every object")
}

// ownName is the object that a strategic merge patch without a target names.
type ownName object.Ref

func parseOwnName(root *yaml.Node) (target, error) {
	named := ownName{
		APIVersion: textAt(root, "apiVersion"), Kind: textAt(root, "kind"),
		Namespace: textAt(root, "metadata", "namespace"), Name: textAt(root, "metadata", "name"),
	}
	if named.APIVersion == "" {
		return nil, faultAt(root, "a patch without a target needs an apiVersion")
	}
	return named, nil
}

func (n ownName) picks(o *Object, home string) bool {
	isNamed := func(ref object.Ref) bool { return idOf(ref, home).Equals(idOf(object.Ref(n), home)) }
	return isNamed(o.Ref) || slices.ContainsFunc(o.formerRefs, isNamed)
}

func (n ownName) near(o *Object) bool { return o.APIVersion == n.APIVersion && o.Kind == n.Kind }

func (n ownName) mayPickElsewhere(o *Object, in Instance) bool {
	id := idOf(o.Ref, in.Namespace)
	inNamespace := id.IsNsEquals(idOf(object.Ref(n), in.Namespace)) || id.EffectiveNamespace() == in.Namespace
	return n.near(o) && inNamespace && (o.Name == n.Name || in.mayBecome(o.Name, n.Name))
}

func (n ownName) String() string { return n.APIVersion + " " + object.Ref(n).String() }
