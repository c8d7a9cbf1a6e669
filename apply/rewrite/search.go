package rewrite

import (
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Verdict is the server's answer to a dry run.
type Verdict struct {
	Valid bool
	// Fields are those that an invalid object is blamed for, such as spec.ports[1].name.
	Fields []string
}

// Fit returns the merged object with as few foreign fields left out as it takes
// to be valid, or nil when no choice is. Only the server knows which fields
// exclude each other, so try asks it. An error from try ends the search.
func (m Merge) Fit(try func(*unstructured.Unstructured) (Verdict, error)) (*unstructured.Unstructured, error) {
	whole, candidates := m.build(nil)
	first, err := try(whole)
	if err != nil || first.Valid {
		return whole, err
	}
	s := search{merge: m, try: try}
	for _, without := range widening(candidates, first.Fields) {
		if s.valid(without) {
			merged, _ := m.build(s.refine(nil, s.restore(nil, without)))
			return merged, s.err
		}
	}
	return nil, s.err
}

type search struct {
	merge Merge
	try   func(*unstructured.Unstructured) (Verdict, error)
	err   error
}

func (s *search) valid(without []foreign) bool {
	if s.err != nil {
		return false
	}
	merged, _ := s.merge.build(without)
	var verdict Verdict
	verdict, s.err = s.try(merged)
	return s.err == nil && verdict.Valid
}

// restore returns the suspects that must stay out, given that the object is valid
// without them and the others, and invalid with them all. It halves them until each stands alone.
func (s *search) restore(others, suspects []foreign) []foreign {
	if len(suspects) == 1 {
		return suspects
	}
	front, back := suspects[:len(suspects)/2], suspects[len(suspects)/2:]
	switch {
	case s.valid(slices.Concat(others, front)):
		return s.restore(others, front)
	case s.valid(slices.Concat(others, back)):
		return s.restore(others, back)
	}
	front = s.restore(slices.Concat(others, back), front)
	return slices.Concat(front, s.restore(slices.Concat(others, front), back))
}

// refine leaves out only some parts of a field where that is enough, such as one of several requests.
func (s *search) refine(others, needed []foreign) (refined []foreign) {
	for i, field := range needed {
		rest, smaller := slices.Concat(others, refined, needed[i+1:]), []foreign{field}
		if len(field.parts) > 1 && s.valid(slices.Concat(rest, field.parts)) {
			if parts := s.restore(rest, field.parts); len(parts) < len(field.parts) {
				smaller = s.refine(rest, parts)
			}
		}
		refined = append(refined, smaller...)
	}
	return refined
}

var fieldStep = regexp.MustCompile(`[^.\[\]]+|\[\d+\]`)

// widening returns ever larger sets of the candidates, beginning with those nearest to the blamed fields.
func widening(candidates []foreign, blamed []string) (sets [][]foreign) {
	byNearness := map[int][]foreign{}
	for _, candidate := range candidates {
		nearness := 0
		for _, field := range blamed {
			nearness = max(nearness, sharedSteps(candidate.steps, fieldStep.FindAllString(field, -1)))
		}
		byNearness[nearness] = append(byNearness[nearness], candidate)
	}
	var set []foreign
	for _, nearness := range slices.Backward(slices.Sorted(maps.Keys(byNearness))) {
		set = slices.Concat(set, byNearness[nearness])
		sets = append(sets, set)
	}
	return sets
}

func sharedSteps(a, b []string) (count int) {
	for count < min(len(a), len(b)) && a[count] == b[count] {
		count++
	}
	return count
}
