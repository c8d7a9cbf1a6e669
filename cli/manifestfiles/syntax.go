package manifestfiles

import (
	"errors"
	"strings"

	"github.com/templet-io/templet/internal/yamlvalue"
)

// explainSyntax names the causes that are hard to see in an editor. It quotes
// no line, since that may be a Secret's.
func explainSyntax(err error, text string) error {
	syntax, ok := errors.AsType[*yamlvalue.Error](err)
	if !ok {
		return err
	}
	explained := &yamlvalue.Error{Line: syntax.Line, Message: "invalid YAML: " + syntax.Message}
	lines := strings.Split(text, "\n")
	// The parser may notice a fault one line late, or name the line before it.
	for _, number := range []int{syntax.Line, syntax.Line - 1, syntax.Line + 1} {
		if number < 1 || number > len(lines) {
			continue
		}
		if cause := suspect(lines[number-1]); cause != "" {
			explained.Line, explained.Message = number, explained.Message+"; this line "+cause
			break
		}
	}
	return explained
}

func suspect(line string) string {
	switch start := strings.TrimLeft(line, " "); {
	case strings.HasPrefix(start, "\t"):
		return "is indented with a tab: use spaces"
	case strings.HasPrefix(start, "```"):
		return "is a Markdown fence: remove it"
	case strings.Contains(line, "\u00a0"):
		return "holds a no-break space: use a plain one"
	}
	return ""
}
