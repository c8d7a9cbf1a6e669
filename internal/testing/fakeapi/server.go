// Package fakeapi is an API server in memory, for tests of the code that applies objects.
//
// It has what that code relies on: server-side apply by Kubernetes' own field manager,
// preconditions, dry runs, finalizers, terminating namespaces and immutable fields.
// It has no schemas, defaults, watches or garbage collector. Those need a real server.
package fakeapi

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/internal/object"
)

// outsider is the field manager of what a test writes by itself.
const outsider = "outsider"

// Server holds the objects. Its clients may be used together. Its other methods act for
// the rest of the cluster, and may be called only between requests or from the two hooks.
type Server struct {
	// Now is the server's clock, which only the test moves.
	Now time.Time
	// Intercept, if set, stands around each request. It may refuse one without
	// calling serve, or call serve and then lose the answer.
	Intercept func(request Request, serve func() error) error
	// Admit, if set, sees each valid write before it lands, and may refuse it.
	Admit func(Write) error

	// serving lets one request in at a time.
	serving sync.Mutex
	kinds   *Kinds
	// objects are replaced and never changed.
	objects map[object.ID]*unstructured.Unstructured
	version int
}

// Verb is the type of a request.
type Verb string

// The verbs.
const (
	Get    Verb = "get"
	List   Verb = "list"
	Create Verb = "create"
	Apply  Verb = "apply"
	Patch  Verb = "patch"
	Delete Verb = "delete"
)

// Request is what a client has asked for.
type Request struct {
	Verb Verb
	// Ref has no name in a list.
	Ref    object.Ref
	DryRun bool
	// Manager comes with a write, Selector with a list and Propagation with a delete.
	Manager, Selector string
	Propagation       metav1.DeletionPropagation
}

// Write is a request with its effect. Old is nil when it creates, and New when it deletes.
type Write struct {
	Request
	Old, New *unstructured.Unstructured
}

// New returns a server that has no objects, not even a namespace.
func New(kinds *Kinds) *Server {
	// A real server has used the first versions before any client comes.
	return &Server{Now: time.Unix(1e9, 0), kinds: kinds, objects: map[object.ID]*unstructured.Unstructured{}, version: 100}
}

// StoredAs returns the one identity of an object that has several names.
func (s *Server) StoredAs(ref object.Ref) object.ID {
	id, kind := ref.ID(), s.kinds.mustFind(ref.GVK())
	if id.Group = kind.storedGroup(); kind.ClusterScoped {
		id.Namespace = ""
	}
	return id
}

// Get returns an object, or nil. The caller must not change it.
func (s *Server) Get(ref object.Ref) *unstructured.Unstructured { return s.objects[s.StoredAs(ref)] }

// All returns the objects in a fixed order. The caller must not change them.
func (s *Server) All() (all []*unstructured.Unstructured) {
	for _, id := range s.ids() {
		all = append(all, s.objects[id])
	}
	return all
}

func (s *Server) ids() []object.ID { return slices.SortedFunc(maps.Keys(s.objects), object.ID.Compare) }

// Put stores an object in place of any other, with no check. It keeps a UID and managedFields, as a restore of etcd would.
func (s *Server) Put(u *unstructured.Unstructured) {
	u = u.DeepCopy()
	if len(u.GetManagedFields()) == 0 {
		u = s.kinds.mustFind(u.GroupVersionKind()).track(nil, u, outsider)
	}
	if u.GetUID() == "" {
		s.initialize(u)
	}
	s.store(u)
}

// Edit changes an object, if it exists, as another field manager would. It may write the status, and is never refused.
func (s *Server) Edit(ref object.Ref, change func(*unstructured.Unstructured)) {
	old := s.Get(ref)
	if old == nil {
		return
	}
	edited := old.DeepCopy()
	change(edited)
	edited = s.kinds.mustFind(old.GroupVersionKind()).track(old, edited, outsider)
	countGeneration(old, edited)
	s.store(edited)
}

// Remove deletes an object, if it exists. What a Namespace or CRD holds is deleted at once, as its controller soon would.
func (s *Server) Remove(ref object.Ref) {
	old := s.Get(ref)
	if old == nil || old.GetDeletionTimestamp() != nil {
		return
	}
	deleted := old.DeepCopy()
	deleted.SetDeletionTimestamp(&metav1.Time{Time: s.Now})
	s.store(deleted)
	for _, inner := range s.Contents(ref) {
		s.Remove(object.RefTo(inner))
	}
}

// Contents returns what a delete of the object would take with it.
func (s *Server) Contents(ref object.Ref) []*unstructured.Unstructured {
	if !ref.ID().IsContainer() {
		return nil
	}
	return slices.DeleteFunc(s.All(), func(u *unstructured.Unstructured) bool {
		if ref.Kind == "Namespace" {
			return u.GetNamespace() != ref.Name
		}
		return s.kinds.mustFind(u.GroupVersionKind()).definition().Name != ref.Name
	})
}

// Terminating reports whether an object exists and is being deleted.
func (s *Server) Terminating(ref object.Ref) bool {
	u := s.Get(ref)
	return u != nil && u.GetDeletionTimestamp() != nil
}

// initialize fills in what the server gives to a new object.
func (s *Server) initialize(u *unstructured.Unstructured) {
	u.SetUID(types.UID(fmt.Sprint("uid-", s.version)))
	u.SetCreationTimestamp(metav1.NewTime(s.Now))
	u.SetGeneration(1)
	if object.IsCRD(object.RefTo(u).ID()) {
		u.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Established", "status": "True"}}}
	}
}

// store takes the object over.
func (s *Server) store(u *unstructured.Unstructured) {
	id := s.StoredAs(object.RefTo(u))
	s.version++
	u.SetResourceVersion(strconv.Itoa(s.version))
	u.SetNamespace(id.Namespace)
	if s.objects[id] = u; u.GetDeletionTimestamp() != nil {
		s.collect()
	}
}

// collect ends each deletion that neither a finalizer nor contents hold up.
func (s *Server) collect() {
	for id, u := range s.objects {
		if u.GetDeletionTimestamp() != nil && len(u.GetFinalizers()) == 0 && len(s.Contents(object.RefTo(u))) == 0 {
			delete(s.objects, id)
			s.collect()
			return
		}
	}
}
