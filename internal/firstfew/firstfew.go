// Package firstfew keeps a list in a message short.
package firstfew

import (
	"fmt"
	"strings"
)

// Of returns the first items as text, followed by a count of the rest if there are any.
func Of[T any](items []T, limit int) (texts []string) {
	for _, item := range items[:min(len(items), limit)] {
		texts = append(texts, fmt.Sprint(item))
	}
	if more := len(items) - limit; more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return texts
}

// Joined is Of with commas between its parts.
func Joined[T any](items []T, limit int) string { return strings.Join(Of(items, limit), ", ") }
