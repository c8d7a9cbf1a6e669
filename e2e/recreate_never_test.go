package e2e

import (
	"strings"
	"testing"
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

// endsOnceRestored follows the first remedy that the failure names.
func (c refusedChange) endsOnceRestored(s scenario) {
	c.deletesNothing(s)
	s.edit(revert, recreatable(c.before))
	s.ready("i")
}

func TestOnlyAnImmutableFieldCausesARecreate(t *testing.T) {
	const c = "c, " + guarded
	mutable := func(obstruct func(scenario)) refusedChange {
		return refusedChange{"ConfigMap c", configMap(c, "k: one"), configMap(c, "k: two"), obstruct, []string{"denied"}}
	}
	// Here a field is immutable, but the new object would be refused.
	immutable := func(obstruct func(scenario)) refusedChange {
		return refusedChange{"ConfigMap c", immutableConfigMap(c, "one"), immutableConfigMap(c, "two"), obstruct, []string{"ConfigMap $NS/c"}}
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
		"a quota on the new object":   immutable(func(s scenario) { s.limit("configmaps", "0") }),
		"a webhook on the change":     mutable(func(s scenario) { s.webhook("Validating", "UPDATE", refusingAsImmutable) }),
		"a webhook on the new object": immutable(func(s scenario) { s.webhook("Validating", "CREATE", refusingAsImmutable) }),
		"a policy on the change":      mutable(func(s scenario) { s.denyByPolicy("UPDATE") }),
		"a policy on the new object":  immutable(func(s scenario) { s.denyByPolicy("CREATE") }),
	}, func(s scenario, c refusedChange) { c.deletesNothing(s) })
}

func TestWhatHoldsDataIsNeverRecreated(t *testing.T) {
	remedy := []string{"never recreated", "restore", "new name"}
	volume := func(handle string) string {
		return document("v1", "PersistentVolume", "$NS", "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, storageClassName: $NS, "+
			"csi: {driver: none.example.com, volumeHandle: "+handle+"} }")
	}
	stories(t, map[string]func(scenario){
		"a claim":  refusedChange{"PersistentVolumeClaim data", claim("data"), strings.Replace(claim("data"), "ReadWriteOnce", "ReadWriteMany", 1), nil, remedy}.endsOnceRestored,
		"a volume": refusedChange{"PersistentVolume $NS", volume("one"), volume("two"), nil, remedy}.endsOnceRestored,
		"a CRD": func(s scenario) {
			kind, crd := s.newKind(testGroup)
			text := definition(testGroup, kind, "Namespaced", "v1")
			refusedChange{crd, text, strings.Replace(text, "Namespaced", "Cluster", 1), func(s scenario) {
				s.field(crd, `.status.conditions[?(@.type=="Established")].status`, "True")
			}, remedy}.endsOnceRestored(s)
		},
		// Only admission can make a Namespace's field immutable.
		"a Namespace": refusedChange{"Namespace $NS-own", namespaceNamed("$NS-own"), namespaceNamed("$NS-own, " + guarded),
			func(s scenario) { s.denyByPolicy("UPDATE") }, []string{"immutable"}}.endsOnceRestored,
	})
}
