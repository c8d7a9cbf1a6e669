package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/jsonvalue"
)

var takenValue = regexp.MustCompile(`Invalid value: \W*(?:string\{")?([0-9a-f.:]*[0-9a-f])\W.*already allocated`)

// withRemedy explains a failure that is caused by an object which waits to be
// pruned, since that wait is for this very failure to end.
func (p Plan) withRemedy(failure Failure) Failure {
	const remedy = "drop that from the render in one edit and add this in the next"
	message := failure.Err.Error()
	taken := takenValue.FindStringSubmatch(message)
	if taken == nil && !strings.Contains(message, "exceeded quota") {
		return failure
	}
	for _, a := range p.Actions {
		switch o := a.Object; {
		case !a.leaves() || o.Live == nil || o.Ref.Kind != failure.Ref.Kind:
		case taken != nil && slices.Contains(allocations(o), taken[1]):
			failure.Err = fmt.Errorf("%w; %s holds it, and is pruned only after this object is applied: %s, or choose another port or address",
				failure.Err, o.Ref, remedy)
			return failure
		case taken == nil && o.Ref.Namespace == failure.Ref.Namespace:
			failure.Err = fmt.Errorf("%w; %s counts too, and is pruned only after this object is applied: %s, or raise the quota", failure.Err, o.Ref, remedy)
			return failure
		}
	}
	return failure
}

// allocations returns the addresses and node ports of a Service.
func allocations(service *Object) []string {
	spec, _, _ := unstructured.NestedMap(service.Live.Content(), "spec")
	held, _, _ := unstructured.NestedStringSlice(spec, "clusterIPs")
	ports, _, _ := unstructured.NestedSlice(spec, "ports")
	for _, item := range ports {
		port, _ := item.(map[string]any)
		held = append(held, jsonvalue.Text(port["nodePort"]))
	}
	return append(held, jsonvalue.Text(spec["healthCheckNodePort"]))
}
