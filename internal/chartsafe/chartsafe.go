// Package chartsafe holds the one rule for the strings that a tenant may pass to a Helm chart.
package chartsafe

import "strings"

// Unsafe reports whether a chart could turn text into YAML structure or run it as a template.
func Unsafe(text string) bool {
	return strings.ContainsAny(text, "\n\r\u0085\u2028\u2029") || strings.Contains(text, "{{")
}

// Defuse returns text without what makes it unsafe.
func Defuse(text string) string {
	return strings.NewReplacer("\n", "_", "\r", "_", "\u0085", "_", "\u2028", "_", "\u2029", "_", "{{", "__").Replace(text)
}
