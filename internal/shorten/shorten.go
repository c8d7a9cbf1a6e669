// Package shorten cuts text for people to read.
package shorten

import (
	"fmt"
	"strings"
)

// To keeps that many characters, and adds dots if there were more.
func To(characters int, text string) string {
	// A status would not be read back as it was written.
	text = strings.ToValidUTF8(text, "?")
	if start := fmt.Sprintf("%.*s", characters, text); len(start) < len(text) {
		return start + " ..."
	}
	return text
}
