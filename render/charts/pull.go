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
	plainHTTP   []string
	*attempt
}

func (p puller) pull(ctx context.Context, source Source, credentials Credentials, a *attempt) ([]byte, error) {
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
	transport := p.transport.Clone()
	defer transport.CloseIdleConnections()
	client := &http.Client{Transport: a.observing(transport), CheckRedirect: checkRedirect}

	d := download{Source: source, base: base, credentials: credentials, client: client, plainHTTP: p.PlainHTTPRegistries, attempt: a}
	var data []byte
	switch {
	case source.Name == "":
		data, a.cause = d.schema(ctx)
	case base.Scheme == "oci":
		data, a.cause = d.fromRegistry(ctx)
	default:
		data, a.cause = d.fromRepository(ctx)
	}
	if a.cause != nil {
		return nil, source.failure(a.cause)
	}
	return data, nil
}

// failure says what could not be pulled. It leaves out the URL's user and query, which may be credentials.
func (s Source) failure(cause error) error {
	base, err := s.parseURL()
	if err != nil {
		return err
	}
	shown := &url.URL{Scheme: base.Scheme, Host: base.Host, Path: base.Path}
	if s.Name == "" {
		return fmt.Errorf("%w %s: %w", ErrSchema, shown, cause)
	}
	return fmt.Errorf("chart %s %s from %s: %w", s.Name, s.Version, shown, cause)
}

func (s Source) parseURL() (*url.URL, error) {
	base, err := url.Parse(s.URL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" && base.Scheme != "oci" {
		// The URL is not quoted, since it may hold a password.
		return nil, fault("the repository URL must be http://, https:// or oci://, then a host and an optional path")
	}
	return base, nil
}

// Memo pulls each thing once and keeps the answer, even a failure. That suits a
// command, which waits for its pulls and soon ends. It is not safe for concurrent use.
type Memo struct {
	puller  puller
	answers map[key]memoAnswer
}

type memoAnswer struct {
	data []byte
	err  error
}

// NewMemo returns an empty Memo.
func NewMemo(options Options) *Memo {
	return &Memo{puller: newPuller(options), answers: map[key]memoAnswer{}}
}

// Fetch downloads a packed chart, or returns what that gave the first time.
func (m *Memo) Fetch(ctx context.Context, source Source, credentials Credentials) ([]byte, error) {
	k := key{source: source, credentials: credentials}
	answer, known := m.answers[k]
	if !known {
		answer.data, answer.err = m.puller.pull(ctx, source, credentials, newAttempt())
		m.answers[k] = answer
	}
	return answer.data, answer.err
}
