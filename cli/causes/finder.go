package causes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/shorten"
)

// A Finder makes at most maxRequests, each for at most maxItems objects.
const (
	maxRequests = 40
	maxItems    = 2000
)

// Lister makes one request for the objects of a kind in a namespace.
type Lister func(kind object.Ref, options metav1.ListOptions) (*unstructured.UnstructuredList, error)

// Finder reads only what it is asked about, and each list once. What it cannot read is no error, and shows in Gaps.
type Finder struct {
	lister   Lister
	listings map[query]*listing
	// events are by namespace, and then by the object that they are about.
	events map[string]map[types.UID][]*corev1.Event
	// kindsBelow is by a custom kind in a namespace.
	kindsBelow map[object.Ref][]object.Ref
	// refused has the kinds that the caller may not list, by namespace.
	refused map[string][]string
	gaps    []string
}

// NewFinder makes no request.
func NewFinder(lister Lister) *Finder {
	return &Finder{
		lister: lister, listings: map[query]*listing{}, events: map[string]map[types.UID][]*corev1.Event{},
		kindsBelow: map[object.Ref][]object.Ref{}, refused: map[string][]string{},
	}
}

// Subject is an object that is not healthy.
type Subject struct {
	Object *unstructured.Unstructured
	// Namespace is where to look for the Pods of a cluster-scoped object.
	Namespace string
	// Said is what is shown of the object already, and is not repeated.
	Said string
	// MayHoldSecrets leaves out the text that could quote a Secret.
	MayHoldSecrets bool
}

// Find returns the first few causes, and how many more there are.
func (f *Finder) Find(subject Subject) (causes []Cause, more int) {
	findings := slices.DeleteFunc(f.newSearch(subject).visit(subject.Object), func(found finding) bool {
		return found.text == "" && strings.Contains(subject.Said, found.reason) && strings.Contains(subject.Said, found.quote)
	})
	for i, found := range findings {
		if subject.MayHoldSecrets {
			findings[i].quote = withoutValues(found.quote)
		}
		if findings[i].quote != found.quote {
			f.notef("Messages are cut to what cannot quote a Secret. kubectl describe shows them whole.")
		}
	}
	causes = grouped(findings)
	shown := min(len(causes), maxCauses)
	return causes[:shown], len(causes) - shown
}

// Gaps has a sentence for each thing that is missing from the causes so far.
func (f *Finder) Gaps() (gaps []string) {
	for _, namespace := range slices.Sorted(maps.Keys(f.refused)) {
		gaps = append(gaps, fmt.Sprintf("Causes may be missing: you may not list %s in namespace %s.", strings.Join(f.refused[namespace], ", "), namespace))
	}
	return append(gaps, f.gaps...)
}

func (f *Finder) notef(format string, args ...any) {
	f.gaps = appendNew(f.gaps, shorten.To(maxMessageRunes, fmt.Sprintf(format, args...)))
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

type query struct {
	kind           object.Ref
	labels, fields string
}

// listing is the answer to a query, in the order of names.
type listing struct {
	items   []*unstructured.Unstructured
	byOwner map[types.UID][]*unstructured.Unstructured
	// isWhole is set if an object that it lacks does not exist.
	isWhole bool
}

func (f *Finder) list(q query) *listing {
	if known := f.listings[q]; known != nil {
		return known
	}
	found := &listing{byOwner: map[types.UID][]*unstructured.Unstructured{}}
	if slices.Contains(f.refused[q.kind.Namespace], plural(q.kind)) {
		return found
	}
	if len(f.listings) == maxRequests {
		f.notef("Causes may be missing: the search has stopped after %d requests.", maxRequests)
		return found
	}
	f.listings[q] = found
	answer, err := f.lister(q.kind, metav1.ListOptions{LabelSelector: q.labels, FieldSelector: q.fields, Limit: maxItems})
	switch {
	case apierrors.IsForbidden(err):
		f.refused[q.kind.Namespace] = append(f.refused[q.kind.Namespace], plural(q.kind))
	case errors.Is(err, object.ErrUnknownKind):
	case err != nil:
		f.notef("Causes may be missing: the %s in namespace %s cannot be listed: %v", plural(q.kind), q.kind.Namespace, err)
	default:
		if found.take(answer); !found.isWhole {
			f.notef("Causes may be missing: only the first %d %s in namespace %s were read.", maxItems, plural(q.kind), q.kind.Namespace)
		}
	}
	return found
}

func (l *listing) take(answer *unstructured.UnstructuredList) {
	l.isWhole = answer.GetContinue() == ""
	for i := range answer.Items {
		l.items = append(l.items, &answer.Items[i])
	}
	slices.SortFunc(l.items, func(a, b *unstructured.Unstructured) int { return cmp.Compare(a.GetName(), b.GetName()) })
	for _, u := range l.items {
		for _, owner := range u.GetOwnerReferences() {
			l.byOwner[owner.UID] = append(l.byOwner[owner.UID], u)
		}
	}
}

func plural(kind object.Ref) string {
	if kind.ID().IsCustom() {
		return kind.Kind + " objects"
	}
	return kind.Kind + "s"
}

// decode is for Kubernetes' own kinds, whose form the server has checked.
func decode[T any](u *unstructured.Unstructured) *T {
	typed := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed)
	return typed
}
