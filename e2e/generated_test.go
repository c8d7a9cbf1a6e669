package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
)

const (
	generating     = revert + ", parameters: [{name: password, exposeInStatus: true, generate: {length: 32}}]"
	valueStoreName = "i-templet-generated"
	// valueStore is where the instance "i" keeps its generated values.
	valueStore = "Secret " + valueStoreName
)

func usesPassword(name string) string {
	return secret(name, "password: {{ quote .parameters.password }}")
}

// installGenerated returns the value that the instance "i" has generated and put in the Secret "a".
func (s scenario) installGenerated(more string) string {
	s.Helper()
	s.installWith(generating, usesPassword("a")+more)
	password := s.secretValue("a", "password")
	s.lettersAndDigits(password, 32)
	return password
}

func (s scenario) lettersAndDigits(value string, length int) {
	s.Helper()
	if len(value) != length || !regexp.MustCompile(`^[A-Za-z0-9]+$`).MatchString(value) {
		s.Fatalf("got %q, want %d letters and digits", value, length)
	}
}

// keepsPassword waits until the instance "i" is Ready with this value, both stored and rendered.
func (s scenario) keepsPassword(password string) {
	s.Helper()
	s.ready("i")
	same(s, password, s.secretValue("a", "password"))
	same(s, password, s.secretValue(valueStoreName, "password"))
}

// missesItsValue checks that the instance "i" says what to do, and has drawn nothing new.
func (s scenario) missesItsValue(password string) {
	s.Helper()
	s.failed("i", "ParametersValid", "ParameterResolutionFailed", valueStoreName, "restore", "empty")
	s.consistently(s.has("Secret a", ".data.password", inBase64(password)))
}

func TestAValueIsGeneratedOnceForEachInstance(t *testing.T) {
	stories(t, map[string]func(scenario){
		"of the length asked for": func(s scenario) {
			s.template("t", "parameters: [{name: password, generate: {length: 8}}, {name: long, type: string, generate: {length: 1024}}]", usesPassword("{{ .instance.name }}"))
			for _, name := range []string{"i", "j"} {
				s.instance(name, "t", "")
				s.ready(name)
				s.inventory(name, name)
				s.lettersAndDigits(s.secretValue(name, "password"), 8)
				s.lettersAndDigits(s.secretValue(name+"-templet-generated", "long"), 1024)
			}
			same(s, false, s.secretValue("i", "password") == s.secretValue("j", "password"))
		},
		"for a chart": func(s scenario) { s.keepsPassword(s.withChart(true).installGenerated("")) },
		"unless the instance sets it": func(s scenario) {
			s.template("t", generating, usesPassword("a"))
			s.instance("i", "t", "parameters: [{name: password, value: mine}]")
			s.ready("i")
			same(s, "mine", s.secretValue("a", "password"))
			s.absent(valueStore)
		},
		"through an edit, a repair and a rollback": func(s scenario) {
			password := s.installGenerated("")
			s.edit(strings.Replace(generating, "32", "16", 1), usesPassword("a")+usesPassword("b"))
			same(s, password, s.secretValue("b", "password"))
			s.delete("Secret a")
			s.keepsPassword(password)
			s.edit(revert, configMap("c", ""))
			s.gone("Secret a")
			same(s, password, s.secretValue(valueStoreName, "password"))
			s.edit(generating, usesPassword("a"))
			s.keepsPassword(password)
		},
		"through a restore":                   restoresItsValue(backup{}, valueStore, "Secret a", "TemplateInstance i"),
		"through a restore, with status":      restoresItsValue(backup{status: true}, valueStore, "Secret a", "TemplateInstance i"),
		"through a restore, the Secret last":  restoresItsValue(backup{}, "TemplateInstance i", "Secret a", valueStore),
		"through a reinstall, an object kept": reinstallsWithItsValue(claim("data, annotations: {"+orphanPolicy+"}"), ""),
		"through a reinstall, all kept":       reinstallsWithItsValue("", "deletionPolicy: Orphan"),
		"and goes with it": func(s scenario) {
			password := s.installGenerated("")
			s.uninstall("i")
			s.gone(valueStore)
			same(s, false, password == s.installGenerated(""))
		},
	})
}

func restoresItsValue(b backup, order ...string) func(scenario) {
	return func(s scenario) {
		password := s.installGenerated("")
		b.take(s, order...)
		b.lose(s)
		for _, object := range order {
			// The instance waits by the clock, which a sentinel on a busy machine could outlast.
			s.idle()
			s.absent(object)
			b.restore(s, object)
		}
		s.owned("i", "Secret a")
		s.keepsPassword(password)
		s.uninstall("i")
		s.gone(valueStore)
	}
}

func reinstallsWithItsValue(more, instanceSpec string) func(scenario) {
	return func(s scenario) {
		password := s.installGenerated(more)
		s.instance("i", "t", instanceSpec)
		s.ready("i")
		stored := s.surviving(valueStore)
		s.uninstall("i")
		s.consistently(stored)
		s.instance("i", "t", "")
		s.keepsPassword(password)
	}
}

func TestALostValueIsNotReplacedUnasked(t *testing.T) {
	sideBySide(t, map[string]func(scenario){
		"the Secret": func(s scenario) { s.delete(valueStore) },
		"the key":    func(s scenario) { s.patch(valueStore, "{data: {password: null}}") },
	}, func(s scenario, lose func(scenario)) {
		store := func(value string) {
			s.apply(document("v1", "Secret", valueStoreName, fmt.Sprintf("data: {password: %q}", inBase64(value))))
		}
		password := s.installGenerated("")
		lose(s)
		s.missesItsValue(password)
		store(password)
		s.keepsPassword(password)

		lose(s)
		s.missesItsValue(password)
		store("")
		s.ready("i")
		fresh := s.secretValue(valueStoreName, "password")
		s.lettersAndDigits(fresh, 32)
		same(s, false, fresh == password)
		s.field("Secret a", ".data.password", inBase64(fresh))
	})
}

func TestAReinstallThatPausesKeepsTheOldValue(t *testing.T) {
	// The Secret "a" is kept, and is rendered only once the Widget has an address.
	uninstalled := func(s scenario) (password string) {
		s.begin(generating+","+addressOutput, originAndReader()+withMetadata(usesPassword("a"), "annotations: {"+orphanPolicy+"}"))
		s.addressArrives("one")
		s.uninstall("i")
		return s.secretValue("a", "password")
	}
	stories(t, map[string]func(scenario){
		"when it is deleted meanwhile": func(s scenario) {
			password := uninstalled(s)
			s.instance("i", "t", "")
			s.paused()
			s.uninstall("i")
			same(s, password, s.secretValue(valueStoreName, "password"))
		},
		"when the value was lost": func(s scenario) {
			password := uninstalled(s)
			s.delete(valueStore)
			s.instance("i", "t", "")
			s.paused()
			s.setAddress("one")
			s.failed("i", "ParametersValid", "ParameterResolutionFailed", valueStoreName, "/unchecked")
			same(s, password, s.secretValue("a", "password"))
			s.patch(valueStore, "{data: {password: "+inBase64(password)+"}, metadata: {annotations: {"+api.Group+"/unchecked: null}}}")
			s.keepsPassword(password)
		},
	})
}

func TestAGeneratedValueLeaksNowhere(t *testing.T) {
	type leak struct{ text, condition, reason string }
	sideBySide(t, map[string]leak{
		"fail":   {`{{ fail (print "too weak: " .parameters.password " " (b64enc .parameters.password)) }}`, "Rendered", "TemplateExecutionFailed"},
		"server": {configMap(`c, labels: {a: "{{ .parameters.password }}!" }`, ""), "Applied", "ApplyFailed"},
	}, func(s scenario, c leak) {
		password := s.installGenerated("")
		s.template("t", generating, usesPassword("a")+c.text)
		s.failed("i", c.condition, c.reason)
		s.event(c.reason, 1)
		published, err := yaml.Marshal([]any{s.list(api.KindInstance), s.list(api.KindTemplate), s.list("Event")})
		s.must(err)
		text := string(published)
		if suite.controller != nil {
			text += suite.controller.Log()
		}
		for _, form := range []string{password, inBase64(password)} {
			if at := strings.Index(text, form); at >= 0 {
				s.Errorf("the value shows in:\n%s", text[max(0, at-300):at+len(form)])
			}
		}
	})
}

func TestTheServerRefusesABadGenerate(t *testing.T) {
	s := parallel(t)
	try := func(members string) error {
		return s.tryApply("{apiVersion: %s, kind: Template, metadata: {name: t}, spec: {gotemplate: %q, parameters: [{name: p, %s}]}}", api.GroupVersion, dump(), members)
	}
	s.must(try("generate: {length: 8}"))
	for _, members := range []string{
		"generate: {length: 7}", "generate: {length: 1025}",
		"generate: {length: 8}, value: x", "generate: {length: 8}, required: true", "generate: {length: 8}, type: number",
	} {
		s.refused(try(members), "generate")
	}
}

func generatedValueStays(s scenario, restart func(func())) {
	password := s.installGenerated("")
	restart(func() { s.delete("Secret a") })
	s.keepsPassword(password)
}

func generatedValueIsLostUnseen(s scenario, restart func(func())) {
	password := s.installGenerated("")
	restart(func() { s.delete(valueStore) })
	s.missesItsValue(password)
	s.absent(valueStore)
}
