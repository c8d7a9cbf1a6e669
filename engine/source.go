package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretdata"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/charts"
)

// Source says where a render's chart, schemas, capabilities and lookups come from.
type Source interface {
	// Secret returns the content of the Secret that opens a chart's repository, or ErrNoSecret.
	Secret(ctx context.Context, ref object.Ref) (map[string]any, error)
	// Fetch returns a packed chart, or a document that a values schema refers to.
	Fetch(ctx context.Context, from charts.Source, credentials charts.Credentials) ([]byte, error)
	Capabilities() (external.Capabilities, error)
	// Objects is nil in a Template's dry run, where lookups find nothing.
	Objects() Objects
}

// LocalCharts is a Source with charts of its own. They stand in for those of any repository, and need no credentials.
type LocalCharts interface {
	// LocalChart returns a packed chart, or nil.
	LocalChart(name, version string) []byte
}

// ErrNoSecret means that the Secret with a chart's credentials does not exist.
var ErrNoSecret = errors.New("not found")

// CredentialsError means that a chart's repository was not asked, because of its Secret.
type CredentialsError struct {
	Secret object.Ref
	Err    error
}

func (e *CredentialsError) Error() string {
	return fmt.Sprintf("the chart's credentials in %s: %v", e.Secret, e.Err)
}

func (e *CredentialsError) Unwrap() error { return e.Err }

// PullChart returns the packed chart of a Helm Template.
func (t *Template) PullChart(ctx context.Context, source Source) (archive []byte, err error) {
	repository := t.Spec.Helm.Chart.Repository
	if local, has := source.(LocalCharts); has {
		if archive := local.LocalChart(repository.Name, repository.Version); archive != nil {
			return archive, nil
		}
	}
	chart := charts.Source{URL: repository.URL, Name: repository.Name, Version: repository.Version}
	var credentials charts.Credentials
	if auth := repository.Auth; auth != nil && auth.SecretRef != nil {
		ref := object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: t.Namespace, Name: auth.SecretRef.Name}
		if credentials, err = readCredentials(ctx, source, ref, chart); err != nil {
			return nil, &CredentialsError{Secret: ref, Err: err}
		}
	}
	return fetch(ctx, source, chart, credentials)
}

func readCredentials(ctx context.Context, source Source, ref object.Ref, chart charts.Source) (charts.Credentials, error) {
	secret, err := source.Secret(ctx, ref)
	if err != nil {
		return charts.Credentials{}, err
	}
	data, err := secretdata.Decode(secret)
	if err != nil {
		return charts.Credentials{}, err
	}
	return charts.CredentialsFromSecret(data, chart)
}

func fetch(ctx context.Context, source Source, from charts.Source, credentials charts.Credentials) ([]byte, error) {
	data, err := source.Fetch(ctx, from, credentials)
	if errors.Is(err, charts.ErrTooLarge) {
		return nil, render.Limitf("%v", err)
	}
	return data, err
}
