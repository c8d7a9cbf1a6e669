package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/version"
)

const maxUnpackedBytes = 100 << 20

// ErrTooLarge means that a chart is past the limit once it is unpacked.
var ErrTooLarge = fmt.Errorf("the chart unpacks to more than %d MiB", maxUnpackedBytes>>20)

// Check refuses what no values could make right.
func (c *Chart) Check() error {
	if err := chartutil.ValidateReleaseName(c.ReleaseName); err != nil {
		return fmt.Errorf("release name %q (helm.releaseName, or else the instance's name): %w", c.ReleaseName, err)
	}
	return checkSize(c.Archive)
}

// checkSize comes before Helm's own check, which holds the files in memory, and starts counting anew in each packed subchart.
func checkSize(archive []byte) error {
	if unpackedSize(bytes.NewReader(archive), maxUnpackedBytes) > maxUnpackedBytes {
		return ErrTooLarge
	}
	return nil
}

// chartFacts is what decides, in either Helm version, whether a chart can be installed.
type chartFacts struct {
	kind, kubeConstraint string
	required, bundled    []string
}

func (r Release) checkInstallable(chart chartFacts) error {
	if chart.kind != "" && chart.kind != "application" {
		return fmt.Errorf("%s charts are not installable", chart.kind)
	}
	missing := slices.DeleteFunc(chart.required, func(name string) bool { return slices.Contains(chart.bundled, name) })
	if len(missing) > 0 {
		return fmt.Errorf("dependencies found in Chart.yaml, but missing in charts/ directory: %s", strings.Join(missing, ", "))
	}
	// Parsing drops a suffix such as -gke.100, which SemVer would take for a pre-release.
	cluster, err := version.ParseGeneric(r.kubeVersion())
	if err != nil {
		return err
	}
	if chart.kubeConstraint != "" && !chartutil.IsCompatibleRange(chart.kubeConstraint, cluster.String()) {
		return fmt.Errorf("the chart requires kubeVersion %s, and the cluster runs %s", chart.kubeConstraint, r.kubeVersion())
	}
	return nil
}

// unpackedSize stops counting past the limit. It leaves a damaged archive for Helm to report.
func unpackedSize(archive io.Reader, limit int64) (size int64) {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return 0
	}
	for files := tar.NewReader(unzipped); size <= limit; {
		file, err := files.Next()
		if err != nil {
			break
		}
		fileSize := min(file.Size, limit+1)
		if path.Ext(file.Name) == ".tgz" && path.Base(path.Dir(file.Name)) == "charts" {
			fileSize = max(fileSize, unpackedSize(files, limit-size))
		}
		size += fileSize
	}
	return size
}
