package passtest

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
)

// maxRequests is far more than any pass over these few objects needs.
const maxRequests = 1000

var (
	errRefused = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("refused"))
	errCrashed = errors.New("the controller has crashed")
)

// verb is what a request does to an object, as the server sees it.
type verb string

const (
	read verb = "read"
	// inspect lists what a Namespace or CRD holds.
	inspect verb = "inspect"
	create  verb = "create"
	update  verb = "update"
	// mark and release change only the metadata.
	mark    verb = "mark"
	release verb = "release"
	remove  verb = "delete"
	// recreate is a delete that follows a dry run of the object's successor.
	recreate verb = "recreate"
)

// cluster is a server with the controller's caches of it.
type cluster struct {
	*fakeapi.Server
	t         rapid.TB
	instances map[object.Key]*instance

	// caching guards cache while applies run side by side.
	caching sync.Mutex
	// cache has the controller's own applies at once, and the rest after catchUp.
	cache map[object.ID]*object.Live
	// unsynced is set after a restart, until catchUp.
	unsynced bool
	// unknownFor is how many more lookups miss the kind Gadget, whose CRD is being installed.
	unknownFor int

	// refused has the verb that fails on an object.
	refused map[object.ID]verb
	// admission may refuse any write, and intercept any request.
	admission func(verb, fakeapi.Write) error
	intercept func(request fakeapi.Request, serve func() error) error
	// check sees each write before it lands.
	check func(verb, fakeapi.Write)
	// crashAt is the first request that the next pass does not live to make, if it is not zero.
	crashAt int

	traffic
	// creations counts how often each name has been created.
	creations map[string]int
}

// traffic describes the last pass.
type traffic struct {
	// attempts includes the writes of the status, and requests does not.
	attempts, requests int
	writes             []string
	applyRefused       bool
	// probed has the objects whose successors have had their dry run.
	probed map[object.Ref]bool
}

func newCluster(t rapid.TB) *cluster {
	c := &cluster{
		Server: fakeapi.New(kinds), t: t, instances: map[object.Key]*instance{},
		cache: map[object.ID]*object.Live{}, refused: map[object.ID]verb{}, creations: map[string]int{},
	}
	c.Intercept, c.Admit = c.serve, c.admit
	c.putForeign(home)
	return c
}

func (c *cluster) count() {
	if c.attempts++; c.attempts > maxRequests {
		c.t.Fatalf("the pass does not end: %v", c.writes)
	}
}

func (c *cluster) crashed() bool { return c.crashAt > 0 && c.attempts >= c.crashAt }

func (c *cluster) refuse(v verb, ref object.Ref) { c.refused[c.StoredAs(ref)] = v }

func (c *cluster) serve(request fakeapi.Request, serve func() error) error {
	if c.count(); c.crashed() {
		return errCrashed
	}
	c.requests++
	switch inspects := request.Verb == fakeapi.List && request.Selector == ""; {
	case request.Verb == fakeapi.Get && c.refused[c.StoredAs(request.Ref)] == read,
		inspects && request.Ref.Namespace == namespace.Name && c.refused[namespace.ID()] == inspect,
		inspects && request.Ref.Kind == widget.Kind && c.refused[crd.ID()] == inspect:
		return errRefused
	case c.intercept != nil:
		return c.intercept(request, serve)
	}
	err := serve()
	// The other errors only say that the object is not the one that was expected, or that its namespace is going.
	c.applyRefused = c.applyRefused || request.Verb == fakeapi.Apply && (errors.Is(err, errRefused) || apierrors.IsNotFound(err))
	return err
}

func (c *cluster) admit(w fakeapi.Write) error {
	v := c.verbOf(w)
	if c.refused[c.StoredAs(w.Ref)] == v {
		return errRefused
	}
	if c.admission != nil {
		if err := c.admission(v, w); err != nil {
			return err
		}
	}
	if w.DryRun {
		if w.Verb == fakeapi.Create {
			c.probed = with(c.probed, w.Ref, true)
		}
		return nil
	}
	text := fmt.Sprint(v, " ", w.Ref.Name)
	if w.Verb == fakeapi.Delete && w.Propagation != metav1.DeletePropagationBackground {
		text += " (" + strings.ToLower(string(w.Propagation)) + ")"
	}
	if c.writes = append(c.writes, text); v == create {
		c.creations[w.Ref.Name]++
	}
	if c.check != nil {
		c.check(v, w)
	}
	return nil
}

func (c *cluster) verbOf(w fakeapi.Write) verb {
	switch {
	case w.Old == nil:
		return create
	case w.New == nil && c.probed[w.Ref]:
		return recreate
	case w.New == nil:
		return remove
	case w.Manager == api.FieldManager:
		return update
	case isReleased(w.New):
		return release
	}
	return mark
}

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}

// These methods are the caches, as a pass reads them.

func (c *cluster) Resource(kind schema.GroupVersionKind) (object.Resource, error) {
	if kind.Kind == gadget.Kind && c.unknownFor > 0 {
		c.unknownFor--
		return object.Resource{}, object.ErrUnknownKind
	}
	return kinds.Resource(kind)
}

func (c *cluster) AnyResource(kind schema.GroupVersionKind) (object.Resource, error) {
	return kinds.Resource(kind)
}

func (c *cluster) Rendered(ref object.Ref) (*object.Live, error) {
	switch id := c.StoredAs(ref); {
	case c.unsynced:
		return nil, object.ErrPending
	case ref.Namespace != id.Namespace:
		return nil, nil
	default:
		return c.cache[id], nil
	}
}

func (c *cluster) Terminating(name string) bool {
	return c.Server.Terminating(object.Ref{APIVersion: "v1", Kind: "Namespace", Name: name})
}

func (c *cluster) Applied(ref object.Ref, answer *unstructured.Unstructured) *object.Live {
	live := object.NewRenderedLive(answer)
	c.caching.Lock()
	defer c.caching.Unlock()
	c.cache[c.StoredAs(ref)] = live
	return live
}

func (c *cluster) Instance(key object.Key) *api.TemplateInstance {
	if in := c.instances[key]; in != nil {
		return &in.TemplateInstance
	}
	return nil
}

// catchUp lets the watches deliver all that has happened.
func (c *cluster) catchUp() {
	stale := c.cache
	c.cache, c.unsynced = map[object.ID]*object.Live{}, false
	for _, u := range c.All() {
		if ownerOf(u) == "" {
			continue
		}
		id := c.StoredAs(object.RefTo(u))
		live := stale[id]
		if live == nil || live.ResourceVersion != u.GetResourceVersion() {
			live = object.NewRenderedLive(u.DeepCopy())
		}
		c.cache[id] = live
		for _, in := range c.instances {
			if in.UID == live.InstanceUID && live.Job.Finished() {
				in.memory.sawJobEnd(id, live)
			}
		}
	}
}

// These are events from outside.

func (c *cluster) wait(d time.Duration) { c.Now = c.Now.Add(d) }

// edit changes an object, and lets the caches see it.
func (c *cluster) edit(ref object.Ref, change func(*unstructured.Unstructured)) {
	if c.Get(ref) == nil {
		c.t.Fatalf("%s does not exist", ref)
	}
	c.Edit(ref, change)
	c.catchUp()
}

// lose deletes an object, and lets the caches see it.
func (c *cluster) lose(ref object.Ref) {
	c.Remove(ref)
	c.catchUp()
}

// runFinalizers does the work of every operator.
func (c *cluster) runFinalizers() {
	for _, live := range c.All() {
		if live.GetDeletionTimestamp() != nil {
			c.Edit(object.RefTo(live), func(u *unstructured.Unstructured) { u.SetFinalizers(nil) })
		}
	}
}

// putForeign makes an object as someone else would. Its UID tells it from ours.
func (c *cluster) putForeign(ref object.Ref, changes ...change) {
	c.Put(decode(one(ref, changes...)[0]))
	live := c.Get(ref).DeepCopy()
	live.SetUID("foreign-" + live.GetUID())
	c.Put(live)
}

func isForeign(live *unstructured.Unstructured) bool {
	return strings.HasPrefix(string(live.GetUID()), "foreign-")
}

func ownerOf(live *unstructured.Unstructured) types.UID {
	return types.UID(live.GetLabels()[api.LabelInstanceUID])
}

func isReleased(live *unstructured.Unstructured) bool {
	return live.GetAnnotations()[object.AnnotationReleasedFrom] != ""
}
