package resolve

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func TestCheckNamespace(t *testing.T) {
	const selector = "selector: {matchLabels: {tier: gold}}"
	for targets, want := range map[string]string{
		"null":                                  "own",
		"{}":                                    "own",
		"explicit: {}":                          "",
		"explicit: {allow: {literal: []}}":      "",
		"explicit: {allow: {literal: [plain]}}": "plain",
		"explicit: {deny: {literal: [own]}}":    "plain gold gold2",
		"explicit: {deny: {literal: ['*']}}":    "",
		"selector: {}":                          "own plain gold gold2",
		selector:                                "gold gold2",
		"explicit: {allow: {literal: ['*']}, deny: {literal: [gold]}}": "own plain gold2",
		"explicit: {allow: {literal: [plain]}}\n" + selector:           "plain gold gold2",
		"explicit: {deny: {literal: [gold]}}\n" + selector:             "gold2",
		"selector: {matchExpressions: [{key: a, operator: Wrong}]}":    "",
	} {
		template := &api.Template{Spec: api.TemplateSpec{TargetNamespaces: yamltest.Parse[*api.TargetNamespaces](t, targets)}}
		template.Namespace = "own"
		var allowed []string
		for _, namespace := range []string{"own", "plain", "gold", "gold2"} {
			if err := CheckNamespace(template, namespace, map[string]string{"tier": strings.TrimSuffix(namespace, "2")}); err == nil {
				allowed = append(allowed, namespace)
			} else if !strings.Contains(err.Error(), "spec.targetNamespaces") {
				t.Errorf("%s: the refusal does not say where to look: %v", targets, err)
			}
		}
		if got := strings.Join(allowed, " "); got != want {
			t.Errorf("%s allows %q, want %q", targets, got, want)
		}
	}
}
