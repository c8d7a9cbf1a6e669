package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// RefusedLookupError is the failure of a render whose lookup may not look. It wraps a *render.Error unless a grant would cure it.
type RefusedLookupError struct{ cause error }

func (e *RefusedLookupError) Error() string { return e.cause.Error() }

func (e *RefusedLookupError) Unwrap() error { return e.cause }

// IsRefusedLookup reports whether an error is a RefusedLookupError.
func IsRefusedLookup(err error) bool {
	_, refused := errors.AsType[*RefusedLookupError](err)
	return refused
}

// outOfReach refuses a tenant's lookup outside its namespace.
func outOfReach(ref object.Ref, home string) external.Refusal {
	return external.Refusal{Target: external.Lookup(ref), Reason: fmt.Sprintf(
		"a tenant may not look outside its own namespace, except by name at an object that it renders; "+
			"look in namespace %[1]s, or add %[1]s to --trusted-namespaces", home)}
}

func (in *Inputs) noteRefusal(query external.Lookup, refusal external.Refusal) {
	if in.input.Answers.Refusals == nil {
		in.input.Answers.Refusals = map[external.Lookup]external.Refusal{}
	}
	in.input.Answers.Refusals[query] = refusal
}

// checkRefusals takes the last round of a render, and returns its failure. Only that round counts, because
// an earlier one may have taken a branch for want of an answer.
//
// For example, a tenant's chart looks up Secret other/tls to keep its key, and renders that Secret. The lookup
// is refused at first, but the Secret is the instance's own, so to find nothing was the right answer.
func (in *Inputs) checkRefusals(result render.Result, failure error) error {
	own, final := errors.AsType[*render.Error](failure)
	if failure != nil && (!final || own.Limit) {
		return failure
	}
	for _, query := range slices.Concat(result.Requests.Answered, result.Requests.Lookups) {
		refusal, refused := in.input.Answers.Refusals[query]
		target := object.Ref(refusal.Target)
		if !refused || in.gives(result.Objects, target) {
			continue
		}
		message := fmt.Sprintf("looking up %s: %s", describeTarget(target), refusal.Reason)
		if _, paused := AwaitedValue(result.Read); paused && target.Name != "" {
			message += "; if the object is rendered below a call of output, look it up below that call too"
		}
		if failure != nil {
			// It may be why the render did not get as far as the object.
			message += "; with nothing found, the render fails: " + failure.Error()
		}
		// A name may be made from a Secret.
		if message = in.Redactor.Text(message); refusal.ByServer {
			return &RefusedLookupError{errors.New(message)}
		}
		return &RefusedLookupError{&render.Error{Message: message}}
	}
	return failure
}

// gives reports whether a lookup names one of the objects, which have their namespaces as written.
func (in *Inputs) gives(objects []object.Rendered, lookup object.Ref) bool {
	return lookup.Name != "" && slices.ContainsFunc(objects, func(rendered object.Rendered) bool {
		rendered.Namespace = cmp.Or(rendered.Namespace, in.input.Instance.Namespace)
		return Asks(lookup, rendered.Ref)
	})
}

func describeTarget(target object.Ref) string {
	switch {
	case target.Name != "":
		return target.String()
	case target.Namespace != "":
		return fmt.Sprintf("every %s in namespace %s", target.Kind, target.Namespace)
	}
	return fmt.Sprintf("every %s in the cluster", target.Kind)
}
