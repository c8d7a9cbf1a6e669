package charts

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// maxListingBytes keeps a listing within what each entry of the cache is charged.
const maxListingBytes = entryBytes / 2

// listing is what one version of an index says about one chart. It stands in for the whole index while that is unchanged.
type listing struct {
	etag, lastModified string
	entry              indexEntry
	// missing is set if the index lacks the chart or the version.
	missing error
}

// lookUp finds the chart in the index. After a failed pull, it reads the index again only if that has changed.
func (d download) lookUp(ctx context.Context, index *url.URL) (indexEntry, error) {
	response, err := d.get(ctx, index, d.listing.conditions())
	if err != nil {
		d.indexFailed = true
		return indexEntry{}, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified {
		return d.listing.entry, d.listing.missing
	}
	entry, err := findInIndex(response.Body, d.Name, d.Version)
	switch {
	case err == nil, errors.Is(err, errNoSuchChart), errors.Is(err, errNoSuchVersion):
		d.listing = newListing(response.Header, entry, err)
	case !errors.Is(err, errEntryTooLarge):
		d.indexFailed = true
	}
	return entry, err
}

func newListing(header http.Header, entry indexEntry, missing error) listing {
	found := listing{etag: header.Get("ETag"), entry: entry, missing: missing}
	// A time in whole seconds cannot tell of a second change within the same one.
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	if sent, _ := http.ParseTime(header.Get("Date")); err == nil && modified.Before(sent) {
		found.lastModified = header.Get("Last-Modified")
	}
	if len(found.etag)+len(entry.Digest)+len(strings.Join(entry.URLs, " ")) > maxListingBytes {
		return listing{}
	}
	return found
}

func (l listing) conditions() http.Header {
	header := http.Header{}
	if l.etag != "" {
		header.Set("If-None-Match", l.etag)
	}
	if l.lastModified != "" {
		header.Set("If-Modified-Since", l.lastModified)
	}
	return header
}
