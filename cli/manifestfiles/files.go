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

// Read returns the objects in files, folders and, for "-", standard input. It
// goes on after a problem, so that one run reports them all.
func Read(paths []string, stdin io.Reader) ([]*Document, Problems) {
	r := &reader{seen: map[string]bool{}}
	for _, path := range paths {
		if path == stdinPath {
			r.file(stdinName, func(string) ([]byte, error) { return io.ReadAll(stdin) })
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.folder(path)
		} else {
			r.file(filepath.Clean(path), os.ReadFile)
		}
	}
	return r.documents, r.problems
}

type reader struct {
	seen      map[string]bool
	documents []*Document
	problems  Problems
}

func (r *reader) folder(root string) {
	found := false
	// The callback reports every error itself.
	_ = fs.WalkDir(os.DirFS(root), ".", func(relative string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, relative)
		switch {
		case err != nil:
			r.unreadable(path, err)
		case relative != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && isManifest(entry.Name()):
			found = true
			r.file(path, os.ReadFile)
		}
		return nil
	})
	if !found {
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
		r.unreadable(name, err)
		return
	}
	r.parse(name, data)
}

func (r *reader) unreadable(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.problems = append(r.problems, Position{File: name}.Errorf("%v", err))
}
