package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// helmOracle runs the real "helm template", whose path is in HELM3 or HELM4.
// The input's Source must be plain YAML.
func helmOracle(t *testing.T, in Input) (stream []byte, err error) {
	t.Helper()
	variable := "HELM" + strings.TrimPrefix(in.Chart.Helm, "v")
	if os.Getenv(variable) == "" {
		t.Skipf("%s does not name a helm binary", variable)
	}
	home := t.TempDir()
	archive := filepath.Join(home, "chart.tgz")
	if err := os.WriteFile(archive, in.Chart.Archive, 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), os.Getenv(variable), "template", in.Chart.ReleaseName, archive,
		"--include-crds", "--no-hooks", "--values=-", "--namespace="+in.Instance.Namespace,
		"--kube-version="+in.Chart.KubeVersion, "--api-versions="+strings.Join(in.Chart.APIVersions, ","))
	var complaint strings.Builder
	command.Env, command.Stdin, command.Stderr = []string{"HOME=" + home}, strings.NewReader(in.Source), &complaint
	if stream, err = command.Output(); err == nil {
		return stream, nil
	}
	if _, refused := errors.AsType[*exec.ExitError](err); !refused {
		t.Fatal(err)
	}
	return nil, errors.New(complaint.String())
}

func helmMustAgree(t *testing.T, in Input, got chartObjects) {
	t.Run("oracle", func(t *testing.T) {
		stream, err := helmOracle(t, in)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(helmObjects(t, stream), got); diff != "" {
			t.Errorf("objects differ (-helm +ours):\n%s", diff)
		}
	})
}

// helmObjects reads a stream with kubectl's parser rather than ours.
func helmObjects(t *testing.T, stream []byte) chartObjects {
	t.Helper()
	objects := chartObjects{}
	for documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(stream))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		if err == nil {
			document, err = yaml.ToJSON(document)
		}
		if err != nil {
			t.Fatal(err)
		}
		objects.add(t, document)
	}
}

// chartObjects is keyed by kind and name.
type chartObjects map[string]map[string]any

func (o chartObjects) add(t *testing.T, data []byte) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var object unstructured.Unstructured
	if err := decoder.Decode(&object.Object); err != nil {
		t.Fatal(err)
	}
	if object.Object != nil {
		o[object.GetKind()+" "+object.GetName()] = object.Object
	}
}

// field prints what is at a path such as "Service web:spec.type".
func (o chartObjects) field(path string) string {
	name, fields, _ := strings.Cut(path, ":")
	value, _, _ := unstructured.NestedFieldNoCopy(o[name], strings.Split(fields, ".")...)
	return fmt.Sprint(value)
}
