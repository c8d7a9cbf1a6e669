package charts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
)

func (d download) fromRepository(ctx context.Context) ([]byte, error) {
	location, digest, err := d.locate(ctx)
	if err != nil {
		return nil, failed("reading index.yaml", err)
	}
	if d.located = true; location.Scheme == "oci" {
		return d.redirectedTo(location).fromRegistry(ctx)
	}
	archive, err := d.getArchive(ctx, location, digest)
	if err != nil {
		return nil, failed("downloading", err)
	}
	return archive, nil
}

// redirectedTo returns the download of an index entry such as oci://host/path/name:tag.
func (d download) redirectedTo(location *url.URL) download {
	// The scheme cannot be compared, since oci:// names none. It means TLS unless the registry is known to lack it.
	if !strings.EqualFold(location.Host, d.base.Host) {
		d.credentials = Credentials{}
	}
	directory, last := path.Split(location.Path)
	name, digest, pinned := strings.Cut(last, "@")
	name, tag, _ := strings.Cut(name, ":")
	if d.Name, d.Version = name, cmp.Or(tag, d.Version); pinned {
		d.Version = digest
	}
	d.base = &url.URL{Scheme: location.Scheme, Host: location.Host, Path: directory}
	return d
}

func (d download) locate(ctx context.Context) (location *url.URL, digest string, err error) {
	index := d.base.JoinPath("index.yaml")
	entry, err := d.lookUp(ctx, index)
	if err != nil {
		return nil, "", err
	}
	if len(entry.URLs) == 0 {
		return nil, "", fault("the chart's entry has no URL")
	}
	reference, err := url.Parse(entry.URLs[0])
	if err != nil {
		return nil, "", fault("the chart's entry has a malformed URL")
	}
	location = index.ResolveReference(reference)
	if reference.Host == "" && reference.RawQuery == "" {
		// As in Helm, a signature in the repository's URL covers its charts.
		location.RawQuery = d.base.RawQuery
	}
	return location, entry.Digest, nil
}

func (d download) getArchive(ctx context.Context, location *url.URL, digest string) ([]byte, error) {
	if location.Scheme != "http" && location.Scheme != "https" {
		return nil, fault("the index does not give an http://, https:// or oci:// URL")
	}
	// Some servers label a .tgz as gzip-encoded, which net/http would then unpack.
	response, err := d.get(ctx, location, http.Header{"Accept-Encoding": {"identity"}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return d.readArchive(ctx, response.Body, response.ContentLength, digest)
}

func (d download) get(ctx context.Context, location *url.URL, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header = header
	request.Header.Set("User-Agent", userAgent)
	if sameOrigin(d.base, location) {
		d.credentials.authorize(request)
	}
	response, err := d.client.Do(request)
	if err != nil {
		return nil, err
	}
	conditional := header.Get("If-None-Match") != "" || header.Get("If-Modified-Since") != ""
	if response.StatusCode == http.StatusOK || conditional && response.StatusCode == http.StatusNotModified {
		return response, nil
	}
	response.Body.Close()
	refusal := statusFault(response.StatusCode)
	denied := response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
	if denied && d.credentials != (Credentials{}) && !sameOrigin(d.base, response.Request.URL) {
		refusal += " at another scheme, host or port, where credentials do not follow"
	}
	return nil, refusal
}

// ErrSchema is in every failure to fetch a document that a values schema refers to.
var ErrSchema = errors.New("the chart's values schema refers to")

func (d download) schema(ctx context.Context) ([]byte, error) {
	response, err := d.get(ctx, d.base, http.Header{})
	if err != nil {
		return nil, explain(err)
	}
	defer response.Body.Close()
	document, err := d.readBody(ctx, response.Body, response.ContentLength)
	if err != nil {
		return nil, explain(err)
	}
	if !json.Valid(document) {
		// A sign-in page must not be cached as the schema.
		return nil, fault("the server sent something other than JSON")
	}
	return document, nil
}
