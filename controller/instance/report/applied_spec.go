package report

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// SpecDigest gives status.appliedSpec: what of the instance, and what of its Template, decides the render.
func SpecDigest(instance *api.TemplateInstance, template *engine.Template) string {
	return shortDigest(engine.TemplateKey(instance).String(), instance.Spec.Parameters) + "." + template.SourceDigest
}

func shortDigest(parts ...any) string {
	sum := sha256.Sum256([]byte(jsonvalue.Text(parts)))
	return base64.RawURLEncoding.EncodeToString(sum[:4])
}

// changedSince says what a frozen instance is missing, or "".
func changedSince(applied, current string) string {
	appliedSpec, appliedTemplate, _ := strings.Cut(applied, ".")
	spec, template, _ := strings.Cut(current, ".")
	switch {
	case appliedSpec != spec && appliedTemplate != template:
		return "its spec and its Template have changed since"
	case appliedSpec != spec:
		return "its spec has changed since"
	case appliedTemplate != template:
		return "its Template has changed since"
	}
	return ""
}
