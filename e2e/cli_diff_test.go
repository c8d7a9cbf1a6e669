package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

const diffOfInput = "diff -f -"

func TestDiff(t *testing.T) {
	stories(t, map[string]func(scenario){
		"shows the plan that the controller will make, and writes nothing" + inBothForms: func(s scenario) {
			f := s.newFleet("", withData("v1"), "a", "b", "c", "d")
			s.instance("d", "t", "suspend: true")
			s.expect("d", "Synced=False/Suspended")
			s.templet(templateFile("t", f.templateSpec(), withData("v1")), diffOfInput, 0, "3 instances: no change")

			text := atVersion("v2") + `{{ if ne .instance.name "c" }}` + "\n" + configMap("{{ .instance.name }}-data", "") + "{{ end }}"
			s.quiet()
			untouched := s.unchanged(theTemplate, "Widget a", "Widget c", "ConfigMap c-data")
			s.templet(templateFile("t", f.templateSpec(), text), diffOfInput, 1, "! 1 instance: delete ConfigMap, update Widget", "in "+s.instanceRef("c"),
				"~ 2 instances: update Widget", "spec.version", "1 instance: frozen or suspended", "-  name: c-data", "-  version: v1\n+  version: v2")
			var report struct{ Templates []struct{ PlanID string } }
			s.must(json.Unmarshal([]byte(s.templet(templateFile("t", f.templateSpec(), text), diffOfInput+" -o json", 1)), &report))
			s.must(untouched())
			f.release(text)
			same(s, s.phase(api.PhaseAwaitingApproval).Plan.ID, report.Templates[0].PlanID)
		},
		"takes instances, old and new" + inBothForms: func(s scenario) {
			s.newFleet("none", atVersion("v1"), "a", "b")
			s.templet(instanceFile("a", "t", "parameters: [{name: size, value: large}]")+instanceFile("c", "t", "")+instanceFile("d", "none", ""), diffOfInput, 1,
				"fail with TemplateNotFound", "+  name: c")
			s.templet(instanceFile("a", "t", "parameters: [{name: size, value: large}]"), diffOfInput, 1, "-  size: small\n+  size: large")
			s.templet(instanceFile("a", "t", ""), diffOfInput, 0)
		},
		"follows children and their deletions": func(s scenario) {
			s.newFleet("none", withData("v1"))
			child := func(name, size string) string {
				return instanceFile(name, "t", "parameters: [{name: size, value: "+size+"}]")
			}
			s.template("parent", revert, child("a", "small")+child("b", "small"))
			s.instance("parent", "parent", "")
			s.ready("a")
			s.ready("b")
			s.templet(templateFile("parent", revert, child("a", "large")+child("c", "small")), diffOfInput, 1, "Template $NS/parent", "delete TemplateInstance",
				"Template $NS/t", "delete ConfigMap, delete Widget", "in $NS/b", "+  size: large")
		},
		"says when the prune limit would hold the deletions": func(s scenario) {
			const spec = "sync: {mode: revert, pruneLimit: 1}"
			s.installWith(spec, claim("a")+claim("b")+service("c"))
			withinLimit := s.templet(templateFile("t", spec, claim("a")+claim("b")), diffOfInput, 1, "delete Service")
			same(s, false, strings.Contains(withinLimit, "pruneLimit"))
			s.templet(templateFile("t", spec, service("c")), diffOfInput, 1, "delete PersistentVolumeClaim", "1 instance would hold", "PersistentVolumeClaim $NS/", "holds data", "templet approve tpl/t")
			s.template("t", spec, service("c"))
			s.expect("i", "Synced=False/PruneHeld")
		},
		"shows what the server would refuse": func(s scenario) {
			s.install(immutableConfigMap("c", "one"))
			s.templet(templateFile("t", revert, immutableConfigMap("c", "two")), diffOfInput, 1, "fail with ApplyFailed", "immutable")
		},
		"takes no lasting value for a change": func(s scenario) {
			text := randomSecret("s") + configMap("c", `url: "db://u:{{ randAlphaNum 16 }}@old"`)
			s.install(text)
			s.templet(templateFile("t", revert, "# a comment\n"+text), diffOfInput, 0, "no change")
			s.templet(templateFile("t", revert, strings.Replace(text, "@old", "@new", 1)), diffOfInput, 1, "-  url: db://u:(random)@old\n+  url: db://u:(random)@new")
		},
		"hides Secrets, also in a child and in an old version": func(s scenario) {
			const spec = revert + ", parameters: [{name: v}]"
			s.apply(secret("source", "v: "+canary+", other: something-else"))
			uses := func(prefix string) string {
				return configMap("{{ .instance.name }}", `plain: "`+prefix+`{{ .parameters.v }}", encoded: "{{ print "`+prefix+`" .parameters.v | b64enc }}"`) +
					secret("{{ .instance.name }}", "key: "+prefix)
			}
			child := func(suffix string) string {
				return secret("handed", `v: "{{ .parameters.v }}`+suffix+`"`) +
					instanceFile("child", "leaf", "parameters: [{name: v, valueFrom: {secretKeyRef: {name: handed, key: v} } }]")
			}
			s.template("leaf", spec, uses("a"))
			s.template("t", spec, uses("a")+child(""))
			s.instance("i", "t", fromSecret("v"))
			s.ready("child")
			s.templet(templateFile("t", spec, uses("b")+child("-x")), diffOfInput, 1, "$NS/child: ConfigMap", "+  encoded: Y[redacted]", "+  plain: b[redacted]", "(changed)")
			literal := instanceFile("child", "leaf", `parameters: [{name: v, value: "{{ .parameters.v }}"}]`)
			s.templet(templateFile("t", spec, literal), diffOfInput, 1, "fail with TemplateExecutionFailed", "secretKeyRef")

			s.instance("i", "t", "suspend: true, "+fromSecret("other"))
			s.expect("i", "Synced=False/Suspended")
			s.templet(instanceFile("i", "t", "suspend: false, "+fromSecret("other")), diffOfInput, 1, "-  plain: '[redacted]'")
		},
		"works for a chart" + inBothForms: func(s scenario) {
			s.publish(testChart{text: keptPassword() + releaseFacts()})
			s.setValue("one")
			s.ready("i")
			s.templet(instanceFile("i", "t", "parameters: [{name: v, value: two}]"), diffOfInput, 1, "1 instance: update ConfigMap\n", "+  v: two")
		},
		"works with an author's rights": func(s scenario) {
			s.apply(secret("source", "v: "+canary))
			spec := revert + ", parameters: [{name: v}, {name: password, generate: {}}]"
			s.template("t", spec, configMap("a", "v: {{ .parameters.v }}, k: old")+claim("data"))
			s.instance("i", "t", fromSecret("v"))
			s.ready("i")
			s.removeAfterwards("ClusterRoleBinding $NS")
			s.runKubectl("create", "clusterrolebinding", s.ns, "--clusterrole=templet-template-author", "--user="+s.ns)
			s.eventually(func() error { _, err := s.as(s.ns).tryGet(theInstance); return err })
			s.templet(templateFile("t", spec, configMap("a", "v: {{ .parameters.v }}, k: new")), diffOfInput+" --as "+s.ns, 1,
				"delete PersistentVolumeClaim, update ConfigMap", "data.k\n", "+  k: new", "taken to be as last rendered")
			s.templet("", "status tpl/t --as "+s.ns, 0, "$NS/i")
			s.templet("", "status tpli/i --as "+s.ns, 0, "you may not read it")
			s.templet(templateFile("t", spec, "# nothing"), diffOfInput+" --as nobody", 2, "forbidden")
		},
		"lists every object and field": func(s scenario) {
			text := func(value string) string {
				return "{{ range until 25 }}\n" + configMap("c{{ . }}", `k{{ . }}: `+value) + "{{ end }}"
			}
			s.install(text("old"))
			printed := s.templet(templateFile("t", revert, text("new")), diffOfInput, 1)
			same(s, 25, strings.Count(printed, "data.k"))
			same(s, 25, strings.Count(printed, ": new\n"))
		},
		"exits with 2 on an error": func(s scenario) {
			s.templet(templateFile("t", "sync: {mode: sometimes}", "x"), diffOfInput, 2, "<stdin>:2", "sometimes")
			s.templet(configMap("c", ""), diffOfInput, 2, "nothing to compare")
			s.templet("", "diff --no-such-flag", 2, "unknown flag")
		},
	})
}
