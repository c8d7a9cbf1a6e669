package apply

import (
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/base/rbac"
	"github.com/templet-io/templet/internal/object"
)

// neverCurrent is a resourceVersion that no object has. An apply that carries it
// creates a missing object and conflicts with an existing one, so a create
// needs no read first and cannot overwrite what someone else just made.
const neverCurrent = "1"

const maxAttempts = 5

var errTerminating = errors.New("it is being deleted, and will be created again once its finalizers have run")

// change is one object to apply.
type change struct {
	rendered object.Rendered
	entry    *api.RenderedResource
	last     receipt
	cached   *object.Live
	repair   bool

	// body carries a precondition that holds only for the object it was built against.
	body    *unstructured.Unstructured
	adopted bool

	err        error
	result     *object.Live
	generation int64
}

// send applies one change, reading the object only if it is not what we expected.
func (s *Session) send(ctx context.Context, c *change, dryRun bool) error {
	if c.rendered.ID() == (object.ID{Group: api.Group, Kind: api.KindInstance, Namespace: s.Instance.Namespace, Name: s.Instance.Name}) {
		return conflictError("an instance may not render over itself")
	}
	resource, err := s.Cluster.Resource(c.rendered.GVK())
	if err != nil {
		return err
	}
	options := metav1.ApplyOptions{FieldManager: api.FieldManager, Force: true}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	if c.body == nil {
		err = s.buildFromCache(ctx, resource, c)
	}
	for attempt := 1; err == nil; attempt++ {
		var answer *unstructured.Unstructured
		answer, err = s.client(resource, c.rendered.Ref).Apply(ctx, c.rendered.Name, c.body, options)
		if err == nil && !dryRun {
			c.generation, c.body = answer.GetGeneration(), nil
			c.result = s.Cluster.Applied(c.rendered.Ref, answer)
		}
		if !preconditionFailed(err) || attempt == maxAttempts {
			break
		}
		err = s.buildFromServer(ctx, resource, c)
	}
	return rbac.WithRule(err, resource.GroupResource(), rbac.RenderVerbs)
}

func preconditionFailed(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsInvalid(err) && strings.Contains(err.Error(), "metadata.uid")
}

func (s *Session) buildFromCache(ctx context.Context, resource object.Resource, c *change) error {
	switch {
	case c.cached == nil && c.last.object == "":
		return s.build(c, nil)
	case !s.isSame(c.last, c.cached) || len(s.Ignored) > 0:
		return s.buildFromServer(ctx, resource, c)
	case c.cached.Terminating:
		return errTerminating
	}
	c.adopted = c.entry.Adopted
	if err := s.build(c, nil); err != nil {
		return err
	}
	c.body.SetResourceVersion("")
	c.body.SetUID(c.cached.UID)
	return nil
}

func (s *Session) buildFromServer(ctx context.Context, resource object.Resource, c *change) error {
	live, err := s.client(resource, c.rendered.Ref).Get(ctx, c.rendered.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		c.adopted, c.last.shared = false, false
		return s.build(c, nil)
	}
	if err != nil {
		return err
	}
	if c.adopted, err = s.claim(live, c.entry); err != nil {
		return err
	}
	if live.GetDeletionTimestamp() != nil {
		return errTerminating
	}
	return s.build(c, live)
}

// build makes the body that updates live, or that creates the object when live is nil.
func (s *Session) build(c *change, live *unstructured.Unstructured) error {
	body, err := decode(c.rendered)
	if err != nil {
		return err
	}
	if err := foldStringData(body); err != nil {
		return err
	}
	version := neverCurrent
	if live != nil {
		keeper := keeper{shared: c.last.shared}
		keeper.keepTheirs(body, live, s.Ignored)
		c.last.shared, version = keeper.shared, live.GetResourceVersion()
	}
	mark(body, s.Instance, s.StrictMark, c.adopted)
	body.SetResourceVersion(version)
	c.body = body
	return nil
}
