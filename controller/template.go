package controller

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// validation is one pass over one Template. No instance waits for its result.
type validation struct {
	*controller
	ctx        context.Context
	key        key
	template   *engine.Template
	state      *templateState
	status     api.TemplateStatus
	conditions conditions
	next       next
}

func (c *controller) syncTemplate(ctx context.Context, k key) next {
	state := c.templateStates.of(k, func() bool { return c.templates.Get(k) != nil })
	template := c.templates.Get(k)
	if state == nil || template == nil {
		return next{}
	}
	v := &validation{controller: c, ctx: ctx, key: k, template: template, state: state, status: *template.Status.DeepCopy()}
	v.conditions = conditions{list: &v.status.Conditions, generation: template.Generation}
	state.inputs.Begin()
	err := v.run()
	switch {
	case err == nil:
		state.inputs.End()
	case errors.Is(err, object.ErrPending), apierrors.IsNotFound(err):
	case errors.Is(err, render.ErrBusy):
		v.next.notAfter(busyRetry)
	case !apierrors.IsConflict(err) && ctx.Err() == nil:
		klog.ErrorS(err, "Could not update a Template", "template", k)
		fallthrough
	default:
		v.next.retry = true
	}
	return v.next
}

func (v *validation) run() error {
	users, err := v.blockingUsers()
	if err != nil {
		return err
	}
	deleting := v.template.DeletionTimestamp != nil
	if !deleting || users == 0 {
		answer, err := v.setFinalizer(v.ctx, api.ResourceTemplates, &v.template.ObjectMeta, api.FinalizerTemplate, !deleting)
		if err != nil || deleting {
			return err
		}
		if answer != nil {
			validated := *v.template
			validated.Template = decode[api.Template](answer)
			v.template = &validated
			v.templates.Wrote(answer)
		}
	}
	if deleting {
		v.conditions.fail(api.ConditionDeleting, api.ReasonDeletionBlocked, fmt.Sprintf("%d TemplateInstance(s) still use this Template", users))
	}
	if err := errors.Join(v.validate(), v.reportEnforcement()); err != nil {
		return err
	}
	return v.store()
}

// blockingUsers counts the instances that hold up a deletion: those that may use the Template.
func (v *validation) blockingUsers() (count int, err error) {
	if v.template.DeletionTimestamp == nil {
		return 0, nil
	}
	for _, k := range v.users.of(v.key) {
		instance := v.instances.Get(k)
		if instance == nil || instance.DeletionTimestamp != nil {
			continue
		}
		refusal, err := checkNamespace(v.template, k.Namespace, v.state.inputs)
		if err != nil {
			return 0, err
		}
		if refusal == nil {
			count++
		}
	}
	return count, nil
}

func (v *validation) store() error {
	if equality.Semantic.DeepEqual(v.template.Status, v.status) {
		return nil
	}
	templates := v.clients.apply.Resource(ownResource(api.ResourceTemplates)).Namespace(v.key.Namespace)
	answer, err := updateStatus(v.ctx, templates, api.KindTemplate, v.template.ObjectMeta, &v.status)
	if err != nil {
		return err
	}
	v.templates.Wrote(answer)
	v.announceFailures(api.KindTemplate, &v.template.ObjectMeta, v.template.Status.Conditions, v.status.Conditions,
		api.ConditionValid, api.ConditionEnforcementActive, api.ConditionDeleting)
	return nil
}
