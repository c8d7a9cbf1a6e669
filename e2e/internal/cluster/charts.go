package cluster

import (
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/yaml"
)

// ExampleRepository is the address that the examples name for their charts.
const ExampleRepository = "127.0.0.1:8879"

// ServeExampleCharts packs those charts into a folder, and serves it as a repository until stop is called.
// If the address is taken, another cluster of this clone is taken to serve them.
func ServeExampleCharts(root, dir string) (stop func(), err error) {
	if err := packCharts(filepath.Join(root, "examples", "catalogue", "charts"), dir); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", ExampleRepository)
	if errors.Is(err, syscall.EADDRINUSE) {
		return func() {}, nil
	} else if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: http.FileServer(http.Dir(dir)), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }, nil
}

func packCharts(from, to string) error {
	folders, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	type entry struct {
		Name    string   `json:"name"`
		Version string   `json:"version"`
		URLs    []string `json:"urls"`
	}
	entries := map[string][]entry{}
	for _, folder := range folders {
		chart, err := loader.LoadDir(filepath.Join(from, folder.Name()))
		if err != nil {
			return err
		}
		archive, err := chartutil.Save(chart, to)
		if err != nil {
			return err
		}
		entries[chart.Name()] = []entry{{Name: chart.Name(), Version: chart.Metadata.Version, URLs: []string{filepath.Base(archive)}}}
	}
	index, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": entries})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(to, "index.yaml"), index, 0o600)
}
