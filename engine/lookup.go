package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/internal/redacttext"
	"github.com/templet-io/templet/internal/secretdata"
	"github.com/templet-io/templet/render"
)

// ErrUnreadable means that the instance lacks the right to read an object.
var ErrUnreadable = errors.New("the instance may not read it")

// Objects is where one instance's lookups go. Visit's error ends the read, and is returned.
type Objects interface {
	// IsNamespaced is about a lookup's kind. It returns object.ErrUnknownKind for one that is not served.
	IsNamespaced(lookup object.Ref) (bool, error)
	// Own visits the object of this name, if it is the instance's.
	Own(ctx context.Context, ref object.Ref, visit func(*unstructured.Unstructured) error) error
	// CheckEditRole is that of resolve.Reader.
	CheckEditRole(ref object.Ref) error
	// Readable visits an object, or all of a kind when ref has no name. Without a namespace, that is those in all namespaces.
	// A refusal wraps ErrUnreadable, and names its remedy.
	Readable(ctx context.Context, ref object.Ref, visit func(*unstructured.Unstructured) error) error
}

// Asks reports whether a lookup covers an object.
func Asks(lookup, ref object.Ref) bool {
	return ref.ID().Is(lookup.ID().Group, lookup.Kind) && cmp.Or(lookup.Name, ref.Name) == ref.Name && cmp.Or(lookup.Namespace, ref.Namespace) == ref.Namespace
}

// lookedUpSecret is what must be kept out of messages and digests.
type lookedUpSecret struct {
	Metadata struct{ Name, UID string }
	Data     any
}

func (s lookedUpSecret) addTo(redactor *redacttext.Redactor) {
	redactor.Add(s.Data, fmt.Sprintf("[redacted: Secret %s]", s.Metadata.Name))
}

// noteAnswer takes in what a lookup has found. A Secret that is to be rotated counts as absent, so that a template which keeps its values draws them.
func (in *Inputs) noteAnswer(query external.Lookup, data []byte) {
	if query.Kind != "Secret" || len(data) == 0 {
		in.input.Answers.Lookups[query] = data
		return
	}
	var found struct {
		lookedUpSecret
		Items []lookedUpSecret
	}
	// A lookup has encoded it.
	_ = json.Unmarshal(data, &found)
	for _, secret := range append(found.Items, found.lookedUpSecret) {
		in.lookedUp = append(in.lookedUp, secret)
		secret.addTo(in.Redactor)
	}
	if query.Name != "" && query.Name == in.input.Random.Rotation.Secret {
		data = nil
	}
	in.input.Answers.Lookups[query] = data
}

// TakeAnswers takes in the lookups of an earlier render of the same inputs.
func (in *Inputs) TakeAnswers(answers external.Answers) {
	for query, data := range answers.Lookups {
		in.noteAnswer(query, data)
	}
}

// HideLookedUp adds the Secrets that a render has found to a redactor.
func (in *Inputs) HideLookedUp(redactor *redacttext.Redactor) {
	for _, secret := range in.lookedUp {
		secret.addTo(redactor)
	}
}

// LookedUpSecret reports whether a render of these inputs has found a Secret.
func (in *Inputs) LookedUpSecret() bool {
	return slices.ContainsFunc(in.lookedUp, func(secret lookedUpSecret) bool { return secret.Metadata.UID != "" || secret.Data != nil })
}

// search is one lookup under way.
type search struct {
	// room is how many more bytes the render may look up.
	room  int
	found []*unstructured.Unstructured
}

// lookUp returns JSON, or nothing. One that may not look finds nothing for now, and notes why: see checkRefusals.
func (in *Inputs) lookUp(ctx context.Context, objects Objects, query external.Lookup, room int) ([]byte, error) {
	ref := object.Ref(query)
	if objects == nil || in.repeatsLookups || !isValidLookup(ref) {
		return nil, nil
	}
	byName := ref.Name != ""
	namespaced, err := objects.IsNamespaced(ref)
	switch {
	case errors.Is(err, object.ErrUnknownKind):
		return nil, nil
	case err != nil:
		return nil, err
	case !namespaced:
		ref.Namespace = ""
	case byName && ref.Namespace == "":
		// No object has that address, so Helm finds nothing either.
		return nil, nil
	}
	s := &search{room: room}
	if byName {
		own := func(u *unstructured.Unstructured) error { return s.add(in.asInstalledByHelm(u)) }
		if err := objects.Own(ctx, ref, own); err != nil || len(s.found) > 0 {
			return s.object(), err
		}
	}
	if home := in.input.Instance.Namespace; in.input.Tenant && namespaced && ref.Namespace != home {
		in.noteRefusal(query, outOfReach(ref, home))
		return nil, nil
	}
	if in.readsAsEditor && namespaced {
		err = objects.CheckEditRole(ref)
	}
	if err == nil {
		err = objects.Readable(ctx, ref, func(u *unstructured.Unstructured) error {
			if in.isMarkedAsOwn(u) {
				u = in.asInstalledByHelm(u)
			}
			return s.add(u)
		})
	}
	switch {
	case errors.Is(err, ErrUnreadable), rbac.IsNotInEdit(err):
		in.noteRefusal(query, external.Refusal{Target: external.Lookup(ref), Reason: err.Error(), ByServer: true})
		return nil, nil
	case err != nil:
		return nil, err
	case byName:
		return s.object(), nil
	}
	return s.list(ref)
}

// isMarkedAsOwn reports whether an object is the instance's, or is waiting for it to be taken over or back.
func (in *Inputs) isMarkedAsOwn(u *unstructured.Unstructured) bool {
	found := object.MarksOf(u)
	return cmp.Or(found.InstanceRef, marks.ParseRelease(found.ReleasedFrom).From) == object.KeyOf(in.instance).String()
}

// asInstalledByHelm lets a chart recognise an object of its own in the way that it does under Helm.
func (in *Inputs) asInstalledByHelm(u *unstructured.Unstructured) *unstructured.Unstructured {
	if in.Template.Spec.Helm == nil || object.MarksOf(u).HelmHook {
		return u
	}
	id := object.RefTo(u).ID()
	fromChartCRDs := slices.ContainsFunc(in.instance.Status.RenderedResources, func(stored api.RenderedResource) bool {
		return stored.Name == id.Name && object.RefOf(stored).ID() == id && inventory.Parse(stored).Source == inventory.ChartCRDs
	})
	if !fromChartCRDs {
		object.SetHelmRelease(u, in.helmRelease())
	}
	return u
}

// isValidLookup keeps an argument from naming anything but an object in a request's path.
func isValidLookup(ref object.Ref) bool {
	version, err := schema.ParseGroupVersion(ref.APIVersion)
	invalid := func(part string) bool { return len(content.IsPathSegmentName(part)) > 0 }
	return err == nil && version.Version != "" && ref.Kind != "" && !slices.ContainsFunc([]string{version.Group, version.Version, ref.Namespace, ref.Name}, invalid)
}

func (s *search) add(u *unstructured.Unstructured) error {
	unstructured.RemoveNestedField(u.Object, "metadata", "managedFields")
	if secretdata.IsSecret(u) {
		// The annotation can hold older values, which nothing would redact.
		unstructured.RemoveNestedField(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	if s.room -= len(jsonvalue.Text(u.Object)); s.room < 0 {
		return render.Limitf("the lookups find more than %d MiB", maxLookupBytes>>20)
	}
	s.found = append(s.found, u)
	return nil
}

func (s *search) object() []byte {
	if len(s.found) == 0 {
		return nil
	}
	return []byte(jsonvalue.Text(s.found[0].Object))
}

func (s *search) list(kind object.Ref) ([]byte, error) {
	slices.SortFunc(s.found, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	items := make([]any, len(s.found))
	for i, u := range s.found {
		items[i] = u.Object
	}
	return jsonvalue.Encode(map[string]any{"apiVersion": kind.APIVersion, "kind": kind.Kind + "List", "metadata": map[string]any{}, "items": items})
}
