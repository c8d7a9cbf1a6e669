// Package charts pulls packed Helm charts from HTTP repositories and OCI
// registries, and caches them.
//
// Its errors are fit for a status: they are the same from one attempt to the
// next, and hold no credential and no text that a server wrote.
package charts

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const pullTimeout = 2 * time.Minute

// Source names one version of a chart. With only a URL, it names a document that a values schema refers to.
type Source struct{ URL, Name, Version string }

// Options apply to every pull.
type Options struct {
	// PlainHTTPRegistries lists the OCI hosts, as HOST or HOST:PORT, that are
	// reached without TLS. A registry on loopback needs no entry.
	PlainHTTPRegistries []string
}

// Pull downloads a packed chart.
func Pull(ctx context.Context, source Source, credentials Credentials, options Options) ([]byte, error) {
	return newPuller(options).pull(ctx, source, credentials, func(context.Context) error { return nil })
}

type puller struct {
	Options
	transport *http.Transport
	timeout   time.Duration
}

func newPuller(options Options) puller {
	return puller{Options: options, transport: newTransport(), timeout: pullTimeout}
}

// download is one attempt at one chart.
type download struct {
	Source
	base        *url.URL
	credentials Credentials
	client      *http.Client
	admitLarge  func(context.Context) error
	plainHTTP   []string
}

// pull calls admitLarge before it holds more than smallChartBytes.
func (p puller) pull(ctx context.Context, source Source, credentials Credentials, admitLarge func(context.Context) error) ([]byte, error) {
	base, err := source.parseURL()
	if err != nil {
		return nil, err
	}
	if credentials == (Credentials{}) && base.User != nil {
		credentials.username = base.User.Username()
		credentials.password, _ = base.User.Password()
	}
	base.User = nil

	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	// A pull shares no connection, so that a retry never meets a dead one.
	client := &http.Client{Transport: p.transport.Clone(), CheckRedirect: checkRedirect}
	defer client.CloseIdleConnections()

	d := download{Source: source, base: base, credentials: credentials, client: client, admitLarge: admitLarge, plainHTTP: p.PlainHTTPRegistries}
	if source.Name == "" {
		return d.schema(ctx)
	}
	var archive []byte
	if base.Scheme == "oci" {
		archive, err = d.fromRegistry(ctx)
	} else {
		archive, err = d.fromRepository(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("chart %s %s from %s: %w", source.Name, source.Version, d.shownURL(), err)
	}
	return archive, nil
}

// shownURL leaves out the query, which may be a credential.
func (d download) shownURL() *url.URL {
	return &url.URL{Scheme: d.base.Scheme, Host: d.base.Host, Path: d.base.Path}
}

func (s Source) parseURL() (*url.URL, error) {
	base, err := url.Parse(s.URL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" && base.Scheme != "oci" {
		// The URL is not quoted, since it may hold a password.
		return nil, fault("the repository URL must be http://, https:// or oci://, then a host and an optional path")
	}
	return base, nil
}
