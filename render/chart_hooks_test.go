package render

import (
	"regexp"
	"testing"
)

func TestAHookWithOnlyAGenerateNameGetsANameForEachRevision(t *testing.T) {
	const hook = "---\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: migrate-, annotations: {helm.sh/hook: pre-upgrade}}}\n"
	archive := chartWith(t, map[string]string{"templates/hooks.yaml": hook + hook})
	helmVersions(t, func(t *testing.T, helm string) {
		names := map[string]bool{}
		for _, revision := range []int{2, 3, 2} {
			in := chartInput(helm, archive, "")
			in.Chart.RunHooks, in.Chart.Revision = true, revision
			_, result := chartMustRender(t, in)
			for _, rendered := range result.Objects {
				if names[rendered.Name] = true; !regexp.MustCompile(`^migrate-[0-9a-f]{5}$`).MatchString(rendered.Name) {
					t.Errorf("a hook is named %q", rendered.Name)
				}
			}
		}
		if len(names) != 4 {
			t.Errorf("two hooks in two revisions have the names %v", names)
		}
	})
}
