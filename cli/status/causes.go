package status

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/causes"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/health"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

func newFinder(ctx context.Context, cluster *live.Cluster) *causes.Finder {
	return causes.NewFinder(func(kind object.Ref, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
		client, err := cluster.For(kind)
		if err != nil {
			return nil, err
		}
		return client.List(ctx, options)
	})
}

// explain adds the causes of an object that is not healthy. One that only waits to be applied or pruned has none.
func (r treeReader) explain(shown *objectView, instance *api.TemplateInstance, rules health.Rules, found *object.Live) {
	if found == nil || shown.State == healthy || shown.Instance != nil {
		return
	}
	u := &unstructured.Unstructured{Object: found.Content()}
	if judged, _ := rules.Judge(object.RefTo(u), found, r.definition); judged.State == verdict.Healthy {
		return
	}
	shown.Causes, shown.MoreCauses = r.finder.Find(causes.Subject{
		Object: u, Namespace: instance.Namespace, Said: shown.Reason + ": " + shown.Message, MayHoldSecrets: engine.ReadsSecrets(instance, &instance.Status),
	})
}

func (o *objectView) printCauses(out *display.Printer, indent string) {
	for _, cause := range o.Causes {
		var age string
		if !cause.LastSeen.IsZero() {
			age = "  (" + duration.HumanDuration(max(time.Since(cause.LastSeen), 0)) + " ago)"
		}
		out.Line(display.Faint.Of(indent+"cause: "), display.Plain.Of(cause.String()), display.Faint.Of(age))
	}
	if o.MoreCauses > 0 {
		out.Line(display.Faint.Of(indent + "and " + display.Count(o.MoreCauses, "more cause")))
	}
}
