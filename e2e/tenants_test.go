package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/templet-io/templet/api"
)

func TestATenantHoldsUpNoOther(t *testing.T) {
	const shared = revert + ", " + anywhere
	t.Run("with a webhook that hangs", func(t *testing.T) {
		s := exclusive(t)
		s.template("t", shared, widget("{{ .instance.name }}", "size: small"))
		released, hanging := make(chan struct{}), make(chan struct{}, 1000)
		s.installWebhook(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			hanging <- struct{}{}
			<-released
			w.WriteHeader(http.StatusServiceUnavailable)
		}))
		defer close(released)
		// The API server takes a moment to load the webhook.
		for i := 0; len(hanging) == 0; i++ {
			s.instance(fmt.Sprint("probe", i), "t", "")
			s.idle()
		}
		for i := range 20 {
			s.instance(fmt.Sprint("i", i), "t", "")
		}
		other := s.namespace("$NS-other", "{}")
		s.instance(other+"/bystander", "t", "")
		s.ready(other + "/bystander")
		if len(hanging) > 6 {
			s.Error("the bystander was served only after a request had timed out")
		}
		s.eventually(func() error {
			if s.events()["ApplyQueued"] == 0 {
				return errors.New("no instance says that it waits")
			}
			return nil
		})
	})
	t.Run("with renders that run away", func(t *testing.T) {
		s := exclusive(t)
		s.template("t", shared+", parameters: [{name: rounds, type: number, value: 1}]",
			"{{ range int .parameters.rounds }}{{ range 1000000 }}{{ break }}{{ end }}{{ end }}"+configMap("{{ .instance.name }}", ""))
		for _, name := range []string{"a", "b", "c"} {
			s.instance(name, "t", "parameters: [{name: rounds, value: 100000000000}]")
		}
		other := s.namespace("$NS-other", "{}")
		s.instance(other+"/bystander", "t", "")
		s.ready(other + "/bystander")
		if s.status("b").Phase != "" && s.status("c").Phase != "" {
			s.Error("the bystander was served only after the others' renders")
		}
		s.event("RenderQueued", 2)
		for _, name := range []string{"a", "b", "c"} {
			s.delete(api.KindInstance + " " + name)
		}
	})
}
