package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/redacttext"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/helm"
	"github.com/templet-io/templet/resolve"
)

// Inputs is an instance's resolved parameters, ready to render.
type Inputs struct {
	resolve.Result
	// Digest changes when, and only when, the instance must be rendered again.
	Digest string
	// Applied is what the status says of them once they are applied.
	Applied AppliedValues
	// Redactor knows the values that came from Secrets.
	Redactor *redacttext.Redactor
	// Release is set for a chart.
	Release Release
	// Template is what they are the inputs of.
	Template *Template
	input    render.Input
	instance *api.TemplateInstance
	past     *Past
	lookedUp []lookedUpSecret
	// instanceKinds tell which of the rendered objects are children.
	instanceKinds object.InstanceKinds
	// readsAsEditor is set for a tenant without a ServiceAccount.
	readsAsEditor bool
	// repeatsLookups is set when the answers are those of the applied render, where any other lookup found nothing.
	repeatsLookups bool
	// chartsLookups is set when the inputs are the applied ones. It has what their render found, which a chart finds again after a live value has changed.
	chartsLookups map[external.Lookup][]byte
}

// isTenant reports whether a namespace is outside the trusted ones, where "*" is all.
func isTenant(trusted []string, namespace string) bool {
	return !slices.Contains(trusted, namespace) && !slices.Contains(trusted, "*")
}

// Resolve resolves an instance's parameters, and takes what the immutable ones are fixed at from its status.
// It reads no source of the Template. Its errors are resolve.Parameters'.
func (t *Template) Resolve(instance *api.TemplateInstance, tenant bool, reader resolve.Reader, generated Generated) (*Inputs, error) {
	return t.resolveWith(resolve.Request{Instance: instance, Tenant: tenant, Reader: reader, Platform: t.platform(nil, nil)}, generated, nil)
}

func (t *Template) resolveWith(request resolve.Request, generated Generated, record func() (Fixed, error)) (*Inputs, error) {
	instance := request.Instance
	fixed := fixing{template: t, instance: instance, generated: generated, record: record, kept: map[string]string{}}
	request.Template, request.Generated, request.Fixed, request.BypassChart = &t.Spec, generated, fixed, t.bypassChart
	result, err := resolve.Parameters(request)
	if err != nil {
		return nil, err
	}
	in := t.inputs(instance, request.Tenant, result)
	in.Applied = t.appliedValues(instance, result.Values, fixed.kept)
	return in, nil
}

func (t *Template) inputs(instance *api.TemplateInstance, tenant bool, result resolve.Result) *Inputs {
	in := &Inputs{Result: result, Redactor: &redacttext.Redactor{}, Template: t, instance: instance, input: render.Input{
		Source:   t.Texts[0].Source,
		Beside:   t.beside(),
		Tenant:   tenant,
		Answers:  external.Answers{Lookups: map[external.Lookup][]byte{}, Schemas: map[string][]byte{}},
		Instance: render.Instance{Name: instance.Name, Namespace: instance.Namespace, Labels: instance.Labels, Annotations: withoutRequests(instance.Annotations)},
	}}
	in.readsAsEditor = tenant && instance.Spec.ServiceAccountRef == nil
	for _, value := range result.Values {
		in.input.Parameters = append(in.input.Parameters, t.parameter(value))
		if len(value.Secrets) > 0 {
			in.Redactor.Add(value.Data, fmt.Sprintf("[redacted: parameter %s]", value.Name))
		}
	}
	if in.Digest = in.digest(); len(t.Usage.OutputCalls) > 0 {
		in.setOutputs(nil)
	}
	return in
}

// parameter joins a value with what its definition says of its type.
func (t *Template) parameter(value resolve.Value) render.Parameter {
	at := slices.IndexFunc(t.Spec.Parameters, func(definition api.ParameterDefinition) bool { return definition.Name == value.Name })
	definition := t.Spec.Parameters[at]
	parameter := render.Parameter{
		Name: value.Name, Data: value.Data, Type: definition.Type, SoleMatch: value.SoleMatch, Untrusted: value.Overridden,
		Generated: definition.Generate != nil && !value.Overridden, Enumerated: len(definition.Enum) > 0, AnyNamespace: definition.AnyNamespace,
	}
	if value.FromPlatform {
		// Whoever may write the source need not be an author, so its text stays data. But it is no tenant's choice of a namespace.
		parameter.Untrusted, parameter.AnyNamespace = true, true
	}
	if definition.Schema != nil {
		parameter.Schema = definition.Schema.Raw
	}
	return parameter
}

// withoutRequests keeps an approval, a rotation or a conversion from being a change of inputs.
func withoutRequests(annotations map[string]string) map[string]string {
	annotations = maps.Clone(annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return IsRequest(key) })
	return annotations
}

// digest is stored in status, so it must stay the same from release to release.
// It includes the UID of each source Secret as a salt: only those who can read
// the Secret know it, so nobody else can test a guess at the value.
func (in *Inputs) digest() string {
	// Hooks that run only by the new default are no change of inputs, and wait for the next one.
	status := &in.instance.Status
	if in.Template.RunsHooks() && status.Hooks == nil && status.InputsDigest == in.digestWith(false) {
		return status.InputsDigest
	}
	return in.digestWith(in.Template.RunsHooks())
}

func (in *Inputs) digestWith(hooks bool) string {
	hash := sha256.New()
	add := func(parts ...string) {
		for _, part := range parts {
			_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
		}
	}
	add(in.input.Source, in.input.Instance.Namespace, in.input.Instance.Name)
	if helm := in.Template.Spec.Helm; helm != nil {
		chart := helm.Chart.Repository
		add("chart", chart.URL, chart.Name, chart.Version, cmp.Or(helm.Version, "v3"), helm.ReleaseName)
		if len(helm.Patches) > 0 {
			add("patches", jsonvalue.Text(helm.Patches))
		}
	}
	if in.input.Beside != "" {
		add("gotemplate", in.input.Beside)
	}
	if in.Template.Archive != "" {
		add("archive", in.Template.Archive)
	}
	if hooks {
		add("hooks")
	}
	// Tools annotate all the time, which must not restart Pods.
	if in.Template.Usage.Labels && len(in.input.Instance.Labels) > 0 {
		add("labels", jsonvalue.Text(in.input.Instance.Labels))
	}
	if in.Template.Usage.Annotations && len(in.input.Instance.Annotations) > 0 {
		add("annotations", jsonvalue.Text(in.input.Instance.Annotations))
	}
	for _, value := range slices.SortedFunc(slices.Values(in.Values), func(a, b resolve.Value) int { return cmp.Compare(a.Name, b.Name) }) {
		_, isString := value.Bare().(string)
		add("parameter", value.Name, fmt.Sprint(isString), jsonvalue.Text(value.Bare()))
		add(value.Secrets...)
	}
	return base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:16])
}

// Salts are known only to those who can read the Secrets whose values may be in the Jobs of a render.
func (in *Inputs) Salts(objects []object.Rendered) []string {
	var uids []string
	for _, value := range in.Values {
		uids = append(uids, value.Secrets...)
	}
	for _, secret := range in.lookedUp {
		// What a lookup finds differs from render to render, and a new salt could run a finished Job again.
		var redactor redacttext.Redactor
		secret.addTo(&redactor)
		if slices.ContainsFunc(objects, func(job object.Rendered) bool {
			return job.IsJob() && redactor.Text(string(job.JSON)) != string(job.JSON)
		}) {
			uids = append(uids, secret.Metadata.UID)
		}
	}
	slices.Sort(uids)
	return slices.Compact(uids)
}

// RenderInput lacks a chart's archive and the cluster's capabilities, which Prepare adds.
func (in *Inputs) RenderInput() render.Input {
	input := in.input
	if spec := in.Template.Spec.Helm; spec != nil {
		release := in.Release.view()
		input.Chart = &helm.Chart{
			Helm: spec.Version, ReleaseName: in.helmRelease().Name, NamedByInstance: spec.ReleaseName == "",
			RunHooks: in.Template.RunsHooks(), Patches: spec.Patches, Revision: int(release.Revision), IsUpgrade: release.Upgrade,
		}
	}
	return input
}

// helmRelease returns the release that a chart sees, and nothing for a gotemplate.
func (in *Inputs) helmRelease() object.Key {
	if spec := in.Template.Spec.Helm; spec != nil {
		return object.Key{Namespace: in.instance.Namespace, Name: cmp.Or(spec.ReleaseName, in.instance.Name)}
	}
	return object.Key{}
}

// OutputSources resolves the templated names in the outputs, for
// status.outputSources. One that would show a Secret's value is left out,
// unless the inventory already publishes it as a name.
func (in *Inputs) OutputSources(inventory []api.RenderedResource) map[string]string {
	if len(in.Template.Outputs.Expressions()) == 0 {
		return nil
	}
	context, parameters := in.input.Context(), map[string]any{}
	for _, value := range in.Values {
		parameters[value.Name] = value.Bare()
	}
	context["parameters"] = parameters
	sources := in.Template.Outputs.Sources(context)
	// Searching the results would miss a short value, so see which ones need a Secret.
	for _, value := range in.Values {
		if len(value.Secrets) > 0 {
			delete(parameters, value.Name)
		}
	}
	public := in.Template.Outputs.Sources(context)
	maps.DeleteFunc(sources, func(expression, value string) bool {
		return !Names(inventory, value) && (len(value) > maxNameLength || value != public[expression])
	})
	return sources
}

const maxNameLength = 253

// Names reports whether text is the name or namespace of an inventory entry.
func Names(inventory []api.RenderedResource, text string) bool {
	return slices.ContainsFunc(inventory, func(entry api.RenderedResource) bool { return entry.Name == text || entry.Namespace == text })
}
