// Package charttest packs Helm charts, and serves them on loopback for tests.
package charttest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// Pack packs a chart from its files, keyed by paths such as "Chart.yaml" and
// "templates/service.yaml". It does not check them, so that it can pack a broken chart.
func Pack(t testing.TB, files map[string]string) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	check(t, err)
	packed := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		check(t, packed.WriteHeader(&tar.Header{Name: path.Join("chart", name), Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := packed.Write([]byte(files[name]))
		check(t, err)
	}
	check(t, packed.Close())
	check(t, zipped.Close())
	return archive.Bytes()
}

// PackDir packs the chart in a directory.
func PackDir(t testing.TB, directory string) []byte {
	t.Helper()
	root, files := os.DirFS(directory), map[string]string{}
	check(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(root, name)
		files[name] = string(text)
		return err
	}))
	return Pack(t, files)
}

// ChartYAML returns the shortest valid Chart.yaml.
func ChartYAML(name, version string) string {
	return "apiVersion: v2\nname: " + name + "\nversion: " + version + "\n"
}

type metadata struct {
	APIVersion string `json:"apiVersion" yaml:"apiVersion"`
	Name       string `json:"name" yaml:"name"`
	Version    string `json:"version" yaml:"version"`
}

func readMetadata(t testing.TB, archive []byte) (chart metadata) {
	t.Helper()
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	check(t, err)
	for files := tar.NewReader(unzipped); ; {
		file, err := files.Next()
		if err != nil {
			t.Fatalf("looking for Chart.yaml: %v", err)
		}
		if _, name, _ := strings.Cut(file.Name, "/"); name == "Chart.yaml" {
			check(t, yaml.NewDecoder(files).Decode(&chart))
			return chart
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
