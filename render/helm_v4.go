package render

import (
	"bytes"
	"context"
	"fmt"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// templateV4 mirrors templateV3. The two SDKs share no type.
func templateV4(r release) (output chartOutput, err error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(r.Archive))
	if err != nil {
		return output, err
	}
	if format := loaded.Metadata.APIVersion; format != chart.APIVersionV1 && format != chart.APIVersionV2 {
		return output, fmt.Errorf("invalid chart apiVersion %q", format)
	}
	if err := r.checkInstallable(factsV4(loaded)); err != nil {
		return output, err
	}
	values, err := valuesV4(r, loaded)
	if err != nil {
		return output, err
	}
	rendered, err := engine.Engine{}.RenderWithContext(context.Background(), loaded, values)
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

func factsV4(loaded *chart.Chart) chartFacts {
	facts := chartFacts{kind: loaded.Metadata.Type, kubeConstraint: loaded.Metadata.KubeVersion}
	for _, dependency := range loaded.Metadata.Dependencies {
		facts.required = append(facts.required, dependency.Name)
	}
	for _, subchart := range loaded.Dependencies() {
		facts.bundled = append(facts.bundled, subchart.Name())
	}
	return facts
}

func valuesV4(r release, loaded *chart.Chart) (common.Values, error) {
	kube, err := common.ParseKubeVersion(r.kubeVersion())
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *kube, r.apiVersions(capabilities.APIVersions)
	capabilities.HelmVersion.Version = helm4Version
	if err := chartutil.ProcessDependencies(loaded, r.values); err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{Name: r.ReleaseName, Namespace: r.namespace, Revision: 1, IsInstall: true}
	values, err := commonutil.ToRenderValues(loaded, r.values, options, capabilities)
	if err != nil {
		return nil, inStableOrder(err)
	}
	return values, nil
}
