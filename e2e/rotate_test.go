package e2e

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

func TestRotate(t *testing.T) {
	const keptByLookup = `{{ $password := dig "data" "password" (randAlphaNum 24 | b64enc) (lookup "v1" "Secret" "$NS" "a") | b64dec }}` + "\n"
	type rotation struct {
		spec, password, what string
		chart                bool
	}
	const generated = "parameters: [{name: password, generate: {}}]"
	sideBySide(t, map[string]rotation{
		"a random value" + inBothForms:    {spec: revert, password: drawPassword, what: "a/password"},
		"a random value, by default":      {password: drawPassword, what: "a/password"},
		"a chart's value, in its URL":     {spec: strictMode, password: drawPassword, what: "url/url", chart: true},
		"a value that a lookup keeps":     {spec: revert, password: keptByLookup, what: "a/password"},
		"a generated value" + inBothForms: {spec: revert + ", " + generated, password: "{{ $password := .parameters.password }}\n", what: "password"},
		"a generated value by default":    {spec: generated, password: "{{ $password := .parameters.password }}\n", what: "password"},
	}, func(s scenario, c rotation) {
		s = s.withChart(c.chart)
		s.installWith(c.spec, c.password+passwordIn("a")+passwordInURL("url")+ownPassword("other")+restartedByPassword())
		other := s.unchanged("Secret other")
		for range 2 {
			old := s.secretValue("a", "password")
			s.templet("", "rotate tpli/i "+c.what, 0, "Rotated "+c.what)
			password := s.secretValue("a", "password")
			if password == old {
				s.Fatal("the password has stayed")
			}
			same(s, "postgres://app:"+password+"@db/app", s.secretValue("url", "url"))
			same(s, fmt.Sprintf("%x", sha256.Sum256([]byte(password))), s.value("StatefulSet db", ".spec.template.metadata.annotations.checksum"))
			s.showsNowhere(password)
		}
		s.ready("i")
		s.consistently(allOf([]func() error{other, s.steady("Secret a", ".data")}))
		same(s, 0, s.events()["ValuesRedrawn"])
	})
}

func TestARotationLeavesAFrozenInstanceFrozen(t *testing.T) {
	s := parallel(t)
	text := ownPassword("a") + configMap("settings", "size: small")
	s.installWith(frozen, text)
	s.expect("i", "Synced=False/Frozen")
	s.patch("ConfigMap settings", "{data: {size: large}}")
	s.templet("", "rotate tpli/i a/password", 0)
	s.expect("i", "Synced=False/Frozen")
	same(s, "large", s.value("ConfigMap settings", ".data.size"))

	untouched := s.unchanged("Secret a")
	s.edit(frozen, text+configMap("added", ""))
	s.templet("", "rotate tpli/i a/password", 1, "frozen", "changed since")
	s.expect("i", "Synced=False/Frozen")
	s.must(untouched())
	s.absent("ConfigMap added")
}

func TestARotationIsRefused(t *testing.T) {
	s := parallel(t)
	s.installWith(revert+", parameters: [{name: size, value: small}]", ownPassword("a")+secret("fixed", "k: v"))
	untouched := s.unchanged("Secret a", "Secret fixed")
	for arguments, cause := range map[string]string{
		"tpli/i size":        `"size" is not a parameter with a generated value`,
		"tpli/i fixed/k":     "no random value lands in fixed/k",
		"tpli/i a/passwrd":   "no random value lands in a/passwrd",
		"tpli/i a/b/c":       "neither a parameter nor SECRET/KEY",
		"tpl/t a/password":   "values belong to instances",
		"tpli/no a/password": "not found",
	} {
		s.templet("", "rotate "+arguments, 1, cause)
	}
	s.instance("i", "t", "suspend: true")
	s.templet("", "rotate tpli/i a/password", 1, "suspended")
	s.instance("i", "t", "")
	s.ready("i")
	s.consistently(untouched)
}

func TestARestoredRequestRotatesNothing(t *testing.T) {
	s := parallel(t)
	s.install(ownPassword("a"))
	s.templet("", "rotate tpli/i a/password", 0)
	password := s.steady("Secret a", ".data")
	var b backup
	b.take(s, "TemplateInstance i", "Secret a")
	b.lose(s)
	b.restore(s, "Secret a", "TemplateInstance i")
	s.owned("i", "Secret a")
	s.ready("i")
	s.consistently(password)
}
