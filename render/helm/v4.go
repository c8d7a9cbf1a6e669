package helm

import (
	"bytes"
	"fmt"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// templateV4 mirrors templateV3. The two SDKs share no type.
func templateV4(r Release) (output Output, err error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(r.Archive))
	if err != nil {
		return output, err
	}
	if format := loaded.Metadata.APIVersion; format != chart.APIVersionV1 && format != chart.APIVersionV2 {
		return output, fmt.Errorf("invalid chart apiVersion %q", format)
	}
	if err := r.checkInstallable(chartFacts{
		kind: loaded.Metadata.Type, kubeConstraint: loaded.Metadata.KubeVersion,
		required: mapped(loaded.Metadata.Dependencies, func(d *chart.Dependency) string { return d.Name }),
		bundled:  mapped(loaded.Dependencies(), (*chart.Chart).Name),
	}); err != nil {
		return output, err
	}
	sortSubcharts(loaded)
	if err := chartutil.ProcessDependencies(loaded, r.Values); err != nil {
		return output, err
	}
	crds := mapped(loaded.CRDObjects(), func(crd chart.CRD) File { return File{Name: crd.Filename, Text: string(crd.File.Data)} })
	if r.ownAPIs, err = r.InstallCRDs(crds); err != nil {
		return output, err
	}
	values, err := valuesV4(r, loaded)
	if err != nil {
		return output, err
	}
	merged, _ := values["Values"].(common.Values)
	if err := r.checkValues(loaded, merged); err != nil {
		return output, err
	}
	rendered, err := execute(loaded, values, r.Overrides)
	if err != nil {
		return output, err
	}
	return Sort(rendered)
}

// Sort tells the hooks in some rendered files from the other objects, and orders them, as Helm 4 does.
func Sort(rendered map[string]string) (output Output, err error) {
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

func valuesV4(r Release, loaded *chart.Chart) (common.Values, error) {
	kube, err := common.ParseKubeVersion(r.kubeVersion())
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *kube, r.apiVersions(capabilities.APIVersions)
	capabilities.HelmVersion.Version = helm4Version
	options := common.ReleaseOptions{Name: r.ReleaseName, Namespace: r.Namespace, Revision: max(r.Revision, 1), IsInstall: !r.IsUpgrade, IsUpgrade: r.IsUpgrade}
	const skipHelmsCheck = true
	return commonutil.ToRenderValuesWithSchemaValidation(loaded, r.Values, options, capabilities, skipHelmsCheck)
}
