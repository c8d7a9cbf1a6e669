package cluster

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Controller is the templet binary, running as its own ServiceAccount.
type Controller struct {
	*Process
	// MetricsAddress and HealthAddress are on loopback.
	MetricsAddress, HealthAddress string
	// Token is this process's alone, so it tells a proxy who has sent a request.
	Token string

	lastScrape sharedScrape
}

// Launch says how to start a Controller.
type Launch struct {
	Binary string
	// Args follow the binary, and start with "run".
	Args, Env []string
	// Proxy, when set, stands between the controller and the API server.
	Proxy *Proxy
}

// StartController starts the controller under the shipped RBAC, and waits until it is ready.
func (cp *ControlPlane) StartController(admin *Client, launch Launch) (*Controller, error) {
	token, err := admin.token("templet-system", "templet")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(cp.Dir, "templet-")
	if err != nil {
		return nil, err
	}
	server := cp.address
	if launch.Proxy != nil {
		server = launch.Proxy.address()
	}
	if err := cp.writeKubeconfig(dir+"/kubeconfig", server, token); err != nil {
		return nil, err
	}
	addresses, err := FreeAddresses(2)
	if err != nil {
		return nil, err
	}
	c := &Controller{MetricsAddress: addresses[0], HealthAddress: addresses[1], Token: token}
	args := slices.Concat(launch.Args, []string{
		"--kubeconfig=" + dir + "/kubeconfig", "--metrics-bind-address=" + c.MetricsAddress, "--health-probe-bind-address=" + c.HealthAddress,
	})
	// The controller paces its collections as it does in a Pod, whatever is set for the tests.
	env := append([]string{"GOGC="}, launch.Env...)
	if c.Process, err = StartProcess(dir+"/log", env, launch.Binary, args...); err != nil {
		return nil, err
	}
	if err := c.await(func() error { _, err := Fetch(c.HealthAddress, "/readyz"); return err }); err != nil {
		c.Kill()
		return nil, err
	}
	return c, nil
}

// Fetch gets a page from a plain HTTP server, and fails on any status but 200.
func Fetch(address, path string) (string, error) {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s: %s", path, response.Status, body)
	}
	return string(body), err
}

// Metrics is one scrape, by family name.
type Metrics map[string]*dto.MetricFamily

// Scrape reads the controller's metrics.
func (c *Controller) Scrape() (Metrics, error) {
	text, err := Fetch(c.MetricsAddress, "/metrics")
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(strings.NewReader(text))
}

// Value adds up the series of a family that have each "label=value". For a
// histogram it counts the observations.
func (m Metrics) Value(family string, labels ...string) (total float64) {
	for _, series := range m.Series(family, labels...) {
		total += series.GetGauge().GetValue() + series.GetCounter().GetValue() + float64(series.GetHistogram().GetSampleCount())
	}
	return total
}

// Sum adds up the observations of a histogram.
func (m Metrics) Sum(family string, labels ...string) (total float64) {
	for _, series := range m.Series(family, labels...) {
		total += series.GetHistogram().GetSampleSum()
	}
	return total
}

// Series returns the series of a family that have each "label=value".
func (m Metrics) Series(family string, labels ...string) []*dto.Metric {
	return slices.DeleteFunc(slices.Clone(m[family].GetMetric()), func(series *dto.Metric) bool {
		return slices.ContainsFunc(labels, func(label string) bool {
			return !slices.ContainsFunc(series.GetLabel(), func(pair *dto.LabelPair) bool { return pair.GetName()+"="+pair.GetValue() == label })
		})
	})
}
