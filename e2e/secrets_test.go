package e2e

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

const (
	userAndPassword = "parameters: [{name: user}, {name: password}]"
	fromLogin       = `parameters: [{name: user, valueFrom: {secretKeyRef: {name: login, key: user}}},
		{name: password, valueFrom: {secretKeyRef: {name: login, key: password}}}]`
	loginOutputs = `outputs: [{name: o, from: {apiVersion: ` + testGroup + `/v1, kind: Widget, name: w}, fields: [
		{name: url, jsonPath: "{.spec.url}"}, {name: all, jsonPath: "{.spec}"}, {name: role, jsonPath: "{.spec.role}"}, {name: value, jsonPath: "{.status.value}"}]}]`
)

func (s scenario) login() { s.apply(secret("login", "user: admin, password: "+canary)) }

func loginWidget() string {
	return widget("w", `user: "{{ .parameters.user }}", role: admin, url: "db://u:{{ .parameters.password }}@db"`)
}

func childWith(value string) string {
	return instanceFile("child", "inner", `parameters: [{name: p, value: "`+value+`"}]`)
}

func TestAParentPassesNoSecretToAChild(t *testing.T) {
	refuses := func(s scenario, parent string) {
		s.Helper()
		s.failed(parent, "Rendered", api.ReasonTemplateExecutionFailed, "spec.parameters[p].value", "secretKeyRef")
		s.leaksNothing()
	}
	inner := func(s scenario) {
		s.login()
		s.template("inner", revert+`, parameters: [{name: p, pattern: "^[a-z0-9]+$"}]`, configMap("inner", "p: x{{ .parameters.p }}"))
	}
	stories(t, map[string]func(scenario){
		"as a literal, and the refusal deletes nothing": func(s scenario) {
			inner(s)
			s.template("t", revert+", "+userAndPassword, childWith("admin")+configMap("c", "user: {{ .parameters.user }}"))
			s.instance("i", "t", fromLogin)
			s.ready("i")
			s.ready("child")
			unchanged := s.unchanged("TemplateInstance child", "ConfigMap c")
			s.template("t", revert+", "+userAndPassword, childWith("{{ .parameters.password }}!"))
			refuses(s, "i")
			s.consistently(unchanged)
		},
		"from a lookup in a chart": func(s scenario) {
			inner(s)
			s.publish(testChart{text: childWith(`{{ (lookup "v1" "Secret" .Release.Namespace "login").data.password }}`)})
			s.instance("i", "t", "")
			refuses(s, "i")
			s.absent("TemplateInstance child")
		},
		"that is generated": func(s scenario) {
			s.template("t", "parameters: [{name: password, generate: {}}]", childWith("{{ b64enc .parameters.password }}"))
			s.instance("i", "t", "")
			refuses(s, "i")
		},
		"that is random, and in a Secret": func(s scenario) {
			s.template("t", "", "{{ $p := randAlpha 16 }}\n"+secret("s", "p: {{ $p }} ")+childWith("{{ $p }}"))
			s.instance("i", "t", "")
			refuses(s, "i")
		},
		"but may pass its checksum": func(s scenario) {
			inner(s)
			s.template("t", userAndPassword, childWith("{{ sha256sum .parameters.password }}"))
			s.instance("i", "t", fromLogin)
			s.ready("child")
		},
	})
}

func TestAnOutputShowsNoSecret(t *testing.T) {
	withholds := func(s scenario) {
		s.Helper()
		s.setStatus("Widget w", "{value: up}")
		s.outputs("i", "{role: {w: admin}, value: {w: up}}")
		s.setStatus("Widget w", "{value: cannot use "+canary+"}")
		s.outputs("i", "{role: {w: admin}}")
		s.expect("i", "OutputsResolved=False/OutputResolutionFailed", `field "url"`, "would show a Secret's value")
		s.leaksNothing()
	}
	cases := map[string]func(scenario){
		"nor does a template that reads it": func(s scenario) {
			s.login()
			s.template("t", revert+", "+userAndPassword+", "+loginOutputs, loginWidget()+configMap("c", `url: {{ output "url" "w" | quote }} `))
			s.instance("i", "t", fromLogin)
			s.expect("i", "Rendered=Unknown/Progressing", `output "url"`)
			withholds(s)
			s.absent("ConfigMap c")
		},
		"and shows the field once the Secret has left it": func(s scenario) {
			s.login()
			spec := revert + ", " + userAndPassword + ", " + loginOutputs
			s.template("t", spec, loginWidget())
			s.instance("i", "t", fromLogin)
			s.ready("i")
			s.template("t", spec, widget("w", "url: public"))
			s.field("TemplateInstance i", ".status.outputs.url.w", "public")
			s.leaksNothing()
		},
	}
	for _, mode := range []string{"revert", "off"} {
		cases["that is added later, in mode "+mode] = func(s scenario) {
			s.login()
			spec := `sync: {mode: "` + mode + `"}, ` + userAndPassword
			s.template("t", spec, loginWidget())
			s.instance("i", "t", fromLogin)
			same(s, nil, s.ready("i").SecretFields)
			s.template("t", spec+", "+loginOutputs, loginWidget())
			withholds(s)
		}
	}
	cases["of a frozen instance whose Template has moved on"] = func(s scenario) {
		s.login()
		spec := `sync: {mode: "off"}, ` + userAndPassword
		s.template("t", spec, loginWidget())
		s.instance("i", "t", fromLogin)
		s.expect("i", "Synced=False/Frozen")
		s.template("t", spec+", "+loginOutputs, widget("w", "url: public"))
		s.setStatus("Widget w", "{value: up}")
		s.field("TemplateInstance i", ".status.outputs.value.w", "up")
		s.field("TemplateInstance i", ".status.outputs.url.w", "")
		s.leaksNothing()
	}
	stories(t, cases)
}

func TestAnOutputStaysWithheldAfterARestart(t *testing.T) {
	s := exclusive(t)
	s.login()
	s.template("t", `sync: {mode: "off"}, `+userAndPassword+", "+loginOutputs, loginWidget())
	s.instance("i", "t", fromLogin)
	s.expect("i", "Synced=False/Frozen")
	s.stop(false)
	// Nothing could be rendered now.
	s.delete("Secret login")
	s.start()
	s.setStatus("Widget w", "{value: up}")
	s.outputs("i", "{role: {w: admin}, value: {w: up}}")
	s.leaksNothing()
}

func TestAnUpgradeWithdrawsTheSecretsThatOutputsShowed(t *testing.T) {
	s := exclusive(t)
	s.login()
	for _, mode := range []string{"revert", "off"} {
		outputs := strings.Replace(loginOutputs, "name: w}", "name: "+mode+"-w}", 1)
		s.template(mode+"-t", `sync: {mode: "`+mode+`"}, `+userAndPassword+", "+outputs, widget(mode+"-w", `role: admin, url: "{{ .parameters.password }}"`))
		s.instance(mode+"-i", mode+"-t", fromLogin)
		s.ready(mode + "-i")
	}
	s.stop(false)
	unchanged := s.unchanged("Widget revert-w", "Widget off-w")
	const older = "secretFields: null, renderRules: null, recording: null, "
	s.setStatus("TemplateInstance revert-i", "{"+older+"outputs: {url: {revert-w: "+canary+"}}}")
	s.setStatus("TemplateInstance off-i", "{"+older+"outputs: {url: {off-w: "+canary+"}}, liveValues: [{field: url, key: off-w, value: "+canary+"}]}")
	s.start()
	s.outputs("revert-i", "{role: {revert-w: admin}}")
	s.outputs("off-i", "{role: {off-w: admin}}")
	s.leaksNothing()
	s.consistently(unchanged)
}

func TestAPlanQuotesNoInstancesValues(t *testing.T) {
	const value = "confidential"
	quotesNone := func(s scenario) {
		s.Helper()
		if shown := s.value(theTemplate, ".status"); strings.Contains(strings.ToLower(shown), value) {
			s.Errorf("the instance's value is in:\n%s", shown)
		}
	}
	fleetOfOne := func(s scenario, rollout string) *fleet {
		f := s.newFleet(rollout, atVersion("v1"))
		f.join("a", "parameters: [{name: size, value: "+value+"}]")
		return f
	}
	const fails = `{{ fail (printf "%s is too small" (upper .parameters.size)) }}`
	stories(t, map[string]func(scenario){
		"in a render's failure": func(s scenario) {
			fleetOfOne(s, "").release(fails)
			same(s, true, strings.Contains(s.awaitsApproval("1 fail with TemplateExecutionFailed").Changes[0].Message, "%s is too small"))
			quotesNone(s)
		},
		"in the server's refusal": func(s scenario) {
			fleetOfOne(s, "").release(atVersion("v1") + configMap(`"{{ .parameters.size }}", labels: {l: "{{ .parameters.size }}!"}`, ""))
			same(s, true, strings.Contains(s.awaitsApproval("1 fail with ApplyFailed, create ConfigMap").Changes[0].Message, "metadata.labels"))
			quotesNone(s)
		},
		"in the path of a field": func(s scenario) {
			fleetOfOne(s, "approval: Always").release(widget("a", "version: v1, {{ .parameters.size }}: x"))
			s.awaitsApproval("1 update Widget")
			quotesNone(s)
		},
		"in the message of a stopped rollout": func(s scenario) {
			fleetOfOne(s, "approval: Never").release(fails)
			s.phase(api.PhasePaused, "$NS/a", "TemplateExecutionFailed")
			quotesNone(s)
		},
	})
}
