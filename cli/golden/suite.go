// Package golden is the command test. It finds the cases in a folder, and holds what comes of each against its golden file.
package golden

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/templet-io/templet/cli/manifestfiles"
)

// Suite is the cases of one folder.
type Suite struct {
	// cases are paths, as the user spelt the folder.
	cases []string
	// isCase is by resolved path.
	isCase map[string]bool
}

// Find searches a folder at every depth. Inputs are the paths of the Templates: one that lies inside the folder holds no case.
func Find(folder string, inputs []string) (*Suite, manifestfiles.Problems) {
	at := manifestfiles.Position{File: folder}
	if info, err := os.Stat(folder); err != nil {
		return nil, manifestfiles.Problems{manifestfiles.Failed(folder, err)}
	} else if !info.IsDir() {
		return nil, manifestfiles.Problems{at.Errorf("it is not a folder: name the folder that holds the cases, and put -f before each file of Templates")}
	}
	found, problems := manifestfiles.List(folder)
	s, caseOf := &Suite{isCase: map[string]bool{}}, map[string]string{}
	for _, path := range found.Manifests {
		if slices.ContainsFunc(inputs, func(input string) bool { return holds(input, path) && !holds(input, folder) }) {
			continue
		}
		golden := manifestfiles.GoldenOf(path)
		if other, taken := caseOf[golden]; taken {
			problems = append(problems, manifestfiles.Position{File: path}.Errorf("it would share %s with %s: rename one", golden, other))
		}
		s.cases, s.isCase[resolved(path)], caseOf[golden] = append(s.cases, path), true, path
	}
	for _, path := range found.Goldens {
		if caseOf[path] == "" {
			problems = append(problems, manifestfiles.Position{File: path}.Errorf(
				"it has no case: add %s.yaml, or delete it", strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))))
		}
	}
	if len(s.cases) == 0 {
		problems = append(problems, at.Errorf("the folder holds no case: add a NAME.yaml with an instance, and run with --update"))
	}
	return s, problems
}

// IsCase reports whether a file is one of the cases. They may lie in the folder of the Templates, with no golden yet to tell them by.
func (s *Suite) IsCase(path string) bool { return s.isCase[resolved(path)] }

// holds reports whether a path is another, or lies below it.
func holds(outer, inner string) bool {
	relative, err := filepath.Rel(resolved(outer), resolved(inner))
	return err == nil && filepath.IsLocal(relative)
}

// resolved gives every spelling of a path one form. One that cannot be resolved is reported when it is read.
func resolved(path string) string {
	absolute, _ := filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(absolute); err == nil {
		return target
	}
	return absolute
}
