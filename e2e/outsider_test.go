package e2e

import (
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/types"
)

// operations sends the operations of a JSON patch, which can reach into a list.
func (s scenario) operations(object, operations string) {
	s.Helper()
	s.must(s.tryEdit(object, types.JSONPatchType, "["+operations+"]"))
}

// swapFirstTwo is the operation that reorders a list and changes none of its items.
func swapFirstTwo(list string) string {
	return "{op: move, from: " + list + "/1, path: " + list + "/0}"
}

func (s scenario) clearManagers(object string) {
	s.Helper()
	s.patch(object, "{metadata: {managedFields: [{}]}}")
}

// runKubectl runs kubectl in the scenario's namespace.
func (s scenario) runKubectl(args ...string) {
	s.Helper()
	_, err := s.client.Kubectl(append(args, "--namespace", s.ns)...)
	s.must(err)
}

// kubectlWith gives the text to a kubectl command as a file.
func (s scenario) kubectlWith(text string, args ...string) {
	s.Helper()
	file := filepath.Join(s.TempDir(), "objects.yaml")
	s.must(os.WriteFile(file, []byte(s.expand(text)), 0o600))
	s.runKubectl(append(args, "--validate=false", "--filename", file)...)
}

func (s scenario) breakingGlass() scenario {
	s.Helper()
	return s.as("responder", "system:masters", "templet:break-glass")
}
