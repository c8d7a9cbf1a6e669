package render

import (
	"bytes"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"
)

func templateV3(r release) (files []chartFile, hooks []string, err error) {
	chart, err := loader.LoadArchive(bytes.NewReader(r.Archive))
	if err != nil {
		return nil, nil, err
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.APIVersions = append(capabilities.APIVersions, r.APIVersions...)
	if r.KubeVersion != "" {
		version, err := chartutil.ParseKubeVersion(r.KubeVersion)
		if err != nil {
			return nil, nil, err
		}
		version.Version = r.KubeVersion
		capabilities.KubeVersion, capabilities.APIVersions = *version, r.APIVersions
	}
	if wanted, have := chart.Metadata.KubeVersion, capabilities.KubeVersion.String(); wanted != "" && !chartutil.IsCompatibleRange(wanted, have) {
		return nil, nil, incompatible(wanted, have)
	}
	if err := chartutil.ProcessDependenciesWithMerge(chart, r.values); err != nil {
		return nil, nil, err
	}
	options := chartutil.ReleaseOptions{Name: r.ReleaseName, Namespace: r.namespace, Revision: 1, IsInstall: true}
	values, err := chartutil.ToRenderValues(chart, r.values, options, capabilities)
	if err != nil {
		return nil, nil, err
	}
	rendered, err := engine.Render(chart, values)
	if err != nil {
		return nil, nil, err
	}
	dropNotes(rendered)
	skipped, manifests, err := releaseutil.SortManifests(rendered, nil, releaseutil.InstallOrder)
	for _, crd := range chart.CRDObjects() {
		files = append(files, chartFile{name: crd.Filename, text: string(crd.File.Data)})
	}
	for _, manifest := range manifests {
		files = append(files, chartFile{name: manifest.Name, text: manifest.Content + "\n"})
	}
	for _, hook := range skipped {
		hooks = append(hooks, hook.Kind+" "+hook.Name)
	}
	return files, hooks, err
}
