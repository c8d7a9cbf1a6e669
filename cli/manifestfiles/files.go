// Package manifestfiles reads Kubernetes objects from files as people save them, and
// remembers the line of every field.
package manifestfiles

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	stdinPath = "-"
	stdinName = "<stdin>"
)

// Input is what some paths hold.
type Input struct {
	Documents []*Document
	// Charts are the paths of Helm charts: folders with a Chart.yaml, and archives that were named.
	Charts   []string
	Problems Problems
}

// Read is Search for a command that takes no chart.
func Read(paths []string, stdin io.Reader) ([]*Document, Problems) {
	in := Search(paths, stdin, nil)
	for _, chart := range in.Charts {
		in.Problems = append(in.Problems, Position{File: chart}.Warnf("the chart is ignored, since this command pulls charts from their repositories"))
	}
	return in.Documents, in.Problems
}

// Search returns what is in files, folders and, for "-", standard input. It goes on after a problem, so
// that one run reports them all. LeaveOut, unless it is nil, picks the files to pass over in a folder.
func Search(paths []string, stdin io.Reader, leaveOut func(path string) bool) Input {
	r := &reader{seen: map[string]bool{}, leaveOut: leaveOut}
	for _, path := range paths {
		if path == stdinPath {
			r.file(stdinName, func(string) ([]byte, error) { return io.ReadAll(stdin) })
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.folder(path)
		} else if strings.EqualFold(filepath.Ext(path), ".tgz") {
			r.charts = append(r.charts, filepath.Clean(path))
		} else {
			r.file(filepath.Clean(path), os.ReadFile)
		}
	}
	return Input{Documents: r.documents, Charts: r.charts, Problems: r.problems}
}

type reader struct {
	seen      map[string]bool
	leaveOut  func(path string) bool
	documents []*Document
	charts    []string
	problems  Problems
}

// Listing is the paths in a folder, at every depth. It has no hidden name, and nothing from inside a chart.
type Listing struct {
	Manifests, Charts, Goldens []string
}

const goldenExtension = ".golden"

// GoldenOf returns the path of the file that makes a manifest a test case.
func GoldenOf(path string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + goldenExtension
}

// withoutCases keeps a test's stand-ins from clashing with the real objects. A folder of nothing but cases was named for them.
func (l Listing) withoutCases() []string {
	others := slices.DeleteFunc(slices.Clone(l.Manifests), func(path string) bool { return slices.Contains(l.Goldens, GoldenOf(path)) })
	if len(others) == 0 {
		return l.Manifests
	}
	return others
}

// List searches a folder.
func List(root string) (found Listing, problems Problems) {
	// The callback reports every error itself.
	_ = fs.WalkDir(os.DirFS(root), ".", func(relative string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, relative)
		switch {
		case err != nil:
			problems = append(problems, Failed(path, err))
		case relative != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
			if isChart(path) {
				found.Charts = append(found.Charts, path)
				return fs.SkipDir
			}
		case isManifest(entry.Name()):
			found.Manifests = append(found.Manifests, path)
		case filepath.Ext(path) == goldenExtension:
			found.Goldens = append(found.Goldens, path)
		}
		return nil
	})
	return found, problems
}

// isChart reads the names, since some file systems would take a Template's chart.yaml for Helm's file.
func isChart(folder string) bool {
	entries, _ := os.ReadDir(folder)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "Chart.yaml" })
}

func (r *reader) folder(root string) {
	found, problems := List(root)
	r.charts, r.problems = append(r.charts, found.Charts...), append(r.problems, problems...)
	for _, path := range found.withoutCases() {
		if r.leaveOut == nil || !r.leaveOut(path) {
			r.file(path, os.ReadFile)
		}
	}
	if len(found.Manifests)+len(found.Charts) == 0 {
		r.problems = append(r.problems, Position{File: root}.Errorf("the folder holds no .yaml, .yml or .json file"))
	}
}

func isManifest(name string) bool {
	name = strings.ToLower(name)
	extension := filepath.Ext(name)
	return slices.Contains([]string{".yaml", ".yml", ".json"}, extension) && name != "kustomization"+extension
}

func (r *reader) file(name string, read func(name string) ([]byte, error)) {
	if r.seen[name] {
		return
	}
	r.seen[name] = true
	data, err := read(name)
	if err != nil {
		r.problems = append(r.problems, Failed(name, err))
		return
	}
	r.parse(name, data)
}

// Failed returns the problem of a file that cannot be read or written.
func Failed(name string, err error) Problem {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Position{File: name}.Errorf("%v", err)
}
