package charts

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
)

const (
	chartLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayer = "application/tar+gzip"
	maxManifestBytes = 1 << 20
	// maxIndexEntries bounds the requests for one image index.
	maxIndexEntries = 16
)

func (d download) fromRegistry(ctx context.Context) ([]byte, error) {
	repository, err := remote.NewRepository(path.Join(d.base.Host, d.base.Path, d.Name))
	if err != nil || repository.Reference.Reference != "" {
		return nil, fault("the URL and the chart's name do not make a valid OCI repository name")
	}
	repository.PlainHTTP = slices.ContainsFunc(d.plainHTTP, func(host string) bool { return strings.EqualFold(host, d.base.Host) })
	repository.Client = &auth.Client{
		Client:     d.client,
		Header:     http.Header{"User-Agent": {userAgent}},
		Cache:      auth.NewCache(),
		Credential: auth.StaticCredential(d.base.Host, d.credentials.forRegistry()),
	}
	layer, err := findLayer(ctx, repository, d.Version)
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(d.base.Hostname()) {
		repository.PlainHTTP = true
		layer, err = findLayer(ctx, repository, d.Version)
	}
	if err != nil {
		return nil, failed("reading the manifest", err)
	}
	d.located = true
	archive, err := d.fetchLayer(ctx, repository, layer)
	if err != nil {
		return nil, failed("downloading", err)
	}
	return archive, nil
}

const errNoChart = fault("the artifact is not a Helm chart")

// artifact is a manifest, which has layers, or an image index, which has manifests.
type artifact struct {
	Layers    []ocispec.Descriptor `json:"layers"`
	Manifests []ocispec.Descriptor `json:"manifests"`
}

func findLayer(ctx context.Context, repository *remote.Repository, version string) (ocispec.Descriptor, error) {
	// A tag cannot hold a plus sign.
	tag := strings.ReplaceAll(version, "+", "_")
	tagged, err := fetchArtifact(ctx, repository, tag)
	if errors.Is(err, errdef.ErrNotFound) {
		tagged, err = fetchArtifact(ctx, repository, otherSpelling(tag))
	}
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	for _, entry := range tagged.Manifests[:min(len(tagged.Manifests), maxIndexEntries)] {
		listed, err := fetchArtifact(ctx, repository, entry.Digest.String())
		if err != nil {
			return ocispec.Descriptor{}, err
		}
		if layer, err := listed.chartLayer(); !errors.Is(err, errNoChart) {
			return layer, err
		}
	}
	return tagged.chartLayer()
}

func fetchArtifact(ctx context.Context, repository *remote.Repository, reference string) (found artifact, err error) {
	_, body, err := repository.FetchReference(ctx, reference)
	if err != nil {
		return found, err
	}
	defer body.Close()
	err = json.NewDecoder(io.LimitReader(body, maxManifestBytes)).Decode(&found)
	return found, err
}

func (a artifact) chartLayer() (ocispec.Descriptor, error) {
	for _, layer := range a.Layers {
		if layer.MediaType == chartLayer || layer.MediaType == legacyChartLayer {
			return layer, layer.Digest.Validate()
		}
	}
	return ocispec.Descriptor{}, errNoChart
}

func (d download) fetchLayer(ctx context.Context, repository *remote.Repository, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > maxChartBytes {
		return nil, ErrTooLarge
	}
	body, err := repository.Blobs().Fetch(ctx, layer)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return d.readArchive(ctx, body, layer.Size, layer.Digest.String())
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
