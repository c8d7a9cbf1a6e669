package diff

import (
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
)

// templateFor returns the Template that an instance is previewed with, or nil if there is none. That is the
// one in the input, unless a rollout keeps the instance on another revision. Stored is nil for a new instance.
func (s *session) templateFor(stored, next *api.TemplateInstance) (*engine.Template, error) {
	k := engine.TemplateKey(next)
	given := s.templates[k]
	current, err := s.cluster.Template(k)
	switch {
	case given != nil && (current == nil || !awaitsTurn(stored, next, current, given)):
		return given, nil
	case current == nil:
		return nil, err
	case given == nil:
		given = current
	}
	digest := current.Followed(&next.Status)
	if digest == given.Revision {
		return given, nil
	}
	followed, err := s.cluster.At(current, digest)
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("reading the revision that it would get: %w", err)
	} else if err != nil {
		s.note("revision %s of Template %s cannot be read (%v), so its instances are shown as they will be after their turn", digest, k, err)
		return given, nil
	}
	s.note("an instance of Template %s is shown at revision %s, which it has until its turn in the rollout of %s", k, digest, given.Revision)
	if given == current {
		return followed, nil
	}
	// What no rollout governs takes effect at once.
	return given.With(engine.RevisionOf(followed)), nil
}

// awaitsTurn reports whether what the input does to an instance happens before a rollout reaches it.
// For the other instances, the rollout is what the input does.
func awaitsTurn(stored, next *api.TemplateInstance, current, given *engine.Template) bool {
	if current.Spec.Rollout == nil || given.Spec.Rollout == nil {
		return false
	}
	joins := stored == nil || engine.TemplateKey(stored) != engine.TemplateKey(next)
	return joins || given.Revision == current.Revision && !reflect.DeepEqual(stored.Spec, next.Spec)
}
