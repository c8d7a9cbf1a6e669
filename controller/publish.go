package controller

import (
	"context"
	"maps"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/settings"
)

const (
	publishQPS     = 5
	publishTimeout = 5 * time.Second
)

// newPublisher returns a function that lets "templet diff" go by the leader's flags. That returns after the first try, so
// a controller that is ready has published. The controller works without that, so it goes on trying aside.
func newPublisher(config *rest.Config, options Options) (func(context.Context), error) {
	client, err := corev1client.NewForConfig(budget(config, publishQPS, publishTimeout))
	if err != nil {
		return nil, err
	}
	ref := settings.ConfigMap(options.LeaseNamespace)
	try := func(ctx context.Context) (done bool) {
		err := writeUnlessEqual(ctx, client.ConfigMaps(ref.Namespace), ref, options.Data())
		if err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Could not publish the settings for templet diff; the Role templet-publish-settings allows it", "object", ref)
		}
		return err == nil
	}
	return func(ctx context.Context) {
		if try(ctx) {
			return
		}
		delays := wait.Backoff{Duration: time.Second, Factor: 2, Steps: math.MaxInt32, Cap: 5 * time.Minute}.DelayFunc()
		go func() {
			// It fails only when ctx ends.
			_ = delays.Until(ctx, false, true, func(ctx context.Context) (bool, error) { return try(ctx), nil })
		}()
	}, nil
}

// writeUnlessEqual keeps a restart from writing anything.
func writeUnlessEqual(ctx context.Context, client corev1client.ConfigMapInterface, ref object.Ref, data map[string]string) error {
	if stored, err := client.Get(ctx, ref.Name, metav1.GetOptions{}); err == nil && maps.Equal(stored.Data, data) {
		return nil
	}
	// Unlike a create, an apply can be granted for one name.
	_, err := client.Apply(ctx, corev1apply.ConfigMap(ref.Name, ref.Namespace).WithData(data), metav1.ApplyOptions{FieldManager: object.BookkeepingManager, Force: true})
	return err
}
