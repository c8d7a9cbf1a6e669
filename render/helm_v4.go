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
	if err := chartutil.ProcessDependencies(loaded, r.values); err != nil {
		return output, err
	}
	for _, crd := range loaded.CRDObjects() {
		output.addCRD(crd.Filename, crd.File.Data)
	}
	r.ownAPIs = output.definedAPIs()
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
	options := common.ReleaseOptions{Name: r.ReleaseName, Namespace: r.namespace, Revision: 1, IsInstall: true}
	const skipHelmsCheck = true
	values, err := commonutil.ToRenderValuesWithSchemaValidation(loaded, r.values, options, capabilities, skipHelmsCheck)
	if err != nil {
		return nil, err
	}
	merged, _ := values["Values"].(common.Values)
	return values, schemasV4(loaded).check(merged)
}

func schemasV4(loaded *chart.Chart) chartSchemas {
	schemas := chartSchemas{name: loaded.Name(), schema: loaded.Schema, files: map[string][]byte{}}
	for _, file := range loaded.Files {
		schemas.files[file.Name] = file.Data
	}
	for _, subchart := range loaded.Dependencies() {
		schemas.subcharts = append(schemas.subcharts, schemasV4(subchart))
	}
	return schemas
}
