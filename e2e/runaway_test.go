package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestRunawayRendersHurtNobody(t *testing.T) {
	needLocal(t)
	s := exclusive(t)
	// Only a build without the race detector has the memory limit that ships.
	s.stop(false)
	controller, err := suite.stack.StartController(suite.admin, cluster.Launch{Binary: plainBinary(), Args: []string{"run"}})
	s.must(err)
	suite.controller = controller
	t.Cleanup(controller.Kill)

	limits := map[string][2]string{
		"list":      {"{{ until 50000000 | len }}", "memory"},
		"doubling":  {`{{ $s := "x" }}{{ range 40 }}{{ $s = print $s $s }}{{ end }}`, "memory"},
		"recursion": {`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`, "nested"},
		"text":      {`{{ range 40 }}{{ repeat 1000000 "#" }}{{ end }}`, "32 MiB"},
		"objects":   {"{{ range 5001 }}\n" + configMap("c{{ . }}", "") + "{{ end }}", "5000 objects"},
		"nesting":   {widget("w", `a: {{ repeat 300 "[" }}{{ repeat 300 "]" }}`), "256"},
		"status":    {"{{ range 5000 }}\n" + configMap(`{{ repeat 240 "c" }}{{ . }}`, "") + "{{ end }}", "1.25 MiB"},
		"silent":    {"{{ range 1000000 }}{{ range 1000000 }}{{ end }}{{ end }}", "10 s"},
	}
	for name, c := range limits {
		s.template(name, revert+", parameters: [{name: noDryRun}]", c[0])
		s.instance(name, name, "")
	}
	s.template("good", "", dump())
	s.instance("good", "good", "")
	s.ready("good")
	for name, c := range limits {
		s.failed(name, "Rendered", "RenderLimitExceeded", c[1])
	}
	s.absent("ConfigMap c0")

	const failures, busy = "templet_render_duration_seconds", "workqueue_longest_running_processor_seconds"
	s.metric(func(seconds float64) bool { return seconds == 0 }, busy)
	before := s.metrics().Value(failures, "result=failure")
	s.patch("TemplateInstance silent", "{metadata: {annotations: {touched: x}}}")
	s.consistently(func() error {
		if now := s.metrics(); now.Value(failures, "result=failure") != before || now.Value(busy) > 0.5 {
			return fmt.Errorf("a render past its limit was tried again")
		}
		return nil
	})
	s.delete("TemplateInstance silent")
	if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", controller.PID())); err == nil {
		peak, _ := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1])
		if peak > 256<<10 {
			t.Errorf("the controller itself grew to %d MiB", peak>>10)
		}
	}
}
