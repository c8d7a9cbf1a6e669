package charttest

import (
	"encoding/json"
	"fmt"
	"net/http"
)

const tokenPath = "/token"

// Auth says whom a server lets in. The zero value lets in everyone.
type Auth struct {
	// Username and Password alone ask for basic authentication.
	Username, Password string
	// Token asks for this bearer token. A registry's client can also get it from
	// the server's token service, with Username and Password or with IdentityToken.
	Token, IdentityToken string
}

func (a Auth) permits(r *http.Request) bool {
	if a.Token != "" {
		return r.Header.Get("Authorization") == "Bearer "+a.Token
	}
	return a == Auth{} || a.hasPassword(r)
}

func (a Auth) hasPassword(r *http.Request) bool {
	username, password, ok := r.BasicAuth()
	return ok && username == a.Username && password == a.Password
}

func (a Auth) challenge(w http.ResponseWriter, r *http.Request) {
	challenge := `Basic realm="charts"`
	if a.Token != "" {
		challenge = fmt.Sprintf(`Bearer realm="http://%s%s",service="charts"`, r.Host, tokenPath)
	}
	w.Header().Set("WWW-Authenticate", challenge)
	w.WriteHeader(http.StatusUnauthorized)
}

func (a Auth) issueToken(w http.ResponseWriter, r *http.Request) {
	if a.hasPassword(r) || a.IdentityToken != "" && r.PostFormValue("refresh_token") == a.IdentityToken {
		_ = json.NewEncoder(w).Encode(map[string]string{"access_token": a.Token})
		return
	}
	w.WriteHeader(http.StatusUnauthorized)
}
