package redacttext

import (
	"maps"
	"slices"
)

// Index redacts many texts, each in a time that does not grow with the number of values.
// It holds every piece of every value, so a Redactor is the better choice for a few messages.
type Index struct {
	secrets []secret
	// owners has the first secret that each piece belongs to.
	owners map[string]int
	// shifted has an owner of each form that counts only whole, and shiftedSizes has their lengths by their first window.
	shifted      map[string]int
	shiftedSizes map[string][]int
}

// Index returns an index of the values that are known now.
func (r *Redactor) Index() *Index {
	x := &Index{secrets: slices.Clone(r.secrets), owners: map[string]int{}, shifted: map[string]int{}, shiftedSizes: map[string][]int{}}
	for owner, secret := range x.secrets {
		for _, form := range forms(secret.text) {
			form = fold(form)
			size := min(window, len(form))
			for at := 0; size > 0 && at+size <= len(form); at++ {
				x.add(form[at:at+size], owner)
			}
		}
		for _, form := range shiftedForms(secret.text) {
			x.addShifted(form, owner)
		}
	}
	return x
}

func (x *Index) add(piece string, owner int) {
	if _, known := x.owners[piece]; !known {
		x.owners[piece] = owner
	}
}

func (x *Index) addShifted(form string, owner int) {
	x.shifted[form] = owner
	if start := form[:window]; !slices.Contains(x.shiftedSizes[start], len(form)) {
		x.shiftedSizes[start] = append(x.shiftedSizes[start], len(form))
	}
}

// Text is Redactor.Text. It searches only for the values that have a piece in the text.
func (x *Index) Text(text string) string {
	folded, found := fold(text[:min(len(text), maxText)]), map[int]bool{}
	note := func(owners map[string]int, at, size int) {
		if owner, known := owners[folded[at:min(at+size, len(folded))]]; known {
			found[owner] = true
		}
	}
	for at := range len(folded) {
		for size := 1; size <= window; size++ {
			note(x.owners, at, size)
		}
		for _, size := range x.shiftedSizes[folded[at:min(at+window, len(folded))]] {
			note(x.shifted, at, size)
		}
	}
	var present Redactor
	for _, owner := range slices.Sorted(maps.Keys(found)) {
		present.secrets = append(present.secrets, x.secrets[owner])
	}
	return present.Text(text)
}
