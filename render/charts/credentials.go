package charts

import (
	"errors"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// Credentials open a repository. They are comparable, and the zero value is anonymous.
type Credentials struct {
	username, password string
	// token is sent as it is, while a registry trades identityToken for one.
	token, identityToken string
}

// CredentialsFromSecret reads the first layout that a Secret's data has:
// username and password, token, or the entry for the source's host in
// .dockerconfigjson. Its errors hold no value.
func CredentialsFromSecret(data map[string][]byte, source Source) (Credentials, error) {
	username, password := string(data["username"]), string(data["password"])
	// A token often comes from a file that ends in a line break, which no header can hold.
	token := strings.TrimSpace(string(data["token"]))
	switch {
	case username != "" && password != "":
		return Credentials{username: username, password: password}, nil
	case strings.ContainsAny(token, "\r\n"):
		return Credentials{}, errors.New("the token holds a line break")
	case token != "":
		return Credentials{token: token}, nil
	case len(data[corev1.DockerConfigJsonKey]) > 0:
		return fromDockerConfig(data[corev1.DockerConfigJsonKey], source)
	}
	return Credentials{}, errors.New("the Secret must hold username and password, token, or " + corev1.DockerConfigJsonKey)
}

// String keeps the values out of logs.
func (Credentials) String() string { return "(credentials)" }

// GoString keeps the values out of logs.
func (c Credentials) GoString() string { return c.String() }

func (c Credentials) authorize(request *http.Request) {
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	} else if c.username != "" {
		request.SetBasicAuth(c.username, c.password)
	}
}

func (c Credentials) forRegistry() auth.Credential {
	return auth.Credential{Username: c.username, Password: c.password, AccessToken: c.token, RefreshToken: c.identityToken}
}
