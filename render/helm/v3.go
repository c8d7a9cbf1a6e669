package helm

import (
	"bytes"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/releaseutil"
)

// templateV3 takes the steps of "helm template" itself, because Helm's action
// package would link in its cluster, storage and registry clients.
func templateV3(r Release) (output Output, err error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(r.Archive))
	if err != nil {
		return output, err
	}
	if err := r.checkInstallable(chartFacts{
		kind: loaded.Metadata.Type, kubeConstraint: loaded.Metadata.KubeVersion,
		required: mapped(loaded.Metadata.Dependencies, func(d *chart.Dependency) string { return d.Name }),
		bundled:  mapped(loaded.Dependencies(), (*chart.Chart).Name),
	}); err != nil {
		return output, err
	}
	sortSubcharts(loaded)
	if err := chartutil.ProcessDependenciesWithMerge(loaded, r.Values); err != nil {
		return output, err
	}
	crds := mapped(loaded.CRDObjects(), func(crd chart.CRD) File { return File{Name: crd.Filename, Text: string(crd.File.Data)} })
	if r.ownAPIs, err = r.InstallCRDs(crds); err != nil {
		return output, err
	}
	values, err := valuesV3(r, loaded)
	if err != nil {
		return output, err
	}
	rendered, err := r.executeV3(loaded, values)
	if err != nil {
		return output, err
	}
	hooks, manifests, err := releaseutil.SortManifests(rendered, nil, releaseutil.InstallOrder)
	for _, manifest := range manifests {
		output.Manifests = append(output.Manifests, File{Name: manifest.Name, Text: manifest.Content})
	}
	for _, hook := range hooks {
		output.Hooks = append(output.Hooks, Hook{
			File: File{Name: hook.Path, Text: hook.Manifest}, Kind: hook.Kind, ObjectName: hook.Name,
			Weight: hook.Weight, Events: texts(hook.Events), Policies: texts(hook.DeletePolicies),
		})
	}
	return output, err
}

func valuesV3(r Release, loaded *chart.Chart) (chartutil.Values, error) {
	kube, err := chartutil.ParseKubeVersion(r.kubeVersion())
	if err != nil {
		return nil, err
	}
	// Parsing drops the vendor's suffix, which a chart sees in a real cluster.
	kube.Version = "v" + strings.TrimPrefix(r.kubeVersion(), "v")
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *kube, r.apiVersions(capabilities.APIVersions)
	capabilities.HelmVersion.Version = helm3Version
	options := chartutil.ReleaseOptions{Name: r.ReleaseName, Namespace: r.Namespace, Revision: max(r.Revision, 1), IsInstall: !r.IsUpgrade, IsUpgrade: r.IsUpgrade}
	const skipHelmsCheck = true
	return chartutil.ToRenderValuesWithSchemaValidation(loaded, r.Values, options, capabilities, skipHelmsCheck)
}
