// Package render turns a gotemplate or a Helm chart, and parameter values, into
// objects. It makes no API call. Renders run in the child processes of a Pool,
// because a goroutine can be neither stopped nor given a memory limit.
package render

import (
	"errors"
	"fmt"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/yamlvalue"
)

// The limits of one render.
const (
	timeLimit    = 10 * time.Second
	memoryLimit  = 384 << 20
	maxTextBytes = 32 << 20
	maxObjects   = 5000
	maxNesting   = 1000
	// maxErrorBytes is more than anyone redacts or shows.
	maxErrorBytes = 128 << 10
)

// Input is everything that a render depends on.
type Input struct {
	// Source is the gotemplate, or a chart's valuesTemplate.
	Source     string
	Chart      *Chart
	Parameters []Parameter
	Instance   Instance
	// Outputs is what the function "output" reads, by field and key. It must have every field that exists.
	Outputs map[string]map[string]string
	// Tenant is set unless the instance's namespace is trusted.
	Tenant bool
	// Answers is what the render may read from outside. Without it, "lookup" finds
	// nothing, and a values schema fetches its references itself.
	Answers *external.Answers
}

// Parameter is one value under .parameters.
type Parameter struct {
	Name string
	// Data is a decoded JSON value.
	Data any
	// Untrusted strings must stay data. A Template's own defaults are trusted.
	Untrusted bool
}

// Instance is what a template sees under .instance.
type Instance struct {
	Name, Namespace     string
	Labels, Annotations map[string]string
}

// Chart is a Helm chart and the cluster that it is rendered for.
type Chart struct {
	// Archive is the packed chart.
	Archive []byte
	// Helm is "v3" or "v4".
	Helm        string
	ReleaseName string
	// KubeVersion is the server's version, such as v1.34.3. When it is empty, the
	// chart sees Helm's built-in capabilities with APIVersions added to them.
	KubeVersion string
	APIVersions []string
	// RunHooks keeps the hooks among the objects.
	RunHooks bool
	// Revision and IsUpgrade are what the chart sees under .Release. Revision 0 stands for 1.
	Revision  int
	IsUpgrade bool
}

// Result holds the objects in the order of the text, with their namespaces as written.
type Result struct {
	Objects []object.Rendered
	// SkippedHooks names the Helm hooks and tests that were left out.
	SkippedHooks []string
	// Read lists the outputs that the template has read. If the last is missing, the render
	// has paused there, and Objects has only the documents above.
	Read []api.LiveValue
	// Requests is what Input.Answers lacked. It is also set beside a failure, which an answer may cure.
	Requests external.Requests
}

// Error is a render's own failure: the same input would fail again. Its message
// may hold parameter values.
type Error struct {
	Message string
	// Limit is set when the render was stopped at a limit.
	Limit bool
}

func (e *Error) Error() string { return e.Message }

func limitf(format string, args ...any) *Error {
	return &Error{Limit: true, Message: "render limit exceeded: " + fmt.Sprintf(format, args...)}
}

// Context returns a fresh copy of what templates see: .parameters and .instance.
func (in Input) Context() map[string]any {
	return newGuard(func(string) bool { return false }).context(in)
}

// render does the work of a child process.
func render(in Input) (result Result, failure *Error) {
	from := &outside{answers: in.Answers}
	defer func() {
		if cause := recover(); cause != nil {
			result, failure = Result{}, &Error{Message: fmt.Sprintf("the render panicked: %v", cause)}
		}
		result.Requests = from.requests
	}()
	var err error
	if in.Chart != nil {
		result, err = renderChart(in, from)
	} else {
		result, err = renderGoTemplate(in, from)
	}
	if err == nil {
		return result, nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return Result{}, known
	}
	if fault, ok := errors.AsType[*yamlvalue.Error](err); ok && fault.Limit {
		return Result{}, limitf("%v", err)
	}
	message := err.Error()
	return Result{}, &Error{Message: message[:min(len(message), maxErrorBytes)]}
}
