package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

const (
	// labelRevision is on each ControllerRevision of a Template, and holds its digest.
	labelRevision = api.Group + "/revision"
	// annotationStoredFor holds the Template's UID. An ownerReference would have the garbage collector delete the revision after
	// a restore, and in a foreground delete.
	annotationStoredFor = api.Group + "/stored-for"
)

// shelf holds the revisions of one Template.
type shelf struct {
	// own wakes the Template, and keeps the watch of each revision in use. Followed wakes the
	// instances. They all share it, so that a fleet adds no watch and no reader.
	own, followed *informers.Subscription

	// mu guards compiled.
	mu       sync.Mutex
	compiled map[string]compiledRevision
	// created is the last revision that was sent to be stored. Only the Template's worker uses it.
	created string
	// swept is the revisions that were in use when the others were last removed. Only the Template's worker uses it.
	swept []string
	// sparedUntil is set while some that are not in use have been left. Only the Template's worker uses it.
	sparedUntil time.Time
}

type compiledRevision struct {
	// stored, generation and charts are what it was made from.
	stored     *object.Live
	generation int64
	charts     []api.PulledChart
	template   *engine.Template
	err        error
}

// At returns a Template as it is at a revision. With an error, such as object.ErrPending, that must not be rendered, and may be only a stand-in.
func (r *Rollouts) At(template *engine.Template, digest string) (*engine.Template, error) {
	if digest == template.Revision {
		return template, nil
	}
	state := r.state(object.KeyOf(template))
	if state == nil {
		return template.StandIn(digest), object.ErrPending
	}
	stored, unreadable := state.shelf.followed.Named(engine.RevisionRef(template, digest))
	compiled, err := state.shelf.compile(template, digest, stored)
	if errors.Is(unreadable, object.ErrPending) {
		return compiled, unreadable
	}
	if cause := cmp.Or(unreadable, err); cause != nil {
		return compiled, fmt.Errorf("revision %s is not stored: %w", digest, cause)
	}
	return compiled, compiled.CheckArchiveExists()
}

// InUse returns the Template, and the same at each older revision that an instance may follow.
func (r *Rollouts) InUse(fleet Fleet) []*engine.Template {
	template := fleet.Template
	inUse := []*engine.Template{template}
	if template.StableRevision() == template.Revision {
		return inUse
	}
	for _, digest := range slices.Sorted(maps.Keys(revisionsInUse(fleet))) {
		// A stand-in has no digest. One whose archive is gone counts, since that may be pushed back.
		if older, _ := r.At(template, digest); older != template && older.Revision == digest {
			inUse = append(inUse, older)
		}
	}
	return inUse
}

func (s *shelf) compile(template *engine.Template, digest string, stored *object.Live) (*engine.Template, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known, found := s.compiled[digest]
	if found && known.stored == stored && known.generation == template.Generation && slices.Equal(known.charts, template.Status.Charts) {
		return known.template, known.err
	}
	known = compiledRevision{stored: stored, generation: template.Generation, charts: template.Status.Charts, err: errors.New("it is missing")}
	if stored != nil {
		known.template, known.err = template.At(digest, stored.Content())
	}
	if known.err != nil {
		known.template, known.err = template.StandIn(digest), fmt.Errorf("%s: %w", engine.RevisionRef(template, digest), known.err)
	}
	s.compiled[digest] = known
	return known.template, known.err
}

func revisionsIn(client dynamic.Interface, namespace string) dynamic.ResourceInterface {
	return client.Resource(appsv1.SchemeGroupVersion.WithResource("controllerrevisions")).Namespace(namespace)
}

func withRule(err error) error {
	return rbac.WithRule(err, appsv1.Resource("controllerrevisions"), "list, watch, create, patch, delete")
}

// store makes sure that the Template's own revision is stored. It returns object.ErrPending until a watch shows that.
func (s *shelf) store(ctx context.Context, client dynamic.Interface, template *engine.Template) error {
	ref, revisions := engine.RevisionRef(template, template.Revision), revisionsIn(client, template.Namespace)
	stored, err := s.own.Named(ref)
	switch pending := errors.Is(err, object.ErrPending); {
	case stored != nil:
		if _, err := s.compile(template, template.Revision, stored); err == nil {
			return nil
		}
		// Its data is immutable.
		err = revisions.Delete(ctx, ref.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &stored.UID}})
	case err == nil || pending && s.created != template.Revision && isNew(template):
		// A new one does not wait for its watch, because after the next edit it would be too late.
		_, err = revisions.Create(ctx, newRevision(template, ref), metav1.CreateOptions{FieldManager: object.BookkeepingManager})
		s.created = template.Revision
	case pending:
		return err
	}
	if err == nil || apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return object.ErrPending
	}
	return fmt.Errorf("storing revision %s: %w", template.Revision, withRule(err))
}

func isNew(template *engine.Template) bool {
	return template.Status.Rollout == nil || template.Status.Rollout.Revision != template.Revision
}

func newRevision(template *engine.Template, ref object.Ref) *unstructured.Unstructured {
	// It was encoded for its digest.
	data, _ := jsonvalue.Decode([]byte(jsonvalue.Text(engine.RevisionOf(template))))
	// Unlike the generation, the time keeps their order across a restore.
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "data": data, "revision": time.Now().UnixMilli()}}
	u.SetName(ref.Name)
	u.SetLabels(map[string]string{labelRevision: template.Revision})
	u.SetAnnotations(map[string]string{annotationStoredFor: string(template.UID)})
	return u
}
