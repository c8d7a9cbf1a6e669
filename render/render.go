// Package render turns a gotemplate or a Helm chart, and parameter values, into
// objects. It makes no API call. Renders run in the child processes of a pool,
// because a goroutine can be neither stopped nor given a memory limit.
package render

import (
	"cmp"
	"errors"
	"fmt"
	"text/template"
	"time"

	"github.com/templet-io/templet/render/random"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/yamlvalue"
	"github.com/templet-io/templet/render/helm"
	"github.com/templet-io/templet/render/sourcemap"
)

// TimeLimit is how long one run of a template may take. A render with random values has several.
const TimeLimit = 10 * time.Second

// The limits on what one render gives.
const (
	maxTextBytes = 32 << 20
	maxObjects   = 5000
	maxNesting   = 1000
	// maxErrorBytes is more than anyone redacts or shows.
	maxErrorBytes = 128 << 10
)

// Input is everything that a render depends on.
type Input struct {
	// Source is the gotemplate, or a chart's valuesTemplate.
	Source string
	Chart  *helm.Chart
	// Beside is the gotemplate that stands beside the chart, if there is one.
	Beside     string
	Parameters []Parameter
	Instance   Instance
	// Outputs is what the function "output" reads, by field and key. It must have every field that exists.
	Outputs map[string]map[string]string
	// Tenant is set unless the instance's namespace is trusted.
	Tenant bool
	// Answers is what the render may read from outside.
	Answers external.Answers
	// Random is what is known of its random values.
	Random random.Input
	// List asks for the Listing of Source, and for no objects.
	List bool
}

// Parameter is one value under .parameters.
type Parameter struct {
	Name string
	// Data is a decoded JSON value. A trusted nil is a string that nobody has set.
	Data any
	// Type and Schema, which is JSON, are as the Template declares them.
	Type   api.ParameterType
	Schema []byte
	// SoleMatch is set when Data lists the only match of a query, which it then also stands for.
	SoleMatch bool
	// Untrusted strings must stay data. A Template's own defaults are trusted.
	Untrusted bool
	// Generated is set for a random value, which a tenant can replace in the Secret that holds it.
	Generated bool
	// Enumerated is set when the Template lists the scalars allowed, and AnyNamespace when it lets the value choose a namespace.
	Enumerated, AnyNamespace bool
}

// Instance is what a template sees under .instance.
type Instance struct {
	Name, Namespace     string
	Labels, Annotations map[string]string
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
	// Random is what it has made of its random values.
	Random random.Output
	// SecretFields has the fields that hold a Secret's value, by the index of their object. The engine sets it, from further renders.
	SecretFields map[int][]api.SecretField
	// Listing answers Input.List. It shows no random value, and is nil if the template does not run to its end.
	Listing *sourcemap.Listing
}

// ErrBusy means that slow renders are under way which this one has to wait for. Try again later.
var ErrBusy = errors.New("another render of this Template is under way")

// Error is a render's own failure: the same input would fail again. Its message
// may hold parameter values.
type Error struct {
	Message string
	// Limit is set when the render was stopped at a limit.
	Limit bool
	// Fault is set when the rendered text is at fault.
	Fault Fault
	// BesideChart is set when the chart has rendered, and the gotemplate beside it has failed.
	BesideChart bool
}

func (e *Error) Error() string { return e.Message }

// Limitf returns the failure of a render that has met a limit.
func Limitf(format string, args ...any) *Error {
	return &Error{Limit: true, Message: "render limit exceeded: " + fmt.Sprintf(format, args...)}
}

// Run renders in this process, with no limit on time or memory. It is the work of a pool's child.
func Run(in Input) (Result, *Error) { return RunWatched(in, func() {}) }

// RunWatched is Run that calls begin before each run of the template.
func RunWatched(in Input, begin func()) (result Result, failure *Error) {
	if in.List {
		return Result{Listing: listWithoutRandomValues(in, begin)}, nil
	}
	var from *outside
	var drawn random.Output
	defer func() {
		if cause := recover(); cause != nil {
			result, failure = Result{}, &Error{Message: fmt.Sprintf("the render panicked: %v", cause)}
		}
		if result.Requests, result.Random = from.requests, drawn; failure != nil {
			failure.BesideChart = from.besideChart
		}
	}()
	once := renderGoTemplate
	if in.Chart != nil {
		once = renderChartAndBeside
	}
	in.Random.Namespace, in.Random.Now = in.Instance.Namespace, time.Now()
	objects, drawn, err := random.Replay(in.Random, func(overrides template.FuncMap) (_ []object.Rendered, err error) {
		begin()
		from = newOutside(in, overrides)
		result, err = once(in, from)
		return result.Objects, err
	})
	if err == nil && in.Chart != nil {
		err = cmp.Or(checkPatches(in, from.patching, begin), checkLookupsStayData(in, from, ofChart(result.Objects)))
	}
	if result.Objects = objects; err == nil {
		noteChosenNamespaces(in, result.Objects, begin)
		return result, nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return Result{}, known
	}
	if fault, ok := errors.AsType[*yamlvalue.Error](err); ok && fault.Limit {
		return Result{}, Limitf("%v", err)
	}
	message := err.Error()
	return Result{}, &Error{Message: message[:min(len(message), maxErrorBytes)]}
}
