// Package yamltest lets a test write its values as YAML.
package yamltest

import (
	"testing"

	"sigs.k8s.io/yaml"
)

// Parse fails the test on an unknown or repeated key, so that a typo cannot empty a case.
func Parse[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}
