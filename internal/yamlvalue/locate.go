package yamlvalue

import (
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxSearchBytes bounds the text that is parsed again and again to find a fault.
const maxSearchBytes = 256 << 10

var (
	syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	// For these faults the library counts lines from zero.
	grammarFault = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document)`)
)

// locate turns the library's error into ours. Line stands in when it names none.
func locate(err error, text string, line int) *Error {
	message, isNamed := err.Error(), false
	if match := syntaxError.FindStringSubmatch(message); match != nil {
		message = match[2]
		if named, err := strconv.Atoi(match[1]); err == nil {
			if line, isNamed = named, true; grammarFault.MatchString(message) {
				// The end of the text belongs to its last line.
				line = max(named, min(named+1, strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1))
			}
		}
	}
	switch {
	case strings.HasPrefix(message, "exceeded max depth"):
		return tooDeep(line)
	case !isNamed, message == "did not find expected key", message == "did not find expected '-' indicator", strings.HasPrefix(message, "found a tab"):
		line = misplacedLine(text, line, message)
	}
	return &Error{Line: line, Message: message, Syntax: true}
}

// misplacedLine finds the line that does not fit a block, since the library
// names where the block or scalar starts, or no line. It is the first at which the document fails so.
func misplacedLine(text string, blockLine int, message string) int {
	var ends []int
	start, end, number := 0, 0, 0
	for line := range strings.Lines(text) {
		if number++; number <= blockLine && strings.HasPrefix(line, "---") {
			start = end
		}
		if end += len(line); number >= blockLine {
			if end-start > maxSearchBytes {
				break
			}
			ends = append(ends, end)
		}
	}
	after := sort.Search(len(ends), func(i int) bool {
		var err error
		for decoder := yaml.NewDecoder(strings.NewReader(text[start:ends[i]])); err == nil; {
			err = decoder.Decode(&yaml.Node{})
		}
		return strings.HasSuffix(err.Error(), message)
	})
	if after == len(ends) {
		return blockLine
	}
	return blockLine + after
}
