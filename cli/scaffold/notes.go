package scaffold

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/templet-io/templet/internal/chartsafe"
	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/object"
)

const maxListed = 5

// notesOn says what was guessed or decided about a parameter.
func (d *draft) notesOn(p *parameter) (notes []string) {
	note := func(format string, args ...any) {
		notes = append(notes, p.at.String()+" "+fmt.Sprintf(format, args...))
	}
	if !d.chart.has(p.at) {
		note("is not named in the chart, so check its spelling")
	}
	if p.isUntyped {
		note("has no type in the chart, so spec.%s is a string", p.field())
	}
	if p.Required {
		note("is needed by the chart, so spec.%s is required", p.field())
	}
	if p.isPassword {
		note("looks like a secret, so it takes only a source, as spec.%s", p.field())
	}
	hidden := slices.DeleteFunc(p.passwordsInside(), func(at path) bool {
		return slices.ContainsFunc(d.parameters, func(other *parameter) bool { return slices.Equal(other.at, at) })
	})
	if len(hidden) > 0 {
		note("has keys that look like secrets, which spec.%s refuses; expose one to take it from a source: %s", p.field(), firstfew.Joined(hidden, maxListed))
	}
	if text, _ := p.defaultValue().(string); chartsafe.Unsafe(text) {
		note(`has a line break or "{{" in its default; a tenant's own value may have those only if you give %s a pattern that admits them`, p.Name)
	}
	return notes
}

// grantNote names the kinds that the controller has to write.
func grantNote(objects []object.Rendered) []string {
	var kinds []string
	var forRoles string
	for _, rendered := range objects {
		kinds = append(kinds, rendered.GVK().GroupKind().String())
		if rendered.ID().Group == rbacv1.GroupName {
			forRoles = "; the roles also take escalate and bind"
		}
	}
	if len(kinds) == 0 {
		return nil
	}
	slices.Sort(kinds)
	return []string{"with the defaults, the controller must be granted " + strings.Join(slices.Compact(kinds), ", ") + forRoles}
}

// clashNote names what the renders for two objects of the kind have in common. Instances can share hooks and a chart's crds/.
func clashNote(kind string, one, other []object.Rendered) []string {
	var shared []object.Ref
	for _, rendered := range one {
		isSame := func(rival object.Rendered) bool { return rival.ID() == rendered.ID() }
		if rendered.Hook == nil && !rendered.FromChartCRDs && slices.ContainsFunc(other, isSame) {
			shared = append(shared, object.Ref{Kind: rendered.Kind, Name: rendered.Name})
		}
	}
	if len(shared) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("a second %s would conflict with the first, since the chart gives these the same name in every release: %s", kind, firstfew.Joined(shared, maxListed))}
}
