package outputs

import (
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Reads reports whether some output of an instance in this namespace reads an object that it renders.
func (p *Plan) Reads(namespace string, status *api.InstanceStatus, ref object.Ref) bool {
	return slices.ContainsFunc(p.outputs, func(out *output) bool {
		want, unresolved := out.wanted(namespace, status)
		return unresolved == "" && out.reads(want, ref)
	})
}

// wanted returns the output's source for one instance, or an expression in it that has no value.
func (o *output) wanted(namespace string, status *api.InstanceStatus) (want object.Ref, unresolved string) {
	want = o.source
	for _, part := range []*string{&want.Name, &want.Namespace} {
		if !isExpression(*part) {
			continue
		}
		resolved, ok := status.OutputSources[*part]
		if !ok {
			return want, *part
		}
		*part = resolved
	}
	if o.source.Name != "" && want.Namespace == "" {
		want.Namespace = namespace
	}
	return want, ""
}

func (o *output) reads(want, ref object.Ref) bool {
	inScope := want.Namespace == "" || ref.Namespace == "" || ref.Namespace == want.Namespace
	return inScope && ref.Kind == want.Kind && (o.source.Name == "" || ref.Name == want.Name) && ref.ID().Is(want.ID().Group, want.Kind)
}
