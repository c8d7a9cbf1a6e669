// Package argocd tests the health checks that are shipped for Argo CD.
package argocd

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
)

const unseen = "Progressing: waiting for templet to see this generation"

// statusAt is a status with conditions given as "Type=Status". Each one's message is its type.
func statusAt(generation int, conditions ...string) string {
	var items []string
	for _, condition := range conditions {
		kind, status, _ := strings.Cut(condition, "=")
		items = append(items, fmt.Sprintf("{type: %s, status: %q, message: %[1]s}", kind, status))
	}
	return fmt.Sprintf("status: {observedGeneration: %d, conditions: [%s]}", generation, strings.Join(items, ", "))
}

func TestTheHealthOfAnInstance(t *testing.T) {
	for name, c := range map[string]struct{ spec, status, want string }{
		"no status":             {"", "", unseen},
		"the default status":    {"", "status: {observedGeneration: -1}", unseen},
		"an old success":        {"", statusAt(1, "Ready=True", "Healthy=True"), unseen},
		"an old failure":        {"", statusAt(1, "Ready=False", "Stalled=True"), unseen},
		"a restored status":     {"", statusAt(7, "Ready=True", "Healthy=True"), unseen},
		"no conditions":         {"", "status: {observedGeneration: 2}", "Progressing: waiting for templet to apply the objects"},
		"no health yet":         {"", statusAt(2, "Ready=True"), "Progressing: waiting for templet to check the objects"},
		"healthy":               {"", statusAt(2, "Ready=True", "Healthy=True"), "Healthy: Healthy"},
		"frozen":                {"", statusAt(2, "Synced=False", "Ready=True", "Healthy=True"), "Healthy: Healthy"},
		"a step waits":          {"", statusAt(2, "Ready=Unknown", "Healthy=Unknown"), "Progressing: Ready"},
		"ready and progressing": {"", statusAt(2, "Ready=True", "Healthy=Unknown"), "Progressing: Healthy"},
		"ready and unhealthy":   {"", statusAt(2, "Ready=True", "Healthy=False"), "Degraded: Healthy"},
		"failed":                {"", statusAt(2, "Ready=False", "Stalled=True", "Healthy=True"), "Degraded: Ready"},
		"a failed object":       {"", statusAt(2, "Ready=False", "Stalled=True", "Healthy=False"), "Degraded: Ready"},
		"suspended, failed":     {"suspend: true", statusAt(2, "Ready=False", "Stalled=True", "Healthy=False"), "Degraded: Ready"},
		"suspended":             {"suspend: true", statusAt(2, "Ready=Unknown"), "Suspended: spec.suspend is set"},
		"suspended, unhealthy":  {"suspend: true", statusAt(2, "Ready=True", "Healthy=False"), "Degraded: Healthy"},
	} {
		if got := assess(t, scriptOf(t, api.KindInstance), c.spec, c.status); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		// By the CRD's default, an object of a served kind always has status.templet.
		spec, status := c.spec, strings.Replace(cmp.Or(c.status, "status: {observedGeneration: -1}"), "{", "{templet: {}, ", 1)
		if spec != "" {
			spec = "templet: {" + spec + "}"
		}
		if got, want := assess(t, scriptOfServedKinds(t), spec, status), strings.Replace(c.want, "spec.", "spec.templet.", 1); got != want {
			t.Errorf("%s, of a served kind: got %q, want %q", name, got, want)
		}
	}
}

func TestAnotherKindInTheGroupGetsNoHealth(t *testing.T) {
	for _, status := range []string{"", statusAt(2, "Ready=False")} {
		if got := assess(t, scriptOfServedKinds(t), "", status); got != "" {
			t.Errorf("%q: got %q", status, got)
		}
	}
}

func rollingOut(conditionType, phase string) string {
	return `status: {observedGeneration: 2, conditions: [{type: Ready, status: "True"}, {type: ` + conditionType + `, status: "True", reason: ` + phase + `, message: m}]}`
}

func TestTheHealthOfATemplate(t *testing.T) {
	for name, c := range map[string]struct{ status, want string }{
		"no status":          {"", unseen},
		"the default status": {"status: {observedGeneration: -1}", unseen},
		"an old success":     {statusAt(1, "Ready=True"), unseen},
		"no conditions":      {"status: {observedGeneration: 2}", "Progressing: waiting for templet to validate the Template"},
		"awaiting approval":  {rollingOut("Reconciling", "AwaitingApproval"), "Suspended: m"},
		"rolling out":        {rollingOut("Reconciling", "Progressing"), "Progressing: m"},
		"rolling back":       {rollingOut("Stalled", "RollingBack"), "Degraded: m"},
		"rolled back":        {rollingOut("Stalled", "RolledBack"), "Degraded: m"},
		"valid":              {statusAt(2, "Valid=True", "DryRunRendered=False", "Ready=True"), "Healthy: Ready"},
		"kind not served":    {statusAt(2, "Valid=True", "KindServed=False", "Stalled=True", "Ready=False"), "Degraded: Ready"},
		"invalid":            {statusAt(2, "Valid=False", "Stalled=True", "Ready=False"), "Degraded: Ready"},
	} {
		if got := assess(t, scriptOf(t, api.KindTemplate), "", c.status); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func patched(t *testing.T, file, key string) string {
	t.Helper()
	var patch struct{ Data map[string]string }
	text, err := os.ReadFile(file)
	must(t, err)
	must(t, yaml.Unmarshal(text, &patch))
	return patch.Data[key]
}

func scriptOf(t *testing.T, kind string) string {
	t.Helper()
	return patched(t, "argocd-cm.yaml", "resource.customizations.health."+api.Group+"_"+kind)
}

func scriptOfServedKinds(t *testing.T) string {
	t.Helper()
	var byPattern map[string]map[string]string
	must(t, yaml.Unmarshal([]byte(patched(t, "argocd-cm-kinds.yaml", "resource.customizations")), &byPattern))
	return byPattern["platform.example.com/*"]["health.lua"]
}

// assess runs a script on an object at generation 2, and returns "STATUS: MESSAGE", or nothing for no verdict.
func assess(t *testing.T, script, spec, status string) string {
	t.Helper()
	var object any
	must(t, yaml.Unmarshal(fmt.Appendf(nil, "{metadata: {generation: 2}, spec: {%s}, %s}", spec, status), &object))

	// Argo CD withholds most of Lua's libraries by default.
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, object))
	must(t, state.DoString(script))
	health := state.Get(-1)
	if health == lua.LNil {
		return ""
	}
	return fmt.Sprintf("%s: %s", state.GetField(health, "status"), state.GetField(health, "message"))
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case float64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, member := range value {
			table.RawSetString(key, toLua(state, member))
		}
	}
	return table
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
