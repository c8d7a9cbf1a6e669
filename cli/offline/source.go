package offline

import (
	"context"
	"errors"
	"strings"

	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render/charts"
)

const repositoryPath = "spec.helm.chart.repository"

func (w *world) Secret(_ context.Context, ref object.Ref) (map[string]any, error) {
	if secret := w.pass.cluster.find(ref); secret != nil {
		return secret.stored.Object, nil
	}
	return nil, engine.ErrNoSecret
}

func (w *world) Fetch(ctx context.Context, from charts.Source, credentials charts.Credentials) ([]byte, error) {
	return w.session.charts.Fetch(ctx, from, credentials)
}

func (w *world) Capabilities() (external.Capabilities, error) {
	capabilities := external.Capabilities{APIVersions: w.session.options.APIVersions, WithBuiltIn: true}
	if version := w.session.options.KubeVersion; version != "" {
		capabilities.KubeVersion = "v" + strings.TrimPrefix(version, "v")
	}
	return capabilities, nil
}

func (w *world) Objects() engine.Objects {
	if w.pass.subject == w.pass.template {
		return nil
	}
	return lookups{input: w.session.input, instance: w.pass.instance}
}

// failPull points the failure of a pull to its place in the Template.
func (p *pass) failPull(err error) {
	credentials, aboutSecret := errors.AsType[*engine.CredentialsError](err)
	secretRef := p.template.at(repositoryPath + ".auth.secretRef")
	switch {
	case !aboutSecret:
		p.failf(p.template.at(repositoryPath), "%v", err)
	case errors.Is(err, engine.ErrNoSecret):
		p.absentf(secretRef, "%s, which opens the chart's repository, is not in the input", credentials.Secret)
	default:
		p.failf(secretRef, "%s: %v", credentials.Secret, credentials.Err)
	}
}
