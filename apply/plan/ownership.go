package plan

import (
	"errors"
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// owns reports whether the live object is ours. Marks can be copied, so they
// count only on the object that we applied, or on one that we have written.
func (s *Snapshot) owns(o *Object) bool {
	if o.Live == nil {
		return false
	}
	if !o.Entry.Describes(o.Live) {
		return s.wrote(o.Live)
	}
	marked := o.Live.InstanceUID == s.Owner.UID || o.Live.Marks().InstanceRef == s.Owner.Ref()
	beingTakenBack := o.hasOrigin() && s.leftToUs(o) != inventory.NoOrigin
	return marked || beingTakenBack
}

// wrote reports whether an object has this instance's label from us.
func (s *Snapshot) wrote(live *object.Live) bool {
	return live.InstanceUID == s.Owner.UID && live.Marks().WrittenByUs
}

// claim decides whether the instance may write to an existing object, and
// whether it then counts as adopted. An object that is not ours must have been read.
func (s *Snapshot) claim(o *Object) (adopted bool, conflict error) {
	marks := o.Live.Marks()
	switch {
	case s.owns(o):
		return marks.Adopted || o.Entry.Adopted, nil
	case o.Reading.OtherOwner != "":
		return false, errors.New("it belongs to instance " + o.Reading.OtherOwner)
	case o.Entry.Describes(o.Live):
		// Someone stripped the marks from our own object.
		return o.Entry.Adopted, nil
	case marks.InstanceRef == s.Owner.Ref(), s.leftToUs(o) != inventory.NoOrigin:
		return marks.Adopted, nil
	case marks.InstanceRef != "" && o.Live.InstanceUID == "":
		return false, errors.New("it is stamped for instance " + marks.InstanceRef)
	case s.Tenant:
		return false, fmt.Errorf("it already exists, and a tenant adopts only what is stamped for it: "+
			"annotate it with %s=%s, or add %s to --trusted-namespaces", api.AnnotationInstanceRef, s.Owner.Ref(), s.Owner.Namespace)
	}
	return true, nil
}
