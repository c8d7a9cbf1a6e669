// Package catalogue shows a consumer which Templates there are, and what they take.
package catalogue

import (
	"cmp"
	"context"
	"errors"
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
	instances, _ := v.Cluster.Instances(ctx, v.Cluster.Namespace)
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

// find takes NAME, NAMESPACE/NAME, kubectl's tpl/NAME, or the name of a served kind.
func (v Viewer) find(ctx context.Context, name string) (*api.Template, error) {
	namespace, rest, hasTwoParts := strings.Cut(name, "/")
	if !hasTwoParts {
		return v.findNamed(ctx, name, true)
	}
	ref, notAnObject := v.Cluster.Name([]string{name})
	if notAnObject == nil && live.IsTemplate(ref) {
		return v.findNamed(ctx, ref.Name, false)
	}
	// A namespace may have the name of a kind.
	template, err := v.get(ctx, object.Key{Namespace: namespace, Name: rest})
	if notAnObject == nil && isMissing(err) {
		return nil, fmt.Errorf("describe shows Templates; for an instance, run templet status %s", name)
	}
	return template, err
}

// findNamed looks in the caller's namespace, then among the kinds, and then in other namespaces.
func (v Viewer) findNamed(ctx context.Context, name string, mayBeKind bool) (*api.Template, error) {
	template, err := v.get(ctx, object.Key{Namespace: v.Cluster.Namespace, Name: name})
	if !isMissing(err) {
		return template, err
	}
	var ofKind error
	if mayBeKind {
		if template, ofKind = v.findServing(ctx, name); template != nil {
			return template, nil
		}
	}
	if !v.OneNamespace {
		template, err = v.findElsewhere(ctx, name)
	}
	if template != nil {
		return template, nil
	}
	return nil, cmp.Or(ofKind, err)
}

// findServing returns nil if no Template is served as a kind of that name.
func (v Viewer) findServing(ctx context.Context, name string) (*api.Template, error) {
	served, err := v.Cluster.KindNamed(name)
	if errors.Is(err, live.ErrNoSuchKind) || served.Group == api.Group {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	kind, err := v.Cluster.Kind(ctx, live.KeyIn(served))
	if err != nil || kind.Template.Name == "" {
		return nil, err
	}
	template, err := v.get(ctx, kind.Template)
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf("%w. Without that, \"kubectl explain %s.spec\" shows the fields", err, served.DefinitionName())
	}
	return template, err
}

func (v Viewer) get(ctx context.Context, key object.Key) (*api.Template, error) {
	ref := live.Own(api.KindTemplate, key)
	template, err := live.Decode[api.Template](v.Cluster.Get(ctx, ref))
	if template == nil && err == nil {
		return nil, fmt.Errorf("%s: %w", ref, live.ErrNotFound)
	}
	return template, withRemedy(err)
}

func isMissing(err error) bool { return errors.Is(err, live.ErrNotFound) || apierrors.IsForbidden(err) }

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
