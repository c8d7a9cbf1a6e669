package e2e

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestAFrozenInstanceTriesAgainToNameANewOutputsSource(t *testing.T) {
	s := observed(t)
	s.apply(document("v1", "ServiceAccount", "reader", "") + configMap("source", "name: w"))
	s.grant("$NS", "{kind: ServiceAccount, name: reader, namespace: $NS}", `{apiGroups: [""], resources: [configmaps], verbs: [get]}`)
	const spec = "parameters: [{name: name}], "
	text := widget("{{ .parameters.name }}", "")
	s.template("t", spec, text)
	s.instance("i", "t", "serviceAccountRef: {name: reader}, parameters: [{name: name, valueFrom: {configMapKeyRef: {name: source, key: name}}}]")
	s.expect("i", "Synced=False/Frozen")
	s.setStatus("Widget w", "{value: named}")
	s.quiet()

	requests := s.record()
	lift := s.fail(http.MethodGet, "configmaps/source", cluster.Fault{Status: http.StatusInternalServerError})
	s.template("t", spec+strings.Replace(widgetOutput, "name: w}", `name: "{.parameters.name}"}`, 1), text)
	s.eventually(func() error {
		if !slices.Contains(requests(), "GET configmaps/source") {
			return errors.New("the source has not been read")
		}
		return nil
	})
	// The passes that the edit itself causes end here, so only a retry can read the source again.
	s.consistently(s.has("TemplateInstance i", ".status.outputs", ""))
	lift()
	s.outputs("i", "{value: {w: named}}")
}
