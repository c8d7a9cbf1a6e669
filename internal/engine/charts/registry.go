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
)

func (d download) fromRegistry(ctx context.Context, plainHTTP []string) ([]byte, error) {
	repository, err := remote.NewRepository(path.Join(d.base.Host, d.base.Path, d.Name))
	if err != nil || repository.Reference.Reference != "" {
		return nil, fault("the URL and the chart's name do not make a valid OCI repository name")
	}
	repository.PlainHTTP = slices.ContainsFunc(plainHTTP, func(host string) bool { return strings.EqualFold(host, d.base.Host) })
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
	archive, err := d.fetchLayer(ctx, repository, layer)
	if err != nil {
		return nil, failed("downloading", err)
	}
	return archive, nil
}

func findLayer(ctx context.Context, repository *remote.Repository, version string) (ocispec.Descriptor, error) {
	// A tag cannot hold a plus sign.
	tag := strings.ReplaceAll(version, "+", "_")
	_, body, err := repository.FetchReference(ctx, tag)
	if errors.Is(err, errdef.ErrNotFound) {
		_, body, err = repository.FetchReference(ctx, otherSpelling(tag))
	}
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	defer body.Close()
	var manifest ocispec.Manifest
	if err := json.NewDecoder(io.LimitReader(body, maxManifestBytes)).Decode(&manifest); err != nil {
		return ocispec.Descriptor{}, err
	}
	for _, layer := range manifest.Layers {
		if layer.MediaType == chartLayer || layer.MediaType == legacyChartLayer {
			return layer, layer.Digest.Validate()
		}
	}
	return ocispec.Descriptor{}, fault("the artifact is not a Helm chart")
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
