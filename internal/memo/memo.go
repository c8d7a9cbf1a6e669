// Package memo remembers the recent results of a pure function.
package memo

import "k8s.io/utils/lru"

// Together these bound the memory of one function.
const (
	keptResults = 256
	longestText = 16 << 10
)

// OfText returns compute with a cache in front. Its callers share each result, and must not change it.
func OfText[T any](compute func(text string) T) func(text string) T {
	results := lru.New(keptResults)
	return func(text string) T {
		if result, known := results.Get(text); known {
			return result.(T)
		}
		result := compute(text)
		if len(text) <= longestText {
			results.Add(text, result)
		}
		return result
	}
}
