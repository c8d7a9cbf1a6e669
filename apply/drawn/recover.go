// Package drawn keeps the random values of an instance when the render that
// drew them is no longer in memory, as after a restart or a restore.
//
// A drawn value is one that differs between two renders of the same inputs. The
// live objects are the only record of the draw that was applied, so Recover reads
// each value back from the object that holds it, or else from a sibling.
package drawn

import (
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/object"
)

// Holder is what one object can tell about the draw that was applied.
type Holder struct {
	Ref object.Ref
	// Applied is set when the object was applied from that draw. It may have been deleted since.
	Applied bool
	// TakenBack is set when an earlier instance left the object. Its values then win over all others.
	TakenBack bool
	// Unused is set when the object will not be applied, and Unreadable when it cannot be read now.
	Unused, Unreadable bool

	// Content is the live object, or nil.
	Content map[string]any
	// Ours and Theirs are the fields that we own, and those that other writers do.
	Ours, Theirs fieldtree.Tree
	// Ignored are the fields in which the values of others may stay.
	Ignored ignore.Paths
	// Trusted is set when the values count whoever owns them.
	Trusted bool
	// Rerendered is set when more than drawn values may differ from the applied render, because it
	// has read other outputs. Outputs has the values that it has read.
	Rerendered bool
	Outputs    []string
	// WasRenderedAs reports whether this is the very render that was applied to the object.
	WasRenderedAs func(renderedJSON []byte) bool
}

// Recovery is a render that agrees with the live objects, as far as it can.
type Recovery struct {
	Objects []object.Rendered
	// Outdated are the objects that hold other drawn values than Objects does.
	Outdated map[object.ID]bool
	// Lost names the objects that need a drawn value which no object holds any more.
	Lost []object.Ref
	// Redrawn is set when, because of that, Objects is a new draw altogether.
	Redrawn bool
	// Undecided are the objects that must not be applied, because an unreadable one may hold their values.
	Undecided map[object.ID]bool
	// Complete is set when Objects is right for every object, and so worth remembering.
	Complete bool
}

// Recover takes two renders of the same inputs, and returns the first with the
// drawn values that the holders have.
func Recover(first, second []object.Rendered, holders []Holder) (Recovery, error) {
	documents, err := newDocuments(first, second, holders)
	if err != nil {
		return Recovery{}, err
	}
	known := &knownValues{}
	for _, takenBack := range []bool{true, false} {
		for _, d := range documents {
			if d.holder.TakenBack == takenBack {
				d.readBack(known)
			}
		}
	}
	recovery := Recovery{Outdated: map[object.ID]bool{}, Undecided: map[object.ID]bool{}, Complete: true}
	for _, d := range documents {
		if d.fillIn(known) {
			recovery.Outdated[d.holder.Ref.ID()] = true
		}
	}
	if recovery.judgeLosses(documents, known); recovery.Redrawn {
		recovery.redraw(first, documents)
		return recovery, nil
	}
	for _, d := range documents {
		rendered, err := d.rendered()
		if err != nil {
			return Recovery{}, err
		}
		recovery.Objects = append(recovery.Objects, rendered)
	}
	return recovery, nil
}

// judgeLosses decides what follows from the values that could not be put back.
func (r *Recovery) judgeLosses(documents []*document, known *knownValues) {
	var anyApplied, anyTakenBack, anyUnreadable, anyRelated, anyWasApplied bool
	var lost []object.Ref
	for _, d := range documents {
		if len(d.drawn()) == 0 {
			continue
		}
		anyApplied, anyTakenBack = anyApplied || d.holder.Applied, anyTakenBack || d.holder.TakenBack
		missing := d.missing()
		switch {
		case len(missing) == 0:
		case d.holder.Unused || d.holder.Unreadable:
			r.Complete, anyUnreadable = false, anyUnreadable || d.holder.Unreadable && d.holder.Applied
		default:
			lost, anyWasApplied = append(lost, d.ref()), anyWasApplied || d.holder.Applied
			for _, v := range missing {
				anyRelated = anyRelated || known.mayDependOn(v.firstText())
			}
		}
	}
	switch {
	case len(lost) == 0 || !anyApplied:
	case anyUnreadable:
		for _, ref := range lost {
			r.Undecided[ref.ID()] = true
		}
	case !anyWasApplied && !anyTakenBack && !anyRelated:
		// A value that no object ever held is not lost.
	default:
		// What a restore brought back may guard data, and is not given up for a value that has nothing to do with it.
		r.Lost, r.Redrawn = lost, !anyTakenBack || anyRelated
	}
}

func (r *Recovery) redraw(first []object.Rendered, documents []*document) {
	r.Objects, r.Complete = first, true
	for _, d := range documents {
		if len(d.drawn()) > 0 {
			r.Outdated[d.holder.Ref.ID()] = true
		}
	}
}
