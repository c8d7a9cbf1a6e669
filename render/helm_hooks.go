package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/templet-io/templet/internal/object"
)

// chartHook is a hook as either Helm version reads it.
type chartHook struct {
	chartFile
	kind, objectName string
	weight           int
	events, policies []string
}

func texts[T ~string](values []T) (converted []string) {
	for _, value := range values {
		converted = append(converted, string(value))
	}
	return converted
}

// canRun is false for a test or a rollback hook. Going back to older inputs is an upgrade.
func (h chartHook) canRun() bool {
	return slices.ContainsFunc(h.events, func(event string) bool {
		return slices.Contains([]string{object.PreInstall, object.PostInstall, object.PreUpgrade, object.PostUpgrade, object.PreDelete, object.PostDelete}, event)
	})
}

// addHooks adds the hooks that are to run, in Helm's order, and names those that are left out.
func (s *objectStream) addHooks(hooks []chartHook, run bool) (skipped []string, err error) {
	// Helm has sorted them by kind, which settles a tie.
	slices.SortStableFunc(hooks, func(a, b chartHook) int {
		return cmp.Or(cmp.Compare(a.weight, b.weight), cmp.Compare(a.objectName, b.objectName))
	})
	for _, hook := range hooks {
		if !run {
			skipped = append(skipped, hook.kind+" "+hook.objectName)
		}
		if !run || !hook.canRun() {
			continue
		}
		first := len(s.objects)
		if err := s.addChartFile(hook.chartFile); err != nil {
			return nil, fmt.Errorf("hook %w", err)
		}
		for i := first; i < len(s.objects); i++ {
			s.objects[i].Hook = &object.Hook{
				Events: hook.events, Order: i,
				DeleteBeforeCreation: len(hook.policies) == 0 || slices.Contains(hook.policies, "before-hook-creation"),
				DeleteOnSuccess:      slices.Contains(hook.policies, "hook-succeeded"),
				DeleteOnFailure:      slices.Contains(hook.policies, "hook-failed"),
			}
		}
	}
	slices.Sort(skipped)
	return slices.Compact(skipped), nil
}
