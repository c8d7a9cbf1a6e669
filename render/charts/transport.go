package charts

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	answerTimeout  = 30 * time.Second
	maxRedirects   = 10
	userAgent      = "templet"
)

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:    connectTimeout,
		ResponseHeaderTimeout:  answerTimeout,
		MaxResponseHeaderBytes: 256 << 10,
		ForceAttemptHTTP2:      true,
	}
}

// checkRedirect is stricter than net/http, which keeps credentials across
// ports, schemes and subdomains.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fault("too many redirects")
	}
	// The referring URL's query may be a credential.
	next.Header.Del("Referer")
	if sameOrigin(via[0].URL, next.URL) {
		return nil
	}
	if next.Method == http.MethodPost {
		return fault("the token service redirects to another host, where credentials do not follow")
	}
	next.Header.Del("Authorization")
	return nil
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

func port(u *url.URL) string {
	if u.Scheme == "http" {
		return cmp.Or(u.Port(), "80")
	}
	return cmp.Or(u.Port(), "443")
}
