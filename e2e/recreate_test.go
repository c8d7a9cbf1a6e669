package e2e

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

const onImmutable = api.Group + "/on-immutable"

// recreatable lets the controller recreate the text's last object.
func recreatable(text string) string {
	return withMetadata(text, "annotations: {"+onImmutable+": Recreate}")
}

func immutableConfigMap(name, value string) string {
	return configMap(name, "k: "+value) + "immutable: true\n"
}

// claimingStatefulSet would take its claims with it if it were simply deleted.
func claimingStatefulSet(size string) string {
	return strings.Replace(statefulSet("db", ""), "replicas: 0", "replicas: 1, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, volumeClaimTemplates: "+
		"[{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "+size+"} } } }]", 1)
}

func TestAnImmutableFieldNamesARemedyThatWorksInStrict(t *testing.T) {
	roles := readerRole("one") + readerRole("two")
	sideBySide(t, map[string]renderChange{
		"a roleRef": {"RoleBinding b", roles + bindingTo("b", "one", "{kind: User, name: u}"), roles + bindingTo("b", "two", "{kind: User, name: u}"),
			fieldValues{".roleRef.name": "two"}},
		"a claim template": {"StatefulSet db", claimingStatefulSet("1Gi"), claimingStatefulSet("2Gi"),
			fieldValues{".spec.volumeClaimTemplates[0].spec.resources.requests.storage": "2Gi"}},
		"a selector": {"Deployment d", withPod(""), strings.ReplaceAll(withPod(""), "app: d", "app: other"),
			fieldValues{".spec.selector.matchLabels.app": "other"}},
		"an immutable ConfigMap": {"ConfigMap c", immutableConfigMap("c", "one"), immutableConfigMap("c", "two"), fieldValues{".data.k": "two"}},
		"a Secret's type":        {"Secret s", secret("s", "k: v"), secret("s", "k: v") + "type: example.com/token\n", fieldValues{".type": "example.com/token"}},
		"a cluster IP":           {"Service web", serviceWith("web", webPorts), serviceWith("web", "clusterIP: None, "+webPorts), fieldValues{".spec.clusterIP": "None"}},
	}, func(s scenario, c renderChange) {
		s.installWith(strictMode, c.before)
		s.enforced("t", c.object)
		intact, replaced := s.surviving(c.object), s.replaced(c.object)
		s.edit(strictMode, c.after)
		message := s.failed("i", "Applied", "ApplyFailed", strings.Replace(c.object, " ", " $NS/", 1), onImmutable)
		if lower := strings.ToLower(message); strings.Contains(lower, "delete it") || strings.Contains(lower, "delete the object") {
			s.Errorf("the failure asks for a delete that strict refuses: %s", message)
		}
		s.must(intact())

		s.edit(strictMode, recreatable(c.after))
		s.settlesAt(c.object, c.want)
		s.must(replaced())
		s.event("Recreated", 1)
		s.enforced("t", c.object)
	})
}

// fills makes a quota that has room only for the one object that is there.
func (s scenario) fills(quota, resource string) {
	s.Helper()
	s.apply(document("v1", "ResourceQuota", quota, fmt.Sprintf("spec: {hard: {%s: 1} }", resource)))
	s.field("ResourceQuota "+quota, ".status.used."+strings.ReplaceAll(resource, ".", `\.`), "1")
}

func TestARecreateFollowsTheServersWord(t *testing.T) {
	refusedBy := func(guard func(scenario)) func(scenario) {
		return func(s scenario) {
			version := func(value string) string { return configMap("c, "+guarded, "k: "+value) }
			s.install(version("one"))
			replaced := s.replaced("ConfigMap c")
			guard(s)
			s.edit(revert, version("two"))
			s.failed("i", "Applied", "ApplyFailed", "denied", onImmutable)
			s.templet(templateFile("t", revert, recreatable(version("two"))), diffOfInput, 1, "recreate")
			s.edit(revert, recreatable(version("two")))
			s.settlesAt("ConfigMap c", fieldValues{".data.k": "two"})
			s.must(replaced())
		}
	}
	forbidding := func() *admissionv1.AdmissionResponse {
		return &admissionv1.AdmissionResponse{Result: &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: `"k" cannot move`}}
	}
	const headless = "clusterIP: None, " + webPorts
	hasAddress := func(s scenario) {
		s.eventually(func() error {
			address, err := s.read("Service web", ".spec.clusterIP")
			if err == nil {
				_, err = netip.ParseAddr(address)
			}
			return err
		})
		s.ready("i")
	}
	stories(t, map[string]func(scenario){
		"a webhook that says immutable": refusedBy(func(s scenario) { s.webhook("Validating", "UPDATE", refusingAsImmutable) }),
		"a webhook with other words":    refusedBy(func(s scenario) { s.webhook("Mutating", "UPDATE", forbidding) }),
		"a policy":                      refusedBy(func(s scenario) { s.denyByPolicy("UPDATE") }),
		"a Service stops being headless": func(s scenario) {
			s.install(serviceWith("web", headless))
			s.edit(revert, serviceWith("web", webPorts))
			s.failed("i", "Applied", "ApplyFailed", "headless", onImmutable)
			s.edit(revert, recreatable(serviceWith("web", webPorts)))
			hasAddress(s)
			renderChange{object: "Service web", after: recreatable(serviceWith("web", "ports: [{port: 81}]")), want: fieldValues{".spec.ports[0].port": "81"}}.applied(s)
		},
		"full quotas": func(s scenario) {
			s.install(recreatable(serviceWith("web", headless)))
			s.fills("a", "services")
			s.fills("b", "count/services")
			s.edit(revert, recreatable(serviceWith("web", "type: NodePort, "+webPorts)))
			hasAddress(s)
		},
		"a new object does not take its room": func(s scenario) {
			s.install(recreatable(serviceWith("web", webPorts)))
			s.fills("a", "services")
			s.edit(revert, serviceWith("another", webPorts)+recreatable(serviceWith("web", headless)))
			s.field("Service web", ".spec.clusterIP", "None")
			s.failed("i", "Applied", "ApplyFailed", "Service $NS/another", "exceeded quota")
		},
	})
}

func TestARecreateLosesNothing(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a StatefulSet's Pods and claims": func(s scenario) {
			const pod, data = "Pod db-0", "PersistentVolumeClaim data-db-0"
			s.install(recreatable(claimingStatefulSet("1Gi")))
			s.field(data, ".metadata.ownerReferences[*].kind", "StatefulSet")
			intact, replaced := s.surviving(pod, data), s.replaced("StatefulSet db")
			s.edit(revert, recreatable(claimingStatefulSet("2Gi")))
			s.eventually(replaced)
			s.field(pod, ".metadata.ownerReferences[*].uid", s.value("StatefulSet db", ".metadata.uid"))
			s.ready("i")
			s.consistently(intact)
			s.field("Event "+s.eventNamed("ClaimTooSmall"), ".type", "Warning")
			s.checkPrinted("the Event", s.value("Event "+s.eventNamed("ClaimTooSmall"), ".message"), []string{"$NS/data-db-0 has 1Gi of 2Gi"})
		},
		"the values of ignored fields, in a chart": func(s scenario) {
			s = s.withChart(true)
			text := recreatable(pausedDeployment("replicas: 3", "", ""))
			s.installWith(ignoring, text)
			scaledTo("7")(s, "Deployment d")
			s.edit(ignoring, strings.ReplaceAll(text, "app: d", "app: other"))
			s.settlesAt("Deployment d", fieldValues{".spec.selector.matchLabels.app": "other", ".spec.replicas": "7"})
			s.field("Event "+s.eventNamed("Recreated"), ".type", "Normal")
		},
		"a rendered value that someone froze out": func(s scenario) {
			s.install(recreatable(configMap("c", "k: v")))
			s.patch("ConfigMap c", "{immutable: true, data: {k: edited}}")
			s.settlesAt("ConfigMap c", fieldValues{".data.k": "v"})
		},
		"an object whose change needs none": func(s scenario) {
			s.install(recreatable(withPod("")))
			renderChange{object: "Deployment d", after: recreatable(pausedDeployment("strategy: {type: Recreate}", "", "")), want: fieldValues{".spec.strategy.type": "Recreate"}}.applied(s)
		},
	})
}

// eventNamed waits for one Event with the reason, and returns its name.
func (s scenario) eventNamed(reason string) (name string) {
	s.Helper()
	s.event(reason, 1)
	for _, event := range s.list("Event") {
		if event.Object["reason"] == reason {
			name = event.GetName()
		}
	}
	return name
}

func recreateWaitsForTheOldObject(s scenario, restart func(func())) {
	s.install(recreatable(immutableConfigMap("c", "one")) + configMap("sibling", "k: v"))
	s.patch("ConfigMap c", "{metadata: {"+finalized+"}}")
	s.edit(revert, recreatable(immutableConfigMap("c", "two"))+configMap("sibling", "k: v"))
	s.deleted("ConfigMap c")
	s.inProgress("ConfigMap $NS/c")
	restart(func() { s.patch("ConfigMap sibling", "{data: {k: edited}}") })
	s.field("ConfigMap sibling", ".data.k", "v")
	s.quiet()
	s.inProgress("ConfigMap $NS/c")
	s.finalize("ConfigMap c")
	s.settlesAt("ConfigMap c", fieldValues{".data.k": "two"})
}

func TestAnUnknownOnImmutableValueAppliesNothing(t *testing.T) {
	s := parallel(t)
	s.template("t", revert, configMap("fine", "")+annotated("typo", onImmutable+": recreate"))
	s.instance("i", "t", "")
	s.failed("i", "Applied", "ApplyFailed", "ConfigMap $NS/typo", onImmutable, `"recreate"`)
	s.absent("ConfigMap fine")
	s.absent("ConfigMap typo")
}
