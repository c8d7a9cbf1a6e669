package faults

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// Each write here can be repeated, as a server that has just restarted may need.

func (r *run) put(at id, body fields) (answer *unstructured.Unstructured) {
	u := &unstructured.Unstructured{Object: body}
	u.SetGroupVersionKind(resourceOf(at.kind).GroupVersion().WithKind(at.kind))
	u.SetName(at.name)
	r.await("applying "+at.String(), func() (err error) {
		answer, err = r.client(at).Apply(r.t.Context(), at.name, u, metav1.ApplyOptions{FieldManager: "admin", Force: true})
		return err
	})
	return answer
}

// patch passes over an object that the controller has yet to create.
func (r *run) patch(at id, body fields, subresources ...string) {
	data, err := json.Marshal(body)
	r.must(err)
	r.await("patching "+at.String(), func() error {
		_, err := r.client(at).Patch(r.t.Context(), at.name, types.MergePatchType, data, metav1.PatchOptions{FieldManager: "outsider"}, subresources...)
		return cluster.IgnoreNotFound(err)
	})
}

func (r *run) remove(at id) {
	delete(r.kept, at)
	delete(r.protected, at)
	delete(r.bystanders, at)
	r.await("deleting "+at.String(), func() error {
		return cluster.IgnoreNotFound(r.client(at).Delete(r.t.Context(), at.name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
	})
}

func (r *run) putBystander(at id, body fields) {
	r.bystanders[at] = r.put(at, body).GetResourceVersion()
}

func (r *run) putSource(s *source) {
	s.deleted = false
	r.putBystander(s.id, content(s.kind, "value", s.value))
}

func (r *run) putTemplate(t *template) {
	r.put(t.id(), t.manifest())
	r.followModel()
}

func (r *run) putInstance(i *instance) {
	r.put(i.id(), r.instanceManifest(i))
	r.followModel()
}

// followModel notes what an edit allows: to delete what is no longer rendered, unless it is an orphan.
func (r *run) followModel() {
	children := r.children()
	for at, child := range children {
		if child.orphan {
			r.orphans[at] = true
		}
	}
	// A new instance may meet an older version of its Template in the controller's cache.
	for _, i := range r.instances {
		for _, p := range i.template.retired {
			r.orphans[p.places(i)[0]] = true
		}
	}
	for at := range r.kept {
		if _, rendered := children[at]; !rendered && !r.orphans[at] {
			delete(r.kept, at)
			delete(r.protected, at)
		}
	}
}
