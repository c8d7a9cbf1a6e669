package madeup

import (
	"regexp"
	"slices"
	"strings"
)

// Shape is what a template reads of a value: some of its keys, or each of its items.
type Shape struct {
	Fields map[string]*Shape
	Each   *Shape
	// Encoded is set if it is printed as YAML or JSON, and so is likely to be a map or a list.
	Encoded bool
}

const (
	// maxWord is the longest name of a port, which is the shortest limit on any name.
	maxWord = 15
	// maxTexts leaves room for the common ones.
	maxTexts = 2
)

var (
	notInWord = regexp.MustCompile(`[^a-z0-9]`)
	// templateAction does not know that a string may hold braces. A wrong hint costs nothing but a try.
	templateAction = regexp.MustCompile(`(?s)\{\{-?\s*(.*?)\s*-?\}\}`)
	opensBlock     = regexp.MustCompile(`^(if|range|with|define|block)\b`)
	// binding finds an action that gives a path to the dot or to a variable.
	binding = regexp.MustCompile(`^(range\s+|with\s+)?(?:(?:\$\w+\s*,\s*)?(\$\w+)\s*:?=\s*)?(\$?\w*(?:\.\w+)*|\.)(?:\s*\|\s*default\b.*)?$`)
	path    = regexp.MustCompile(`(?:^|[\s(|])(?:(?:index|get)\s+(\$?\w*(?:\.\w+)+)\s+"([^"]+)"|((?:\$\w*)?(?:\.\w+)+))`)
	compare = regexp.MustCompile(`\b(eq|ne|lt|le|gt|ge|has|hasPrefix|hasSuffix|contains)\b`)
	// encoding finds the path that is given to toYaml or toJson, or is piped there.
	encoding = regexp.MustCompile(`[tT]o(?:Yaml|\w*Json)\s+([$.][\w.]*)|([$.][\w.]*)\s*\|\s*\w*[tT]o(?:Yaml|\w*Json)\b`)
)

// HintsIn reads from a template's text how it uses a parameter. The word differs from that of other parameters, and suits any name.
func HintsIn(source, parameter string) Hints {
	word := "my" + notInWord.ReplaceAllString(strings.ToLower(parameter), "")
	hints := Hints{Word: word[:min(len(word), maxWord)], Shape: &Shape{}}
	root := &Shape{Fields: map[string]*Shape{"parameters": {Fields: map[string]*Shape{parameter: hints.Shape}}}}
	r := &reading{dots: []*Shape{root}, variables: map[string]*Shape{"$": root}}
	for _, match := range templateAction.FindAllStringSubmatch(source, -1) {
		if slices.Contains(r.read(match[1]), hints.Shape) && compare.MatchString(match[1]) {
			hints.Texts = append(hints.Texts, literalsIn(match[1])...)
		}
	}
	hints.Texts = hints.Texts[:min(len(hints.Texts), maxTexts)]
	return hints
}

// reading follows the dot and the variables through a template's actions.
type reading struct {
	dots      []*Shape
	variables map[string]*Shape
}

// read returns what the paths of an action lead to.
func (r *reading) read(action string) (used []*Shape) {
	for _, match := range path.FindAllStringSubmatch(action, -1) {
		if match[3] != "" {
			used = append(used, r.follow(match[3]))
		} else {
			used = append(used, r.follow(match[1]).field(match[2]))
		}
	}
	for _, match := range encoding.FindAllStringSubmatch(action, -1) {
		r.follow(match[1] + match[2]).Encoded = true
	}
	bound, dot := &Shape{}, r.dots[len(r.dots)-1]
	if match := binding.FindStringSubmatch(action); match != nil {
		if bound = r.follow(match[3]); strings.HasPrefix(action, "range") {
			bound = bound.each()
		}
		if match[2] != "" {
			r.variables[match[2]] = bound
		}
	}
	switch keyword := opensBlock.FindString(action); {
	case keyword == "range" || keyword == "with":
		r.dots = append(r.dots, bound)
	case keyword != "":
		r.dots = append(r.dots, dot)
	case action == "end" && len(r.dots) > 1:
		r.dots = r.dots[:len(r.dots)-1]
	}
	return used
}

func (r *reading) follow(path string) *Shape {
	steps := strings.Split(strings.TrimSuffix(path, "."), ".")
	at := r.dots[len(r.dots)-1]
	if steps[0] != "" {
		if at = r.variables[steps[0]]; at == nil {
			return &Shape{}
		}
	}
	for _, step := range steps[1:] {
		at = at.field(step)
	}
	return at
}

func (s *Shape) field(name string) *Shape {
	if s.Fields == nil {
		s.Fields = map[string]*Shape{}
	}
	if s.Fields[name] == nil {
		s.Fields[name] = &Shape{}
	}
	return s.Fields[name]
}

func (s *Shape) each() *Shape {
	if s.Each == nil {
		s.Each = &Shape{}
	}
	return s.Each
}
