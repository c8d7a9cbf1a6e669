// Package writer is the only writer of an instance's status and finalizer. It joins what
// a pass has to store with what the caches decide: the outputs and health.
package writer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/events"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/rollout/turn"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/roundtrip"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/metrics"
)

const (
	conflictRetries = 4
	// largeInventory is where one status write costs the server tens of milliseconds.
	largeInventory = 500
	maxRest        = time.Second
)

// ErrOutdated refuses a write that was worked out from an older instance.
var ErrOutdated = errors.New("the instance changed during the pass")

// Config is what a Writer works with.
type Config struct {
	ApplyClient, OutputsClient dynamic.Interface
	Instances                  interface {
		Get(object.Key) *api.TemplateInstance
		Kind(object.Key) *kinds.Kind
		Wrote(*unstructured.Unstructured)
		WroteInstance(*api.TemplateInstance)
		Read(*unstructured.Unstructured)
	}
	// Followed gives the revision that a status is on, and the reason why that may be a stand-in.
	Followed func(*api.InstanceStatus) (*engine.Template, error)
	// Queue is the one whose workers call Refresh.
	Queue *work.Queue
	// Wake asks for a pass. Moved is told of a Template when one of its instances counts differently.
	Wake, Moved func(object.Key)
	// WakeNeighbours is told of that instance itself.
	WakeNeighbours   func(object.Key)
	Backlog          *Backlog
	Events           events.Recorder
	Metrics          *metrics.Metrics
	EmptyListOutputs bool
}

// Objects reads the rendered objects of an instance from the caches.
type Objects struct {
	Get func(ref object.Ref, needsContent bool) (*object.Live, error)
	// Definition returns the CRD of an object's kind.
	Definition func(object.Ref) (*object.Live, error)
	// FinishedJob returns the last version of a Job whose result is not stored yet.
	FinishedJob func(object.ID) *object.Live
}

// Writer writes to the instance of one name.
type Writer struct {
	config  *Config
	key     object.Key
	objects Objects
	// orphaned is the UID of an instance that was seen deleted with --cascade=orphan. The next write stores that.
	orphaned atomic.Pointer[types.UID]

	// writing keeps our own writes from conflicting. Only a pass ever waits for it.
	writing sync.Mutex
	// turnedAway is set by an output worker that found the lock taken.
	turnedAway atomic.Bool
	// restUntil spaces out the writes of a very large status. Writing guards it.
	restUntil time.Time
	// unsure is set by a write that failed but may have landed. Writing guards it.
	unsure bool
}

// New returns the Writer of an instance.
func New(config *Config, key object.Key, objects Objects) *Writer {
	return &Writer{config: config, key: key, objects: objects}
}

// Update is a pass's part of the status: everything but the outputs and health.
type Update struct {
	UID types.UID
	// Basis is the inventory that the pass started from. Writing over any other would forget objects.
	Basis  []api.RenderedResource
	Status *api.InstanceStatus
	// Inherited is set for the whole status of the instance that this one takes over from. Only that may have the outputs of a Job.
	Inherited bool
}

func (u *Update) fits(instance *api.TemplateInstance) bool {
	return instance != nil && instance.UID == u.UID && slices.Equal(instance.Status.RenderedResources, u.Basis)
}

// NoteOrphaning has a delete with --cascade=orphan stored without waiting for a pass.
func (w *Writer) NoteOrphaning(uid types.UID) {
	w.orphaned.Store(&uid)
	w.config.Queue.Add(w.key)
}

// IsOrphaning reports whether NoteOrphaning was called for an instance.
func (w *Writer) IsOrphaning(uid types.UID) bool {
	seen := w.orphaned.Load()
	return seen != nil && *seen == uid
}

// Refresh is the fast path: no read, no render, and one write or none.
func (w *Writer) Refresh(ctx context.Context) work.Next {
	if !w.tryLock() {
		return work.Next{}
	}
	defer w.writing.Unlock()
	if rest := time.Until(w.restUntil); rest > 0 {
		return work.Next{After: rest}
	}
	err := w.write(ctx, nil)
	if IsFault(ctx, err) {
		klog.ErrorS(err, "Could not write outputs", "instance", w.key)
	}
	return work.Next{Retry: err != nil}
}

// IsFault reports whether the error of a write is worth a log line.
func IsFault(ctx context.Context, err error) bool {
	lostARace := errors.Is(err, ErrOutdated) || apierrors.IsNotFound(err) || apierrors.IsConflict(err)
	return err != nil && !lostARace && ctx.Err() == nil
}

// Store writes a pass's part of the status.
func (w *Writer) Store(ctx context.Context, update Update) error {
	w.writing.Lock()
	defer w.unlock()
	err := w.write(ctx, &update)
	if err != nil {
		// The caches may have been read for events that are now in no write.
		w.config.Queue.Add(w.key)
	}
	return err
}

// SetFinalizer adds or removes our finalizer, if the instance is still the one that the pass knows.
func (w *Writer) SetFinalizer(ctx context.Context, known Update, present bool) (err error) {
	w.writing.Lock()
	defer w.unlock()
	for _, throttled := range []bool{true, false} {
		latest := w.config.Instances.Get(w.key)
		if !known.fits(latest) || present && latest.DeletionTimestamp != nil {
			return ErrOutdated
		}
		var answer *unstructured.Unstructured
		overtaken := w.send(ctx, latest, throttled, func(ctx context.Context, client dynamic.ResourceInterface) {
			answer, err = ownapi.SetFinalizer(ctx, client, latest.APIVersion, &latest.ObjectMeta, api.FinalizerInstance, present)
		})
		if answer != nil && present {
			w.config.Instances.Wrote(answer)
		}
		if !overtaken || !apierrors.IsConflict(err) {
			break
		}
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return ErrOutdated
	}
	if err != nil {
		return fmt.Errorf("changing the instance's finalizer: %w", err)
	}
	return nil
}

// write joins the update, if any, with fresh outputs, and writes when that
// differs from the newest status known, our own last write included.
func (w *Writer) write(ctx context.Context, update *Update) (err error) {
	var refreshed bool
	for attempt := range conflictRetries {
		w.config.Backlog.take(w.key)
		// Only a pass's first try is throttled, or a busy output could overtake it for ever.
		throttled := update != nil && attempt == 0
		if refreshed, err = w.writeOnce(ctx, update, throttled); !apierrors.IsConflict(err) {
			break
		}
		// If the read fails, the watch may still have caught up.
		_ = w.read(ctx)
	}
	if err != nil {
		return err
	}
	if since, known := w.config.Backlog.settle(w.key); known && refreshed {
		w.config.Metrics.OutputRefresh.Observe(time.Since(since).Seconds())
	}
	return nil
}

func (w *Writer) writeOnce(ctx context.Context, update *Update, throttled bool) (refreshed bool, err error) {
	if w.unsure {
		// The watch may lag, and a status that equals the cached one would not be written.
		if err := w.read(ctx); err != nil && !apierrors.IsNotFound(err) {
			return false, err
		}
		w.unsure = false
	}
	instance := w.config.Instances.Get(w.key)
	if update != nil && !update.fits(instance) {
		return false, ErrOutdated
	}
	if instance == nil {
		return false, nil
	}
	status := withUpdate(instance.Status, update)
	status.Orphaning = status.Orphaning || w.IsOrphaning(instance.UID)
	w.refresh(instance, &status, update != nil)
	if sameStatus(instance.Status, status) {
		return false, nil
	}
	start := time.Now()
	if update == nil {
		err = w.sendRefreshed(ctx, instance, status)
	} else {
		err = w.sendUpdated(ctx, instance, status, throttled)
	}
	w.config.Metrics.StatusWrite.Observe(start, err == nil)
	if err != nil {
		w.unsure = w.unsure || !apierrors.IsConflict(err)
		return false, err
	}
	w.afterWrite(&instance.Status, &status)
	if len(status.RenderedResources) >= largeInventory {
		// A pause as long as the write leaves the server to the children, and gathers their changes.
		w.restUntil = time.Now().Add(min(time.Since(start), maxRest))
	}
	w.config.Events.AnnounceFailures(instance, instance.Status.Conditions, status.Conditions, api.ConditionReady, api.ConditionSynced)
	return !sameOutputs(instance.Status.Outputs, status.Outputs), nil
}

// sendUpdated caches the server's answer, which lacks any field that an outdated CRD has dropped.
func (w *Writer) sendUpdated(ctx context.Context, instance *api.TemplateInstance, status api.InstanceStatus, throttled bool) (err error) {
	var answer *unstructured.Unstructured
	w.send(ctx, instance, throttled, func(ctx context.Context, client dynamic.ResourceInterface) {
		answer, err = ownapi.UpdateInstanceStatus(ctx, client, instance, &status)
	})
	if err == nil {
		w.config.Instances.Wrote(answer)
	}
	return err
}

// sendRefreshed asks only for the new version, and caches what it has sent. To decode it again would take a fifth of an output's time.
func (w *Writer) sendRefreshed(ctx context.Context, instance *api.TemplateInstance, status api.InstanceStatus) error {
	stored := *instance
	stored.Status = status
	answer, err := ownapi.UpdateInstanceStatus(roundtrip.MetadataOnly(ctx), ownapi.ClientOf(w.config.OutputsClient, instance), instance, &stored.Status)
	if err == nil {
		stored.ResourceVersion = answer.GetResourceVersion()
		w.config.Instances.WroteInstance(&stored)
	}
	return err
}

// refresh brings what the caches decide up to date in a status: the outputs and health.
func (w *Writer) refresh(instance *api.TemplateInstance, status *api.InstanceStatus, fromPass bool) {
	list := conditions.Of(&status.Conditions, status.ObservedGeneration)
	// The first pass to end writes the first of both. A revision that is being read wakes the instance.
	template, unknown := w.config.Followed(status)
	if ready := list.Get(api.ConditionReady); ready.Type == "" || conditions.AwaitsTakeOver(ready.Reason) || errors.Is(unknown, object.ErrPending) {
		return
	}
	w.setOutputs(template, unknown, instance, status)
	if fromPass || list.Get(api.ConditionHealthy).Type != "" {
		w.setHealth(template, instance, status)
		keepTransitionTimes(instance.Status.Conditions, status.Conditions, api.ConditionReady, api.ConditionStalled)
	}
	renderFailed := list.Get(api.ConditionRendered).Status == metav1.ConditionFalse
	news := !sameOutputs(instance.Status.Outputs, status.Outputs) || !slices.Equal(instance.Status.LiveValues, status.LiveValues)
	if news && readsChanged(template, status.LiveValues, renderFailed, status.Outputs) {
		w.config.Wake(w.key)
	}
}

// read leaves the news of a deletion to the watch, which alone is sure to show
// the short-lived finalizer of a delete with --cascade=orphan.
func (w *Writer) read(ctx context.Context) error {
	known := w.config.Instances.Get(w.key)
	if known == nil {
		return nil
	}
	latest, err := ownapi.ClientOf(w.config.OutputsClient, known).Get(ctx, w.key.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if known = w.config.Instances.Get(w.key); latest.GetDeletionTimestamp() == nil || known != nil && known.DeletionTimestamp != nil {
		w.config.Instances.Read(latest)
	}
	return nil
}

// withUpdate returns a status whose conditions the caller may change.
func withUpdate(current api.InstanceStatus, update *Update) api.InstanceStatus {
	status := current
	if update != nil {
		status = *update.Status
	}
	if update == nil || update.Inherited {
		status.Conditions = slices.Clone(status.Conditions)
		return status
	}
	status.Outputs, status.OutputForms, status.OutputsObservedAt = current.Outputs, current.OutputForms, current.OutputsObservedAt
	status.Conditions, status.Turn = slices.Clone(status.Conditions), turn.Merge(current.Turn, status.Turn)
	for _, own := range []string{api.ConditionOutputsResolved, api.ConditionHealthy} {
		meta.RemoveStatusCondition(&status.Conditions, own)
		if condition := meta.FindStatusCondition(current.Conditions, own); condition != nil {
			status.Conditions = append(status.Conditions, *condition)
		}
	}
	// New inputs, or a new timeout, get the whole of it.
	restarts := status.InputsDigest != current.InputsDigest || !equality.Semantic.DeepEqual(status.HealthTimeout, current.HealthTimeout)
	if healthy := meta.FindStatusCondition(status.Conditions, api.ConditionHealthy); restarts && healthy != nil && healthy.Status != metav1.ConditionTrue {
		healthy.Status, healthy.Reason, healthy.LastTransitionTime = metav1.ConditionUnknown, api.ReasonProgressing, conditions.Now()
	}
	keepOrder(current.Conditions, status.Conditions)
	return status
}

// keepOrder puts the conditions in the order that they are stored in, with new ones last, so that order alone causes no write.
func keepOrder(stored, conditions []metav1.Condition) {
	place := func(condition metav1.Condition) int {
		if at := slices.IndexFunc(stored, func(other metav1.Condition) bool { return other.Type == condition.Type }); at >= 0 {
			return at
		}
		return len(stored)
	}
	slices.SortStableFunc(conditions, func(a, b metav1.Condition) int { return place(a) - place(b) })
}

// sameStatus compares the two large fields without reflection.
func sameStatus(a, b api.InstanceStatus) bool {
	if !sameOutputs(a.Outputs, b.Outputs) || !slices.Equal(a.RenderedResources, b.RenderedResources) {
		return false
	}
	a.Outputs, b.Outputs, a.RenderedResources, b.RenderedResources = nil, nil, nil, nil
	return equality.Semantic.DeepEqual(a, b)
}
