package charts

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/internal/testing/charttest"
)

func secret(pairs ...string) map[string][]byte {
	data := map[string][]byte{}
	for i := 0; i < len(pairs); i += 2 {
		data[pairs[i]] = []byte(pairs[i+1])
	}
	return data
}

func dockerSecret(host, entry string) map[string][]byte {
	return secret(".dockerconfigjson", fmt.Sprintf(`{"auths": {"other.example": {"auth": "!"}, %q: {%s}}}`, host, entry))
}

func TestEveryCredentialLayout(t *testing.T) {
	basic := charttest.Auth{Username: "me", Password: "s3cret:pass"}
	bearer := charttest.Auth{Username: "me", Password: "s3cret:pass", Token: "s3cret-token", IdentityToken: "s3cret-identity"}
	plain := func(pairs ...string) func(string) map[string][]byte {
		return func(string) map[string][]byte { return secret(pairs...) }
	}
	docker := func(entry string) func(string) map[string][]byte {
		return func(host string) map[string][]byte { return dockerSecret(host, entry) }
	}
	for name, c := range map[string]struct {
		auth         charttest.Auth
		data         func(host string) map[string][]byte
		registryOnly bool
	}{
		"password":             {auth: basic, data: plain("username", "me", "password", "s3cret:pass")},
		"token":                {auth: bearer, data: plain("token", "s3cret-token\n")},
		"docker auth":          {auth: basic, data: docker(`"auth": "` + base64.StdEncoding.EncodeToString([]byte("me:s3cret:pass")) + `"`)},
		"docker password":      {auth: basic, data: docker(`"username": "me", "password": "s3cret:pass"`)},
		"docker registrytoken": {auth: bearer, data: docker(`"registrytoken": "s3cret-token"`)},
		"docker identitytoken": {auth: bearer, data: docker(`"identitytoken": "s3cret-identity"`), registryOnly: true},
		"password for a token": {auth: bearer, data: plain("username", "me", "password", "s3cret:pass"), registryOnly: true},
	} {
		test := func(t *testing.T, start startServer) {
			server := start(t, c.auth)
			source, archive := publish(t, server, "1.0.0", 0)
			credentials, err := CredentialsFromSecret(c.data(server.Host), source)
			if err != nil {
				t.Fatal(err)
			}
			mustPull(t, source, credentials, archive)
			_ = mustFail(t, source, Credentials{}, "401 Unauthorized")
			_ = mustFail(t, source, Credentials{username: "me", password: "s3cret-wrong"}, "401 Unauthorized")
			_ = mustFail(t, source, Credentials{token: "s3cret-wrong"}, "401 Unauthorized")
			if printed := fmt.Sprintf("%v %+v %#v", credentials, credentials, credentials); strings.Contains(printed, "s3cret") {
				t.Errorf("credentials print as %s", printed)
			}
		}
		t.Run(name, func(t *testing.T) {
			if c.registryOnly {
				test(t, charttest.NewRegistry)
			} else {
				onBothServers(t, test)
			}
		})
	}
}

func TestCredentialsInTheURL(t *testing.T) {
	onBothServers(t, func(t *testing.T, start startServer) {
		source, archive := publish(t, start(t, charttest.Auth{Username: "me", Password: "s3cret"}), "1.0.0", 0)
		source.URL = strings.Replace(source.URL, "://", "://me:s3cret@", 1)
		mustPull(t, source, Credentials{}, archive)
		_ = mustFail(t, source, Credentials{username: "the Secret", password: "wins"}, "401 Unauthorized")
	})
}

func TestDockerConfigEntryForTheSource(t *testing.T) {
	keys := []string{"https://index.docker.io/v1/", "a.example", "a.example:5000", "a.example/team", "a.example/team/web", "https://B.example/v2/"}
	var entries []string
	for _, key := range keys {
		entries = append(entries, fmt.Sprintf(`%q: {"registrytoken": %[1]q}`, key))
	}
	data := secret(".dockerconfigjson", `{"auths": {`+strings.Join(entries, ",")+`}}`)
	for url, want := range map[string]string{
		"oci://registry-1.docker.io/x": "https://index.docker.io/v1/",
		"oci://docker.io/x":            "https://index.docker.io/v1/",
		"oci://a.example/teams":        "a.example",
		"https://a.example:443":        "a.example",
		"oci://a.example:5000/team":    "a.example:5000",
		"oci://a.example/team/charts":  "a.example/team",
		"oci://a.example/team":         "a.example/team/web",
		"https://b.example/stable":     "https://B.example/v2/",
		"oci://sub.a.example":          "",
		"oci://a.example:5001":         "",
	} {
		if got, err := CredentialsFromSecret(data, web(url)); got.token != want || (err == nil) != (want != "") {
			t.Errorf("%s got the entry %q and %v, want %q", url, got.token, err, want)
		}
	}
}

func TestBadSecrets(t *testing.T) {
	for want, data := range map[string]map[string][]byte{
		"must hold username and password":  secret("password", "s3cret"),
		"line break":                       secret("token", "s3cret\ns3cret"),
		"not a valid Docker configuration": secret(".dockerconfigjson", "s3cret"),
		"no entry for a.example":           dockerSecret("s3cret.example", `"auth": "s3cret"`),
		"not USERNAME:PASSWORD":            dockerSecret("a.example", `"auth": "s3cret"`),
		"holds no credentials":             dockerSecret("a.example", `"email": "s3cret"`),
	} {
		_, err := CredentialsFromSecret(data, web("oci://a.example"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("error = %v, want one with %q and no value", err, want)
		}
	}
}
