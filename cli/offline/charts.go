package offline

import (
	"context"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretdata"
	"github.com/templet-io/templet/render/charts"
)

const repositoryPath = "spec.helm.chart.repository"

type chartKey struct {
	source      charts.Source
	credentials charts.Credentials
}

type chartAnswer struct {
	archive []byte
	err     error
}

func (s *Session) completeChart(ctx context.Context, p *pass) bool {
	chart := p.input.Chart
	if chart.Archive = s.pull(ctx, p); chart.Archive == nil {
		return false
	}
	chart.APIVersions = s.options.APIVersions
	if s.options.KubeVersion != "" {
		// With a version, a render takes APIVersions as the whole list.
		builtIn := []string(chartutil.DefaultVersionSet)
		if chart.Helm == "v4" {
			builtIn = common.DefaultVersionSet
		}
		chart.KubeVersion = "v" + strings.TrimPrefix(s.options.KubeVersion, "v")
		chart.APIVersions = slices.Concat(builtIn, s.options.APIVersions)
	}
	return true
}

// pull returns the Template's chart, or nil after recording a failure.
func (s *Session) pull(ctx context.Context, p *pass) []byte {
	repository := p.template.template.Spec.Helm.Chart.Repository
	key := chartKey{source: charts.Source{URL: repository.URL, Name: repository.Name, Version: repository.Version}}
	if auth := repository.Auth; auth != nil && auth.SecretRef != nil {
		ref := object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: p.template.ref.Namespace, Name: auth.SecretRef.Name}
		secret, position := p.cluster.find(ref), p.template.at(repositoryPath+".auth.secretRef")
		if secret == nil {
			p.absentf(position, "%s, which opens the chart's repository, is not in the input", ref)
			return nil
		}
		data, err := secretdata.Decode(secret.stored.Object)
		if err == nil {
			key.credentials, err = charts.CredentialsFromSecret(data, key.source)
		}
		if err != nil {
			p.failf(position, "%s: %v", ref, err)
			return nil
		}
	}
	archive, err := s.fetch(ctx, key)
	if err != nil {
		p.failf(p.template.at(repositoryPath), "%v", err)
	}
	return archive
}

func (s *Session) fetch(ctx context.Context, key chartKey) ([]byte, error) {
	answer, known := s.archives[key]
	if !known {
		answer.archive, answer.err = charts.Pull(ctx, key.source, key.credentials, s.options.Charts)
		s.archives[key] = answer
	}
	return answer.archive, answer.err
}
