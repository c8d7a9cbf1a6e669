// Package renders runs the renders of instances and Templates, and fetches their charts.
package renders

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/metrics"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/charts"
	"github.com/templet-io/templet/render/pool"
)

// Renderer is shared by all who render.
type Renderer struct {
	Pool    *pool.Pool
	Charts  *charts.Cache
	Hub     *informers.Hub
	Metrics *metrics.Metrics
	// WakeTemplate has a Template record the archives of its charts. It then wakes its instances.
	WakeTemplate func(object.Key)
}

// LastFailure keeps a render that failed from being tried again with the same inputs.
type LastFailure struct {
	attempt      attempt
	capabilities []string
	// lookups are those that the render made, and found is a digest of their answers.
	lookups []external.Lookup
	found   [sha256.Size]byte
	err     error
	// atLimit is set when no answer could change the outcome.
	atLimit bool
}

// attempt identifies the inputs of a failed render.
type attempt struct {
	digest                         string
	generation, templateGeneration int64
}

// Asker is the instance or Template that a render is for.
type Asker struct {
	Name        string
	Generation  int64
	LastFailure *LastFailure
	// Subscription and Wake bring the asker back when a chart or its Secret arrives, and when it is its turn behind slow renders.
	Subscription *informers.Subscription
	Wake         func()
	// Objects answers lookups. It is nil in a Template's dry run.
	Objects engine.Objects
}

// Render fails with a *render.Error when trying again would not help.
func (r Renderer) Render(ctx context.Context, inputs *engine.Inputs, asker Asker) (render.Result, error) {
	last := asker.LastFailure
	this := attempt{digest: inputs.Identity(), generation: asker.Generation, templateGeneration: inputs.Template.Generation}
	failedBefore := last.attempt == this
	if failedBefore && last.atLimit {
		return render.Result{}, last.err
	}
	rendering, err := inputs.Prepare(ctx, r.Source(asker))
	if err != nil {
		return render.Result{}, err
	}
	var capabilities []string
	if chart := rendering.Input.Chart; chart != nil {
		if err := r.checkArchive(inputs.Template, chart.Archive); err != nil {
			return render.Result{}, err
		}
		capabilities = chart.APIVersions
	}
	if failedBefore && slices.Equal(last.capabilities, capabilities) {
		if _, err := inputs.Answer(ctx, asker.Objects, last.lookups); err == nil && inputs.LookupsDigest() == last.found {
			return render.Result{}, last.err
		}
	}
	start := time.Now()
	result, err := rendering.Run(ctx, r.Pool)
	if errors.Is(err, render.ErrBusy) && asker.Wake != nil {
		r.Pool.WhenFree(rendering.Lane(), asker.Name, asker.Wake)
	}
	if !errors.Is(err, render.ErrBusy) && !errors.Is(err, object.ErrPending) {
		r.Metrics.Render.Observe(start, err == nil)
	}
	failure, final := errors.AsType[*render.Error](err)
	if final {
		// A template's own message can be as long as it likes.
		failure.Message = conditions.Clip(inputs.Redactor.Text(failure.Message), conditions.MaxMessageBytes)
	}
	if final || engine.IsRefusedLookup(err) {
		*last = LastFailure{
			attempt: this, capabilities: capabilities, lookups: inputs.Lookups(), found: inputs.LookupsDigest(), err: err, atLimit: final && failure.Limit,
		}
	} else if err == nil {
		*last = LastFailure{}
	}
	return result, err
}

// checkArchive holds a render until its archive is recorded. Otherwise a version that was pushed again would reach only those who happen to render.
func (r Renderer) checkArchive(template *engine.Template, archive []byte) error {
	err := template.CheckArchive(archive)
	if errors.Is(err, engine.ErrUnrecordedArchive) {
		r.WakeTemplate(object.KeyOf(template))
		return object.ErrPending
	}
	return err
}

// Source reads from the caches for an asker, and never waits for a repository.
func (r Renderer) Source(asker Asker) engine.Source { return source{renderer: r, asker: asker} }

type source struct {
	renderer Renderer
	asker    Asker
}

func (s source) Secret(_ context.Context, ref object.Ref) (map[string]any, error) {
	secret, err := s.asker.Subscription.Named(ref)
	if err != nil || secret == nil {
		return nil, cmp.Or(err, engine.ErrNoSecret)
	}
	return secret.Content(), nil
}

func (s source) Fetch(_ context.Context, from charts.Source, credentials charts.Credentials) ([]byte, error) {
	return s.renderer.Charts.Get(from, credentials, s.asker.Name, s.asker.Wake)
}

func (s source) Capabilities() (external.Capabilities, error) { return s.renderer.Hub.Capabilities() }

func (s source) Objects() engine.Objects { return s.asker.Objects }
