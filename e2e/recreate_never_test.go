package e2e

import (
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

// refusedChange is a change to a recreatable object that fails, with each part in its message.
type refusedChange struct {
	object, before, after string
	obstruct              func(scenario)
	parts                 []string
}

func (c refusedChange) deletesNothing(s scenario) {
	s.install(recreatable(c.before))
	intact := s.surviving(c.object)
	if c.obstruct != nil {
		c.obstruct(s)
	}
	s.edit(revert, recreatable(c.after))
	s.failed("i", "Applied", "ApplyFailed", c.parts...)
	s.consistently(intact)
}

func TestNothingButTheServersWordCausesARecreate(t *testing.T) {
	const c = "c, " + guarded
	mutable := func(obstruct func(scenario)) refusedChange {
		return refusedChange{"ConfigMap c", configMap(c, "k: one"), configMap(c, "k: two"), obstruct, []string{"webhook"}}
	}
	// Here a field is immutable, but the new object would be refused.
	immutable := func(obstruct func(scenario)) refusedChange {
		return refusedChange{"ConfigMap c", immutableConfigMap(c, "one"), immutableConfigMap(c, "two"), obstruct, []string{"ConfigMap $NS/c"}}
	}
	answering := func(operations string, status *metav1.Status) func(scenario) {
		return func(s scenario) {
			s.webhook("Validating", operations, func() *admissionv1.AdmissionResponse {
				if status == nil {
					return nil
				}
				return &admissionv1.AdmissionResponse{Result: status}
			})
		}
	}
	otherSelector := func(text string) string { return strings.ReplaceAll(text, "app: d", "app: other") }
	sideBySide(t, map[string]refusedChange{
		"a wrong value":                   {"Deployment d", withPod(""), withPod("restartPolicy: Allways"), nil, []string{"Allways"}},
		"a value that reads immutable":    {"Deployment d", withPod(""), withPod("restartPolicy: field is immutable"), nil, []string{"restartPolicy"}},
		"a wrong value and a selector":    {"Deployment d", withPod(""), otherSelector(withPod("restartPolicy: Allways")), nil, []string{"Allways"}},
		"an unknown field and a selector": {"Deployment d", withPod(""), otherSelector(withPod("restartPolice: Always")), nil, []string{"restartPolice"}},
		"a typo in the immutable field":   {"Deployment d", withPod(""), strings.Replace(withPod(""), "app: d", "app: typo", 1), nil, []string{"selector"}},
		"a typo in a claim template":      {"StatefulSet db", claimingStatefulSet("1Gi"), claimingStatefulSet("-2Gi"), nil, []string{"StatefulSet $NS/db"}},
		"a quota on the change": {"Service web", serviceWith("web", webPorts), serviceWith("web", "type: NodePort, "+webPorts),
			func(s scenario) { s.limit("services.nodeports", "0") }, []string{"quota"}},
		"a quota on the new object":                 immutable(func(s scenario) { s.limit("configmaps", "0") }),
		"a webhook that is down":                    mutable(answering("UPDATE", nil)),
		"a webhook that has failed":                 mutable(answering("UPDATE", &metav1.Status{Code: http.StatusInternalServerError, Message: saysImmutable})),
		"a webhook on both":                         mutable(func(s scenario) { s.webhook("Validating", "CREATE, UPDATE", refusingAsImmutable) }),
		"a webhook that is down for the new object": immutable(answering("CREATE", nil)),
		"a replacement that needs more of a quota": {"Service web", serviceWith("web", "clusterIP: None, "+webPorts), serviceWith("web", "type: NodePort, "+webPorts),
			func(s scenario) {
				// The server names only one of them.
				s.fills("a", "services")
				s.limit("services.nodeports", "1")
			},
			[]string{"exceeded quota", "without the old object"}},
		"a webhook on the new object": immutable(func(s scenario) { s.webhook("Validating", "CREATE", refusingAsImmutable) }),
		"a policy on the new object":  immutable(func(s scenario) { s.denyByPolicy("CREATE") }),
	}, func(s scenario, c refusedChange) { c.deletesNothing(s) })
}

// The server's dry run does not look whether an address is free.
func TestAServiceIsRecreatedOnlyOnAFreeAddress(t *testing.T) {
	s := parallel(t)
	s.apply(serviceWith("holder", webPorts))
	onAddress := serviceWith("web", "clusterIP: "+s.value("Service holder", ".spec.clusterIP")+", "+webPorts)
	refusedChange{"Service web", serviceWith("web", webPorts), onAddress, nil, []string{"not recreated", "already allocated"}}.deletesNothing(s)
	replaced := s.replaced("Service web")
	s.delete("Service holder")
	s.eventually(replaced)
}

// awaitsConsent shows the hold in a diff and in the status, and then approves it.
func (s scenario) awaitsConsent(object, after string) {
	s.Helper()
	intact, replaced := s.surviving(object), s.replaced(object)
	shown := object
	if namespace := s.get(object).GetNamespace(); namespace != "" {
		shown = strings.Replace(object, " ", " $NS/", 1)
	}
	s.templet(templateFile("t", revert, after), diffOfInput, 1, "would hold", shown, "created again")
	s.edit(revert, after)
	s.holds("i", shown)
	s.consistently(intact)
	s.event("PruneHeld", 1)
	s.templet("", "approve tpli/i --yes", 0, "created again")
	s.eventually(replaced)
	s.expect("i", "Synced=True/SyncActive")
}

func TestWhatHoldsDataIsRecreatedOnlyWithConsent(t *testing.T) {
	const data = "PersistentVolumeClaim data"
	shared := func(text string) string { return strings.Replace(text, "ReadWriteOnce", "ReadWriteMany", 1) }
	volume := func(handle string) string {
		return recreatable(document("v1", "PersistentVolume", "$NS", "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, storageClassName: $NS, "+
			"csi: {driver: none.example.com, volumeHandle: "+handle+"} }"))
	}
	stories(t, map[string]func(scenario){
		"a claim": func(s scenario) {
			s.install(recreatable(claim("data")))
			s.awaitsConsent(data, shared(recreatable(claim("data"))))
		},
		"a volume": func(s scenario) {
			s.install(volume("one"))
			s.awaitsConsent("PersistentVolume $NS", volume("two"))
		},
		"a CRD": func(s scenario) {
			kind, crd := s.newKind(testGroup)
			text := recreatable(definition(testGroup, kind, "Namespaced", "v1"))
			s.install(text)
			s.field(crd, `.status.conditions[?(@.type=="Established")].status`, "True")
			s.awaitsConsent(crd, strings.Replace(text, "Namespaced", "Cluster", 1))
		},
		"the owner of a claim": func(s scenario) {
			s.install(recreatable(immutableConfigMap("c", "one")))
			s.apply(claim("data, " + s.ownedBy("ConfigMap c")))
			s.awaitsConsent("ConfigMap c", recreatable(immutableConfigMap("c", "two")))
		},
		"a policy on the live object": func(s scenario) {
			s.install(recreatable(claim("data")))
			s.edit(revert, shared(recreatable(claim("data"))))
			s.holds("i", "PersistentVolumeClaim $NS/data")
			s.patch(data, "{metadata: {annotations: {"+api.AnnotationDeletionPolicy+": Delete}}}")
			s.settlesAt(data, fieldValues{".spec.accessModes[0]": "ReadWriteMany"})
		},
		"an edit of a frozen instance": func(s scenario) {
			s.template("t", "parameters: [{name: mode, type: string, value: ReadWriteOnce}]", strings.Replace(recreatable(claim("data")), "ReadWriteOnce", "{{ .parameters.mode }}", 1))
			s.instance("i", "t", "")
			s.expect("i", "Synced=False/Frozen")
			intact := s.surviving(data)
			s.instance("i", "t", "parameters: [{name: mode, value: ReadWriteMany}]")
			s.holds("i", "PersistentVolumeClaim $NS/data")
			s.consistently(intact)
			s.templet("", "approve tpli/i --yes", 0)
			s.field(data, ".spec.accessModes[0]", "ReadWriteMany")
			s.expect("i", "Synced=False/Frozen")
		},
		"a rollout that needs no approval": func(s scenario) {
			f := s.newFleet("approval: Never", atVersion("one")+recreatable(claim("data")), "a")
			intact := s.surviving(data)
			f.release(atVersion("two") + shared(recreatable(claim("data"))))
			s.expect("a", "Synced=False/PruneHeld", "$NS/data")
			s.consistently(intact)
			s.templet("", "approve tpli/a --yes", 0, "created again")
			s.field(data, ".spec.accessModes[0]", "ReadWriteMany")
			s.passes("two", "a")
			s.phase(api.PhaseComplete)
		},
		"an approved plan": func(s scenario) {
			f := s.newFleet("", atVersion("one")+recreatable(claim("data")), "a")
			f.release(atVersion("two") + shared(recreatable(claim("data"))))
			s.approve(theTemplate, s.awaitsApproval("1 recreate PersistentVolumeClaim, update Widget").ID)
			s.field(data, ".spec.accessModes[0]", "ReadWriteMany")
			s.passes("two", "a")
			s.phase(api.PhaseComplete)
		},
	})
}
