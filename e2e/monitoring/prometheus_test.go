package monitoring

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const job = "templet-metrics"

// prometheus is the loopback address of a server that scrapes both replicas.
type prometheus string

func startPrometheus(t *testing.T) prometheus {
	t.Helper()
	binary, dir := tool(t, "prometheus"), t.TempDir()
	config := fmt.Sprintf(`
global: {scrape_interval: 250ms}
scrape_configs:
  - job_name: %s
    static_configs: [{targets: [%q, %q]}]
`, job, shared.leader.MetricsAddress, shared.standby.MetricsAddress)
	must(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600))
	addresses, err := cluster.FreeAddresses(1)
	must(t, err)
	process, err := cluster.StartProcess(filepath.Join(dir, "log"), nil, binary, "--config.file="+filepath.Join(dir, "config.yaml"),
		"--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address="+addresses[0])
	must(t, err)
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() {
			t.Log(process.Log())
		}
	})
	p := prometheus(addresses[0])
	eventually(t, func() error { return p.expect("sum(up)", 2) })
	return p
}

func (p prometheus) query(expr string) (model.Vector, error) {
	body, err := cluster.Fetch(string(p), "/api/v1/query?query="+url.QueryEscape(expr))
	if err != nil {
		return nil, err
	}
	var answer struct{ Data struct{ Result model.Vector } }
	err = json.Unmarshal([]byte(body), &answer)
	return answer.Data.Result, err
}

func (p prometheus) expect(expr string, want model.SampleValue) error {
	samples, err := p.query(expr)
	if err == nil && (len(samples) != 1 || samples[0].Value != want) {
		err = fmt.Errorf("%s = %v, want %v", expr, samples, want)
	}
	return err
}
