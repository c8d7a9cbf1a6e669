package random

import (
	"crypto/tls"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestEachFunctionHasASeededForm(t *testing.T) {
	seeded := func(c call, seed string) Value {
		t.Helper()
		value, err := c.seeded(seed)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		return value
	}
	ca, key, hosts := seeded(call{"genCA", []any{"ca", 30}}, "a"), quickKey(), []any{"db.shop"}
	arguments := map[string][]any{
		"randAlphaNum": {16}, "randAlpha": {16}, "randAscii": {16}, "randNumeric": {16}, "uuidv4": nil, "randBytes": {16}, "randInt": {-5, 1 << 30},
		"shuffle": {"abcdéfghijk"}, "bcrypt": {"secret"}, "htpasswd": {"ann", "secret"}, "encryptAES": {"key", "sixteen letters!"},
		"genPrivateKey": {"rsa"}, "genCA": {"ca", 30}, "genCAWithKey": {"ca", 30, key},
		"genSelfSignedCert": {"db", []any{"10.0.0.1"}, hosts, 30}, "genSelfSignedCertWithKey": {"db", []any{}, hosts, 30, key},
		"genSignedCert": {"db", []any{}, hosts, 30, ca}, "genSignedCertWithKey": {"db", []any{}, hosts, 30, ca, key},
	}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		c := call{name: name, args: arguments[name]}
		value := seeded(c, "a")
		if again, other := seeded(c, "a"), seeded(c, "b"); again != value || other == value {
			t.Errorf("%s gives %v, then %v for the same seed and %v for another", name, value, again, other)
		}
		hasForm := c.fits(value, seededTime)
		switch c.function().family {
		case familyCertificate, familyAuthority:
			_, err := tls.X509KeyPair([]byte(value.Text), []byte(value.Key))
			hasForm = err == nil && requestOf(c).describes(parseCertificate(value.Text))
		case familyKey:
			_, err := call{"genCAWithKey", []any{"ca", 30, value.Text}}.draw()
			hasForm = err == nil
		case "hash":
			hasForm = bcryptHash.MatchString(strings.TrimPrefix(value.Text, c.userPrefix()))
		case familyText:
			model, _ := c.draw()
			hasForm = len(value.Text) == len(model.Text)
		}
		if !hasForm {
			t.Errorf("%s gives %v, which no template could take for a real one", name, value)
		}
	}
}

func TestASeededCallFailsWhereARealOneDoes(t *testing.T) {
	if _, err := (call{"genSelfSignedCert", []any{"db", []any{"no address"}, []any{}, 30}}).seeded("a"); err == nil {
		t.Error("a bad address is taken")
	}
	for _, c := range []call{{"genPrivateKey", []any{"rot13"}}, {"htpasswd", []any{"a:b", "secret"}}, {"bcrypt", []any{strings.Repeat("x", 73)}}} {
		want, _ := c.draw()
		if got, err := c.seeded("a"); got != want || err != nil {
			t.Errorf("%s gives %v and %v, want %v", c.name, got, err, want)
		}
	}
}
