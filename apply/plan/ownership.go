package plan

import (
	"errors"
	"fmt"

	"github.com/templet-io/templet/api"
)

// owns reports whether the live object is ours. Marks can be copied, so they
// count only on the object that we applied, or on one that we have written.
func (s *Snapshot) owns(o *Object) bool {
	if o.Live == nil {
		return false
	}
	labelled := o.Live.InstanceUID == s.Owner.UID
	if o.Entry.Describes(o.Live) {
		return labelled || o.Live.Marks().InstanceRef == s.Owner.Ref() || o.Entry.Origin != "" && s.leftToUs(o) != ""
	}
	return labelled && o.Live.Marks().WrittenByUs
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
	case marks.InstanceRef == s.Owner.Ref(), s.leftToUs(o) != "":
		return marks.Adopted, nil
	case marks.InstanceRef != "" && o.Live.InstanceUID == "":
		return false, errors.New("it is stamped for instance " + marks.InstanceRef)
	case s.Tenant:
		return false, fmt.Errorf("it already exists, and a tenant adopts only what is stamped for it: "+
			"annotate it with %s=%s, or add %s to --trusted-namespaces", api.AnnotationInstanceRef, s.Owner.Ref(), s.Owner.Namespace)
	}
	return true, nil
}
