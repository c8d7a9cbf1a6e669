package drawn

import (
	"slices"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// newDocuments pairs each object of the first render with its twin in the second, and with its holder.
func newDocuments(first, second []object.Rendered, holders []Holder) ([]*document, error) {
	named := make(map[object.ID]bool, len(first))
	for _, rendered := range first {
		named[rendered.ID()] = true
	}
	twins, spareTwins := byName(second, named, func(rendered object.Rendered) object.ID { return rendered.ID() })
	held, spareHolders := byName(holders, named, func(holder Holder) object.ID { return holder.Ref.ID() })
	spareHolders = slices.DeleteFunc(spareHolders, func(holder Holder) bool { return !holder.Applied })

	documents := make([]*document, len(first))
	for i, rendered := range first {
		twin, nameLasts := twins[rendered.ID()]
		if !nameLasts {
			twin = rendered
			if at := slices.IndexFunc(spareTwins, func(other object.Rendered) bool { return sameKind(other.Ref, rendered.Ref) }); at >= 0 {
				twin = spareTwins[at]
				spareTwins = slices.Delete(spareTwins, at, at+1)
			}
		}
		d, err := newDocument(rendered, twin)
		if err != nil {
			return nil, err
		}
		holder := held[rendered.ID()]
		if holder.Ref = rendered.Ref; twin.ID() != rendered.ID() && !holder.Applied {
			if at := d.closest(spareHolders); at >= 0 {
				holder = spareHolders[at]
				spareHolders = slices.Delete(spareHolders, at, at+1)
			}
		}
		d.compareWith(holder)
		documents[i] = d
	}
	return documents, nil
}

func byName[T any](items []T, named map[object.ID]bool, idOf func(T) object.ID) (found map[object.ID]T, spare []T) {
	found = make(map[object.ID]T, len(items))
	for _, item := range items {
		if id := idOf(item); named[id] {
			found[id] = item
		} else {
			spare = append(spare, item)
		}
	}
	return found, spare
}

func sameKind(a, b object.Ref) bool { return a.ID().Is(b.ID().Group, b.Kind) }

func newDocument(rendered, twin object.Rendered) (*document, error) {
	content, err := jsonvalue.Decode(rendered.JSON)
	if err != nil {
		return nil, err
	}
	twinContent, err := jsonvalue.Decode(twin.JSON)
	if err != nil {
		return nil, err
	}
	return &document{original: rendered, content: content.(map[string]any), twin: twinContent.(map[string]any)}, nil
}

// closest finds the holder of an object whose name is drawn: the one of its kind
// that differs in the fewest other fields, and then has the most similar name.
func (d *document) closest(holders []Holder) (best int) {
	best = -1
	var bestScore int
	for i, holder := range holders {
		if !sameKind(holder.Ref, d.original.Ref) {
			continue
		}
		d.compareWith(holder)
		const longestName = 253
		score := sharedEnds(holder.Ref.Name, d.original.Name)
		for _, v := range d.values {
			if !v.drawn && v.live != nil {
				score -= 2 * longestName
			}
		}
		if best < 0 || score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// sharedEnds counts the bytes that two texts share at their start and at their end.
func sharedEnds(a, b string) (count int) {
	shorter := min(len(a), len(b))
	for i := 0; i < shorter && a[i] == b[i]; i++ {
		count++
	}
	for i := 1; i <= shorter && a[len(a)-i] == b[len(b)-i]; i++ {
		count++
	}
	return count
}
