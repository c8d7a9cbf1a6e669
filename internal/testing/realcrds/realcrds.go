// Package realcrds fetches other projects' CRDs for tests, from their Go modules. They stay out of go.mod, since nothing imports them.
package realcrds

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// source is a module at a version, and a pattern for the files of a group's CRDs in it.
type source struct{ module, files string }

const (
	istio      = "istio.io/api@v1.31.4"
	crossplane = "github.com/crossplane/crossplane/v2@v2.2.0"
	provider   = "github.com/crossplane-contrib/provider-kubernetes@v1.2.0"
)

var sources = map[string]source{
	"gateway.networking.k8s.io":      {"sigs.k8s.io/gateway-api@v1.6.3", "config/crd/standard/*.yaml"},
	"networking.istio.io":            {istio, "kubernetes/*.yaml"},
	"security.istio.io":              {istio, "kubernetes/*.yaml"},
	"telemetry.istio.io":             {istio, "kubernetes/*.yaml"},
	"extensions.istio.io":            {istio, "kubernetes/*.yaml"},
	"pkg.crossplane.io":              {crossplane, "cluster/crds/pkg.*.yaml"},
	"apiextensions.crossplane.io":    {crossplane, "cluster/crds/apiextensions.*.yaml"},
	"kubernetes.crossplane.io":       {provider, "package/crds/kubernetes.crossplane.*.yaml"},
	"kubernetes.m.crossplane.io":     {provider, "package/crds/kubernetes.m.*.yaml"},
	"source.toolkit.fluxcd.io":       {"github.com/fluxcd/source-controller@v1.8.0", "config/crd/bases/*.yaml"},
	"kustomize.toolkit.fluxcd.io":    {"github.com/fluxcd/kustomize-controller@v1.9.6", "config/crd/bases/*.yaml"},
	"helm.toolkit.fluxcd.io":         {"github.com/fluxcd/helm-controller@v1.7.3", "config/crd/bases/*.yaml"},
	"notification.toolkit.fluxcd.io": {"github.com/fluxcd/notification-controller@v1.10.2", "config/crd/bases/*.yaml"},
	"argoproj.io":                    {"github.com/argoproj/argo-rollouts@v1.9.0", "manifests/crds/*-crd.yaml"},
	"cert-manager.io":                {"github.com/cert-manager/cert-manager@v1.21.3", "deploy/crds/cert-manager.*.yaml"},
	"postgresql.cnpg.io":             {"github.com/cloudnative-pg/cloudnative-pg@v1.31.0", "config/crd/bases/*.yaml"},
	"external-secrets.io":            {"github.com/external-secrets/external-secrets@v1.3.2", "config/crds/bases/external-secrets.*.yaml"},
}

// OfGroup returns the CRDs of an API group by kind.
func OfGroup(t testing.TB, group string) map[string]*apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	from, known := sources[group]
	if !known {
		t.Fatalf("no module is named for the group %s", group)
	}
	archive, err := zip.OpenReader(download(t, from.module))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = archive.Close() }()
	files, err := fs.Glob(archive, path.Join(from.module, from.files))
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, file := range files {
		content, err := fs.ReadFile(archive, file)
		if err != nil {
			t.Fatal(err)
		}
		for documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(content)); ; {
			crd := &apiextensionsv1.CustomResourceDefinition{}
			if err := documents.Decode(crd); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			if crd.Spec.Group == group {
				found[crd.Spec.Names.Kind] = crd
			}
		}
	}
	return found
}

// Of returns the CRD of one kind.
func Of(t testing.TB, kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	crd := OfGroup(t, kind.Group)[kind.Kind]
	if crd == nil {
		t.Fatalf("%s has no CRD for %s", sources[kind.Group].module, kind)
	}
	return crd
}

// download returns the path of the module's zip in the module cache.
func download(t testing.TB, module string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", module)
	// Outside our module, go.sum stays as it is. Nothing is compiled, so no other toolchain is wanted.
	command.Dir, command.Stderr = t.TempDir(), &stderr
	command.Env = append(command.Environ(), "GOTOOLCHAIN=local")
	printed, failure := command.Output()
	// The command fails for a module that asks for a newer Go, but only after it has fetched and verified the zip.
	var answer struct{ Zip string }
	if err := json.Unmarshal(printed, &answer); err != nil || answer.Zip == "" {
		t.Fatalf("go mod download %s: %v\n%s%s", module, errors.Join(failure, err), printed, &stderr)
	}
	return answer.Zip
}
