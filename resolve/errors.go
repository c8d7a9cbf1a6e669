package resolve

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// AccountError is a Reader's answer when it cannot act as the instance's
// ServiceAccount. No defaultValue covers it.
type AccountError struct {
	// Reason is api.ReasonServiceAccountNotFound or api.ReasonImpersonationNotPermitted.
	Reason  string
	Message string
}

func (e *AccountError) Error() string { return e.Message }

// sourceError is why a source gave no value.
type sourceError struct {
	reason  string
	message string
	// fallback is empty when no defaultValue may cover the failure.
	fallback                    string
	transient, noMatch, pending bool
}

func (e *sourceError) Error() string { return e.message }

func (e *sourceError) problem(parameter string) *Problem {
	problem := problemf(parameter, e.reason, "cannot be resolved: %s", e.message)
	problem.Transient, problem.NoMatch, problem.Pending = e.transient, e.noMatch, e.pending
	return problem
}

func notFoundf(format string, args ...any) *sourceError {
	return &sourceError{reason: api.ReasonParameterResolutionFailed, fallback: api.FallbackSourceNotFound, message: fmt.Sprintf(format, args...)}
}

func noValuef(format string, args ...any) *sourceError {
	return &sourceError{reason: api.ReasonParameterResolutionFailed, fallback: api.FallbackResolutionFailed, message: fmt.Sprintf(format, args...)}
}

func invalidf(format string, args ...any) *sourceError {
	return &sourceError{reason: api.ReasonParameterResolutionFailed, message: fmt.Sprintf(format, args...)}
}

func classify(err error) *sourceError {
	if known, ok := errors.AsType[*sourceError](err); ok {
		return known
	}
	if account, ok := errors.AsType[*AccountError](err); ok {
		return &sourceError{reason: account.Reason, message: account.Message, transient: account.Reason == api.ReasonImpersonationNotPermitted}
	}
	failure := &sourceError{reason: api.ReasonParameterResolutionFailed, message: err.Error(), transient: true, pending: errors.Is(err, object.ErrPending)}
	switch {
	case errors.Is(err, object.ErrUnknownKind):
		failure.fallback = api.FallbackSourceNotFound
	case apierrors.IsForbidden(err):
		failure.reason, failure.fallback = api.ReasonParameterAccessDenied, api.FallbackAccessDenied
	}
	return failure
}
