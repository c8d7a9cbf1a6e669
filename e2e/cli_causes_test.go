package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

const (
	statusOfInstance = "status tpli/i"
	outOfMemory      = `{containerStatuses: [{name: main, image: app, imageID: "", ready: false, restartCount: 3,
		state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137, message: %q}}}]}`
)

// podsNamed waits for a number of Pods whose names start with the prefix.
func (s scenario) podsNamed(prefix string, count int) (found []string) {
	s.Helper()
	s.eventually(func() error {
		found = nil
		for _, pod := range s.list("Pod") {
			if strings.HasPrefix(pod.GetName(), prefix) {
				found = append(found, "Pod "+pod.GetName())
			}
		}
		if len(found) != count {
			return fmt.Errorf("the Pods are %q, want %d", found, count)
		}
		return nil
	})
	return found
}

// warnOf writes a Warning Event about the object "KIND NAME" with this UID.
func (s scenario) warnOf(object, uid, reason, message string) {
	s.Helper()
	kind, name, _ := strings.Cut(object, " ")
	s.apply("{apiVersion: v1, kind: Event, metadata: {name: %s}, type: Warning, reason: %s, message: %q, involvedObject: {kind: %s, name: %s, namespace: $NS, uid: %s}}",
		strings.ToLower(reason), reason, message, kind, name, uid)
}

func (s scenario) awaitEvent(kind, reason string) {
	s.Helper()
	s.eventually(func() error {
		for _, event := range s.list("Event") {
			if about, _ := event.Object["involvedObject"].(map[string]any); about["kind"] == kind && event.Object["reason"] == reason {
				return nil
			}
		}
		return fmt.Errorf("no %s has the Event %s", kind, reason)
	})
}

func (s scenario) lacks(printed string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if strings.Contains(printed, part) {
			s.Errorf("%q is in:\n%s", part, printed)
		}
	}
}

func databaseWithClaims(class string) string {
	return strings.Replace(statefulSet("db", ""), "replicas: 0",
		"volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} }, "+class+" } }]", 1)
}

// The scenarios play the kubelet.
func TestStatusGivesCauses(t *testing.T) {
	needLocal(t)
	stories(t, map[string]func(scenario){
		"a Deployment's newest Pods, and no others" + inBothForms: func(s scenario) {
			s.install(deployment("web", "2"))
			for _, pod := range s.podsNamed("web-", 2) {
				s.setStatus(pod, fmt.Sprintf(outOfMemory, "bye\x1b[2J\u009b2J"))
			}
			s.apply(document("v1", "Pod", "web, labels: {app: web}", "spec: {containers: [{name: main, image: app}]}"))
			s.setStatus("Pod web", fmt.Sprintf(outOfMemory, "a stranger"))
			printed := s.templet("", statusOfInstance, 0, "└─ Deployment web  Progressing",
				"   cause: Pod web-", " and 1 more, container main: CrashLoopBackOff: last ended with OOMKilled, exit code 137: bye")
			document := s.templet("", statusOfInstance+" -o json", 0, `"causes"`, `"count": 2`, `"reason": "CrashLoopBackOff"`)
			same(s, true, json.Valid([]byte(document)))
			s.lacks(printed+document, "stranger", "\x1b", "\u009b")

			s.edit(revert, strings.Replace(deployment("web", "2"), "image: app", "image: newer", 1))
			s.podsNamed("web-", 3)
			s.lacks(s.templet("", statusOfInstance, 0, "cause: Pod web-", "Pending: it has no node yet"), "OOMKilled")
		},
		"claims, for a caller who may not list Pods or Events too": func(s scenario) {
			s.install(claim("plain") + databaseWithClaims("storageClassName: missing"))
			s.podsNamed("db-", 1)
			s.awaitEvent("PersistentVolumeClaim", "ProvisioningFailed")
			s.templet("", statusOfInstance, 0, "cause: PersistentVolumeClaim plain: NoStorageClass",
				"StatefulSet db", `cause: PersistentVolumeClaim data-db-0: ProvisioningFailed: storageclass.storage.k8s.io "missing" not found`, " ago)")

			s.grant(s.ns, "{kind: User, name: $NS}", `{apiGroups: ["", apps, `+api.Group+`], resources: [persistentvolumeclaims, statefulsets, templateinstances], verbs: [get, list]}`)
			s.eventually(func() error { _, err := s.as(s.ns).tryGet(theInstance); return err })
			s.templet("", statusOfInstance+" --as $NS", 0, "plain: NoStorageClass", "data-db-0: Pending: waits for a volume of the StorageClass missing",
				"Causes may be missing: you may not list Events, Pods in namespace $NS.")
		},
		"a quota": func(s scenario) {
			s.apply(quotaOf("pods: 0"))
			s.field("ResourceQuota q", ".status.used.pods", "0")
			s.install(databaseWithClaims(""))
			s.awaitEvent("StatefulSet", "FailedCreate")
			s.templet("", statusOfInstance, 0, "data-db-0: NoStorageClass", "cause: StatefulSet db: FailedCreate", "exceeded quota: q")
		},
		"a hook, without the Secret that it prints": func(s scenario) {
			s.apply(secret("source", "v: "+canary))
			job := strings.Replace(namedJob("migrate", "backoffLimit: 0"), "managedBy: example.com/tests, ", "", 1)
			s.publish(testChart{text: asHook(before, job) + configMap("c", "v: {{ .Values.v }}")})
			s.instance("i", "t", fromSecret("v"))
			s.setStatus(s.podsNamed("migrate-", 1)[0], `{phase: Failed, containerStatuses: [{name: main, image: app, imageID: "", ready: false, restartCount: 0,
				state: {terminated: {reason: Error, exitCode: 3, message: "`+canary+`: connection refused"}}}]}`)
			s.field(theInstance, ".status.phase", api.PhaseFailed)
			s.templet("", statusOfInstance, 0, "Job migrate  Unhealthy", "container main: Error: exit code 3: connection refused", "Messages are cut")
		},
		"a custom resource, and nothing once it is healthy": func(s scenario) {
			s.installWith(checked, widget("w", ""))
			uid := s.value("Widget w", ".metadata.uid")
			s.apply(document("v1", "Pod", "p, ownerReferences: [{apiVersion: "+testGroup+"/v1, kind: Widget, name: w, uid: "+uid+"}]", "spec: {containers: [{name: main, image: app}]}"))
			s.setStatus("Pod p", "{conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: 0/3 nodes are available}]}")
			s.warnOf("Widget w", uid, "NoBucket", "it is gone")
			s.warnOf("Widget w", "earlier", "Namesake", "long ago")
			s.lacks(s.templet("", statusOfInstance, 0, "cause: Pod p: Unschedulable: 0/3 nodes", "cause: Widget w: NoBucket: it is gone"), "Namesake")
			s.lacks(s.requestsOf(statusOfInstance, "/pods", "/events"), "/secrets")

			s.setStatus("Widget w", "{state: up}")
			s.expect("i", isHealthy)
			s.lacks(s.requestsOf(statusOfInstance, "/widgets/w"), "/pods", "/events", "/persistentvolumeclaims", "/replicasets")
		},
	})
}

// requestsOf runs a command through a proxy, checks that it asks for each part in order, and returns the paths.
func (s scenario) requestsOf(commandLine string, parts ...string) string {
	s.Helper()
	proxy, err := suite.stack.NewProxy()
	s.must(err)
	defer proxy.Close()
	requests := proxy.Record()
	s.templet("", commandLine+" --server "+proxy.URL(), 0)
	var paths strings.Builder
	for _, request := range requests() {
		fmt.Fprintln(&paths, request.Path)
	}
	s.checkPrinted("the proxy", paths.String(), parts)
	return paths.String()
}

func TestStatusSaysThatATemplateIsBeingDeleted(t *testing.T) {
	bothForms(t, func(s scenario) {
		s.install(configMap("c", ""))
		s.lacks(s.templet("", "status tpl/t", 0)+s.templet("", statusOfInstance, 0), "delet")
		s.runKubectl("patch", "tpl/t", "--type=json", "--patch", `[{"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/audit"}]`)
		s.delete(theTemplate)
		s.expectCondition(theTemplate, "Deleting=False/DeletionBlocked")
		const inUse, audit = "being deleted: 1 instance(s) still use this Template", "it waits for the finalizers example.com/audit"
		s.templet("", "status tpl/t", 0, inUse, audit, "$NS/i")
		s.templet("", statusOfInstance, 0, "Note: its Template $NS/t is "+inUse, audit)
		s.templet("", statusOfInstance+" -o json", 0, `"templateDeleting": "1 instance(s)`)

		s.delete(theInstance)
		s.field(theTemplate, ".metadata.finalizers[*]", "example.com/audit")
		s.templet("", "status tpl/t -o json", 0, `"deleting": "`+audit+`"`)
		s.patch(theTemplate, "{metadata: {finalizers: []}}")
	})
}
