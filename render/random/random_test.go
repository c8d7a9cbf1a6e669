package random_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render/random"
)

const (
	password = "{{ $password := randAlphaNum 24 }}\n"
	ca       = `{{ $ca := genCAWithKey "ca" 30 (genPrivateKey "ecdsa") }}` + "\n"
	// another is a value that comes first in the template, and so moves every other call.
	another = `{{ $other := randAlphaNum 24 }}{{ $pin := randNumeric 4 }}` + "\n"
)

func signed(host string) string {
	return fmt.Sprintf(`{{ $cert := genSignedCertWithKey "web" nil (list %q) 3 $ca (genPrivateKey "ecdsa") }}`, host) + "\n" +
		secret("tls", "crt: {{ quote $cert.Cert }}, key: {{ quote $cert.Key }}")
}

// lasting has a template for each way in which a value can reach a field.
var lasting = map[string]string{
	"plain":                     secret("a", "p: {{ randAlphaNum 24 | quote }}"),
	"data":                      document("v1", "Secret", "a", "data: {p: {{ randAlphaNum 24 | b64enc }} }"),
	"encoded twice":             document("v1", "Secret", "a", "data: {p: {{ randAlphaNum 24 | b64enc | b64enc }} }"),
	"bytes":                     document("v1", "Secret", "a", "data: {p: {{ randBytes 32 | quote }} }"),
	"a part of some bytes":      document("v1", "Secret", "a", "data: {p: {{ randBytes 32 | b64dec | trunc 24 | b64enc | quote }} }"),
	"any ASCII":                 document("v1", "Secret", "a", "data: {p: {{ randAscii 32 | b64enc }} }"),
	"a UUID":                    configMap("a", "p: {{ uuidv4 }}"),
	"short":                     secret("a", "p: {{ randNumeric 5 | quote }}, q: pin{{ randAlpha 4 }}"),
	"a number":                  document("v1", "Service", "a", "spec: {ports: [{port: {{ randInt 1000 60000 }} }]}"),
	"lower case":                secret("a", "p: x{{ randAlphaNum 24 | lower }}"),
	"hashed":                    secret("a", "p: {{ randAlphaNum 24 | sha256sum | quote }}"),
	"shuffled":                  secret("a", `p: {{ print (randAlpha 8) "-" (randNumeric 8) | shuffle | quote }}`),
	"encrypted":                 password + secret("a", `p: {{ quote $password }}, q: {{ encryptAES $password "text" | quote }}`),
	"in a URL":                  password + secret("a", `url: {{ printf "db://app:%s@db/app?ssl=on" $password | quote }}`),
	"two in a text":             configMap("a", `file: "a={{ randAlpha 12 }}\nb={{ randAlpha 12 }}{{ randNumeric 12 }}\n"`),
	"and a checksum":            password + secret("a", "p: {{ quote $password }}") + configMap("b, annotations: {sum: {{ sha256sum $password | quote }} }", "k: v"),
	"and its hash":              password + secret("a", `p: {{ quote $password }}, auth: {{ htpasswd "app" $password | quote }}`),
	"only a hash":               secret("a", `auth: {{ randAlphaNum 24 | bcrypt | quote }}`),
	"a name":                    secret("a-{{ randAlphaNum 5 | lower }}", "p: {{ randAlphaNum 24 | quote }}"),
	"a part of an ID in a name": "{{ $id := uuidv4 }}\n" + configMap("a-{{ trunc 8 $id }}", "id: {{ $id }}"),
	"a list": document("v1", "Pod", "a", "spec: {containers: [{name: c, args: [--key, {{ randAlpha 20 }}, --salt, {{ randAlpha 20 }}], "+
		"env: [{name: A, value: {{ randAlpha 20 }} }]}]}"),
	"two with no word between": `{{ $p := randAlphaNum 24 }}{{ $u := randAlpha 6 }}` + "\n" + secret("a", `auth: "{{ $u }}:{{ $p }}"`),
	"one of each class": `{{ $p := print (lower (randAlpha 1)) "_" (randNumeric 1) (regexReplaceAllLiteral "\\W" (randAscii 16) "@" | substr 5 16) | shuffle }}` + "\n" +
		document("v1", "Secret", "a", "data: {p: {{ b64enc $p | quote }} }"),
	"one of a few":        secret("a", `p: "{{ randAlphaNum 16 }}{{ index (list "!" "#" "_" "+") (mod (randInt 0 100) 4) }}"`),
	"digits among digits": configMap("a", `cron: "{{ mod (randInt 0 900) 9 }} {{ mod (randInt 0 900) 9 }} 1,2,3,4,5,6,7,8 * 0"`),
	"escaped":             document("v1", "Secret", "a", `data: {p: {{ dict "p" (print (randAscii 20)) | toJson | b64enc }} }`),
	"bytes for URLs":      secret("a", `p: "{{ randBytes 30 | replace "+" "-" | replace "/" "_" }}"`),
	"a combined PEM":      `{{ $c := genSelfSignedCert "web" nil nil 3 }}` + "\n" + secret("a", "pem: {{ print $c.Cert $c.Key | quote }}"),
	"a private key":       secret("a", `key: {{ genPrivateKey "ed25519" | quote }}`),
	"a CA":                `{{ $ca := genCA "ca" 30 }}` + "\n" + secret("a", "crt: {{ quote $ca.Cert }}, key: {{ quote $ca.Key }}"),
	"a CA's certificate":  ca + signed("web") + configMap("bundle", "crt: {{ b64enc $ca.Cert }}"),
	"a CA that only signs": `{{ $ca := genCA "ca" 30 }}{{ $cert := genSignedCert "web" (list "127.0.0.1") nil 3 $ca }}` + "\n" +
		secret("tls", "crt: {{ quote $cert.Cert }}, key: {{ quote $cert.Key }}"),
}

func TestAValueLasts(t *testing.T) {
	moved := func(text string) string {
		return another + secret("first", "p: {{ quote $other }}, q: {{ quote $pin }}") + text
	}
	for name, text := range lasting {
		for event, happen := range map[string]func(*site){
			"an edit":                     func(s *site) { s.edit(moved(text)) },
			"the loss of the objects":     func(s *site) { clear(s.live); s.repair(text) },
			"an edit that drops them":     func(s *site) { s.edit(configMap("other", "k: v")); s.edit(moved(text)) },
			"the loss of the log":         func(s *site) { s.log = nil; s.repair(text) },
			"an edit without a log":       func(s *site) { s.log = nil; s.edit(moved(text)) },
			"one loss and then the other": func(s *site) { s.log = nil; s.repair(text); clear(s.live); s.edit(moved(text)) },
		} {
			t.Run(name+"/"+event, func(t *testing.T) {
				t.Parallel()
				s := newSite(t)
				s.edit(text)
				before := s.objects()
				happen(s)
				if delete(s.live, "first"); s.objects() != before {
					t.Errorf("got\n%s\nwant\n%s", s.objects(), before)
				}
			})
		}
	}
}

func TestARepeatLeavesTheLogAsItIs(t *testing.T) {
	for name, text := range lasting {
		s := newSite(t)
		s.edit(text)
		before := jsonvalue.Text(s.log)
		if s.repair(text); jsonvalue.Text(s.log) != before || len(s.out.Drawn) > 0 {
			t.Errorf("%s: drew for %v, and the log went from\n%s to\n%s", name, s.out.Drawn, before, jsonvalue.Text(s.log))
		}
	}
}

func TestPassingValuesEndWithTheirInputs(t *testing.T) {
	for name, text := range map[string]string{
		"an annotation": document("apps/v1", "Deployment", "a", "spec: {template: {metadata: {annotations: {roll: {{ randAlphaNum 5 | quote }} }} }}"),
		"a label":       configMap("a, labels: {run: {{ uuidv4 }} }", "k: v"),
		"a checksum":    configMap("a, annotations: {sum: {{ print (randAlphaNum 16) (randAlphaNum 16) | sha256sum | quote }} }", "k: v"),
		"a Job's name":  document("batch/v1", "Job", "migrate-{{ randAlphaNum 6 | lower }}", ""),
		"a dated Job":   document("batch/v1", "Job", `migrate-{{ now | date "20060102150405" }}`, ""),
		"the time":      configMap("a", `at: {{ now | quote }}, day: {{ date "2006-01-02 15:04" "" | quote }}, age: {{ ago 0 }}`),
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.edit(text)
			before := s.objects()
			if len(s.log) == 0 || len(s.log.In(random.Public)) != len(s.log) || s.log.Fingerprint() != "" {
				t.Errorf("not all of the log is for the status: %+v", s.log)
			}
			for _, log := range []random.Log{s.log, nil} {
				s.log, s.now = log, s.now.Add(25*time.Hour)
				for range 2 {
					if s.repair(text); s.objects() != before {
						t.Errorf("a repair gave\n%s\nwant\n%s", s.objects(), before)
					}
				}
			}
			s.now = s.now.Add(time.Hour)
			if s.edit(text); s.objects() == before {
				t.Errorf("an edit has kept %s", before)
			}
		})
	}
}

// userLists are the ways in which a template gives each user a password.
var userLists = map[string]string{
	"objects":      `{{ range USERS }}` + secret("{{ . }}", "p: PASSWORD") + `{{ end }}`,
	"random names": `{{ range USERS }}` + configMap("u-{{ randAlpha 9 }}, labels: {user: {{ . }} }", "p: PASSWORD") + `{{ end }}`,
	"keys":         configMap("a", `{{ range USERS }}{{ . }}: PASSWORD, {{ end }}`),
	"named items":  document("x/v1", "DB", "a", `users: [{{ range USERS }}{name: {{ . }}, password: PASSWORD}, {{ end }}]`),
	"plain items":  document("x/v1", "DB", "a", `users: [{{ range USERS }}{login: {{ . }}, role: admin, password: PASSWORD}, {{ end }}]`),
	"lines":        configMap("a", `file: "{{ range USERS }}{{ . }}:PASSWORD\n{{ end }}"`),
	"one line":     configMap("a", `file: "{{ range USERS }}{{ . }}=PASSWORD,{{ end }}"`),
	"sections":     configMap("a", `file: "{{ range USERS }}[{{ . }}]\npassword = PASSWORD\n{{ end }}"`),
	"a YAML file":  configMap("a", `file: "users:\n{{ range USERS }}- password: PASSWORD\n  username: {{ . }}\n{{ end }}"`),
	"two for each": configMap("a", `file: "{{ range USERS }}- user: {{ . }}\n  pin: {{ randAlpha 9 }}\n  password: PASSWORD\n{{ end }}"`),
	"a JSON file":  configMap("a", `file: '[{{ range USERS }}{"password": "PASSWORD", "user": "{{ . }}"},{{ end }}]'`),
}

// passwordsOf applies a list of users, and reads each one's password from a ConfigMap that would move with any mistake.
func passwordsOf(s *site, list string, users []string) map[string]string {
	s.t.Helper()
	// Only an annotation says whose a password is, and that is no place by which a value is known.
	text := strings.NewReplacer(
		"USERS", `splitList " " "`+strings.Join(users, " ")+`"`, "PASSWORD", `{{ $p := randAlpha 20 }}{{ $_ := set $all . $p }}{{ $p }}`,
	).Replace("{{ $all := dict }}\n" + list + configMap("witness, annotations: {{ toJson $all }}", "k: v"))
	s.edit(text)
	return s.live["witness"].GetAnnotations()
}

func TestUsersKeepTheirOwnPasswords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := userLists[rapid.SampledFrom(slices.Sorted(maps.Keys(userLists))).Draw(t, "list")]
		s, owners, known := newSite(t), map[string]string{}, map[string]string{}
		for range rapid.IntRange(2, 4).Draw(t, "edits") {
			users := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"ann", "bob", "cat", "dan", "eve"}), 2, 5, rapid.ID).Draw(t, "users")
			if len(known) > 0 && rapid.IntRange(0, 3).Draw(t, "loss") == 0 {
				// Without a log, a user is known only while it stays.
				s.log, known = nil, s.live["witness"].GetAnnotations()
				maps.DeleteFunc(known, func(user, _ string) bool { return !slices.Contains(users, user) })
			}
			for user, password := range passwordsOf(s, list, users) {
				if before, had := known[user]; had && before != password || owners[password] != "" && owners[password] != user {
					t.Fatalf("%s had %q, and has %q, which was %q's", user, before, password, owners[password])
				}
				known[user], owners[password] = password, user
			}
		}
	})
}

func TestAFieldKeepsItsValueWhateverIsAroundIt(t *testing.T) {
	const url = `url: "db://%s:{{ %s }}@%s/app"`
	for _, lostLog := range []bool{false, true} {
		s := newSite(t)
		s.edit(secret("a", fmt.Sprintf(url, "app", "randAlphaNum 16", "old")))
		want := strings.Replace(s.value("a/url"), "@old", "@new", 1)
		if lostLog {
			s.log = nil
		}
		if s.edit(secret("a", fmt.Sprintf(url, "app", "uuidv4", "new"))); s.value("a/url") != want {
			t.Errorf("got %s, want %s", s.value("a/url"), want)
		}
	}
}

func TestANewObjectSharesAValueAndANewFieldGetsItsOwn(t *testing.T) {
	s := newSite(t)
	s.edit(password + secret("a", "p: {{ quote $password }}, fixed: changeme"))
	before := s.value("a/p")
	s.edit(password + configMap("b", "p: {{ quote $password }}") + secret("a", "p: {{ quote $password }}, fixed: {{ randAlpha 8 }}"))
	if s.value("a/p") != before || s.value("b/p") != before || s.value("a/fixed") == "changeme" {
		t.Errorf("the password was %s: %s", before, s.objects())
	}
}

func TestAHashFollowsItsArguments(t *testing.T) {
	for _, lostLog := range []bool{false, true} {
		s := newSite(t)
		s.edit(secret("a", `hash: {{ bcrypt "old" | quote }}`))
		if lostLog {
			s.log = nil
		}
		s.edit(secret("a", `hash: {{ bcrypt "new" | quote }}`))
		if err := bcrypt.CompareHashAndPassword([]byte(s.value("a/hash")), []byte("new")); err != nil {
			t.Error(err)
		}
	}
}

func TestALostPasswordTakesItsHashesWithItAndNothingElse(t *testing.T) {
	text := password + secret("a", "p: {{ quote $password }}") + secret("b", "hash: {{ bcrypt $password | quote }}, own: {{ randAlpha 20 }}")
	s := newSite(t)
	s.edit(text)
	own := s.value("b/own")
	s.log = nil
	delete(s.live, "a")
	s.repair(text)
	if err := bcrypt.CompareHashAndPassword([]byte(s.value("b/hash")), []byte(s.value("a/p"))); err != nil || s.value("b/own") != own || len(s.out.Drawn) == 0 {
		t.Errorf("%v; drew for %v: %s", err, s.out.Drawn, s.objects())
	}
}

func TestACertificateIsMadeAgain(t *testing.T) {
	bundle := configMap("bundle", "crt: {{ quote $ca.Cert }}")
	for name, c := range map[string]struct {
		happen         func(*site)
		host           string
		newCert, newCA bool
	}{
		"not in the second third of its life": {func(s *site) { s.now = s.now.Add(47 * time.Hour) }, "web", false, false},
		"in the last third":                   {func(s *site) { s.now = s.now.Add(49 * time.Hour) }, "web", true, false},
		"with its CA":                         {func(s *site) { s.now = s.now.Add(21 * 24 * time.Hour) }, "web", true, true},
		"for another host":                    {func(*site) {}, "www", true, false},
		"when the CA's key is lost too":       {func(s *site) { s.log = nil }, "www", true, true},
		"when its own key is lost":            {func(s *site) { s.log = nil; delete(s.live, "tls") }, "web", true, true},
		"on request":                          {func(s *site) { s.rotation = random.Rotation{ID: "1", Secret: "tls", Key: "crt"} }, "web", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.edit(ca + signed("web") + bundle)
			cert, authority, fingerprint := s.value("tls/crt"), s.value("bundle/crt"), s.log.Fingerprint()
			c.happen(s)
			s.edit(ca + signed(c.host) + bundle)
			if got := [3]bool{s.value("tls/crt") != cert, s.value("bundle/crt") != authority, s.log.Fingerprint() != fingerprint}; got != [3]bool{c.newCert, c.newCA, c.newCert} {
				t.Errorf("a new certificate, CA and fingerprint: %v", got)
			}
			pair, err := tls.X509KeyPair([]byte(s.value("tls/crt")), []byte(s.value("tls/key")))
			if err != nil {
				t.Fatal(err)
			}
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM([]byte(s.value("bundle/crt")))
			if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: c.host}); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnOldCertificateOfALostCAGivesWay(t *testing.T) {
	for name, happen := range map[string]func(*site){
		"to another host": func(s *site) { s.edit(ca + signed("www")) },
		"to its age": func(s *site) {
			s.repair(ca + signed("web"))
			s.now = s.now.Add(49 * time.Hour)
			s.repair(ca + signed("web"))
		},
	} {
		s := newSite(t)
		s.edit(ca + signed("web"))
		before := s.value("tls/crt")
		s.log = nil
		happen(s)
		if _, err := tls.X509KeyPair([]byte(s.value("tls/crt")), []byte(s.value("tls/key"))); err != nil || s.value("tls/crt") == before {
			t.Errorf("%s: it has stayed, or does not fit its key: %v", name, err)
		}
	}
}

func TestARotationDrawsOneValueOnce(t *testing.T) {
	text := password + secret("a", "p: {{ quote $password }}, q: {{ randAlpha 20 }}, fixed: text") + configMap("b", "url: x{{ $password }}")
	s := newSite(t)
	s.edit(text)
	p, q := s.value("a/p"), s.value("a/q")
	s.rotation = random.Rotation{ID: "1", Secret: "a", Key: "fixed"}
	if s.repair(text); s.out.Rotated {
		t.Error("a fixed value was rotated")
	}
	s.rotation.Key, s.overridesLog = "p", true
	old := maps.Clone(s.live)
	s.repair(text)
	rotated := s.value("a/p")
	if !s.out.Rotated || rotated == p || s.value("b/url") != "x"+rotated || s.value("a/q") != q || len(s.out.Drawn) > 0 {
		t.Errorf("%s and %s became %s", p, q, s.objects())
	}
	s.live = old
	if s.repair(text); !s.out.Rotated || s.value("a/p") != rotated {
		t.Errorf("after a crash, %s became %s", rotated, s.value("a/p"))
	}
}

func TestAnObjectInUseOverridesTheLog(t *testing.T) {
	for _, inUse := range []string{"fromTheBackup", `with "all' $igns: #`, "two\nlines: x", `a", injected: "b`, "{{ template }}"} {
		text := password + secret("a", `p: "{{ $password }}"`) + configMap("b", "copy: {{ toJson $password }}")
		s := newSite(t)
		s.edit(text)
		s.set("a/p", inUse)
		delete(s.live, "b")
		s.overridesLog = true
		s.repair(text)
		keys := len(s.live["a"].Object["data"].(map[string]any))
		if keys != 1 || s.value("a/p") != s.value("b/copy") || s.value("a/p") != inUse {
			t.Errorf("%q became %s", inUse, s.objects())
		}
	}
}

func TestHomes(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []random.Home
	}{
		"a Secret here":      {secret("a", "p: {{ randAlpha 20 }}"), []random.Home{random.Local}},
		"a Secret elsewhere": {secret("a, namespace: platform", "p: {{ randAlpha 20 }}"), []random.Home{random.Private}},
		"also another kind":  {password + secret("a", "p: {{ $password }}") + configMap("b", "p: {{ $password }}"), []random.Home{random.Private}},
		"only its hash":      {secret("a", "p: {{ randAlpha 20 | bcrypt | quote }}"), []random.Home{random.Private, random.Local}},
		"a CA without its key": {
			`{{ $ca := genCA "ca" 1 }}` + "\n" + secret("a", "crt: {{ quote $ca.Cert }}"), []random.Home{random.Private},
		},
		"a password for a hash in an annotation": {
			configMap(`a, annotations: {auth: {{ randAlpha 20 | htpasswd "app" | quote }} }`, "k: v"), []random.Home{random.Private, random.Private},
		},
		"a key in a checksum": {
			configMap(`a, annotations: {sum: {{ genPrivateKey "ecdsa" | sha256sum | quote }} }`, "k: v"), []random.Home{random.Private},
		},
	} {
		s := newSite(t)
		s.edit(c.text)
		var got []random.Home
		for _, entry := range s.out.Log {
			got = append(got, entry.Home)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestATenantsLogSetsNothingNew(t *testing.T) {
	for name, c := range map[string]struct{ text, forged string }{
		"structure":         {secret("a", "p: {{ randAlpha 20 }}"), "x, injected: y"},
		"another namespace": {secret("a, namespace: platform", "p: {{ randAlpha 20 }}"), "injected"},
		"another kind":      {configMap("a", "p: {{ randAlpha 20 }}"), "injected"},
		"a hash's tail":     {secret("a", `p: "{{ bcrypt "x" }}"`), `HASH", injected: "y`},
	} {
		s := newSite(t)
		s.edit(c.text)
		s.log[0].Home, s.log[0].Text = random.Local, strings.Replace(c.forged, "HASH", s.log[0].Text, 1)
		if s.edit(c.text); strings.Contains(s.objects()+s.value("a/p"), "injected") {
			t.Errorf("%s: %s", name, s.objects())
		}
	}
}

// FuzzLiveText has a render look for its lost values in whatever a tenant has written.
func FuzzLiveText(f *testing.F) {
	for _, seed := range []string{"db://app:old@db/app?key=other", "db://app:x\", injected: \"y@db/app?key=", "key=a\napp:b@", "-----BEGIN A-----\n-----END A-----", "\xff"} {
		f.Add(seed)
	}
	text := secret("a", `url: "db://app:{{ randAlphaNum 24 }}@db/app?key={{ randAlpha 8 | lower }}", plain: x{{ randAlpha 20 }}`)
	f.Fuzz(func(t *testing.T, live string) {
		s := newSite(t)
		s.edit(text)
		s.log = nil
		s.set("a/url", live)
		s.set("a/plain", "x"+live)
		s.edit(text)
		recovered := s.objects()
		if data := s.live["a"].Object["data"].(map[string]any); len(s.live) != 1 || len(data) != 2 {
			t.Fatalf("the text has added structure: %s", recovered)
		}
		if s.edit(text); s.objects() != recovered {
			t.Errorf("%s became %s", recovered, s.objects())
		}
	})
}

func TestAFailureComesWithTheValuesThatItMayQuote(t *testing.T) {
	text := password + secret("a", "p: {{ $password }}")
	s := newSite(t)
	s.edit(text)
	_, out, err := random.Replay(random.Input{Log: s.log, Namespace: "shop"}, s.renderer(text+fmt.Sprintf("{{ if eq $password %q }}{{ fail $password }}{{ end }}", s.value("a/p"))))
	if err == nil || !slices.Contains(out.Hidden, s.value("a/p")) {
		t.Errorf("got %v, and hid %q", err, out.Hidden)
	}
}

func TestHowManyRendersItTakes(t *testing.T) {
	many := func(value string) string {
		return `{{ range until 200 }}` + secret("s{{ . }}", "p: x"+value) + `{{ end }}`
	}
	for name, c := range map[string]struct {
		text          string
		first, repair int
	}{
		"no random value": {configMap("a", `k: {{ keys (dict "b" 1 "a" 1 "c" 1) | join "" }}`), 1, 1},
		"plain passwords": {many("{{ randAlpha 20 }}"), 3, 3},
		"changed ones":    {many("{{ randAlpha 20 | lower }}"), 19, 19},
	} {
		s := newSite(t)
		s.edit(c.text)
		first, before := s.renders, s.objects()
		if s.repair(c.text); first != c.first || s.renders != c.repair || s.objects() != before {
			t.Errorf("%s: %d and %d renders; the same objects: %t", name, first, s.renders, s.objects() == before)
		}
	}
}

// A log is stored, so its form and its hashes must stay as they are.
func TestAStoredLogIsPinned(t *testing.T) {
	s := newSite(t)
	s.edit(secret("a", `file: "user:{{ randAlpha 9 }}"`))
	got := regexp.MustCompile(`"(value|id)":"\w+"`).ReplaceAllString(jsonvalue.Text(s.log), `"$1":"?"`)
	if want := `[{"function":"randAlpha","value":"?","id":"?","places":[{"field":"DGmLH1ct0Qn","near":["BPiZb"]}]}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACallThatOnlyARealValueLeadsToIsRecorded(t *testing.T) {
	s := newSite(t)
	first := password + secret("a", "p: {{ $password }}")
	s.edit(first)
	text := first + fmt.Sprintf("{{ if eq $password %q }}", s.value("a/p")) + secret("b", "p: {{ randAlpha 20 }}") + "{{ end }}"
	s.edit(text)
	before := s.objects()
	clear(s.live)
	if s.edit(text); s.objects() != before {
		t.Errorf("got %s, want %s", s.objects(), before)
	}
}

func TestManyChangedValuesInOneFieldGoByTheirNames(t *testing.T) {
	for _, value := range []string{"{{ randAlphaNum 16 | b64enc }}\\n", "{{ randAlphaNum 16 | lower }},"} {
		users := func(first int) string {
			return configMap("a", fmt.Sprintf(`file: "{{ range untilStep %d 30 1 }}user{{ . }}:%s{{ end }}"`, first, value))
		}
		s := newSite(t)
		s.edit(users(0))
		before := s.value("a/file")
		if s.edit(users(1)); !strings.HasSuffix(before, s.value("a/file")) {
			t.Errorf("%s became %s", before, s.value("a/file"))
		}
	}
}

func TestAValueIsAlsoKnownByItsChangedCopies(t *testing.T) {
	encoded := configMap("b", `auth: "basic {{ printf "app:%s" $password | b64enc }}"`)
	s := newSite(t)
	s.edit(password + secret("a", "p: {{ $password }}") + encoded)
	before := s.value("b/auth")
	if len(s.log.In(random.Private)) != 1 {
		t.Errorf("a tenant could set the ConfigMap: %+v", s.log)
	}
	if s.edit(password + encoded); s.value("b/auth") != before {
		t.Errorf("%s became %s", before, s.value("b/auth"))
	}
}

func TestAValueThatHasRenderedAlwaysDoes(t *testing.T) {
	const text = "p: '{{ randAscii 24 }}'"
	s := newSite(t)
	s.edit(secret("a", "p: '{{ randAlpha 24 }}'"))
	for range 30 {
		s.edit(secret("a", text))
	}
	if len(s.out.Drawn) > 0 {
		t.Error("it was drawn again")
	}
}

func TestARotationRestartsPodsAndRunsNoJob(t *testing.T) {
	text := secret("a", "p: {{ randAlpha 20 }}") +
		configMap("pods, annotations: {sum: {{ randAlpha 20 | sha256sum | quote }} }", "k: v") + document("batch/v1", "Job", "j-{{ randAlpha 5 | lower }}", "")
	s := newSite(t)
	s.edit(text)
	sum, names := s.live["pods"].GetAnnotations()["sum"], slices.Sorted(maps.Keys(s.live))
	s.rotation = random.Rotation{ID: "1", Secret: "a", Key: "p"}
	s.repair(text)
	rotated := s.objects()
	if s.live["pods"].GetAnnotations()["sum"] == sum || !slices.Equal(slices.Sorted(maps.Keys(s.live)), names) {
		t.Errorf("the checksum was %s beside %v: %s", sum, names, rotated)
	}
	if s.repair(text); s.objects() != rotated {
		t.Errorf("the same rotation gave %s after %s", s.objects(), rotated)
	}
}
