package render

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	parseFault = regexp.MustCompile(`(?s)^template: \w+:(\d+): (.*)$`)
	// quotedOrComment finds the parts of an action in which braces mean nothing.
	quotedOrComment = regexp.MustCompile(`(?s)"(?:\\.|[^"\n])*"|\x60[^\x60]*\x60|/\*.*?\*/`)
)

// blameUnclosed moves a parse error to the action or block that was left open. The parser names the line at which it gave up.
func blameUnclosed(name, source string, err error) error {
	match := parseFault.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	stopped, _ := strconv.Atoi(match[1])
	lineAt := func(offset int) int { return 1 + strings.Count(source[:offset], "\n") }
	actions := action.FindAllStringSubmatchIndex(source, -1)
	for _, at := range actions {
		inside := quotedOrComment.ReplaceAllString(source[at[0]+len("{{"):at[1]], "")
		if strings.HasSuffix(inside, "}}") && !strings.Contains(inside, "{{") {
			continue
		}
		if line := lineAt(at[0]); line < stopped {
			return fmt.Errorf("template: %s:%d: this action is not closed: %s", name, line, match[2])
		}
		return err
	}
	if start, found := blockWithoutEnd(source, actions); found && match[2] == "unexpected EOF" {
		return fmt.Errorf("template: %s:%d: this block has no {{ end }}: %s", name, lineAt(start), match[2])
	}
	return err
}

// blockWithoutEnd goes by the layout where it can, since a block that lacks its end takes that of the one around it.
func blockWithoutEnd(source string, actions [][]int) (start int, found bool) {
	type block struct{ start, lineStart int }
	var open []block
	misfit := -1
	for _, at := range actions {
		if at[2] < 0 {
			continue
		}
		here := block{start: at[0], lineStart: strings.LastIndexByte(source[:at[0]], '\n') + 1}
		switch keyword, last := source[at[2]:at[3]], len(open)-1; {
		case keyword == "end" && last >= 0:
			ended := open[last]
			if open = open[:last]; misfit < 0 && last > 0 && here.lineStart != ended.lineStart && here.start-here.lineStart < ended.start-ended.lineStart {
				misfit = ended.start
			}
		case keyword != "end" && !strings.HasPrefix(keyword, "else"):
			open = append(open, here)
		}
	}
	if len(open) == 0 {
		return 0, false
	}
	return max(open[len(open)-1].start, misfit), true
}
