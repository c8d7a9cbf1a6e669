package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"

	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// oddNames are each valid for some kinds, and not for others.
var oddNames = []string{"1st", "a.b", "Upper", "a:b", "a_b", "a%b", strings.Repeat("a", 53), strings.Repeat("a", 64), strings.Repeat("a", 254)}

// agreeOnBuiltInKinds spoils valid objects in one place at a time. Whatever the server accepts must pass,
// and what it refuses for a name, or for the very field that was taken away, must not.
func (s scenario) agreeOnBuiltInKinds() {
	text, err := os.ReadFile(filepath.Join("testdata", "builtin-kinds.yaml"))
	s.must(err)
	objects, err := cluster.Parse(s.expand(string(text)))
	s.must(err)
	served, err := discovery.NewDiscoveryClientForConfigOrDie(suite.admin.Config).ServerVersion()
	s.must(err)
	release := version.MustParseGeneric(served.GitVersion)
	// Only with this account does the server admit a Pod.
	s.get("ServiceAccount default")

	for _, valid := range objects {
		client, err := s.client.For(valid.GroupVersionKind(), s.ns)
		s.must(err)
		compare := func(what string, u *unstructured.Unstructured, mustFail func(serverErr error) bool) {
			_, serverErr := client.Create(s.Context(), u, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: "Strict"})
			refusals := append(admission.CheckBuiltIn(u), admission.CheckRules(u, release)...)
			if serverErr == nil && len(refusals) > 0 || serverErr != nil && len(refusals) == 0 && mustFail(serverErr) {
				s.Errorf("%s %s: the server says %v, and validate says %v", u.GetKind(), what, serverErr, refusals)
			}
		}
		always := func(error) bool { return true }
		compare("as it is", valid, always)
		for _, name := range oddNames {
			renamed := valid.DeepCopy()
			renamed.SetName(name)
			compare("named "+name, renamed, always)
		}
		eachMember("", valid.Object, func(path string, parent map[string]any, key string) {
			if slices.Contains([]string{"apiVersion", "kind", "metadata", "metadata.name"}, path) {
				return
			}
			value := parent[key]
			delete(parent, key)
			compare("without "+path, valid, func(err error) bool { return isRequired(err, path) })
			if key == "name" {
				parent[key] = "Odd_Name"
				compare("with an odd "+path, valid, func(error) bool { return false })
			}
			parent[key] = value
		})
	}
}

func isRequired(err error, path string) bool {
	return apierrors.IsInvalid(err) && strings.Contains(err.Error(), path+": Required value")
}

// eachMember visits the members of every mapping in a value, at any depth.
func eachMember(at string, value any, visit func(path string, parent map[string]any, key string)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			path := strings.TrimPrefix(at+"."+key, ".")
			visit(path, value, key)
			eachMember(path, value[key], visit)
		}
	case []any:
		for i, item := range value {
			eachMember(fmt.Sprintf("%s[%d]", at, i), item, visit)
		}
	}
}
