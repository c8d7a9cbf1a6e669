package grants

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/cli/offline"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/manifests"
)

// Role is what the controller needs for some Templates.
type Role struct {
	Name  string
	Rules rbac.Rules
	// Notes are what whoever applies it must know.
	Notes []string
}

// right is one verb on a resource, or with a name on one object of it.
type right struct {
	schema.GroupResource
	verb, name string
}

// Derive also returns warnings about what may be missing from the role, and about what is wide.
func Derive(survey offline.Survey) (Role, manifestfiles.Problems) {
	b := builder{survey: survey, plurals: pluralsIn(survey), rights: map[right]bool{}, notes: map[string]bool{}}
	var warnings manifestfiles.Problems
	for _, reach := range survey.Reaches {
		d := demandOf(reach)
		for _, one := range d.needs {
			b.grant(d, one)
		}
		warnings = append(warnings, d.warnings...)
	}
	for _, served := range survey.Served {
		b.notes["Serving "+served.QualifiedName()+" takes manifests/kinds.yaml. templet then grants itself that kind."] = true
	}
	return Role{Name: nameFor(survey), Rules: rulesOf(b.rights), Notes: sortedKeys(b.notes)}, warnings
}

type builder struct {
	survey  offline.Survey
	plurals plurals
	rights  map[right]bool
	notes   map[string]bool
}

func (b builder) grant(d *demand, n need) {
	if slices.ContainsFunc(b.survey.Served, func(served api.ServedKind) bool { return served.GVK().GroupKind() == n.kind.GroupKind() }) {
		return
	}
	plural, certain := b.plurals.of(n.kind)
	resource := schema.GroupResource{Group: n.kind.Group, Resource: plural}
	switch {
	case !certain && n.mayBeUnserved && !isCustom(n.kind):
		return
	case n.kind.Kind == "" || len(utilvalidation.IsDNS1123Subdomain(resource.String())) > 0:
		// Above all, no "*" may get into a rule.
		d.warnf("no kind can be named %q, so nothing is granted for it", n.kind.GroupKind())
		return
	case !certain && isCustom(n.kind):
		d.warnf("the resource of %s is taken to be %s; to be sure, add its CRD or its Template to the input", n.kind.GroupKind(), plural)
	case !certain:
		d.warnf("this templet knows no kind %s in %s, so check its spelling; its resource is taken to be %s", n.kind.Kind, n.kind.GroupVersion(), plural)
	}
	if !certain {
		b.notes[fmt.Sprintf("The resource %s is a guess from the kind %s.", resource, n.kind.Kind)] = true
	}
	verbs := strings.Split(n.verbs, ", ")
	if covered, _ := validation.Covers(shipped(), rbac.Rules{{APIGroups: []string{resource.Group}, Resources: []string{plural}, Verbs: verbs}}); covered {
		return
	}
	for _, verb := range verbs {
		b.rights[right{GroupResource: resource, verb: verb, name: n.name}] = true
	}
}

// shipped returns the rules that the controller has in every namespace as it is installed.
var shipped = sync.OnceValue(func() (rules rbac.Rules) {
	documents, _ := manifestfiles.Read([]string{"-"}, strings.NewReader(manifests.RBAC))
	for _, document := range documents {
		if document.Object.GetKind() == "ClusterRole" {
			rules = append(rules, rbac.RulesOf(document.Object)...)
		}
	}
	return rules
})

var verbOrder = append(strings.Split(rbac.RenderVerbs, ", "), verbBind, verbEscalate)

// rulesOf joins the resources of a group that have the same verbs. A verb for some names only gets a rule of its own.
func rulesOf(rights map[right]bool) (rules rbac.Rules) {
	type subject struct {
		schema.GroupResource
		namedVerb string
	}
	bySubject := map[subject]*rbacv1.PolicyRule{}
	var inOrder []*rbacv1.PolicyRule
	for _, r := range slices.SortedFunc(maps.Keys(rights), compareRights) {
		key := subject{GroupResource: r.GroupResource}
		if r.name != "" {
			key.namedVerb = r.verb
		}
		if r.name != "" && rights[right{GroupResource: r.GroupResource, verb: r.verb}] {
			continue
		}
		rule := bySubject[key]
		if rule == nil {
			rule = &rbacv1.PolicyRule{APIGroups: []string{r.Group}, Resources: []string{r.Resource}}
			bySubject[key], inOrder = rule, append(inOrder, rule)
		}
		if rule.Verbs = slices.Compact(append(rule.Verbs, r.verb)); r.name != "" {
			rule.ResourceNames = append(rule.ResourceNames, r.name)
		}
	}
	for _, rule := range inOrder {
		at := slices.IndexFunc(rules, func(other rbacv1.PolicyRule) bool {
			return other.APIGroups[0] == rule.APIGroups[0] && slices.Equal(other.Verbs, rule.Verbs) && slices.Equal(other.ResourceNames, rule.ResourceNames)
		})
		if at < 0 {
			rules = append(rules, *rule)
		} else {
			rules[at].Resources = append(rules[at].Resources, rule.Resources...)
		}
	}
	return rules
}

func compareRights(a, b right) int {
	return cmp.Or(
		cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource),
		slices.Index(verbOrder, a.verb)-slices.Index(verbOrder, b.verb), cmp.Compare(a.name, b.name))
}

// nameFor differs for other Templates, so that applying their role does not take these rights away.
func nameFor(survey offline.Survey) string {
	var keys []string
	for _, reach := range survey.Reaches {
		keys = append(keys, object.KeyOf(reach.Template).String())
	}
	slices.Sort(keys)
	sum := sha256.Sum256([]byte(strings.Join(keys, " ")))
	return fmt.Sprintf("templet-%s-%x", object.ParseKey(cmp.Or(keys...)).Name, sum[:4])
}
