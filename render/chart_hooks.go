package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render/helm"
)

// canRun is false for a test, which only "helm test" runs.
func canRun(hook helm.Hook) bool {
	return slices.ContainsFunc(hook.Events, func(event string) bool { return event != "test" })
}

// addHooks adds the hooks that are to run, in Helm's order, and names those that are left out.
func (s *objectStream) addHooks(hooks []helm.Hook, chart *helm.Chart) (skipped []string, err error) {
	run := chart.RunHooks
	// The API server would draw the suffix. This one is new for each revision too, but is known before the hook is created.
	s.nameSuffix = func() string {
		sum := sha256.Sum256(fmt.Append(nil, chart.ReleaseName, " ", chart.Revision, len(s.objects)))
		return hex.EncodeToString(sum[:])[:suffixLength]
	}
	// Helm has sorted them by kind, which settles a tie.
	slices.SortStableFunc(hooks, func(a, b helm.Hook) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.ObjectName, b.ObjectName))
	})
	for _, hook := range hooks {
		if !run {
			skipped = append(skipped, hook.Kind+" "+hook.ObjectName)
		}
		if !run || !canRun(hook) {
			continue
		}
		first := len(s.objects)
		if err := s.addChartFile(hook.File); err != nil {
			return nil, fmt.Errorf("hook %w", err)
		}
		for i := first; i < len(s.objects); i++ {
			s.objects[i].Hook = &object.Hook{
				Events: hook.Events, Order: i,
				DeleteBeforeCreation: len(hook.Policies) == 0 || slices.Contains(hook.Policies, "before-hook-creation"),
				DeleteOnSuccess:      slices.Contains(hook.Policies, object.HookSucceeded),
				DeleteOnFailure:      slices.Contains(hook.Policies, "hook-failed"),
			}
		}
	}
	slices.Sort(skipped)
	return slices.Compact(skipped), nil
}

// As the API server does, generateName adds five characters and keeps the name within 63.
const suffixLength, maxPrefixLength = 5, 58

func generateName(fields map[string]any, suffix string) {
	metadata, _ := fields["metadata"].(map[string]any)
	if prefix, _ := metadata["generateName"].(string); prefix != "" && metadata["name"] == nil {
		metadata["name"] = prefix[:min(len(prefix), maxPrefixLength)] + suffix
	}
}
