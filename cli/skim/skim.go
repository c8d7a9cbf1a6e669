// Package skim reads from a template's text which objects it may give, in all of its branches and without running it.
package skim

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/external"
)

// Choices has all the values of each parameter that can have only a few.
type Choices map[string][]string

// Field is each text that a field may be. It is nil if that may be anything, or cannot be told.
type Field []string

// Document is one object, or those that take its place in other branches.
type Document struct {
	APIVersion, Kind, Name Field
	// RoleKind and RoleName are those of a binding's roleRef.
	RoleKind, RoleName Field
}

// Findings are those of one text.
type Findings struct {
	Documents []Document
	// Lookups lack the apiVersion or the kind unless that is a literal. Only those of a list are sure to have no name.
	Lookups []external.Lookup
}

var separator = regexp.MustCompile(`(?m)^---`)

// Text skims a template, and those that it defines. One that cannot be parsed gives nothing.
func Text(source string, choices Choices) (found Findings) {
	main, trees := parse.New(""), map[string]*parse.Tree{}
	main.Mode = parse.SkipFuncCheck
	if _, err := main.Parse(source, "", "", trees); err != nil {
		return found
	}
	f := &flattener{source: source, choices: choices}
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		for _, text := range separator.Split(f.list(trees[name].Root), -1) {
			top := membersOf(text)
			// What is defined may be a part of an object that has a kind too, such as a subject.
			isObject := len(top["kind"]) > 0 && (name == "" || len(top["metadata"]) > 0)
			if mayBeObject := name == "" && strings.Contains(text, filled); isObject || mayBeObject {
				found.Documents = append(found.Documents, f.document(top))
			}
		}
	}
	found.Lookups = f.lookups
	return found
}

func (f *flattener) document(top members) Document {
	return Document{
		APIVersion: f.field(top["apiVersion"]), Kind: f.field(top["kind"]), Name: f.field(top["metadata"], "name"),
		RoleKind: f.field(top["roleRef"], "kind"), RoleName: f.field(top["roleRef"], "name"),
	}
}

// field follows a path from each of the values that a key has.
func (f *flattener) field(values []*yaml.Node, path ...string) (texts Field) {
	for _, value := range values {
		var found Field
		switch {
		case len(path) > 0:
			found = f.field(members{}.add(value)[path[0]], path[1:]...)
		case value != nil && value.Kind == yaml.ScalarNode && value.Value != "":
			found = f.expand(value.Value)
		}
		if found == nil {
			return nil
		}
		for _, text := range found {
			// The branches within a line have not been read as YAML.
			texts = append(texts, strings.Trim(text, ` "'`))
		}
	}
	return texts
}

// members has several values for a key that several branches give. One that is no YAML is nil.
type members map[string][]*yaml.Node

func (m members) add(mapping *yaml.Node) members {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		key := mapping.Content[i].Value
		m[key] = append(m[key], mapping.Content[i+1])
	}
	return m
}

var (
	firstLine = regexp.MustCompile(`(?m)^( *)([^\s#])`)
	keyLine   = regexp.MustCompile(`^["']?(\w+)["']? *:`)
)

// membersOf parses each key of a document by itself, since its branches together may be no YAML.
func membersOf(document string) members {
	found, first := members{}, firstLine.FindStringSubmatch(document)
	if first == nil {
		return found
	}
	if first[2] == "{" {
		return found.add(parsed(document))
	}
	var parts [][]string
	for line := range strings.Lines(document) {
		if line = strings.TrimPrefix(line, first[1]); keyLine.MatchString(line) {
			parts = append(parts, []string{line})
		} else if last := len(parts) - 1; last >= 0 {
			parts[last] = append(parts[last], line)
		}
	}
	for _, lines := range parts {
		if mapping := parsed(strings.Join(lines, "")); mapping != nil {
			found.add(mapping)
		} else {
			key := keyLine.FindStringSubmatch(lines[0])[1]
			found[key] = append(found[key], nil)
		}
	}
	return found
}

// parsed allows a key twice, since it decodes nothing.
func parsed(text string) *yaml.Node {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil || len(root.Content) == 0 {
		return nil
	}
	return root.Content[0]
}
