package controller

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

func (p *pass) render() bool {
	result, err := p.renderInputs(p.ctx, renderJob{
		template: p.template, inputs: p.inputs, memory: &p.memory.renders, generation: p.instance.Generation,
		subscription: p.state.inputs, waiter: "instance " + p.key.String(), wake: func() { p.applyQueue.Add(p.key) },
	})
	if err == nil {
		p.objects, err = engine.Place(result.Objects, engine.Placement{
			Namespace: p.instance.Namespace,
			Level:     engine.Level(p.instance, p.session.Cluster.Instance),
			ClusterScoped: func(kind schema.GroupVersionKind) bool {
				resource, err := p.state.inputs.Resource(kind)
				return err == nil && !resource.Namespaced || err != nil && p.wasClusterScoped(kind)
			},
		})
	}
	if err != nil {
		p.failRender(err)
		return false
	}
	if len(result.SkippedHooks) > 0 && p.status.InputsDigest != p.inputs.Digest {
		p.announce(api.KindInstance, &p.instance.ObjectMeta, corev1.EventTypeNormal, "HooksSkipped",
			"Left out the chart's hooks and tests: "+p.redact(someOf(result.SkippedHooks)))
	}
	p.conditions.pass(api.ConditionRendered, api.ReasonSuccess, "")
	return true
}

// wasClusterScoped keeps an object's identity while its API cannot be asked.
func (p *pass) wasClusterScoped(kind schema.GroupVersionKind) bool {
	return slices.ContainsFunc(p.stored, func(entry api.RenderedResource) bool {
		return entry.Namespace == "" && object.RefOf(entry).ID().Is(kind.Group, kind.Kind)
	})
}

func (p *pass) failRender(err error) {
	if errors.Is(err, render.ErrBusy) {
		p.waiting = true
		p.next.notAfter(busyRetry)
		return
	}
	if p.wait(err) {
		return
	}
	reason := api.ReasonTemplateExecutionFailed
	failure, final := errors.AsType[*render.Error](err)
	if final && failure.Limit {
		reason = api.ReasonRenderLimitExceeded
	} else if !final || p.template.Spec.Helm != nil {
		// A chart can also fail for want of an API that the cluster gains later.
		p.next.retry = true
	}
	p.conditions.fail(api.ConditionRendered, reason, err.Error())
}
