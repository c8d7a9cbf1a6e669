package yamlvalue

import (
	"strings"
	"unicode/utf8"
)

// breaks are the characters at which the parser starts a new line.
const breaks = "\n\r\u0085\u2028\u2029"

// Lines cuts a text into the lines that a node's Line counts. Each keeps its line break.
func Lines(text string) (lines []string) {
	for text != "" {
		end := strings.IndexAny(text, breaks)
		switch {
		case end < 0:
			end = len(text)
		case strings.HasPrefix(text[end:], "\r\n"):
			end += len("\r\n")
		default:
			_, size := utf8.DecodeRuneInString(text[end:])
			end += size
		}
		lines, text = append(lines, text[:end]), text[end:]
	}
	return lines
}

// TrimBreak returns a line without its line break.
func TrimBreak(line string) string { return strings.TrimRight(line, breaks) }
