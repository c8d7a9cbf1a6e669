// Package localcharts reads the Helm charts in a command's input, so that a render needs no repository.
package localcharts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/templet-io/templet/cli/manifestfiles"
)

// Set holds packed charts. The nil Set holds none.
type Set map[id]packed

// id has the version without a "v", which a repository's index takes either way too.
type id struct{ name, version string }

func idOf(name, version string) id { return id{name: name, version: strings.TrimPrefix(version, "v")} }

type packed struct {
	path    string
	archive []byte
}

// Load reads chart folders and archives as Helm does, so .helmignore counts.
func Load(paths []string) (charts Set, problems manifestfiles.Problems) {
	charts = Set{}
	for _, path := range paths {
		if err := charts.add(path); err != nil {
			problems = append(problems, manifestfiles.Failed(path, err))
		}
	}
	return charts, problems
}

func (s Set) add(path string) error {
	loaded, err := loader.Load(path)
	if err != nil {
		return err
	}
	archive, err := pack(loaded)
	if err != nil {
		return err
	}
	key := idOf(loaded.Name(), loaded.Metadata.Version)
	if other, taken := s[key]; taken && !bytes.Equal(other.archive, archive) {
		return fmt.Errorf("the chart %s %s is also at %s, and the two differ: keep one", key.name, key.version, other.path)
	}
	s[key] = packed{path: path, archive: archive}
	return nil
}

func pack(loaded *chart.Chart) ([]byte, error) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, file := range loaded.Raw {
		data := withUnixLineEnds(file.Data)
		if err := files.WriteHeader(&tar.Header{Name: path.Join("chart", file.Name), Mode: 0o644, Size: int64(len(data))}); err != nil {
			return nil, err
		}
		if _, err := files.Write(data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(files.Close(), zipped.Close())
	return archive.Bytes(), err
}

// withUnixLineEnds undoes a checkout on Windows, which would change each checksum that a chart takes of its own files.
func withUnixLineEnds(data []byte) []byte {
	if isText := utf8.Valid(data) && !bytes.Contains(data, []byte{0}); isText {
		return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return data
}

// Archive returns a packed chart, or nil.
func (s Set) Archive(name, version string) []byte { return s[idOf(name, version)].archive }
