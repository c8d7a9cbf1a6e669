package controller

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/engine/charts"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// busyRetry is when to ask again for a turn behind a slow render of the same Template.
const busyRetry = 500 * time.Millisecond

// renderMemory keeps what cannot, or should not, be rendered again.
type renderMemory struct {
	// kept is the last render that holds random values. Any other is cheaper to repeat than to store.
	keptDigest string
	kept       render.Result

	failedOn     attempt
	capabilities []string
	failure      *render.Error
}

// attempt identifies the inputs of a failed render.
type attempt struct {
	digest                         string
	generation, templateGeneration int64
}

type renderJob struct {
	template   *engine.Template
	inputs     *engine.Inputs
	generation int64
	memory     *renderMemory
	// subscription and wake bring the asker back when a chart's Secret, or the chart, arrives.
	subscription *informers.Subscription
	waiter       string
	wake         func()
}

// renderInputs fails with a *render.Error when trying again would not help.
func (c *controller) renderInputs(ctx context.Context, job renderJob) (render.Result, error) {
	memory := job.memory
	if memory.keptDigest == job.inputs.Digest {
		return memory.kept, nil
	}
	this := attempt{digest: job.inputs.Digest, generation: job.generation, templateGeneration: job.template.Generation}
	failedBefore := memory.failedOn == this
	if failedBefore && memory.failure.Limit {
		return render.Result{}, memory.failure
	}
	input := job.inputs.RenderInput()
	var capabilities []string
	if input.Chart != nil {
		if err := c.completeChart(input.Chart, job); err != nil {
			return render.Result{}, err
		}
		capabilities = input.Chart.APIVersions
	}
	if failedBefore && slices.Equal(memory.capabilities, capabilities) {
		return render.Result{}, memory.failure
	}
	start := time.Now()
	result, err := c.renderers.Render(ctx, string(job.template.UID), input)
	if !errors.Is(err, render.ErrBusy) {
		c.metrics.Render.Observe(start, err == nil)
	}
	if failure, final := errors.AsType[*render.Error](err); final {
		// A template's own message can be as long as it likes.
		failure.Message = clip(job.inputs.Redactor.Text(failure.Message), maxMessageBytes)
		memory.failedOn, memory.capabilities, memory.failure = this, capabilities, failure
	} else if err == nil && job.template.Usage.Volatile {
		*memory = renderMemory{keptDigest: job.inputs.Digest, kept: result}
	} else if err == nil {
		*memory = renderMemory{}
	}
	return result, err
}

func (c *controller) completeChart(chart *render.Chart, job renderJob) (err error) {
	if chart.Archive, err = c.pullChart(job); err != nil {
		return err
	}
	capabilities, err := c.hub.Capabilities()
	chart.KubeVersion, chart.APIVersions = capabilities.KubeVersion, capabilities.APIVersions
	return err
}

// pullChart never waits for the repository.
func (c *controller) pullChart(job renderJob) ([]byte, error) {
	repository := job.template.Spec.Helm.Chart.Repository
	source := charts.Source{URL: repository.URL, Name: repository.Name, Version: repository.Version}
	var credentials charts.Credentials
	if auth := repository.Auth; auth != nil && auth.SecretRef != nil {
		ref := object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: job.template.Namespace, Name: auth.SecretRef.Name}
		data, err := secretData(job.subscription, ref)
		if err == nil {
			credentials, err = charts.CredentialsFromSecret(data, source)
		}
		if err != nil {
			return nil, fmt.Errorf("the chart's credentials in %s: %w", ref, err)
		}
	}
	archive, err := c.charts.Get(source, credentials, job.waiter, job.wake)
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
	encoded, _, _ := unstructured.NestedStringMap(secret.Content(), "data")
	data := make(map[string][]byte, len(encoded))
	for name, text := range encoded {
		if data[name], err = base64.StdEncoding.DecodeString(text); err != nil {
			return nil, fmt.Errorf("key %q is not base64", name)
		}
	}
	return data, nil
}
