// Package renders runs the renders of instances and Templates, and fetches their charts.
package renders

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretdata"
	"github.com/templet-io/templet/metrics"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/charts"
)

// Renderer is shared by all who render.
type Renderer struct {
	Pool    *render.Pool
	Charts  *charts.Cache
	Hub     *informers.Hub
	Metrics *metrics.Metrics
}

// LastFailure keeps a render that failed from being tried again with the same inputs.
type LastFailure struct {
	attempt      attempt
	capabilities []string
	// lookups are those that the render made, and found is a digest of their answers.
	lookups []external.Lookup
	found   [sha256.Size]byte
	err     *render.Error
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
	if failedBefore && last.err.Limit {
		return render.Result{}, last.err
	}
	input := inputs.RenderInput()
	var capabilities []string
	if input.Chart != nil {
		if err := r.completeChart(input.Chart, inputs.Template, asker); err != nil {
			return render.Result{}, err
		}
		capabilities = input.Chart.APIVersions
	}
	if failedBefore && slices.Equal(last.capabilities, capabilities) {
		if _, err := inputs.Answer(ctx, asker.Objects, last.lookups); err == nil && inputs.LookupsDigest() == last.found {
			return render.Result{}, last.err
		}
	}
	from := engine.Outside{Objects: asker.Objects, Schema: func(url string) ([]byte, error) {
		return r.fetch(charts.Source{URL: url}, charts.Credentials{}, asker)
	}}
	start, lane := time.Now(), string(inputs.Template.UID)+"/"+input.Instance.Namespace
	result, err := inputs.Rounds(ctx, from, func(answers *external.Answers) (render.Result, error) {
		input.Answers = answers
		return r.Pool.Render(ctx, lane, input)
	})
	if errors.Is(err, render.ErrBusy) && asker.Wake != nil {
		r.Pool.WhenFree(lane, asker.Name, asker.Wake)
	}
	if !errors.Is(err, render.ErrBusy) && !errors.Is(err, object.ErrPending) {
		r.Metrics.Render.Observe(start, err == nil)
	}
	if failure, final := errors.AsType[*render.Error](err); final {
		// A template's own message can be as long as it likes.
		failure.Message = conditions.Clip(inputs.Redactor.Text(failure.Message), conditions.MaxMessageBytes)
		*last = LastFailure{attempt: this, capabilities: capabilities, lookups: inputs.Lookups(), found: inputs.LookupsDigest(), err: failure}
	} else if err == nil {
		*last = LastFailure{}
	}
	return result, err
}

func (r Renderer) completeChart(chart *render.Chart, template *engine.Template, asker Asker) (err error) {
	if chart.Archive, err = r.PullChart(template, asker); err != nil {
		return err
	}
	capabilities, err := r.Hub.Capabilities()
	chart.KubeVersion, chart.APIVersions = capabilities.KubeVersion, capabilities.APIVersions
	return err
}

// PullChart never waits for the repository.
func (r Renderer) PullChart(template *engine.Template, asker Asker) ([]byte, error) {
	repository := template.Spec.Helm.Chart.Repository
	source := charts.Source{URL: repository.URL, Name: repository.Name, Version: repository.Version}
	var credentials charts.Credentials
	if auth := repository.Auth; auth != nil && auth.SecretRef != nil {
		ref := object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: template.Namespace, Name: auth.SecretRef.Name}
		data, err := secretData(asker.Subscription, ref)
		if err == nil {
			credentials, err = charts.CredentialsFromSecret(data, source)
		}
		if err != nil {
			return nil, fmt.Errorf("the chart's credentials in %s: %w", ref, err)
		}
	}
	return r.fetch(source, credentials, asker)
}

func (r Renderer) fetch(source charts.Source, credentials charts.Credentials, asker Asker) ([]byte, error) {
	archive, err := r.Charts.Get(source, credentials, asker.Name, asker.Wake)
	if errors.Is(err, charts.ErrTooLarge) {
		return nil, &render.Error{Limit: true, Message: "render limit exceeded: " + err.Error()}
	}
	return archive, err
}

func secretData(subscription *informers.Subscription, ref object.Ref) (map[string][]byte, error) {
	secret, err := subscription.Named(ref)
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, errors.New("not found")
	}
	return secretdata.Decode(secret.Content())
}
