// Package resolve turns parameter definitions and an instance's overrides into
// values. It reads sources through a Reader and makes no API call itself.
package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

const (
	maxMatchedNamespaces = 100
	maxKnownNames        = 50
)

// Request is everything that decides an instance's parameters.
type Request struct {
	Template *api.TemplateSpec
	Instance *api.TemplateInstance
	// Tenant is set unless the instance's namespace is trusted.
	Tenant bool
	Reader Reader
	// Platform reads the Template's own sources.
	Platform Platform
	// Generated gives the value of a parameter with generate, and the salt that takes
	// the place of its Secret's UID. If it is nil or has no value, a stand-in is used.
	Generated GeneratedValues
	// Fixed is nil where nothing has been applied.
	Fixed FixedValues
	// BypassChart names the parameters that the Template's chart cannot get.
	BypassChart []string
}

// GeneratedValues is the store of an instance's generated values.
type GeneratedValues interface {
	Value(definition api.ParameterDefinition) (value, salt string)
}

// Value is one resolved parameter.
type Value struct {
	Name string
	// Data is a decoded JSON value. It is nil for a string with neither a default nor an override, which a render must tell from "".
	Data any
	// Given is what the instance or its source gave, if a schema has then filled it in.
	Given any
	// SoleMatch is set when Data lists the only match of a list query in one object, for a parameter without a type.
	SoleMatch bool
	// Overridden is set when the value came from the instance or its sources.
	Overridden bool
	// FromPlatform is set when it came from the Template's source.
	FromPlatform bool
	// Secrets holds the UID of each Secret that the value was read from.
	Secrets []string
}

// Bare returns Data without the list around a sole match, and an unset string as "". The status has that form, in its values, names and digests.
func (v Value) Bare() any {
	switch {
	case v.SoleMatch:
		return v.Data.([]any)[0]
	case v.Data == nil && !v.Overridden:
		return ""
	}
	return v.Data
}

// Result holds the values in the order of their definitions.
type Result struct {
	Values            []Value
	Status            []api.ResolvedParameter
	MatchedNamespaces []string
}

// Problem is why one parameter failed. Its message never holds a Secret's value.
type Problem struct {
	Parameter string
	Reason    string
	Message   string
	// Transient is set when no watched change will announce the remedy.
	Transient bool
	// NoMatch is set when the source was read, and its jsonPath matches nothing.
	NoMatch bool
	// OfSource is set when a source, or the value that it gave, is at fault.
	OfSource bool
	// Pending is set while the source cannot be read yet.
	Pending bool
}

// Problems is the error that names every failing parameter.
type Problems []Problem

func (p Problems) Error() string {
	messages := make([]string, len(p))
	for i, problem := range p {
		messages[i] = problem.Message
	}
	return strings.Join(messages, "; ")
}

// MayHeal reports whether a source may be readable at the next try.
func (p Problems) MayHeal() bool {
	return slices.ContainsFunc(p, func(problem Problem) bool { return problem.Transient })
}

// err is nil without a problem, and object.ErrPending while one may only be a matter of waiting.
func (p Problems) err() error {
	switch {
	case slices.ContainsFunc(p, func(problem Problem) bool { return problem.Pending }):
		return object.ErrPending
	case len(p) > 0:
		return p
	}
	return nil
}

func problemf(parameter, reason, format string, args ...any) *Problem {
	return &Problem{Parameter: parameter, Reason: reason, Message: fmt.Sprintf("parameter %q ", parameter) + fmt.Sprintf(format, args...)}
}

// Parameters resolves every parameter. The error is Problems, or
// object.ErrPending while a source cannot be read yet.
func Parameters(request Request) (Result, error) {
	r := &resolver{Request: request}
	problems := nameClashes(request.Template.Parameters)
	if len(problems) > 0 {
		return Result{}, problems
	}
	for _, definition := range request.Template.Parameters {
		problem := checkSetOnce(definition, overridesOf(definition, request.Instance))
		if problem == nil {
			problem = r.parameter(definition, OverrideOf(definition, request.Instance))
		}
		if problem != nil {
			problems = append(problems, *problem)
		}
	}
	for _, override := range request.Instance.Spec.Parameters {
		if DefinitionOf(request.Template.Parameters, override.Name) == nil {
			problems = append(problems, *problemf(override.Name, api.ReasonInvalidParameter, "is unknown: the Template does not declare it (%s)", knownNames(request.Template)))
		}
	}
	if err := problems.err(); err != nil {
		return Result{}, err
	}
	slices.Sort(r.result.MatchedNamespaces)
	matched := slices.Compact(r.result.MatchedNamespaces)
	r.result.MatchedNamespaces = slices.Clone(matched[:min(len(matched), maxMatchedNamespaces)])
	return r.result, nil
}

func knownNames(template *api.TemplateSpec) string {
	var names []string
	for _, definition := range template.Parameters {
		names = append(names, definition.Name)
	}
	return "it has " + cmp.Or(firstfew.Joined(names, maxKnownNames), "no parameters")
}

// Defaults checks a Template's own definitions. It returns their values when
// every parameter has a default that an instance could use.
func Defaults(definitions []api.ParameterDefinition) (values []Value, complete bool, problems Problems) {
	complete, problems = true, nameClashes(definitions)
	for _, definition := range definitions {
		data, problem := defaultOf(definition)
		// What a schema requires and has no default for is the instance's to give.
		if problem != nil && !needsValue(definition) {
			problems = append(problems, *problem)
		}
		if definition.Generate != nil {
			data = standIn(definition)
		}
		hasDefault := definition.Value != nil || definition.Generate != nil || definition.Schema != nil && problem == nil
		complete = complete && hasDefault && !definition.Required && definition.ValueFrom == nil
		values = append(values, Value{Name: definition.Name, Data: data})
	}
	return values, complete, problems
}

// standIn takes the place of a generated value where there is no instance to hold one.
func standIn(definition api.ParameterDefinition) string {
	// It has each class of character, as a real one nearly always does.
	length := int(definition.Generate.Length)
	return strings.Repeat("xX1", length)[:length]
}

type resolver struct {
	Request
	result Result
	// exposedBytes is how much of the status the exposed values have taken.
	exposedBytes int
}

func (r *resolver) parameter(definition api.ParameterDefinition, override *api.Parameter) *Problem {
	value := Value{Name: definition.Name, Overridden: override != nil}
	status := api.ResolvedParameter{Name: definition.Name}
	var problem *Problem
	switch {
	case override == nil && definition.Required:
		problem = problemf(definition.Name, api.ReasonInvalidParameter, "is required, and the instance does not set it")
	case override == nil && definition.Generate != nil:
		var stored, salt string
		if r.Generated != nil {
			stored, salt = r.Generated.Value(definition)
		}
		value.Data, value.Secrets = cmp.Or(stored, standIn(definition)), []string{"generated:" + salt}
	case override == nil && definition.ValueFrom != nil:
		value, problem = r.Platform.forInstance(definition)
		status.ValueFrom = new(r.Platform.sourceOf(definition))
	case override == nil:
		value.Data, problem = defaultOf(definition)
	case definition.DisableOverride:
		problem = problemf(definition.Name, api.ReasonOverrideNotAllowed, "cannot be overridden by this instance")
	case override.ValueFrom != nil && definition.Reference == "" && r.Instance.IsOfServedKind():
		problem = problemf(definition.Name, api.ReasonInvalidParameter, "takes no source: give it a value")
	case definition.Reference == api.ReferenceRequired && (override.ValueFrom == nil || override.DefaultValue != ""):
		problem = problemf(definition.Name, api.ReasonInvalidParameter, "takes neither a literal nor a defaultValue: give it a source alone")
	case override.ValueFrom != nil:
		problem = r.fromSource(definition, override, &value, &status)
	default:
		value.Data, problem = literal(definition, override)
	}
	if problem == nil && value.Overridden {
		problem = r.checkOverride(definition, &value)
	}
	if problem != nil {
		problem.OfSource = status.ValueFrom != nil
	} else if definition.Immutable && r.Fixed != nil {
		problem = r.keepFixed(definition, &value)
	}
	if problem != nil {
		return problem
	}
	if r.isExposed(definition) && len(value.Secrets) == 0 {
		status.Value = r.expose(value.Bare())
	}
	r.result.Values = append(r.result.Values, value)
	r.result.Status = append(r.result.Status, status)
	return nil
}

// isExposed is also true for a column of kubectl get, which shows what the status has.
func (r *resolver) isExposed(definition api.ParameterDefinition) bool {
	showsIt := func(column api.Column) bool { return column.Parameter == definition.Name }
	return definition.ExposeInStatus || r.Instance.IsOfServedKind() && r.Template.API != nil && slices.ContainsFunc(r.Template.API.Columns, showsIt)
}

func (r *resolver) checkOverride(definition api.ParameterDefinition, value *Value) *Problem {
	given := value.Data
	if definition.Schema != nil {
		value.Given = given
	}
	var problem *Problem
	value.Data, problem = conform(definition, given, len(value.Secrets) > 0)
	if problem != nil || !r.Tenant || r.Template.Helm == nil || slices.Contains(r.BypassChart, definition.Name) {
		return problem
	}
	// The defaults that a schema has filled in are the author's, and not the tenant's.
	given, _ = asType(definition, given)
	return checkChartSafe(definition, given)
}

// fromSource reads a valueFrom parameter, and falls back to its defaultValue.
func (r *resolver) fromSource(definition api.ParameterDefinition, override *api.Parameter, value *Value, status *api.ResolvedParameter) *Problem {
	status.ValueFrom = override.ValueFrom
	read, err := r.sourceReader(definition).read(override.ValueFrom)
	if err == nil {
		value.Data, value.SoleMatch, value.Secrets = read.Data, read.SoleMatch, read.Secrets
		return nil
	}
	failure := classify(err)
	if failure.fallback != "" && override.DefaultValue != "" {
		remedy := r.remedyForLoss(override.ValueFrom, failure)
		if remedy == "" {
			value.Data = override.DefaultValue
			status.UsedDefault, status.FallbackReason = true, failure.fallback
			return nil
		}
		failure.message += "; defaultValue does not replace a value that has been read: " + remedy + ", or give the parameter a value or another source"
	}
	return failure.problem(definition.Name)
}

func (r *resolver) sourceReader(definition api.ParameterDefinition) sourceReader {
	return sourceReader{
		Reader: r.Reader, definition: definition, home: r.Instance.Namespace, self: r.Instance.Name,
		tenant: r.Tenant, hasAccount: r.Instance.Spec.ServiceAccountRef != nil, matched: &r.result.MatchedNamespaces,
	}
}

func literal(definition api.ParameterDefinition, override *api.Parameter) (any, *Problem) {
	if override.Value == nil {
		return "", nil
	}
	data, err := jsonvalue.Decode(override.Value.Raw)
	if err != nil {
		return nil, problemf(definition.Name, api.ReasonInvalidParameter, "is not JSON: %v", err)
	}
	if _, isString := data.(string); isString || !isScalar(data) {
		return data, nil
	}
	if definition.Type == "" || definition.Type == api.TypeString {
		return nil, problemf(definition.Name, api.ReasonInvalidParameter,
			"has the unquoted value %s, which YAML may have altered: quote it", jsonvalue.Text(data))
	}
	return jsonvalue.Text(data), nil
}

// MustBeGiven reports whether an instance fails unless it sets a parameter.
func MustBeGiven(definition api.ParameterDefinition) bool {
	_, hasDefault, _ := Defaults([]api.ParameterDefinition{definition})
	return definition.Required || definition.Schema != nil && definition.ValueFrom == nil && !hasDefault
}
