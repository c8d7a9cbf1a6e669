package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

func composedOutputs(fields string) string {
	return `outputs: [{name: o, from: {apiVersion: ` + testGroup + `/v1, kind: Widget, name: w}, fields: [` + fields + `]}]`
}

const composedURL = `{name: url, template: "db://{.metadata.name}.{.status.host}:{.status.port}"}`

func TestAComposedOutputCostsOneWriteAndNoRead(t *testing.T) {
	bothForms(t, func(s scenario) {
		s.installWith(revert+", "+composedOutputs(composedURL+`, {name: next, template: "{.status.port}0", type: integer, default: "0"}`), widget("w", ""))
		s.setStatus("Widget w", "{host: here}")
		s.expect("i", "OutputsResolved=False/OutputResolutionFailed", `field "url", key "w": {.status.port} matches nothing`)
		s.outputs("i", `{next: {w: "0"}}`)
		s.quiet()

		const changes = 3
		requests := s.record()
		for i := 1; i <= changes; i++ {
			s.setStatus("Widget w", fmt.Sprintf("{host: h%d, port: %[1]d}", i))
			s.outputs("i", `{url: {w: "db://w.h%d:%[1]d"}, next: {w: "%[1]d0"}}`, i)
		}
		s.setStatus("Widget w", "{unrelated: true}")
		s.quiet()
		same(s, slices.Repeat([]string{"PUT templateinstances/i/status"}, changes), requests())
	})
}

func TestComposedOutputs(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a render reads one, and the commands show it" + inBothForms: func(s scenario) {
			s.begin(revert+", "+composedOutputs(composedURL), widget("w", "")+configMap("reader", `url: {{ output "url" "w" | quote }} `))
			s.expect("i", "Rendered=Unknown/Progressing", `output "url"`)
			s.get("Widget w")
			s.setStatus("Widget w", "{host: here, port: 1}")
			s.field("ConfigMap reader", ".data.url", "db://w.here:1")
			s.ready("i")
			s.templet("", "status tpli/i", 0, "output url", " = db://w.here:1")
			s.templet("", "describe t", 0, "url", "db://{.metadata.name}.{.status.host}:{.status.port}")

			exported, err := suite.admin.Kubectl("get", "tpl/t", s.instanceArgument("i"), "widgets/w", "--namespace", s.ns, "-o", "yaml")
			s.must(err)
			command := exec.Command(plainBinary(), "render", "--outputs", "-f", "-")
			command.Stdin = strings.NewReader(exported)
			printed, err := command.CombinedOutput()
			s.checkPrinted("render --outputs", string(printed), []string{": db://w.here:1"})
			s.must(err)
		},
		"a kind has one as a typed field and a column": func(s scenario) {
			s = s.asKind()
			s.installWith(composedOutputs(composedURL+`, {name: port, template: "{.status.port}0", type: integer}`), widget("w", ""))
			s.patch(theTemplate, "{spec: {api: {columns: [{name: Address, output: url}]}}}")
			s.setStatus("Widget w", "{host: here, port: 8}")
			s.eventually(func() error {
				table, err := suite.admin.Kubectl("get", s.instanceArgument("i"), "--namespace", s.ns)
				if err == nil && !strings.Contains(table, "db://w.here:8") {
					err = fmt.Errorf("no column has the address:\n%s", table)
				}
				return err
			})
			same[any](s, int64(80), s.get(theInstance).Object["status"].(map[string]any)["port"])
		},
		"a syntax error makes the Template invalid": func(s scenario) {
			spec := composedOutputs(`{name: url, template: "db://{.metadata.name"}`)
			s.template("t", spec, widget("w", ""))
			s.field(theTemplate, ".status.phase", api.PhaseInvalid)
			s.templet("", "status tpl/t", 0, `output "o": field "url": template`, "unclosed action")
		},
		"neither a value nor its absence tells of a Secret" + inBothForms: func(s scenario) {
			s.login()
			s.template("t", revert+", "+userAndPassword+", "+composedOutputs(`{name: url, template: "{.spec.role}@{.spec.users[0].password}", default: none},
				{name: right, template: "{.spec.users[?(@.name=='admin')].role}", default: none}, {name: wrong, template: "{.spec.users[?(@.name=='root')].role}", default: none},
				{name: role, template: "as {.spec.role}"}`),
				widget("w", `role: admin, users: [{role: owner, name: "{{ .parameters.user }}", password: "{{ .parameters.password }}"}]`))
			s.instance("i", "t", fromLogin)
			s.expect("i", "OutputsResolved=False/OutputResolutionFailed", "{.spec.users[0].password} is withheld, because", "'admin')].role} is withheld", "'root')].role} is withheld")
			s.outputs("i", "{role: {w: as admin}}")
			s.leaksNothing()
		},
	})
}
