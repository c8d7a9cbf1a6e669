package charts

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

type dockerEntry struct {
	Auth          string `json:"auth"`
	Username      string `json:"username"`
	Password      string `json:"password"`
	IdentityToken string `json:"identitytoken"`
	RegistryToken string `json:"registrytoken"`
}

func fromDockerConfig(text []byte, source Source) (Credentials, error) {
	base, err := source.parseURL()
	if err != nil {
		return Credentials{}, err
	}
	var config struct {
		Auths map[string]dockerEntry `json:"auths"`
	}
	if json.Unmarshal(text, &config) != nil {
		// The parser's error quotes the text.
		return Credentials{}, errors.New(".dockerconfigjson is not a valid Docker configuration")
	}
	key, found := closestKey(slices.Sorted(maps.Keys(config.Auths)), base.Host, path.Join("/", base.Path, source.Name))
	if !found {
		return Credentials{}, fmt.Errorf(".dockerconfigjson has no entry for %s", base.Host)
	}
	credentials, err := config.Auths[key].credentials()
	if err != nil {
		return Credentials{}, fmt.Errorf("the entry for %s in .dockerconfigjson %w", base.Host, err)
	}
	return credentials, nil
}

// closestKey picks among the keys for a host. One whose path leads to the
// chart wins, the longer the better, as in the kubelet.
func closestKey(keys []string, host, chartPath string) (closest string, found bool) {
	best := -1
	for _, key := range keys {
		keyHost, keyPath, _ := strings.Cut(withoutScheme(key), "/")
		if canonicalHost(keyHost) != canonicalHost(host) {
			continue
		}
		score := 0
		if prefix := strings.TrimSuffix("/"+keyPath, "/") + "/"; strings.HasPrefix(chartPath+"/", prefix) {
			score = len(prefix)
		}
		if score > best {
			closest, best = key, score
		}
	}
	return closest, best >= 0
}

func withoutScheme(key string) string {
	if _, rest, found := strings.Cut(key, "://"); found {
		return rest
	}
	return key
}

func canonicalHost(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ":443")
	// Docker Hub's login is filed under another name than it serves from.
	if host == "index.docker.io" || host == "registry-1.docker.io" {
		return "docker.io"
	}
	return host
}

func (e dockerEntry) credentials() (Credentials, error) {
	credentials := Credentials{username: e.Username, password: e.Password, token: e.RegistryToken, identityToken: e.IdentityToken}
	if e.Auth != "" {
		pair, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(e.Auth, "=\r\n"))
		var isPair bool
		if credentials.username, credentials.password, isPair = strings.Cut(string(pair), ":"); err != nil || !isPair {
			return Credentials{}, errors.New("has an auth that is not USERNAME:PASSWORD in base64")
		}
	}
	if credentials == (Credentials{}) {
		return Credentials{}, errors.New("holds no credentials")
	}
	return credentials, nil
}
