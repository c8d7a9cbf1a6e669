package render

import (
	"bytes"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"
)

// templateV3 takes the steps of "helm template" itself, because Helm's action
// package would link in its cluster, storage and registry clients.
func templateV3(r release) (output chartOutput, err error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(r.Archive))
	if err != nil {
		return output, err
	}
	if err := r.checkInstallable(factsV3(loaded)); err != nil {
		return output, err
	}
	values, err := valuesV3(r, loaded)
	if err != nil {
		return output, err
	}
	rendered, err := engine.Render(loaded, values)
	if err != nil {
		return output, err
	}
	dropNotes(rendered)
	hooks, manifests, err := releaseutil.SortManifests(rendered, nil, releaseutil.InstallOrder)
	for _, crd := range loaded.CRDObjects() {
		output.addCRD(crd.Filename, crd.File.Data)
	}
	for _, manifest := range manifests {
		output.addManifest(manifest.Name, manifest.Content)
	}
	for _, hook := range hooks {
		output.addHook(hook.Kind, hook.Name)
	}
	return output, err
}

func factsV3(loaded *chart.Chart) chartFacts {
	facts := chartFacts{kind: loaded.Metadata.Type, kubeConstraint: loaded.Metadata.KubeVersion}
	for _, dependency := range loaded.Metadata.Dependencies {
		facts.required = append(facts.required, dependency.Name)
	}
	for _, subchart := range loaded.Dependencies() {
		facts.bundled = append(facts.bundled, subchart.Name())
	}
	return facts
}

func valuesV3(r release, loaded *chart.Chart) (chartutil.Values, error) {
	kube, err := chartutil.ParseKubeVersion(r.kubeVersion())
	if err != nil {
		return nil, err
	}
	// Parsing drops the vendor's suffix, which a chart sees in a real cluster.
	kube.Version = "v" + strings.TrimPrefix(r.kubeVersion(), "v")
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *kube, r.apiVersions(capabilities.APIVersions)
	capabilities.HelmVersion.Version = helm3Version
	if err := chartutil.ProcessDependenciesWithMerge(loaded, r.values); err != nil {
		return nil, err
	}
	options := chartutil.ReleaseOptions{Name: r.ReleaseName, Namespace: r.namespace, Revision: 1, IsInstall: true}
	values, err := chartutil.ToRenderValues(loaded, r.values, options, capabilities)
	if err != nil {
		return nil, inStableOrder(err)
	}
	return values, nil
}
