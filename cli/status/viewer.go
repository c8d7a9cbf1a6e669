// Package status shows how an instance or a Template is doing.
package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/internal/object"
)

const pollInstances = time.Second

// Viewer shows one object.
type Viewer struct {
	Cluster *live.Cluster
	Ref     object.Ref
	Out     *display.Printer
	JSON    bool
}

// view is an instance or a Template as it is shown. Its own status is all that it starts with.
type view interface {
	// complete reads the objects or instances below it.
	complete(ctx context.Context, cluster *live.Cluster) error
	print(out *display.Printer)
	progress() progress
}

// progress is a view in one line.
type progress struct {
	line display.Text
	// ended is set when nothing more is going to happen by itself.
	ended, failed bool
	// showAll is set when a person must see the whole view to go on.
	showAll bool
}

func (v Viewer) viewOf(ctx context.Context, u *unstructured.Unstructured) (view, error) {
	if !live.IsTemplate(v.Ref) {
		instance, err := v.Cluster.DecodeInstance(ctx, u)
		if err != nil {
			return nil, err
		}
		return newInstanceView(instance), nil
	}
	template, err := live.Compile(u, nil)
	if err != nil {
		return nil, err
	}
	return newTemplateView(template), nil
}

func (v Viewer) get(ctx context.Context) (view, error) {
	u, err := v.Cluster.Get(ctx, v.Ref)
	if err != nil || u == nil {
		return nil, fmt.Errorf("%s: %w", v.Ref, cmp.Or(err, live.ErrNotFound))
	}
	return v.viewOf(ctx, u)
}

// Show prints the object once.
func (v Viewer) Show(ctx context.Context) error {
	shown, err := v.get(ctx)
	if err != nil {
		return err
	}
	return v.showAll(ctx, shown)
}

func (v Viewer) showAll(ctx context.Context, shown view) error {
	if err := shown.complete(ctx, v.Cluster); err != nil {
		return err
	}
	if v.JSON {
		return v.Out.JSON(shown)
	}
	shown.print(v.Out)
	return nil
}

// Follow prints a line for each step, and the whole object at the end. It fails if the object does.
func (v Viewer) Follow(ctx context.Context) error {
	if _, err := v.get(ctx); err != nil {
		return err
	}
	client, err := v.Cluster.For(v.Ref)
	if err != nil {
		return err
	}
	byName := fields.OneTermEqualSelector("metadata.name", v.Ref.Name).String()
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = byName
			return client.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = byName
			return client.Watch(ctx, options)
		},
	}
	// The informer would retry a refusal for ever.
	if _, err := source.ListWithContext(ctx, metav1.ListOptions{}); err != nil {
		return err
	}
	var last progress
	_, err = watchtools.UntilWithSync(ctx, source, &unstructured.Unstructured{}, nil, func(event watch.Event) (bool, error) {
		if event.Type == watch.Deleted {
			return true, fmt.Errorf("%s has been deleted", v.Ref)
		}
		shown, err := v.viewOf(ctx, event.Object.(*unstructured.Unstructured).DeepCopy())
		if template, isTemplate := shown.(*templateView); isTemplate && template.restsOnInstances() {
			// The event may be from before the last poll.
			shown, err = v.get(ctx)
		}
		if err == nil {
			err = v.step(ctx, shown, &last)
		}
		return last.ended, err
	})
	if err == nil && last.failed {
		err = errors.New(v.Ref.String() + " has failed")
	}
	return err
}

// step shows what has changed. While only a Template's instances can tell the end, it polls them: their news need not change the Template.
func (v Viewer) step(ctx context.Context, shown view, last *progress) (err error) {
	for {
		template, polls := shown.(*templateView)
		if polls = polls && template.restsOnInstances(); polls {
			if err := template.complete(ctx, v.Cluster); err != nil {
				return err
			}
		}
		if now := shown.progress(); now != *last {
			*last, err = now, v.showStep(ctx, shown)
		}
		if err != nil || last.ended || !polls {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInstances):
		}
		if shown, err = v.get(ctx); err != nil {
			return err
		}
	}
}

func (v Viewer) showStep(ctx context.Context, shown view) error {
	switch step := shown.progress(); {
	case step.ended || step.showAll:
		return v.showAll(ctx, shown)
	case v.JSON:
		return v.Out.JSON(shown)
	default:
		v.Out.Line(step.line)
		return nil
	}
}
