package report

import (
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/events"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// describeHook says what the hooks of an event are waiting for.
func describeHook(outcome *plan.Outcome) string {
	wait := outcome.Hook
	hook := fmt.Sprintf("the %s hook %s", wait.Event, wait.Ref)
	switch {
	case wait.Final:
		return fmt.Sprintf("%s has failed (%s), and runs again when the inputs change", hook, wait.Failure)
	case wait.Failure != "":
		return fmt.Sprintf("%s has failed (%s); delete it, or change the inputs, to run it again", hook, wait.Failure)
	case wait.Earlier != object.Ref{}:
		return fmt.Sprintf("%s waits for %s, a hook of earlier inputs that is still running", hook, wait.Earlier)
	case len(outcome.Unready) > 0:
		return fmt.Sprintf("%s waits for these to be healthy: %s", hook, events.SomeOf(unreadyRefs(outcome)))
	}
	return "waiting for " + hook
}

func unreadyRefs(outcome *plan.Outcome) (refs []object.Ref) {
	for _, one := range outcome.Unready {
		refs = append(refs, one.Ref)
	}
	return refs
}

// HookRun returns the event that a status has under way.
func HookRun(hooks *api.HookStatus, inputsDigest string) plan.HookRun {
	if hooks == nil || hooks.Event == "" {
		return plan.HookRun{}
	}
	return plan.HookRun{Event: hooks.Event, ID: fmt.Sprintf("%s-%d-%s", hooks.Event, hooks.Revision, engine.ShortDigest(inputsDigest))}
}
