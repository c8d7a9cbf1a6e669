package informers

import (
	"errors"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/templet-io/templet/internal/testing/yamltest"
)

func TestWhichAdmittersLookAtANewConfigMap(t *testing.T) {
	rule := func(operation, group, resource string) string {
		return fmt.Sprintf("[{operations: [%q], apiGroups: [%q], resources: [%q]}]", operation, group, resource)
	}
	configMaps, pods, everything := rule("CREATE", "", "configmaps"), rule("CREATE", "", "pods"), rule("*", "*", "*")
	webhook := func(rules string) string { return "{webhooks: [{rules: " + pods + "}, {rules: " + rules + "}]}" }
	policy := func(kind, rules string) string {
		return "{kind: " + kind + "AdmissionPolicy, metadata: {name: p}, spec: {matchConstraints: {resourceRules: " + rules + "}}}"
	}
	binding := func(name, rules string) string {
		return ", {spec: {policyName: " + name + ", matchResources: {resourceRules: " + rules + "}}}"
	}
	for name, c := range map[string]struct {
		all  string
		want bool
	}{
		"none":                        {"", false},
		"a webhook for them":          {webhook(configMaps), true},
		"a webhook for everything":    {webhook(everything), true},
		"a webhook with subresources": {webhook(rule("CREATE", "", "*/*")), true},
		"a webhook for updates":       {webhook(rule("UPDATE", "", "configmaps")), false},
		"a webhook for another group": {webhook(rule("CREATE", "apps", "*")), false},
		"a bound policy":              {policy("Validating", configMaps) + binding("p", "[]"), true},
		"a policy for Pods":           {policy("Validating", pods) + binding("p", "[]"), false},
		"an unbound policy":           {policy("Validating", configMaps) + binding("other", "[]"), false},
		"a policy narrowed to them":   {policy("Validating", everything) + binding("p", pods) + binding("p", configMaps), true},
		"a policy narrowed to others": {policy("Validating", everything) + binding("p", pods), false},
		"a mutating policy":           {policy("Mutating", configMaps), true},
	} {
		if got := yamltest.Parse[admitters](t, "["+c.all+"]").matchConfigMaps(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAFailedDiscoveryStartsNoWatchOfAdmission(t *testing.T) {
	server := &clienttesting.Fake{}
	server.AddReactor("get", "resource", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("down") })
	hub := &Hub{ctx: t.Context(), watches: map[watchKey]*sharedWatch{}}
	hub.kinds.discovery, hub.kinds.versions = &fake.FakeDiscovery{Fake: server}, map[schema.GroupVersion]*servedVersion{}
	if hub.WatchAdmission().IgnoresConfigMaps() {
		t.Error("admission counts as ignoring ConfigMaps, though nothing is known of it")
	}
	if states := hub.States(); len(states) > 0 {
		t.Errorf("the watches are %v, want none", states)
	}
}
