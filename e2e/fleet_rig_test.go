package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// fleet is the Template "t" and its instances. Each renders a Widget of its own name, which is
// healthy once a test says so, and only in the generation that it said so for.
type fleet struct {
	scenario
	rollout string
	// spec has more members of the Template's spec.
	spec string
}

const fleetParameters = `parameters: [{name: size, value: small}]`

func atVersion(version string) string {
	return widget("{{ .instance.name }}", "version: "+version+", size: {{ .parameters.size }}")
}

// withData also gives each instance a ConfigMap that later versions may drop.
func withData(version string) string {
	return atVersion(version) + configMap("{{ .instance.name }}-data", "")
}

// newFleet starts the instances on the text, and makes them healthy.
func (s scenario) newFleet(rollout, text string, names ...string) *fleet {
	s.Helper()
	f := &fleet{scenario: s, rollout: rollout}
	f.release(text)
	for _, name := range names {
		f.join(name, "")
	}
	f.counts(fmt.Sprintf("%[1]d %[1]d %[1]d %[1]d 0", len(names)))
	return f
}

func (f *fleet) join(name, spec string) {
	f.Helper()
	f.instance(name, "t", spec)
	f.ready(name)
	f.setState(name, "up")
	f.expect(name, "Healthy=True/Healthy")
}

func (f *fleet) templateSpec() string {
	// No volume binds a claim here.
	claimsAreHealthy := `}, {apiVersion: v1, kind: PersistentVolumeClaim, healthy: "has(self.spec)"`
	spec := strings.Join([]string{revert, fleetParameters, widgetHealth(byState+claimsAreHealthy, "")}, ", ")
	if f.rollout != "none" {
		spec += ", rollout: {" + f.rollout + "}"
	}
	return spec + ", " + f.spec
}

// release edits the Template, and returns its new revision.
func (f *fleet) release(text string) string {
	f.Helper()
	f.template("t", f.templateSpec(), text)
	f.field(theTemplate, ".status.observedGeneration", f.value(theTemplate, ".metadata.generation"))
	return f.value(theTemplate, ".status.revision")
}

// counts waits for "TOTAL UPDATED READY HEALTHY FAILED".
func (s scenario) counts(want string) {
	s.Helper()
	s.field(theTemplate, ".status.instances.total} {.status.instances.updated} {.status.instances.ready} {.status.instances.healthy} {.status.instances.failed", want)
}

// phase waits for the rollout of the Template's revision to be in a phase.
func (s scenario) phase(want string, parts ...string) (status api.RolloutStatus) {
	s.Helper()
	s.eventually(func() error {
		template, err := cluster.Convert[api.Template](s.get(theTemplate))
		if err != nil || template.Status.Rollout == nil {
			return errors.Join(err, errors.New("there is no rollout"))
		}
		status = *template.Status.Rollout
		lacks := func(part string) bool { return !strings.Contains(status.Message, s.expand(part)) }
		if template.Status.ObservedGeneration != template.Generation || status.Phase != want || slices.ContainsFunc(parts, lacks) {
			return fmt.Errorf("the rollout is %s: %s; want %s with %q", status.Phase, status.Message, want, parts)
		}
		return nil
	})
	return status
}

// awaitsApproval returns the plan, once its entries are these, as "COUNT SUMMARY".
func (s scenario) awaitsApproval(entries ...string) (plan *api.Plan) {
	s.Helper()
	s.eventually(func() error {
		plan = s.phase(api.PhaseAwaitingApproval).Plan
		var got []string
		for _, entry := range plan.Changes {
			got = append(got, fmt.Sprint(entry.Instances, " ", entry.Summary))
		}
		if !slices.Equal(got, entries) {
			return fmt.Errorf("the plan is %+v, want %q", plan, entries)
		}
		return nil
	})
	return plan
}

func (s scenario) approve(object, id string) {
	s.Helper()
	s.patch(object, fmt.Sprintf("{metadata: {annotations: {%s: %q}}}", api.AnnotationApprove, id))
}

// versions waits until the Widgets, by name, have these versions, and checks that they stay so.
func (s scenario) versions(want string) {
	s.Helper()
	check := func() error {
		var got []string
		for _, u := range s.list("Widget") {
			got = append(got, fmt.Sprint(u.Object["spec"].(map[string]any)["version"]))
		}
		if strings.Join(got, " ") != want {
			return fmt.Errorf("the Widgets have the versions %q, want %q", got, want)
		}
		return nil
	}
	s.eventually(check)
	s.consistently(check)
}

// passes waits for each instance's Widget to get a version, and makes it healthy.
func (s scenario) passes(version string, names ...string) {
	s.Helper()
	for _, name := range names {
		s.field("Widget "+name, ".spec.version", version)
		s.setState(name, "up")
	}
}

func (s scenario) breaks(version, name string) {
	s.Helper()
	s.field("Widget "+name, ".spec.version", version)
	s.setState(name, "error")
}

// stores waits until exactly these revisions are stored.
func (s scenario) stores(revisions ...string) {
	s.Helper()
	slices.Sort(revisions)
	s.eventually(func() error {
		var got []string
		for _, u := range s.list("ControllerRevision.apps") {
			got = append(got, strings.TrimPrefix(u.GetName(), "t-"))
		}
		if !slices.Equal(got, revisions) {
			return fmt.Errorf("the stored revisions are %q, want %q", got, revisions)
		}
		return nil
	})
}
