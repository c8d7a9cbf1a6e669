package e2e

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"strconv"
	"testing"
	"time"
)

const drawPassword = "{{ $password := randAlphaNum 24 }}\n"

func passwordIn(name string) string {
	return secret(name+", labels: {tier: db}", "password: {{ quote $password }}")
}

func passwordInURL(name string) string {
	return secret(name, `url: {{ printf "postgres://app:%s@db/app" $password | quote }}`)
}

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

// redrawn waits for the Warning that the drawn values have changed.
func (s scenario) redrawn() {
	s.Helper()
	s.event("ValuesRedrawn", 1)
	for _, event := range s.list("Event") {
		if event.Object["reason"] == "ValuesRedrawn" {
			same(s, "Warning", event.Object["type"])
		}
	}
	s.ready("i")
}

func TestARepairKeepsDrawnValues(t *testing.T) {
	eachSource(t, func(s scenario) {
		s.install(drawPassword + passwordIn("a") + passwordIn("b") + restartedByPassword())
		a, b, pods := s.steady("Secret a", ".data"), s.unchanged("Secret b"), s.steady("StatefulSet db", ".spec.template")
		s.patch("Secret a", "{stringData: {password: edited}}")
		s.eventually(a)
		s.delete("Secret a")
		s.eventually(a)
		s.must(b())
		s.must(pods())
	})
}

// putBack is a case in which the Secret "lost" is harmed, and "sibling" still holds its password.
func putBack(text string, harm func(scenario)) restartCase {
	return func(s scenario, restart func(func())) {
		s.install(drawPassword + text + restartedByPassword())
		restored, sibling, pods := s.steady("Secret lost", ".data"), s.unchanged("Secret sibling"), s.steady("StatefulSet db", ".spec.template")
		restart(func() { harm(s) })
		s.eventually(restored)
		s.ready("i")
		s.must(sibling())
		s.must(pods())
		same(s, 0, s.events()["ValuesRedrawn"])
	}
}

func TestDrawnValuesAfterARestart(t *testing.T) {
	edit := func(s scenario) { s.patch("Secret lost", "{stringData: {password: edited}}") }
	remove := func(s scenario) { s.delete("Secret lost") }
	cases := forEachSource(map[string]restartCase{
		"a label is repaired alone":           repairsALabelAlone,
		"a deleted copy is put back":          putBack(passwordIn("lost")+passwordIn("sibling"), remove),
		"the only copy is lost":               redrawsALostPassword,
		"times and random names are not news": keepsTimesAndNames,
	})
	cases["an edited copy is put back"] = putBack(passwordIn("lost")+passwordIn("sibling"), edit)
	cases["a password is put back from a URL"] = putBack(passwordIn("lost")+passwordInURL("sibling"), remove)
	cases["a URL is put back from its password"] = putBack(passwordInURL("lost")+passwordIn("sibling"), remove)
	cases["the key of a certificate is lost"] = redrawsALostKey
	acrossARestart(t, cases)
}

func repairsALabelAlone(s scenario, restart func(func())) {
	s.install(drawPassword + passwordIn("a") + passwordIn("b") + restartedByPassword())
	a, b, pods := s.steady("Secret a", ".data"), s.unchanged("Secret b"), s.steady("StatefulSet db", ".spec.template")
	restart(func() {})
	s.patch("Secret a", "{metadata: {labels: {tier: edited}}}")
	s.field("Secret a", ".metadata.labels.tier", "db")
	s.must(a())
	s.patch("StatefulSet db", "{spec: {replicas: 1}}")
	s.field("StatefulSet db", ".spec.replicas", "0")
	s.must(pods())
	s.must(b())
	s.ready("i")
	same(s, 0, s.events()["ValuesRedrawn"])
}

func keepsTimesAndNames(s scenario, restart func(func())) {
	s.install(configMap("stamp", "k: v, at: {{ now | unixEpoch | quote }}") + secret("x{{ randNumeric 9 }}", "k: v"))
	name := s.value("TemplateInstance i", `.status.renderedResources[?(@.kind=="Secret")].name`)
	at, intact := s.value("ConfigMap stamp", ".data.at"), s.surviving("Secret "+name)
	seconds, err := strconv.ParseInt(at, 10, 64)
	s.must(err)
	restart(func() {
		// Two renders in one second agree on the time, and yet both differ from the first.
		s.clockPasses(time.Unix(seconds+1, 0))
		s.patch("ConfigMap stamp", "{data: {k: edited}}")
	})
	s.field("ConfigMap stamp", ".data.k", "v")
	same(s, at, s.value("ConfigMap stamp", ".data.at"))
	s.ready("i")
	s.must(intact())
	same(s, 1, len(s.list("Secret")))
	same(s, 0, s.events()["ValuesRedrawn"])
}

func redrawsALostPassword(s scenario, restart func(func())) {
	s.install(drawPassword + passwordIn("a") + passwordIn("b") + passwordInURL("url") + restartedByPassword())
	old := s.secretValue("a", "password")
	restart(func() {
		s.delete("Secret a")
		s.patch("Secret b", "{stringData: {password: edited}}")
		s.delete("Secret url")
	})
	s.redrawn()
	password := s.secretValue("a", "password")
	if password == old || len(password) != len(old) {
		s.Fatalf("the password was %q, and is %q", old, password)
	}
	s.field("Secret b", ".data.password", s.value("Secret a", ".data.password"))
	same(s, "postgres://app:"+password+"@db/app", s.secretValue("url", "url"))
	s.field("StatefulSet db", ".spec.template.metadata.annotations.checksum", fmt.Sprintf("%x", sha256.Sum256([]byte(password))))
}

func redrawsALostKey(s scenario, restart func(func())) {
	s.install(`{{ $ca := genCAWithKey "ca" 1 (genPrivateKey "ecdsa") }}` + "\n" +
		secret("tls", "key: {{ quote $ca.Key }}, crt: {{ quote $ca.Cert }}") + configMap("bundle", "crt: {{ quote $ca.Cert }}"))
	restart(func() { s.delete("Secret tls") })
	s.redrawn()
	// The old certificate is still in the bundle, but no new key would match it.
	certificate := s.secretValue("tls", "crt")
	_, err := tls.X509KeyPair([]byte(certificate), []byte(s.secretValue("tls", "key")))
	s.must(err)
	s.field("ConfigMap bundle", ".data.crt", certificate)
}
