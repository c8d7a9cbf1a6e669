// Package catalogue shows a consumer which Templates there are, and what they take.
package catalogue

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

const askForRole = "ask for the ClusterRole templet-catalogue-reader to be bound there"

// Viewer prints what the caller may read.
type Viewer struct {
	Cluster *live.Cluster
	// OneNamespace is set when the caller has named the namespace to look in.
	OneNamespace bool
	// Notes takes the remarks that are no part of the answer.
	Out, Notes *display.Printer
	JSON       bool
}

// visible is partial when there may be Templates in namespaces that the caller cannot find.
func (v Viewer) visible(ctx context.Context) (templates []*api.Template, partial bool, err error) {
	if v.OneNamespace {
		templates, err = v.listIn(ctx, v.Cluster.Namespace)
		return templates, false, withRemedy(err)
	}
	if templates, err = v.listIn(ctx, ""); !apierrors.IsForbidden(err) {
		return templates, false, err
	}
	namespaces, complete := v.namespaces(ctx)
	for i, namespace := range namespaces {
		v.Notes.Progress("Looking in namespace", i+1, len(namespaces))
		found, err := v.listIn(ctx, namespace)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, false, err
		}
		templates = append(templates, found...)
	}
	return templates, !complete, nil
}

// namespaces falls back on the caller's own, and those whose Templates its instances use.
func (v Viewer) namespaces(ctx context.Context) (names []string, complete bool) {
	all, err := v.Cluster.List(ctx, object.Ref{APIVersion: "v1", Kind: "Namespace"}, metav1.ListOptions{})
	for _, namespace := range all {
		names = append(names, namespace.GetName())
	}
	if err == nil {
		return names, true
	}
	names = []string{v.Cluster.Namespace}
	instances, _ := live.ListOwn[api.TemplateInstance](ctx, v.Cluster, api.KindInstance, v.Cluster.Namespace, metav1.ListOptions{})
	for _, instance := range instances {
		names = append(names, engine.TemplateKey(instance).Namespace)
	}
	slices.Sort(names)
	return slices.Compact(names), false
}

func (v Viewer) listIn(ctx context.Context, namespace string) ([]*api.Template, error) {
	return live.ListOwn[api.Template](ctx, v.Cluster, api.KindTemplate, namespace, metav1.ListOptions{})
}

func withRemedy(err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; %s", err, askForRole)
	}
	return err
}

// find takes NAME, NAMESPACE/NAME or kubectl's KIND/NAME. A bare name that the caller's namespace lacks is looked for elsewhere.
func (v Viewer) find(ctx context.Context, name string) (*api.Template, error) {
	key, placed := object.Key{Namespace: v.Cluster.Namespace, Name: name}, v.OneNamespace
	if ref, err := v.Cluster.Name([]string{name}); err == nil && ref.Kind == api.KindTemplate {
		key.Name = ref.Name
	} else if err == nil {
		return nil, fmt.Errorf("describe shows Templates; for an instance, run templet status %s", name)
	} else if namespace, rest, found := strings.Cut(name, "/"); found {
		key, placed = object.Key{Namespace: namespace, Name: rest}, true
	}
	template, err := live.Decode[api.Template](v.Cluster.Get(ctx, live.Own(api.KindTemplate, key)))
	switch {
	case template != nil, err != nil && (placed || !apierrors.IsForbidden(err)):
		return template, withRemedy(err)
	case placed:
		return nil, fmt.Errorf("%s: %w", live.Own(api.KindTemplate, key), live.ErrNotFound)
	}
	return v.findElsewhere(ctx, key.Name)
}

func (v Viewer) findElsewhere(ctx context.Context, name string) (*api.Template, error) {
	all, _, err := v.visible(ctx)
	matches := slices.DeleteFunc(all, func(template *api.Template) bool { return template.Name != name })
	if len(matches) == 1 {
		return matches[0], nil
	}
	if len(matches) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("no Template %q was found where you may look; name its namespace, as in NAMESPACE/%s", name, name))
	}
	var names []string
	for _, template := range matches {
		names = append(names, template.Namespace+"/"+name)
	}
	return nil, fmt.Errorf("several Templates have that name; pick one of %s", strings.Join(names, ", "))
}
