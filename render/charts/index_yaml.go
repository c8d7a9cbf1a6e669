package charts

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// scanYAML finds the chart's entries by their indentation and parses them one
// at a time, because no YAML library for Go reads a document as a stream. It
// needs the block style, which every tool that writes a large index uses.
func (s *search) scanYAML(text io.Reader) error {
	lines := newOutline(text)
	if !lines.seekKey("entries", -1) {
		return lines.errOr(errBadIndex)
	}
	if !lines.seekKey(s.name, lines.parent) {
		return lines.errOr(nil)
	}
	for depth := lines.indent; lines.isItem() && lines.indent == depth && !s.done(); {
		item, err := lines.block()
		if err != nil {
			return err
		}
		var entries []indexEntry
		// As in Helm, a malformed entry does not spoil the others.
		if yaml.Unmarshal(item, &entries) == nil && len(entries) == 1 {
			s.offer(entries[0])
		}
	}
	return lines.errOr(nil)
}

// outline is a cursor over the lines of block YAML that are not blank or comments.
type outline struct {
	scanner *bufio.Scanner
	// content is the current line after its indent, which is -1 at the end.
	content []byte
	indent  int
	// parent is the indent of the key that seekKey last found.
	parent int
}

func newOutline(text io.Reader) *outline {
	o := &outline{scanner: bufio.NewScanner(text)}
	o.scanner.Buffer(nil, maxParsedBytes)
	o.next()
	return o
}

func (o *outline) next() {
	for o.scanner.Scan() {
		line := o.scanner.Bytes()
		o.content = bytes.TrimLeft(line, " ")
		o.indent = len(line) - len(o.content)
		if len(bytes.TrimSpace(o.content)) > 0 && o.content[0] != '#' {
			return
		}
	}
	o.content, o.indent = nil, -1
}

// seekKey moves to the first line of a key's value, within the mapping that
// starts at the cursor and lies deeper than the given indent.
func (o *outline) seekKey(key string, outer int) bool {
	for depth := o.indent; o.indent > outer; o.next() {
		if o.indent != depth {
			continue
		}
		name, _, isKey := bytes.Cut(o.content, []byte(":"))
		if isKey && string(bytes.Trim(name, `"' `)) == key {
			o.parent = depth
			o.next()
			return true
		}
	}
	return false
}

func (o *outline) isItem() bool {
	return string(o.content) == "-" || bytes.HasPrefix(o.content, []byte("- "))
}

// block consumes the current line and the deeper ones that follow it.
func (o *outline) block() ([]byte, error) {
	var text []byte
	for depth := o.indent; text == nil || o.indent > depth; o.next() {
		if text = append(append(text, o.scanner.Bytes()...), '\n'); len(text) > maxParsedBytes {
			return nil, errEntryTooLarge
		}
	}
	return text, o.errOr(nil)
}

func (o *outline) errOr(otherwise error) error {
	switch err := o.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return errEntryTooLarge
	case err != nil:
		return err
	}
	return otherwise
}
