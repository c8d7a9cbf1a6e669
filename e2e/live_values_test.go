package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

const (
	addressOutput = `outputs: [{name: o, from: {apiVersion: e2e.example.com/v1, kind: Widget, name: origin}, fields: [{name: address, jsonPath: "{.status.address}"}]}]`
	withAddress   = revert + "," + addressOutput
	readAddress   = `{{ output "address" "origin" | quote }}`
)

// originAndReader is a Widget, and the ConfigMap "reader" that holds its address.
func originAndReader() string {
	return widget("origin", "") + configMap("reader", "address: "+readAddress)
}

func passwordAtAddress() string {
	return secret("url", `url: {{ printf "db://u:%s@%s" (randAlphaNum 16) (output "address" "origin") | quote }}`)
}

func (s scenario) setAddress(address string) {
	s.Helper()
	s.get("Widget origin")
	s.setStatus("Widget origin", "{address: "+address+"}")
}

// addressArrives sets the address, and waits until it has been rendered.
func (s scenario) addressArrives(address string) {
	s.Helper()
	s.setAddress(address)
	s.field("ConfigMap reader", ".data.address", address)
	s.ready("i")
}

// paused checks that the render of the instance "i" waits for the address, and makes no request meanwhile.
func (s scenario) paused() {
	s.Helper()
	s.expect("i", "Rendered=Unknown/Progressing", "address", "origin")
	s.expect("i", "Applied=Unknown/Progressing")
	s.staysAt("Ready=Unknown/Progressing")
	same(s, api.PhaseProgressing, s.status("i").Phase)
}

func TestLiveValues(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a render pauses until the output has a value": func(s scenario) {
			// What precedes the call in the reader's document would be a valid object.
			s.begin(withAddress, widget("origin", "")+document("v1", "ConfigMap", "reader", "data:\n  k: v\n  address: "+readAddress)+configMap("below", ""))
			s.paused()
			s.absent("ConfigMap reader")
			s.absent("ConfigMap below")
			s.addressArrives("one")
			s.expect("i", "Rendered=True/Success")
			s.get("ConfigMap below")
		},
		"a pause applies what is above, and leaves the rest": func(s scenario) {
			s.install(configMap("above", "k: old") + configMap("below", "k: old") + configMap("dropped", ""))
			held := s.unchanged("ConfigMap below", "ConfigMap dropped")
			s.edit(withAddress, configMap("above", "k: new")+originAndReader()+configMap("below", "k: new"))
			s.field("ConfigMap above", ".data.k", "new")
			s.paused()
			s.must(held())
			s.addressArrives("one")
			s.field("ConfigMap below", ".data.k", "new")
			s.gone("ConfigMap dropped")
		},
		"a value that goes away prunes nothing": func(s scenario) {
			s.begin(withAddress, originAndReader())
			s.addressArrives("one")
			held := s.unchanged("ConfigMap reader")
			s.setAddress("null")
			s.paused()
			s.must(held())
			s.addressArrives("two")
		},
		"a change renders again, and rotates nothing": func(s scenario) {
			s.begin(withAddress, drawPassword+passwordIn("above")+originAndReader()+passwordIn("below"))
			password := s.secretValue("above", "password")
			for _, address := range []string{"one", "two"} {
				s.addressArrives(address)
				same(s, password, s.secretValue("above", "password"))
				same(s, password, s.secretValue("below", "password"))
			}
			same(s, 0, s.events()["ValuesRedrawn"])
		},
		"an address beside a password is renewed after a pause": func(s scenario) {
			s.begin(withAddress, originAndReader()+passwordAtAddress())
			s.addressArrives("one")
			url := s.secretValue("url", "url")
			s.setAddress("null")
			s.paused()
			s.addressArrives("two.example")
			s.field("Secret url", ".data.url", inBase64(strings.Replace(url, "@one", "@two.example", 1)))
		},
		"a held object keeps its password": func(s scenario) {
			s.begin(withAddress+","+widgetHealth(byState, ""), widget("origin", "")+inStep("1", passwordAtAddress()))
			s.get("Widget origin")
			s.setStatus("Widget origin", "{state: up, observedGeneration: 1, address: one}")
			s.ready("i")
			url := s.secretValue("url", "url")
			for _, address := range []string{"two", "three"} {
				s.setStatus("Widget origin", "{state: starting, address: "+address+"}")
				s.field("TemplateInstance i", ".status.liveValues[0].value", address)
				s.waitsFor("Widget $NS/origin")
			}
			s.setStatus("Widget origin", "{state: up, observedGeneration: 1, address: three}")
			s.field("Secret url", ".data.url", inBase64(strings.Replace(url, "@one", "@three", 1)))
		},
		"the output's object is renamed": func(s scenario) {
			s.template("t", revert+`, parameters: [{name: db}], outputs: [{name: o, from: {apiVersion: v1, kind: Service, name: "{.parameters.db}"},
				fields: [{name: ip, jsonPath: "{.spec.clusterIP}"}]}]`,
				document("v1", "Service", "{{ .parameters.db }}", "spec: {ports: [{port: 1}]}")+configMap("reader", `ip: {{ output "ip" .parameters.db | quote }}`))
			for _, name := range []string{"a", "b"} {
				s.instance("i", "t", "parameters: [{name: db, value: "+name+"}]")
				s.ready("i")
				same(s, s.value("Service "+name, ".spec.clusterIP"), s.value("ConfigMap reader", ".data.ip"))
			}
			s.gone("Service a")
		},
		"a later step gets the value that an earlier one has just changed": func(s scenario) {
			const spec = revert + `, outputs: [{name: o, from: {apiVersion: v1, kind: ConfigMap, name: origin}, fields: [{name: version, jsonPath: "{.data.k}"}]}]`
			text := func(version string) string {
				return configMap("origin", "k: "+version) + inStep("1", configMap(`for-`+version+`-{{ output "version" "origin" }}`, ""))
			}
			s.installWith(spec, text("a"))
			requests := s.record()
			s.edit(spec, text("b"))
			s.get("ConfigMap for-b-b")
			if all := fmt.Sprint(requests()); !strings.Contains(all, "PATCH configmaps/for-b-b") || strings.Contains(all, "PATCH configmaps/for-b-a") {
				s.Fatalf("the old value was applied: %s", all)
			}
		},
		"an empty string is a value": func(s scenario) {
			s.begin(withAddress, originAndReader())
			s.setAddress(`""`)
			s.ready("i")
			s.field("ConfigMap reader", ".data", `{"address":""}`)
		},
		"a value stays data": func(s scenario) {
			s.begin(withAddress, widget("origin", "")+document("v1", "ConfigMap", "reader", "data:\n  address: "+`{{ output "address" "origin" }}`))
			s.addressArrives("one")
			intact := s.unchanged("ConfigMap reader")
			s.setAddress(`"two\n  added: key"`)
			s.failed("i", "Rendered", "TemplateExecutionFailed", "must stay data")
			s.must(intact())
		},
		"an off instance freezes after a complete render": func(s scenario) {
			s.begin(frozen+","+addressOutput, originAndReader())
			s.paused()
			s.addressArrives("one")
			s.expect("i", "Synced=False/Frozen")
			s.setAddress("two")
			s.outputs("i", "{address: {origin: two}}")
			s.consistently(s.has("ConfigMap reader", ".data.address", "one"))
		},
	})
}

func TestAMisusedOutputChangesNothing(t *testing.T) {
	type misuse struct {
		apply      func(scenario)
		name, line string
	}
	sideBySide(t, map[string]misuse{
		"no such field": {func(s scenario) {
			s.template("t", withAddress, configMap("a", "k: new")+configMap("b", `k: {{ output "hostname" "origin" }}`))
		}, "hostname", "10"},
		"in valuesTemplate": {func(s scenario) {
			source := strings.Replace(s.serveAsChart(configMap("a", "k: new")), "{set: true,", `\n{k: {{ output \"address\" \"origin\" }}, set: true,`, 1)
			s.removeAfterwards("Template t")
			s.apply("{apiVersion: %s, kind: Template, metadata: {name: t}, spec: {%s, %s}}", api.GroupVersion, source, withAddress)
		}, "valuesTemplate", "2"},
	}, func(s scenario, c misuse) {
		s.install(configMap("a", "k: old") + configMap("dropped", ""))
		intact := s.unchanged("ConfigMap a", "ConfigMap dropped")
		c.apply(s)
		message := s.expectCondition("Template t", "Valid=False/ValidationFailed", c.name).Message
		if !regexp.MustCompile(`([tT]emplate:|line )` + c.line + `\b`).MatchString(message) {
			s.Fatalf("line %s is not named in: %s", c.line, message)
		}
		s.field("Template t", ".status.phase", api.PhaseInvalid)
		s.failed("i", "Rendered", "TemplateExecutionFailed")
		s.consistently(intact)
	})
}

func pausedRenderGoesOn(s scenario, restart func(func())) {
	s.begin(withAddress, drawPassword+passwordIn("above")+originAndReader())
	s.paused()
	password := s.steady("Secret above", ".data")
	restart(func() { s.setAddress("one") })
	s.field("ConfigMap reader", ".data.address", "one")
	s.ready("i")
	s.must(password())
}
