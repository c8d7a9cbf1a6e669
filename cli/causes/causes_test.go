package causes

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/object"
)

type cases map[string]struct{ objects, want []string }

func (c cases) run(t *testing.T) {
	for name, test := range c {
		if difference := cmp.Diff(test.want, newWorld(t, test.objects...).lines(Subject{})); difference != "" {
			t.Errorf("%s (-want +got):\n%s", name, difference)
		}
	}
}

func TestPods(t *testing.T) {
	pod := func(rest string) string { return of("Pod/p", "", "", rest) }
	started := running("state: {running: {startedAt: " + at(10) + "}}")
	cases{
		"not seen by a scheduler": {[]string{pod("")}, []string{"Pod p: Pending: it has no node yet"}},
		"unschedulable, with its claims": {[]string{
			pod(`spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: a}}, {name: b, persistentVolumeClaim: {claimName: b}}, {name: c, ephemeral: {}}, 
				{name: d, persistentVolumeClaim: {claimName: d}}]}, status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: full}]}`),
			warning("Pod/p", 1, "FailedScheduling", "full"), of("PersistentVolumeClaim/a", "", "", "status: {phase: Bound}"), of("PersistentVolumeClaim/p-c", "", "", ""),
			of("PersistentVolumeClaim/d", "", "", "spec: {storageClassName: fast}"), warning("PersistentVolumeClaim/d", 1, "ProvisioningFailed", "no class"),
		}, []string{
			"Pod p: Unschedulable: full", "PersistentVolumeClaim b: NotFound: a Pod mounts it, but it does not exist",
			"PersistentVolumeClaim p-c: " + noClass, "PersistentVolumeClaim d: ProvisioningFailed: no class",
		}},
		"an image": {[]string{
			pod(waitingFor("ImagePullBackOff", "Back-off")), warning("Pod/p main", 1, "Failed", "Failed to pull image a: not found"),
			warning("Pod/p main", 2, "Failed", "Error: ImagePullBackOff"), warning("Pod/p", 0, "FailedMount", "over"), warning("Pod/p", 0, "FailedScheduling", "over"),
		}, []string{"Pod p, container main: ImagePullBackOff: Failed to pull image a: not found"}},
		"a missing Secret": {[]string{pod(waitingFor("CreateContainerConfigError", `secret "s" not found`))},
			[]string{`Pod p, container main: CreateContainerConfigError: secret "s" not found`}},
		"a mount": {[]string{pod(waitingFor("ContainerCreating", "")), warning("Pod/p", 2, "FailedMount", "new"), warning("Pod/p", 1, "FailedMount", "old")},
			[]string{"Pod p: FailedMount: new"}},
		"being set up": {[]string{pod(waitingFor("ContainerCreating", "")), warning("Pod/earlier-p", 1, "FailedMount", "a namesake's")},
			[]string{"Pod p: ContainerCreating: its node has not started it yet"}},
		"a crash loop, by a probe": {[]string{
			pod(running(oomKilled)), warning("Pod/p main", 3, "BackOff", "again"), warning("Pod/p main", 2, "Unhealthy", "Readiness probe failed: over"),
			warning("Pod/p main", 1, "Unhealthy", "Liveness probe failed: slow"), warning("Pod/p other", 4, "Unhealthy", "Liveness probe failed: another's"),
		}, []string{"Pod p, " + oomCause, "Pod p, container main: Unhealthy: Liveness probe failed: slow"}},
		"between two crashes": {[]string{pod(running(`state: {running: {}}, lastState: {terminated: {reason: Error, exitCode: 2, message: "no\nconfig"}}`))},
			[]string{"Pod p, container main: Restarted: last ended with Error, exit code 2: no config"}},
		"a server that exits": {[]string{pod(running("state: {terminated: {reason: Completed, exitCode: 0}}"))}, []string{"Pod p, container main: Completed: exit code 0"}},
		"a readiness probe": {[]string{pod(started), warning("Pod/p main", 11, "Unhealthy", "Readiness probe failed: 503")},
			[]string{"Pod p, container main: Unhealthy: Readiness probe failed: 503"}},
		"the probe of an earlier run": {[]string{pod(started), warning("Pod/p main", 9, "Unhealthy", "Readiness probe failed: 503")},
			[]string{"Pod p, container main: Running: it is not ready or done yet"}},
		"an init container": {[]string{pod(`status: {initContainerStatuses: [{name: a, state: {terminated: {exitCode: 0}}}, {name: main, ` + oomKilled + `}],
			containerStatuses: [{name: b, state: {waiting: {reason: PodInitializing}}}]}`)}, []string{"Pod p, init " + oomCause}},
		"failed, beside a sidecar": {[]string{pod(`spec: {restartPolicy: Never, initContainers: [{name: a, restartPolicy: Always}]}, status: {phase: Failed,
			initContainerStatuses: [{name: a, state: {terminated: {exitCode: 143}}}], containerStatuses: [{name: b, state: {terminated: {exitCode: 0}}},
			{name: c, state: {terminated: {reason: Error, exitCode: 3}}}]}`)}, []string{"Pod p, container c: Error: exit code 3"}},
		"evicted": {[]string{pod("status: {phase: Failed, reason: Evicted, message: no disk}")}, []string{"Pod p: Evicted: no disk"}},
		"a readiness gate": {[]string{pod(`status: {conditions: [{type: Ready, status: 'False', reason: ReadinessGatesNotReady, message: gate}],
			containerStatuses: [{name: main, ready: true, state: {running: {}}}]}`)}, []string{"Pod p: ReadinessGatesNotReady: gate"}},
	}.run(t)
}

func TestClaims(t *testing.T) {
	for rest, want := range map[string]string{
		"":                               noClass,
		"spec: {storageClassName: ''}":   "NoStorageClass: its storageClassName is empty, and no volume fits it",
		"spec: {volumeName: v}":          "Pending: waits for the volume v",
		"spec: {storageClassName: fast}": "Pending: waits for a volume of the StorageClass fast, which may need a Pod to be scheduled first",
		"spec: {volumeName: v}, status: {phase: Lost}": "Lost: its volume v is gone",
	} {
		cases{rest: {[]string{of("PersistentVolumeClaim/c", "", "", rest)}, []string{"PersistentVolumeClaim c: " + want}}}.run(t)
	}
	cases{"a provisioner": {
		[]string{of("PersistentVolumeClaim/c", "", "annotations: {volume.kubernetes.io/storage-provisioner: csi}", "spec: {storageClassName: fast}")},
		[]string{"PersistentVolumeClaim c: Pending: waits for the provisioner csi of the StorageClass fast"},
	}}.run(t)
}

func TestWorkloads(t *testing.T) {
	deployment := of("Deployment/d", "", "", "")
	set := func(name, revision, rest string) string {
		return of("ReplicaSet/"+name, "Deployment/d", "annotations: {deployment.kubernetes.io/revision: '"+revision+"'}", rest)
	}
	crashing, noImage := running(oomKilled), waitingFor("ErrImagePull", "gone")
	stateful := of("StatefulSet/s", "", "", "spec: {replicas: 2, ordinals: {start: 1}, volumeClaimTemplates: [{metadata: {name: data}}]}, status: {updateRevision: new}")
	probed := func(name, address string) string {
		return of("Pod/"+name, "Job/j", "", "status: {podIPs: [{ip: "+address+"}], containerStatuses: [{name: main, state: {running: {}}}]}")
	}
	cases{
		"the newest revision, and no stranger": {[]string{
			deployment, set("old", "9", ""), set("new", "10", ""), of("ReplicaSet/other", "Deployment/earlier-d", "", ""), of("Pod/x", "ReplicaSet/other", "", noImage),
			of("Pod/o", "ReplicaSet/old", "", noImage), of("Pod/a", "ReplicaSet/new", "", ""), of("Pod/b", "ReplicaSet/new", "", crashing), of("Pod/c", "ReplicaSet/new", "", crashing),
			of("Pod/e", "ReplicaSet/new", "", "status: {phase: Failed, reason: Evicted}"), of("Pod/r", "ReplicaSet/new", "", isReady), warning("Pod/r", 1, "FailedMount", "over"),
		}, []string{"Pod b and 1 more, " + oomCause, "Pod a: Pending: it has no node yet"}},
		"an old Pod that does not end": {[]string{
			deployment, set("old", "1", "spec: {replicas: 0}"), set("new", "2", "spec: {replicas: 0}"), of("Pod/e", "ReplicaSet/new", "", "status: {phase: Failed, reason: Evicted}"),
			of("Pod/o", "ReplicaSet/old", "finalizers: [a/b], deletionTimestamp: "+at(5), ""), warning("Pod/o", 4, "FailedMount", "over"), warning("Pod/o", 6, "FailedKillPod", "stuck"),
		}, []string{"Pod o, of an older revision: Terminating: waits for the finalizers a/b", "Pod o, of an older revision: FailedKillPod: stuck"}},
		"a quota": {[]string{deployment, set("new", "1", "status: {conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, message: quota}]}")},
			[]string{"ReplicaSet new: FailedCreate: quota"}},
		"a StatefulSet's own claims": {[]string{
			stateful, warning("StatefulSet/s", 1, "FailedCreate", "quota"), of("PersistentVolumeClaim/data-s-0", "", "", ""), of("PersistentVolumeClaim/data-s-1", "", "", ""),
			of("PersistentVolumeClaim/data-s-2", "", "", ""), of("PersistentVolumeClaim/data-s-3", "", "", ""), of("PersistentVolumeClaim/data-s-1-1", "", "", ""),
		}, []string{"PersistentVolumeClaim data-s-1 and 1 more: " + noClass, "StatefulSet s: FailedCreate: quota"}},
		"a StatefulSet that an old Pod holds up, after a refusal that is over": {[]string{
			stateful, warning("StatefulSet/s", 1, "FailedCreate", "quota"), of("Pod/s-1", "StatefulSet/s", "labels: {controller-revision-hash: new}", isReady),
			of("Pod/s-2", "StatefulSet/s", "labels: {controller-revision-hash: old}, creationTimestamp: "+at(2), crashing),
		}, []string{"Pod s-2, of an older revision, " + oomCause}},
		"a DaemonSet": {[]string{
			of("DaemonSet/d", "", "annotations: {deprecated.daemonset.template.generation: '2'}", ""),
			of("Pod/a", "DaemonSet/d", "labels: {pod-template-generation: '1'}", noImage), of("Pod/b", "DaemonSet/d", "labels: {pod-template-generation: '2'}", crashing),
		}, []string{"Pod b, " + oomCause}},
		"a Job's failed Pods": {[]string{
			of("Job/j", "", "", ""), of("Pod/a", "Job/j", "", "status: {phase: Failed, containerStatuses: [{name: main, state: {terminated: {reason: Error, exitCode: 1}}}]}"),
			of("Pod/b", "Job/j", "", ""), of("Pod/c", "Job/j", "", "status: {phase: Succeeded}"),
		}, []string{"Pod a, container main: Error: exit code 1", "Pod b: Pending: it has no node yet"}},
		"messages that differ by the Pod's address": {[]string{
			of("Job/j", "", "", ""), probed("one", "10.0.0.1"), probed("two", "10.0.0.2"),
			warning("Pod/one main", 1, "Unhealthy", "Startup probe failed: 10.0.0.1:80"), warning("Pod/two main", 1, "Unhealthy", "Startup probe failed: 10.0.0.2:80"),
		}, []string{"Pod one and 1 more, container main: Unhealthy: Startup probe failed: 10.0.0.1:80"}},
	}.run(t)
}

func TestOtherKinds(t *testing.T) {
	database, crashing := of("Database/db", "", "", ""), running(oomKilled)
	cases{
		"what it owns, and its Events": {[]string{
			database, of("Pod/a", "Database/db", "", crashing), of("Pod/x", "Database/other", "", waitingFor("ErrImagePull", "")), of("PersistentVolumeClaim/c", "Database/db", "", ""),
			of("StatefulSet/s", "Database/db", "", ""), of("Pod/s-0", "StatefulSet/s", "", crashing), warning("Database/db", 1, "Backup", "no bucket"),
			of("Job/done", "Database/db", "", "status: {conditions: [{type: Complete, status: 'True'}]}"), of("Pod/retried", "Job/done", "", "status: {phase: Failed}"),
		}, []string{"Pod a and 1 more, " + oomCause, "PersistentVolumeClaim c: " + noClass, "Database db: Backup: no bucket"}},
		"through the operator's own kinds, which own each other": {[]string{
			of("Database/db", "PodSet/b", "", ""), of("PodSet/a", "Database/db", "", ""), of("PodSet/b", "PodSet/a", "", ""), of("Pod/p", "PodSet/b", "", crashing),
			warning("PodSet/a", 1, "Old", "it is healthy now"),
		}, []string{"Pod p, " + oomCause}},
		"cluster-scoped": {[]string{
			strings.Replace(database, "namespace: ns,", "", 1), of("Pod/a", "Database/db", "", crashing),
			strings.Replace(warning("Database/db", 1, "Backup", "no bucket"), "namespace: ns", "namespace: default", 1),
		}, []string{"Pod a, " + oomCause, "Database db: Backup: no bucket"}},
		"a Service, with an Event of the newer API": {[]string{
			of("Service/s", "", "", ""), warning("Service/s", 5, "Sync", "old"),
			strings.Replace(warning("Service/s", 1, "Sync", "new"), "reason:", "series: {lastObservedTime: '2026-01-01T00:09:00.000000Z'}, reason:", 1),
		}, []string{"Service s: Sync: new"}},
	}.run(t)
}

func TestWhatIsSaidIsNotRepeated(t *testing.T) {
	w := newWorld(t, of("Job/j", "", "", ""), warning("Job/j", 1, "BackoffLimitExceeded", "at the limit"), warning("Job/j", 1, "Other", "at the limit"))
	if got := w.lines(Subject{Said: "BackoffLimitExceeded: at the limit"}); !cmp.Equal(got, []string{"Job j: Other: at the limit"}) {
		t.Errorf("got %q", got)
	}
}

func TestNoQuoteShowsASecret(t *testing.T) {
	const quota = "exceeded quota: q, requested: pods=1,requests.cpu=500m, used: pods=2, limited: pods=2"
	for quote, want := range map[string]string{
		"cannot log in with hunter2": "",
		`Readiness probe failed: Get "http://h/?hunter2": connect: connection refused`: ": Readiness probe failed: connection refused",
		`admission webhook "a.b" denied the request: hunter2 is weak`:                  `: admission webhook "a.b" denied the request`,
		`MountVolume.SetUp failed for volume "v" : configmap "c" not found`:            `: configmap "c" not found`,
		`exec: "hunter2": executable file not found in $PATH`:                          ": executable file not found",
		`pods "hunter2" is forbidden: ` + quota:                                        ": " + quota,
	} {
		got := newWorld(t, of("Service/s", "", "", ""), warning("Service/s", 1, "Why", quote)).lines(Subject{MayHoldSecrets: true})
		if len(got) != 2 || got[0] != "Service s: Why"+want || !strings.HasPrefix(got[1], "Messages are cut") {
			t.Errorf("%s: got %q", quote, got)
		}
	}
}

func TestWhatCannotBeReadLeavesTheRest(t *testing.T) {
	w := newWorld(t, of("StatefulSet/s", "", "", "spec: {volumeClaimTemplates: [{metadata: {name: data}}]}"), of("PersistentVolumeClaim/data-s-0", "", "", ""))
	w.forbidden = "Pod Event"
	want := []string{"PersistentVolumeClaim data-s-0: " + noClass, "Causes may be missing: you may not list Pods, Events in namespace ns."}
	if got := w.lines(Subject{}); !cmp.Equal(got, want) {
		t.Errorf("got %q", got)
	}

	pod := newWorld(t, of("Pod/p", "", "", "spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: a}}]}")).objects[0]
	finder := NewFinder(func(kind object.Ref, _ metav1.ListOptions) (*unstructured.UnstructuredList, error) {
		if kind.Kind == "Event" {
			return nil, errors.New("timeout")
		}
		firstPage := &unstructured.UnstructuredList{}
		firstPage.SetContinue("more")
		return firstPage, nil
	})
	causes, _ := finder.Find(Subject{Object: pod})
	want = []string{
		"Causes may be missing: the Events in namespace ns cannot be listed: timeout",
		"Causes may be missing: only the first 2000 PersistentVolumeClaims in namespace ns were read.",
	}
	if len(causes) != 1 || causes[0].Reason != "Pending" || !cmp.Equal(finder.Gaps(), want) {
		t.Errorf("got %v and %q", causes, finder.Gaps())
	}
}

func TestOutputAndRequestsAreBounded(t *testing.T) {
	objects := []string{of("Job/j", "", "", "spec: {selector: {matchLabels: {job: j}}}")}
	for i := range 100 {
		objects = append(objects, of(fmt.Sprint("Pod/p", i), "Job/j", "labels: {job: j}", waitingFor(fmt.Sprint("Reason", i%10), strings.Repeat("é", 1000))))
	}
	w := newWorld(t, objects...)
	causes, more := NewFinder(w.list).Find(Subject{Object: w.objects[0]})
	first := causes[0]
	if len(causes) != maxCauses || more != 10-maxCauses || first.Count != 10 || len(first.Names) != maxNames || first.Message != strings.Repeat("é", maxMessageRunes)+" ..." {
		t.Errorf("got %d causes and %d more, first %+v", len(causes), more, first)
	}
	if want := []string{"Pod job=j", "Event type=Warning"}; !cmp.Equal(w.requests, want) {
		t.Errorf("got the requests %q", w.requests)
	}

	w = &world{}
	finder := NewFinder(w.list)
	for i := range 2 * maxRequests {
		finder.Find(Subject{Object: newWorld(t, of("Job/j", "", "", fmt.Sprintf("spec: {selector: {matchLabels: {job: j%d}}}", i))).objects[0]})
	}
	if gaps := finder.Gaps(); len(w.requests) != maxRequests || len(gaps) != 1 || !strings.Contains(gaps[0], "stopped after 40 requests") {
		t.Errorf("got %d requests and %q", len(w.requests), gaps)
	}
}
