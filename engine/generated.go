package engine

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/resolve"
)

// AnnotationSalt holds Generated.Salt, on the Secret that has the values.
const AnnotationSalt = api.Group + "/salt"

// Generated holds an instance's generated values. One that is not there gets a stand-in.
type Generated struct {
	Values map[string]string
	// Salt takes the place of a Secret's UID in digests, and unlike that survives a restore.
	Salt string
}

// Value gives no salt for a value that is too long to guess, so that restoring its key alone changes no digest.
func (g Generated) Value(definition api.ParameterDefinition) (value, salt string) {
	const unguessable = 16
	if value, _ = resolve.Stored(g.Values, definition); len(value) >= unguessable {
		return value, ""
	}
	return value, g.Salt
}

// GeneratedSecret names the Secret that holds an instance's generated values.
func GeneratedSecret(instance *api.TemplateInstance) object.Ref {
	suffix := "-templet-generated"
	if kind := object.KeyOf(instance).Kind; kind != "" {
		// The hash tells two groups' kinds apart. No TemplateInstance's Secret ends this way.
		sum := sha256.Sum256([]byte(kind))
		suffix += fmt.Sprintf("-%s-%x", strings.ToLower(instance.Kind), sum[:3])
	}
	return object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: instance.Namespace, Name: withSuffix(instance.Name, suffix)}
}

// withSuffix shortens a name that has no room for the suffix.
func withSuffix(name, suffix string) string {
	const hashBytes = 5
	if room := validation.DNS1123SubdomainMaxLength - len(suffix); len(name) > room {
		sum := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%s-%x", strings.TrimRight(name[:room-2*hashBytes-1], ".-"), sum[:hashBytes])
	}
	return name + suffix
}

// generates returns the parameters that take a generated value in an instance.
func (t *Template) generates(instance *api.TemplateInstance) (definitions []api.ParameterDefinition) {
	for _, definition := range t.Spec.Parameters {
		if definition.Generate != nil && resolve.OverrideOf(definition, instance) == nil {
			definitions = append(definitions, definition)
		}
	}
	return definitions
}
