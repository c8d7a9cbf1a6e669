package offline

import (
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/templet-io/templet/internal/object"
)

// An app reads its database's connection string from that one's status. So an instance whose file has
// no status is read with the outputs that the live objects in the input give it.

func (c *cluster) addOutputs(source *unstructured.Unstructured) {
	if _, exported := source.Object["status"]; exported || c.statuses == nil {
		return
	}
	id := object.RefTo(source).ID()
	if status := c.statuses[id]; status != nil {
		source.Object["status"] = runtime.DeepCopyJSON(status)
	} else {
		c.statuses[id] = nil
	}
}

// passOnOutputs reports whether an instance that was read has other outputs than it was read with.
func (s *Session) passOnOutputs(c *cluster, passes []*pass) (changed bool) {
	for _, p := range passes {
		id := p.subject.ref.ID()
		last, wasRead := c.statuses[id]
		if !wasRead || !p.rendered {
			continue
		}
		if values := maskedValues(s.extract(p).Values, s.withoutPassedOn); len(values) > 0 {
			c.statuses[id] = p.statusWith(values)
			changed = changed || !reflect.DeepEqual(last, c.statuses[id])
		}
	}
	return changed
}
