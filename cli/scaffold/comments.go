package scaffold

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// bitnamiComment is `@param image.tag [modifiers] The text`.
	bitnamiComment = regexp.MustCompile(`^\s*@(?:param|extra|skip)\s+(\S+)\s*(?:\[([^\]]*)\]\s)?(.*)$`)
	// helmDocsComment is `-- (type) The text`. Its older form starts with the path.
	helmDocsComment = regexp.MustCompile(`^\s*(?:(\S+)\s+)?--(?:\s+|$)(?:\(([\w/]+)\)\s*)?(.*)$`)

	// notProse finds what is meant for a tool, rulers, and the lines that `helm create` puts above the first key.
	notProse = regexp.MustCompile(`^(@\w|\+\w+:|yaml-language-server:|[-=*#~_]{3,}|Default values for |This is a YAML-formatted file|Declare variables to be passed|Copyright |SPDX-)`)
	// startsExample finds a line that says no more than that an example follows.
	startsExample = regexp.MustCompile(`(?i)^(for example|examples?|e\.?g\.?|or|usage)\s*:?$`)
	// mappingLine has a key, and then nothing, one word, or what only YAML would have.
	mappingLine = regexp.MustCompile(`^(?:- +)?["']?([\w./-]+)["']?:(?: +(?:["'\[{|>&].*|\S+)(?: +#.*)?)?$`)
	// label finds the prose that has the form of a mapping.
	label = regexp.MustCompile(`(?i)^(refs?|see|docs?|notes?|info|source|warning|important|deprecated|default):( |$)`)
)

// namedTypes are the types as comments name them.
var namedTypes = map[string]jsonType{
	"string": typeString, "tpl": typeString, "int": typeInteger, "integer": typeInteger, "float": typeNumber, "number": typeNumber,
	"bool": typeBoolean, "boolean": typeBoolean, "list": typeArray, "array": typeArray, "object": typeObject, "map": typeObject, "dict": typeObject,
}

func remarksByPath(lines []string) map[string]remark {
	remarks := map[string]remark{}
	for _, line := range lines {
		for _, text := range uncommented(line) {
			match := bitnamiComment.FindStringSubmatch(text)
			if match == nil {
				match = helmDocsComment.FindStringSubmatch(text)
			}
			if match != nil && match[1] != "" {
				modifier, _, _ := strings.Cut(match[2], ",")
				remarks[match[1]] = remark{documented: strings.TrimSpace(match[3]), of: namedTypes[modifier]}
			}
		}
	}
	return remarks
}

// readComment takes from the lines of a comment what describes a key.
func readComment(lines []string, key string) (r remark) {
	for i, line := range slices.Backward(lines) {
		if match := helmDocsComment.FindStringSubmatch(line); match != nil && match[1] == "" {
			// Only prose after commented-out YAML shows that the mark was that YAML's.
			rest, isAboutKey := proseOf(lines[i+1:], key)
			if isAboutKey || rest == "" {
				return remark{documented: strings.TrimSpace(match[3] + " " + rest), of: namedTypes[match[2]]}
			}
			return remark{plain: rest}
		}
	}
	r.plain, _ = proseOf(lines, key)
	return r
}

// proseOf leaves out commented-out YAML. If that sets another key and is no example, what stands above it is about that other key.
func proseOf(lines []string, key string) (text string, allAboutKey bool) {
	var prose []string
	var inYAML, inSchema, awaitsExample bool
	allAboutKey = true
	for _, line := range lines {
		trimmed := strings.TrimSpace(line)
		continuesYAML := inYAML && (indentOf(line) > 0 || strings.HasPrefix(trimmed, "- ") || strings.Trim(trimmed, "]},") == "")
		switch {
		case trimmed == "@schema":
			inSchema = !inSchema
		case inSchema, trimmed == "", continuesYAML, notProse.MatchString(trimmed):
		case startsExample.MatchString(trimmed):
			awaitsExample = true
		case isYAML(trimmed):
			if setsOtherKey(line, key) && !awaitsExample {
				prose, allAboutKey = nil, false
			}
			inYAML = true
		default:
			prose = append(prose, strings.TrimPrefix(trimmed, "# "))
			inYAML, awaitsExample = false, strings.HasSuffix(trimmed, ":")
		}
	}
	return strings.TrimSuffix(strings.Join(prose, " "), ":"), allAboutKey
}

func isYAML(text string) bool { return mappingLine.MatchString(text) && !label.MatchString(text) }

func setsOtherKey(line, key string) bool {
	match := mappingLine.FindStringSubmatch(line)
	return match != nil && match[1] != key && !strings.HasPrefix(line, "- ")
}
