package e2e

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const drawPassword = "{{ $password := randAlphaNum 24 }}\n"

func passwordIn(name string) string {
	return secret(name+", labels: {tier: db}", "password: {{ quote $password }}")
}

func passwordInURL(name string) string {
	return secret(name, `url: {{ printf "postgres://app:%s@db/app" $password | quote }}`)
}

// ownPassword is a Secret with a value that no other object has.
func ownPassword(name string) string { return secret(name, "password: {{ randAlphaNum 24 | quote }}") }

// restartedByPassword is a workload whose Pods are replaced when the password changes.
func restartedByPassword() string {
	return statefulSet("db", "checksum: {{ sha256sum $password | quote }}")
}

func (s scenario) secretValue(name, key string) string {
	s.Helper()
	value, err := base64.StdEncoding.DecodeString(s.value("Secret "+name, ".data."+key))
	s.must(err)
	return string(value)
}

// records returns the Secrets of the instance "i" in the controller's namespace, as NAMESPACE/NAME.
func (s scenario) records() (names []string) {
	s.Helper()
	controller := s
	controller.ns = "templet-system"
	for _, record := range controller.list("Secret") {
		if record.GetAnnotations()[api.AnnotationRecordOf] == s.ns+"/i" {
			names = append(names, record.GetNamespace()+"/"+record.GetName())
		}
	}
	return names
}

// loseRecords deletes what the instance "i" has recorded of its lasting values.
func (s scenario) loseRecords() {
	s.Helper()
	for _, name := range s.records() {
		s.delete("Secret " + name)
	}
	if s.status("i").Recording.InNamespace {
		s.delete("Secret i-templet-generated")
	}
}

// showsNowhere fails if the controller publishes a text anywhere.
func (s scenario) showsNowhere(text string) {
	s.Helper()
	published, err := yaml.Marshal([]any{s.list(api.KindInstance), s.list(api.KindTemplate), s.list("Event")})
	s.must(err)
	if suite.controller != nil {
		published = append(published, suite.controller.Log()...)
	}
	for _, form := range []string{text, inBase64(text)} {
		if at := strings.Index(string(published), form); at >= 0 {
			s.Errorf("a recorded value shows in:\n%s", published[max(0, at-300):at+len(form)])
		}
	}
}

// written is a scenario whose Template "t" is a gotemplate, or the same text as a chart for one Helm version.
type written struct {
	scenario
	helm string
}

var helmVersions = map[string]string{"gotemplate": "", "Helm 3": "v3", "Helm 4": "v4"}

func eachEngine(t *testing.T, test func(written)) {
	sideBySide(t, helmVersions, func(s scenario, helm string) { test(written{s.withChart(helm != ""), helm}) })
}

// write applies the Template, which has the parameter p, and waits until the instance "i" is ready with it.
func (w written) write(helmSpec, text string) {
	w.Helper()
	source := fmt.Sprintf("gotemplate: %q", text)
	if w.helm != "" {
		source = strings.Replace(w.serveAsChart(text), "version: v3,", "version: "+w.helm+", "+helmSpec, 1)
		w.removeAfterwards(api.KindTemplate + " t")
	}
	w.apply("{apiVersion: %s, kind: Template, metadata: {name: t}, spec: {%s, %s, parameters: [{name: p, value: one}]}}", api.GroupVersion, source, revert)
	w.instance("i", "t", "")
	w.field("TemplateInstance i", ".status.resolvedTemplateRef.generation", w.value("Template t", ".metadata.generation"))
	w.ready("i")
}

// setParameter waits until the ConfigMap "p" shows the value.
func (w written) setParameter(value string) {
	w.Helper()
	w.instance("i", "t", "parameters: [{name: p, value: "+value+"}]")
	w.field("ConfigMap p", ".data.p", value)
	w.ready("i")
}

var showParameter = configMap("p", "p: {{ quote $.Values.parameters.p }}")

func (w written) showParameter() string {
	if w.helm == "" {
		return strings.Replace(showParameter, "$.Values", "$", 1)
	}
	return showParameter
}

func TestNoEditChangesARandomValue(t *testing.T) {
	eachEngine(t, func(w written) {
		text := drawPassword + passwordIn("a") + restartedByPassword() + w.showParameter()
		w.write("", text)
		password, untouched := w.secretValue("a", "password"), w.unchanged("Secret a")
		pods := w.steady("StatefulSet db", ".spec.template")
		w.write("", "# a comment\n"+text)
		w.setParameter("two")
		w.write("", ownPassword("first")+text+passwordInURL("url"))
		w.must(untouched())
		w.must(pods())
		same(w.scenario, "postgres://app:"+password+"@db/app", w.secretValue("url", "url"))
		if w.secretValue("first", "password") == password {
			w.Error("a new value has taken the old one's place")
		}
		same(w.scenario, 0, len(w.records()))
		w.showsNowhere(password)
		w.uninstall("i")
		w.gone("Secret i-templet-generated")
	})
}

func TestRemovingAUserMovesNobodysPassword(t *testing.T) {
	users := func(names string) string {
		return `{{ range splitList " " "` + names + `" }}` + ownPassword("{{ . }}") + "{{ end }}\n" +
			secret("all", `file: "{{ range splitList " " "`+names+`" }}{{ . }}:{{ randAlpha 12 }}\n{{ end }}"`)
	}
	eachEngine(t, func(w written) {
		w.write("", users("ann bob cat"))
		untouched := w.unchanged("Secret bob", "Secret cat")
		_, others, _ := strings.Cut(w.secretValue("all", "file"), "\n")
		w.write("", users("bob cat"))
		w.holds("i", "Secret $NS/ann")
		w.must(untouched())
		same(w.scenario, others, w.secretValue("all", "file"))
	})
}

func TestAKeptSecretOfTheInstallKeepsItsPassword(t *testing.T) {
	kept := withMetadata(ownPassword("a"), "annotations: {helm.sh/resource-policy: keep}")
	type chart struct{ helm, hooks string }
	sideBySide(t, map[string]chart{
		"Helm 3": {"v3", ""}, "Helm 4": {"v4", ""}, "Helm 3 without hooks": {"v3", skipHooks + ","}, "Helm 4 without hooks": {"v4", skipHooks + ","},
		"a gotemplate's condition": {},
	}, func(s scenario, c chart) {
		w, condition := written{s.withChart(c.helm != ""), c.helm}, "$.Release.IsInstall"
		if c.helm == "" {
			condition = `ne .parameters.p "two"`
		}
		w.write(c.hooks, "{{ if "+condition+" }}\n"+kept+"{{ end }}\n"+w.showParameter())
		password := w.steady("Secret a", ".data")
		for _, value := range []string{"two", "three"} {
			w.setParameter(value)
			w.must(password())
		}
	})
}

func TestPassingValuesAreDrawnAtEachChangeOfInputs(t *testing.T) {
	eachEngine(t, func(w written) {
		w.write("", statefulSet("db", "roll: {{ randAlphaNum 8 | quote }}")+configMap("stamp", "k: v, at: {{ now | quote }}")+w.showParameter())
		pods, at := w.steady("StatefulSet db", ".spec.template"), w.steady("ConfigMap stamp", ".data.at")
		w.delete("ConfigMap stamp")
		w.patch("StatefulSet db", "{spec: {template: {metadata: {annotations: {roll: edited}}}}}")
		w.eventually(pods)
		w.eventually(at)
		// The status holds them, so such a Template needs no grant for Secrets.
		same(w.scenario, 0, len(w.records())+len(w.list("Secret")))
		if w.setParameter("two"); pods() == nil || at() == nil {
			w.Error("the annotation or the time has stayed")
		}
	})
}

func TestAKeyThatNoObjectHoldsStaysWithTheController(t *testing.T) {
	certificate := func(host string) string {
		return `{{ $ca := genCA "ca" 30 }}{{ $cert := genSignedCert "web" nil (list "` + host + `") 30 $ca }}` + "\n" +
			secret("tls", "ca: {{ quote $ca.Cert }}, crt: {{ quote $cert.Cert }}, key: {{ quote $cert.Key }}")
	}
	eachEngine(t, func(w written) {
		w.write("", certificate("web"))
		authority, old := w.steady("Secret tls", ".data.ca"), w.secretValue("tls", "crt")
		same(w.scenario, 1, strings.Count(w.secretValue("i-templet-generated", `random\.json`), "BEGIN RSA PRIVATE KEY"))
		w.write("", certificate("www"))
		pair, err := tls.X509KeyPair([]byte(w.secretValue("tls", "crt")), []byte(w.secretValue("tls", "key")))
		w.must(err)
		if w.must(authority()); w.secretValue("tls", "crt") == old || pair.Leaf.VerifyHostname("www") != nil {
			w.Error("the certificate was not made again for its new host")
		}
		w.showsNowhere("PRIVATE KEY")
		records := w.records()
		same(w.scenario, 1, len(records))
		w.uninstall("i")
		w.gone("Secret " + records[0])
	})
}

func TestARecordedValueShowsInNoFailure(t *testing.T) {
	s := parallel(t)
	text := drawPassword + passwordIn("a")
	s.install(text)
	password := s.secretValue("a", "password")
	s.edit(revert, text+configMap("c, labels: {bad: \"{{ $password }}!\"}", ""))
	s.failed("i", api.ConditionApplied, api.ReasonApplyFailed, "a valid label")
	s.showsNowhere(password)
	s.edit(revert, text+"{{ fail $password }}")
	s.failed("i", api.ConditionRendered, api.ReasonTemplateExecutionFailed)
	s.showsNowhere(password)
}

func TestNothingIsAppliedUntilItsValuesAreStored(t *testing.T) {
	s := observed(t)
	lift := s.fail(http.MethodPost, "secrets", cluster.Fault{Status: http.StatusInternalServerError})
	s.begin(revert, drawPassword+passwordIn("a")+configMap("other", ""))
	s.failed("i", api.ConditionApplied, api.ReasonApplyFailed, "i-templet-generated")
	s.absent("Secret a")
	lift()
	s.ready("i")
}

func TestARepairKeepsRandomValues(t *testing.T) {
	eachEngine(t, func(w written) {
		w.write("", drawPassword+passwordIn("a")+passwordIn("b")+restartedByPassword())
		a, b, pods := w.steady("Secret a", ".data"), w.unchanged("Secret b"), w.steady("StatefulSet db", ".spec.template")
		w.patch("Secret a", "{stringData: {password: edited}}")
		w.eventually(a)
		w.delete("Secret a")
		w.eventually(a)
		w.must(b())
		w.must(pods())
	})
}

// putBack is a case in which the Secret "lost" is harmed while the controller is down.
func putBack(helm, text string, harm func(scenario)) restartCase {
	return func(s scenario, restart func(func())) {
		w := written{s.withChart(helm != ""), helm}
		w.write("", drawPassword+text+restartedByPassword())
		restored, sibling, pods := w.steady("Secret lost", ".data"), w.unchanged("Secret sibling"), w.steady("StatefulSet db", ".spec.template")
		restart(func() { harm(w.scenario) })
		w.eventually(restored)
		w.ready("i")
		w.must(sibling())
		w.must(pods())
		same(w.scenario, 0, w.events()["ValuesRedrawn"])
	}
}

func TestRandomValuesAfterARestart(t *testing.T) {
	edit := func(s scenario) { s.patch("Secret lost", "{stringData: {password: edited}}") }
	remove := func(s scenario) { s.delete("Secret lost") }
	unrecorded := func(harm func(scenario)) func(scenario) { return func(s scenario) { s.loseRecords(); harm(s) } }
	cases := map[string]restartCase{
		"an edited only copy":                  putBack("", passwordIn("lost")+ownPassword("sibling"), edit),
		"no record, and an edited copy":        putBack("", passwordIn("lost")+passwordIn("sibling"), unrecorded(edit)),
		"no record, and a password from a URL": putBack("", passwordIn("lost")+passwordInURL("sibling"), unrecorded(remove)),
		"no record, and a URL from a password": putBack("", passwordInURL("lost")+passwordIn("sibling"), unrecorded(remove)),
		"no record and no copy":                redrawsALostPassword,
		"a switch from the vendor":             keepsTheVendorsValue,
		"no record, and a random name":         keepsARandomName,
	}
	for name, helm := range helmVersions {
		cases["one of two is deleted/"+name] = putBack(helm, passwordIn("lost")+ownPassword("sibling"), remove)
	}
	acrossARestart(t, cases)
}

func keepsTheVendorsValue(s scenario, restart func(func())) {
	restart(func() {
		s.template("old", "parameters: [{name: name}], "+revert, drawPassword+configMap("old", "k: {{ $password }}")+passwordIn("added"))
		s.leaveAsVendor("old")
	})
	same(s, "old", s.secretValue("added", "password"))
	s.field("ConfigMap old", ".data", `{"k":"old"}`)
}

func keepsARandomName(s scenario, restart func(func())) {
	s.install(configMap("x{{ randAlphaNum 6 | lower }}", "k: v"))
	name := "ConfigMap " + s.value("TemplateInstance i", ".status.renderedResources[0].name")
	restart(func() {
		s.loseRecords()
		s.delete(name)
	})
	s.field(name, ".data.k", "v")
	s.ready("i")
	same(s, 1, len(s.status("i").RenderedResources))
}

func redrawsALostPassword(s scenario, restart func(func())) {
	s.install(drawPassword + passwordIn("a") + passwordInURL("url") + ownPassword("other") + restartedByPassword())
	old, other := s.secretValue("a", "password"), s.unchanged("Secret other")
	restart(func() {
		s.loseRecords()
		s.delete("Secret a")
		s.delete("Secret url")
	})
	s.event("ValuesRedrawn", 1)
	password := s.secretValue("a", "password")
	if password == old || len(password) != len(old) {
		s.Fatalf("the password was %q, and is %q", old, password)
	}
	same(s, "postgres://app:"+password+"@db/app", s.secretValue("url", "url"))
	s.field("StatefulSet db", ".spec.template.metadata.annotations.checksum", fmt.Sprintf("%x", sha256.Sum256([]byte(password))))
	s.must(other())
}

func TestAFixedValueThatTurnsRandomIsDrawn(t *testing.T) {
	sideBySide(t, map[string]string{"the first": "", "beside another": ownPassword("b")}, func(s scenario, other string) {
		s.install(secret("a", "password: changeme") + other)
		edited := secret("a", "password: {{ randAlpha 8 }}") + other
		s.templet(s.expand("%s", templateFile("t", revert, edited)), "diff -f -", 1, "Secret")
		s.edit(revert, edited)
		s.ready("i")
		if s.secretValue("a", "password") == "changeme" {
			s.Error("the fixed password has stayed")
		}
		s.templet(s.expand("%s", templateFile("t", revert, "# a comment\n"+edited)), "diff -f -", 0)
	})
}

func TestAnAdoptedSecretKeepsItsPassword(t *testing.T) {
	s := parallel(t)
	s.apply(secret("a", "password: in-use!"))
	s.begin(revert, drawPassword+passwordIn("a")+passwordInURL("url"))
	s.failed("i", api.ConditionApplied, api.ReasonOwnershipConflict)
	s.patch("Secret a", fmt.Sprintf("{metadata: {annotations: {%s: $NS/i}}}", api.AnnotationInstanceRef))
	s.ready("i")
	same(s, "in-use!", s.secretValue("a", "password"))
	same(s, "postgres://app:in-use!@db/app", s.secretValue("url", "url"))
}
