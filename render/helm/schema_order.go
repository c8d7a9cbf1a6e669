package helm

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var extraProperties = regexp.MustCompile(`(additional properties )('.*')( not allowed)`)

// inStableOrder sorts a values schema's complaints. They come in the order of a
// map, and a message that keeps changing would keep rewriting the status.
func inStableOrder(err error) error {
	heading, complaints, isList := strings.Cut(strings.TrimSpace(err.Error()), "\n")
	if !isList {
		return err
	}
	lines := strings.Split(complaints, "\n")
	for i, line := range lines {
		if match := extraProperties.FindStringSubmatch(line); match != nil {
			names := slices.Sorted(strings.SplitSeq(match[2], ", "))
			lines[i] = strings.Replace(line, match[2], strings.Join(names, ", "), 1)
		}
	}
	return errors.New(heading + "\n" + sortOutline(lines))
}

// sortOutline sorts the lines at the level of the first, each with the sorted lines under it.
func sortOutline(lines []string) string {
	var blocks []string
	for len(lines) > 0 {
		end := 1
		for end < len(lines) && outlineLevel(lines[end]) > outlineLevel(lines[0]) {
			end++
		}
		block := lines[0]
		if end > 1 {
			block += "\n" + sortOutline(lines[1:end])
		}
		blocks, lines = append(blocks, block), lines[end:]
	}
	slices.Sort(blocks)
	return strings.Join(blocks, "\n")
}

// outlineLevel is lowest for a chart's name, under which its complaints are a nested list.
func outlineLevel(line string) int {
	if item := strings.TrimLeft(line, " "); strings.HasPrefix(item, "- ") {
		return len(line) - len(item)
	}
	return -1
}
