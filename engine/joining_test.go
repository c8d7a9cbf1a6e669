package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/charttest"
	"github.com/templet-io/templet/internal/testing/yamltest"
	"github.com/templet-io/templet/render"
)

func namedConfigMap(name string) string {
	return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}\n"
}

// archiveRenderer renders in this process, with one chart.
type archiveRenderer []byte

func (a archiveRenderer) Render(_ context.Context, inputs *Inputs) (render.Result, error) {
	input := inputs.RenderInput()
	input.Chart.Archive = a
	result, failure := render.Run(input)
	if failure != nil {
		return result, failure
	}
	return result, nil
}

func (archiveRenderer) ClusterScoped(schema.GroupVersionKind) bool { return false }
func (archiveRenderer) Instance(object.Key) *api.TemplateInstance  { return nil }
func (archiveRenderer) InstanceKinds() object.InstanceKinds        { return nil }

// evaluatedBeside renders a chart and a gotemplate for an instance with this status.
func evaluatedBeside(t *testing.T, chart, beside string, status api.InstanceStatus) *Evaluation {
	template := compile(t, fmt.Sprintf("{helm: {hooks: Run}, gotemplate: %q}", beside))
	e := template.DryRun(archiveRenderer(charttest.Pack(t, map[string]string{"Chart.yaml": charttest.ChartYAML("app", "1.0.0"), "templates/a.yaml": chart})))
	e.Instance.Status = status
	e.Inputs.Release = e.release()
	e.Through(t.Context(), CheckPolicies)
	return e
}

func TestAChartThatJoinsAGoTemplateIsInstalled(t *testing.T) {
	const (
		noInstall = `{{ if .Release.IsInstall }}{{ fail "not as an install" }}{{ end }}` + "\n"
		noUpgrade = `{{ if .Release.IsUpgrade }}{{ fail "not as an upgrade" }}{{ end }}` + "\n"
	)
	applied, planned := &inventory.Entry{UID: "u", Content: "c"}, &inventory.Entry{}
	for name, c := range map[string]struct {
		status, text string
		// ofChart is the inventory's entry for the chart's object.
		ofChart *inventory.Entry
		want    string
	}{
		"a new chart":                        {text: noUpgrade, want: "install"},
		"that fails":                         {text: noInstall, want: "not as an install"},
		"after its first hook has failed":    {status: "hooks: {revision: 1, event: pre-install}", ofChart: planned, want: "install"},
		"after its object was refused":       {status: "hooks: {revision: 1}", ofChart: planned, want: "install"},
		"once it is installed":               {status: "hooks: {revision: 1}", ofChart: applied, want: "upgrade"},
		"with other objects than before":     {status: "hooks: {revision: 1}", want: "upgrade"},
		"one that takes over from Helm":      {status: "predecessor: " + api.PredecessorOther, want: "upgrade"},
		"one whose release was never stored": {text: noInstall, ofChart: applied, want: "upgrade"},
		"and that fails":                     {text: noUpgrade, ofChart: applied, want: "not as an upgrade"},
	} {
		status := yamltest.Parse[api.InstanceStatus](t, `{inputsDigest: old, firstAppliedAt: "2025-01-01T00:00:00Z", `+c.status+"}")
		for objectName, entry := range map[string]*inventory.Entry{"extra": applied, "chart": c.ofChart} {
			if entry != nil {
				entry.Ref = object.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: objectName}
				status.RenderedResources = append(status.RenderedResources, entry.Stored())
			}
		}
		e, got := evaluatedBeside(t, c.text+namedConfigMap("chart"), namedConfigMap("extra"), status), "install"
		if e.Err != nil {
			got = e.Err.Error()
		} else if e.Inputs.Release.Upgrade {
			got = "upgrade"
		}
		if !strings.HasSuffix(got, c.want) || (e.Err != nil) != strings.HasPrefix(c.want, "not") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheHalvesMayNotShareAnObject(t *testing.T) {
	const hook = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {helm.sh/hook: pre-install}}}"
	// In an upgrade, the chart itself may repeat an object.
	status := yamltest.Parse[api.InstanceStatus](t, `{inputsDigest: old, firstAppliedAt: "2025-01-01T00:00:00Z", hooks: {revision: 2, upgrade: true}}`)
	for _, c := range []struct{ chart, beside, want string }{
		{namedConfigMap("a"), namedConfigMap("a"), "use helm.patches"},
		{hook, namedConfigMap("a"), "is already in app/templates/a.yaml"},
		{"", namedConfigMap("a") + namedConfigMap("a"), "is already in gotemplate"},
		{namedConfigMap("a") + namedConfigMap("a"), namedConfigMap("b"), "<nil>"},
	} {
		if got := fmt.Sprint(evaluatedBeside(t, c.chart, c.beside, status).Err); !strings.Contains(got, c.want) {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestOnlyWhatCanReachAChartIsLimitedForIt(t *testing.T) {
	instance := yamltest.Parse[*api.TemplateInstance](t, `spec: {parameters: [{name: script, value: "a\nb"}]}`)
	for values, reaches := range map[string]bool{
		"":                                    false,
		"a: {{ .parameters.size }}":           false,
		"a: {{ .parameters.script }}":         true,
		"{{ toYaml .parameters }}":            true,
		`{{ get .parameters (print "a") }}`:   true,
		"{{ with $ }}{{ toYaml . }}{{ end }}": true,
		`{{ define "d" }}{{ toYaml . }}{{ end }}{{ include "d" . }}`: true,
	} {
		template := compile(t, fmt.Sprintf("{gotemplate: a, helm: {valuesTemplate: %q}, parameters: [{name: size, value: 1}, {name: script}]}", values))
		if _, err := template.Resolve(instance, true, nil, Generated{}); (err != nil) != reaches {
			t.Errorf("with %q: %v", values, err)
		}
	}
}

func TestEachHalfAndEachPatchIsAnInputAndPartOfTheRevision(t *testing.T) {
	const patch = "patch: '{apiVersion: v1, kind: A, metadata: {name: a}}'"
	var seen []string
	for _, spec := range []string{
		"helm: {}", "helm: {valuesTemplate: a}", "gotemplate: a", "helm: {}, gotemplate: a", "helm: {}, gotemplate: b",
		"helm: {patches: [{" + patch + "}]}", "helm: {patches: [{" + patch + ", target: {}}]}", "helm: {patches: [{" + patch + ", options: {allowNameChange: true}}]}",
	} {
		template := compile(t, "{"+spec+"}")
		for _, digest := range []string{template.Revision, template.SourceDigest, template.DryRun(nil).Inputs.Digest} {
			if slices.Contains(seen, digest) {
				t.Errorf("%s repeats a digest", spec)
			}
			seen = append(seen, digest)
		}
	}
	if none := compile(t, "helm: {patches: []}"); none.Revision != seen[0] || none.DryRun(nil).Inputs.Digest != seen[2] {
		t.Error("an empty list of patches is a change")
	}
}
