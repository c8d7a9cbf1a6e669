package verbatim

// SettledOffsets returns where some offsets of a model are once it is settled. They must be in order, and none inside a placeholder.
func (t *Tracker) SettledOffsets(model string, offsets []int) []int {
	settled := make([]int, 0, len(offsets))
	fill, growth := t.settler(model, value.written), 0
	moveUpTo := func(end int) {
		for len(settled) < len(offsets) && offsets[len(settled)] < end {
			settled = append(settled, offsets[len(settled)]+growth)
		}
	}
	t.replace(model, func(v value, at slot) string {
		filled, end := fill(v, at), len(model)-len(at.after)
		moveUpTo(end)
		growth = len(at.before) + len(filled) - end
		return filled
	})
	moveUpTo(len(model) + 1)
	return settled
}

// Reveal returns a model, or a part of a settled text, with its values in place of their placeholders.
func (t *Tracker) Reveal(model string) string { return t.expand(model) }
