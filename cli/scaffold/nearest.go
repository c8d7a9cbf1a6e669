package scaffold

import (
	"cmp"
	"slices"
	"strings"
)

// nearest picks the candidate that a mistaken path most likely means: one with a typo mended, or with the keys that it left out in front.
func nearest(mistaken path, candidates []path) path {
	wanted := strings.ToLower(mistaken.String())
	distance := func(candidate path) int {
		leftOut := max(len(candidate)-len(mistaken), 0)
		return leftOut + editDistance(wanted, strings.ToLower(candidate[leftOut:].String()))
	}
	return slices.MinFunc(candidates, func(a, b path) int { return cmp.Or(distance(a)-distance(b), len(a)-len(b), slices.Compare(a, b)) })
}

// editDistance counts the bytes to add, remove or replace.
func editDistance(from, to string) int {
	row := make([]int, len(to)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(from) {
		replaced := row[0]
		row[0] = i + 1
		for j := range len(to) {
			if from[i] != to[j] {
				replaced++
			}
			replaced, row[j+1] = row[j+1], min(replaced, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(to)]
}
