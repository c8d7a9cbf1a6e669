package render

import (
	"bytes"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

func templateV4(r release) (files []chartFile, hooks []string, err error) {
	chart, err := loader.LoadArchive(bytes.NewReader(r.Archive))
	if err != nil {
		return nil, nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.APIVersions = append(capabilities.APIVersions, r.APIVersions...)
	if r.KubeVersion != "" {
		version, err := common.ParseKubeVersion(r.KubeVersion)
		if err != nil {
			return nil, nil, err
		}
		capabilities.KubeVersion, capabilities.APIVersions = *version, r.APIVersions
	}
	if wanted, have := chart.Metadata.KubeVersion, capabilities.KubeVersion.String(); wanted != "" && !chartutil.IsCompatibleRange(wanted, have) {
		return nil, nil, incompatible(wanted, have)
	}
	if err := chartutil.ProcessDependencies(chart, r.values); err != nil {
		return nil, nil, err
	}
	options := common.ReleaseOptions{Name: r.ReleaseName, Namespace: r.namespace, Revision: 1, IsInstall: true}
	values, err := commonutil.ToRenderValues(chart, r.values, options, capabilities)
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
