package live

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/internal/settings"
)

// Settings returns those that the controller has published.
func (c *Cluster) Settings(ctx context.Context, controllerNamespace string) (settings.Settings, error) {
	ref := settings.ConfigMap(controllerNamespace)
	stored, err := Decode[corev1.ConfigMap](c.Get(ctx, ref))
	if stored == nil {
		return settings.Settings{}, fmt.Errorf("%s: %w", ref, cmp.Or(err, ErrNotFound))
	}
	published, err := settings.Parse(stored.Data)
	if err != nil {
		return settings.Settings{}, fmt.Errorf("%s: %w", ref, err)
	}
	return published, nil
}
