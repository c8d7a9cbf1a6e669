package engine

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/render/random"
)

// Rotation is a request for a new value, as api.AnnotationRotate holds it.
type Rotation struct {
	// ID starts with a digest of the instance's UID, so that a copy or a restore of the annotation asks for nothing.
	ID string
	// What is a generated parameter, or SECRET/KEY.
	What string
}

// NewRotation returns a request that no instance has had.
func NewRotation(instance *api.TemplateInstance, what string) (Rotation, error) {
	parts := strings.Split(what, "/")
	if len(parts) > 2 || parts[0] == "" || parts[len(parts)-1] == "" {
		return Rotation{}, fmt.Errorf("%q is neither a parameter nor SECRET/KEY", what)
	}
	return Rotation{ID: inventory.UIDDigest(instance.UID) + rand.Text()[:8], What: what}, nil
}

func (r Rotation) String() string { return r.ID + " " + r.What }

// PendingRotation returns the request that the status has no answer to yet, if there is one.
func PendingRotation(instance *api.TemplateInstance, status *api.InstanceStatus) (_ Rotation, pending bool) {
	id, what, found := strings.Cut(instance.Annotations[api.AnnotationRotate], " ")
	answered := status.Rotation != nil && status.Rotation.ID == id
	if !found || answered || !strings.HasPrefix(id, inventory.UIDDigest(instance.UID)) {
		return Rotation{}, false
	}
	return Rotation{ID: id, What: what}, true
}

// OfSecret is zero unless the request is for a key of a Secret.
func (r Rotation) OfSecret() random.Rotation {
	if secret, key, found := strings.Cut(r.What, "/"); found {
		return random.Rotation{ID: r.ID, Secret: secret, Key: key}
	}
	return random.Rotation{}
}
