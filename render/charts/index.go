package charts

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxIndexBytes = 256 << 20
	// maxParsedBytes is the most text that a parser is given at once. Parsed YAML
	// takes tens of times its size, and public indexes run to tens of MiB.
	maxParsedBytes = 512 << 10

	errBadIndex      = fault("it is not a chart repository's index")
	errNoSuchChart   = fault("it does not list this chart")
	errNoSuchVersion = fault("it does not list this version of the chart")
	errEntryTooLarge = fault("an entry is larger than the limit of 512 KiB")
)

var jsonStart = regexp.MustCompile(`^\s*\{\s*"`)

// indexEntry is one version of a chart in an index.
type indexEntry struct {
	Version string   `json:"version" yaml:"version"`
	Digest  string   `json:"digest" yaml:"digest"`
	URLs    []string `json:"urls" yaml:"urls"`
}

// search is offered the entries of one chart, and keeps the best.
type search struct {
	name, version string
	chartListed   bool
	found         *indexEntry
}

func (s *search) offer(entry indexEntry) {
	s.chartListed = true
	if !s.done() && (entry.Version == s.version || s.found == nil && entry.Version == otherSpelling(s.version)) {
		s.found = &entry
	}
}

func (s *search) done() bool { return s.found != nil && s.found.Version == s.version }

// otherSpelling adds a version's "v", or removes it.
func otherSpelling(version string) string {
	if bare, prefixed := strings.CutPrefix(version, "v"); prefixed {
		return bare
	}
	return "v" + version
}

func findInIndex(body io.Reader, name, version string) (indexEntry, error) {
	s := &search{name: name, version: version}
	err := s.read(&cappedReader{Reader: body, left: maxIndexBytes,
		exceeded: fault(fmt.Sprintf("it is larger than the limit of %d MiB", maxIndexBytes>>20))})
	switch {
	case err != nil:
		return indexEntry{}, err
	case s.found != nil:
		return *s.found, nil
	case s.chartListed:
		return indexEntry{}, errNoSuchVersion
	}
	return indexEntry{}, errNoSuchChart
}

func (s *search) read(body io.Reader) error {
	head, err := io.ReadAll(io.LimitReader(body, maxParsedBytes+1))
	if err != nil {
		return err
	}
	whole := len(head) <= maxParsedBytes
	head = bytes.TrimPrefix(head, []byte("\uFEFF"))
	text := io.MultiReader(bytes.NewReader(head), body)
	switch {
	case jsonStart.Match(head):
		return s.scanJSON(text)
	case whole:
		return s.parseYAML(head)
	}
	return s.scanYAML(text)
}

func (s *search) parseYAML(text []byte) error {
	var index struct {
		Entries map[string][]indexEntry `yaml:"entries"`
	}
	// As in Helm, a malformed entry does not spoil the others.
	if _ = yaml.Unmarshal(text, &index); index.Entries == nil {
		return errBadIndex
	}
	for _, entry := range index.Entries[s.name] {
		s.offer(entry)
	}
	return nil
}

// cappedReader fails at its limit, where an io.LimitedReader would seem to end.
type cappedReader struct {
	io.Reader
	left     int
	exceeded error
}

func (r *cappedReader) Read(buffer []byte) (int, error) {
	if r.left <= 0 {
		return 0, r.exceeded
	}
	count, err := r.Reader.Read(buffer[:min(len(buffer), r.left)])
	r.left -= count
	return count, err
}
