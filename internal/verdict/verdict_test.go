package verdict

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
)

// cases has an object's members and the verdict, by name.
type cases map[string][2]string

func (c cases) run(t *testing.T, apiVersion, kind string) {
	for name, one := range c {
		t.Run(kind+"/"+name, func(t *testing.T) { expect(t, objectOf(t, apiVersion, kind, one[0]), one[1]) })
	}
}

func TestOnDeleteWorkloadsGoByTheirReadyPods(t *testing.T) {
	const onDelete = "spec: {replicas: 2, updateStrategy: {type: OnDelete}}, "
	cases{
		"new":                {onDelete, "progressing (LessReady: 0 of 2 Pods)"},
		"no Pod is ready":    {onDelete + "status: {observedGeneration: 2, replicas: 2, updatedReplicas: 2}", "progressing (LessReady: 0 of 2 Pods)"},
		"old Pods are ready": {onDelete + "status: {observedGeneration: 2, replicas: 2, readyReplicas: 2, currentRevision: a, updateRevision: b}", "healthy"},
		"scaling down":       {onDelete + "status: {observedGeneration: 2, replicas: 3, readyReplicas: 2}", "progressing (ExtraPods: Pending termination: 1)"},
		"stale":              {onDelete + "status: {observedGeneration: 1, replicas: 2, readyReplicas: 2}", "stale"},
		"no replicas":        {"spec: {replicas: 0, updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, replicas: 0}", "healthy"},
	}.run(t, "apps/v1", "StatefulSet")
	const daemons = "spec: {updateStrategy: {type: OnDelete}}, "
	cases{
		"new":                {daemons + "status: {desiredNumberScheduled: 0}", "progressing (NoObservedGeneration: DaemonSet status.observedGeneration not found)"},
		"one is not ready":   {daemons + "status: {observedGeneration: 2, desiredNumberScheduled: 2, numberReady: 1}", "progressing (LessReady: 1 of 2 Pods)"},
		"old Pods are ready": {daemons + "status: {observedGeneration: 2, desiredNumberScheduled: 2, currentNumberScheduled: 2, numberReady: 2}", "healthy"},
		"no node fits":       {daemons + "status: {observedGeneration: 2, desiredNumberScheduled: 0}", "healthy"},
		"stale":              {daemons + "status: {observedGeneration: 1, desiredNumberScheduled: 2, numberReady: 2}", "stale"},
		"a rolling update":   {"status: {observedGeneration: 2, desiredNumberScheduled: 2, currentNumberScheduled: 2, numberReady: 2}", "progressing (LessUpdated: Updated: 0/2)"},
	}.run(t, "apps/v1", "DaemonSet")
}

func TestKubernetesOwnKinds(t *testing.T) {
	rolling := func(partition, more, status string) string {
		return "spec: {replicas: 3, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: " + partition + "}}, " + more + "}, " +
			"status: {observedGeneration: 2, replicas: 3, " + status + "}"
	}
	cases{
		"at its partition":          {rolling("2", "", "readyReplicas: 3, updatedReplicas: 1"), "healthy"},
		"short of its partition":    {rolling("1", "", "readyReplicas: 3, updatedReplicas: 1"), "progressing (PartitionRollout: updated: 1/2)"},
		"a partition past all Pods": {rolling("9", "", "readyReplicas: 3"), "healthy"},
		"an old Pod is not ready":   {rolling("2", "", "readyReplicas: 2, updatedReplicas: 1"), "progressing (LessReady: Ready: 2/3)"},
		"not ready for long enough": {rolling("0", "minReadySeconds: 9", "readyReplicas: 3, updatedReplicas: 3, availableReplicas: 2"), "progressing (LessAvailable: 2 of 3 Pods)"},
	}.run(t, "apps/v1", "StatefulSet")

	const (
		quota = "ReplicaFailure=True/FailedCreate exceeded quota"
		late  = "Progressing=False/ProgressDeadlineExceeded"
	)
	cases{
		"at a full quota": {"status: {observedGeneration: 2, conditions: [" + quota + "]}", "progressing (ReplicaFailure=True/FailedCreate: exceeded quota)"},
		"late for that":   {"status: {observedGeneration: 2, conditions: [" + late + ", " + quota + "]}", "failed (ProgressDeadlineExceeded, ReplicaFailure=True/FailedCreate: exceeded quota)"},
		"edited since":    {"status: {observedGeneration: 1, conditions: [" + late + ", " + quota + "]}", "stale"},
		"paused":          {"spec: {paused: true}, status: {observedGeneration: 2, conditions: [Progressing=Unknown/DeploymentPaused]}", "paused"},
		"paused late":     {"spec: {paused: true}, status: {observedGeneration: 2, conditions: [" + late + "]}", "paused"},
		"resumed":         {"spec: {paused: false}, status: {observedGeneration: 2}", "progressing (LessReplicas: Replicas: 0/1)"},
		"being deleted":   {"metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}, spec: {paused: true}", "progressing (being deleted)"},
	}.run(t, "apps/v1", "Deployment")
	replicas := cases{
		"at a full quota": {"status: {observedGeneration: 2, conditions: [" + quota + "]}", "progressing (ReplicaFailure=True/FailedCreate: exceeded quota)"},
		"starting":        {"status: {observedGeneration: 2, replicas: 1}", "progressing (LessReady: 0 of 1 Pods)"},
		"working":         {"status: {observedGeneration: 2, replicas: 1, readyReplicas: 1, availableReplicas: 1}", "healthy"},
	}
	replicas.run(t, "apps/v1", "ReplicaSet")
	replicas.run(t, "v1", "ReplicationController")

	cases{
		"suspended":            {"spec: {suspend: true}", "paused"},
		"resumed":              {"spec: {suspend: false}, status: {conditions: [Suspended=True/JobSuspended]}", "progressing (not complete yet)"},
		"in Kueue's queue":     {"metadata: {labels: {kueue.x-k8s.io/queue-name: batch}}, spec: {suspend: true}", "progressing (not complete yet)"},
		"allowed no Pod":       {"spec: {parallelism: 0}", "paused"},
		"suspended, but ended": {"spec: {suspend: true}, status: {conditions: [Failed=True/BackoffLimitExceeded]}", "failed (BackoffLimitExceeded)"},
	}.run(t, "batch/v1", "Job")
	cases{"suspended": {"spec: {suspend: true}", "healthy"}}.run(t, "batch/v1", "CronJob")

	waiting := func(list, reason string) string {
		return "status: {phase: Pending, " + list + ": [{name: main, state: {waiting: {reason: " + reason + ", message: why}}}]}"
	}
	cases{
		"ready":                  {"status: {phase: Running, conditions: [Ready=True]}", "healthy"},
		"not ready":              {"status: {phase: Running, conditions: [Ready=False]}", "progressing (not ready yet)"},
		"with a new image":       {"status: {phase: Running, observedGeneration: 1, conditions: [Ready=True]}", "stale"},
		"edited after its end":   {"status: {phase: Succeeded, observedGeneration: 1}", "healthy"},
		"evicted":                {"status: {phase: Failed, reason: Evicted, message: no memory}", "failed (Evicted: no memory)"},
		"without a node":         {"status: {phase: Pending, conditions: [PodScheduled=False/Unschedulable too big]}", "progressing (PodScheduled=False/Unschedulable: too big)"},
		"without its image":      {waiting("containerStatuses", "ImagePullBackOff"), "progressing (ImagePullBackOff: why)"},
		"in a crash loop":        {waiting("containerStatuses", "CrashLoopBackOff"), "failed (CrashLoopBackOff: the container main keeps exiting)"},
		"its init in crash loop": {waiting("initContainerStatuses", "CrashLoopBackOff"), "failed (CrashLoopBackOff: the container main keeps exiting)"},
	}.run(t, "v1", "Pod")
	cases{"lost": {"status: {phase: Lost}", "failed (Lost)"}, "bound": {"status: {phase: Bound}", "healthy"}}.run(t, "v1", "PersistentVolumeClaim")
	cases{
		"new":       {"status: {}", "progressing (no status yet)"},
		"no server": {"status: {conditions: [Available=False/MissingEndpoints]}", "progressing (Available=False/MissingEndpoints)"},
		"working":   {"status: {conditions: [Available=True/Passed]}", "healthy"},
	}.run(t, "apiregistration.k8s.io/v1", "APIService")
	cases{"no metrics yet": {"status: {conditions: [AbleToScale=True, ScalingActive=False]}", "healthy"}}.run(t, "autoscaling/v2", "HorizontalPodAutoscaler")
	cases{"nothing to spare": {"status: {observedGeneration: 2, conditions: [DisruptionAllowed=False@2]}", "healthy"}}.run(t, "policy/v1", "PodDisruptionBudget")

	cases{
		"suspended before its first apply": {"spec: {suspend: true}, status: {conditions: [Ready=Unknown/Suspended@2, Healthy=Unknown/Progressing@2]}", "paused"},
		"suspended in flight":              {"spec: {suspend: true}, status: {conditions: [Ready=True/Reconciled@2, Healthy=Unknown/Progressing@2]}", "progressing (Progressing)"},
	}.run(t, api.GroupVersion, api.KindInstance)
}

func TestACustomResourceIsJudgedByItsConditions(t *testing.T) {
	const queued = "metadata: {labels: {kueue.x-k8s.io/queue-name: batch}}, "
	table := cases{
		"no status":                     {"", "blank"},
		"a null status":                 {"status: null", "blank"},
		"only nulls":                    {"status: {conditions: null, observedGeneration: null, atProvider: {}}", "blank"},
		"conditions of another form":    {"status: {conditions: {ready: true}}", "healthy"},
		"a status that is a bool":       {"status: {conditions: [null, {type: Ready, status: false}]}", "progressing (Ready=False)"},
		"a string generation":           {"status: {observedGeneration: '2'}", "healthy"},
		"an old string generation":      {"status: {observedGeneration: '1', conditions: [Ready=True]}", "stale"},
		"one in a condition":            {"status: {conditions: [{type: Ready, status: 'True', observedGeneration: '1'}]}", "stale"},
		"a hash for a generation":       {"status: {observedGeneration: 5f7d9c8b6, conditions: [Ready=True]}", "healthy"},
		"a restored generation":         {"status: {observedGeneration: 7, conditions: [Ready=True@7]}", "healthy"},
		"an error at this generation":   {"status: {observedGeneration: 1, conditions: [Ready=False/Denied@2]}", "progressing (Denied)"},
		"an error of unknown age":       {"status: {observedGeneration: 1, conditions: [Stalled=True/Denied]}", "stale"},
		"a sentence for a reason":       {"status: {conditions: [{type: Ready, status: 'False', reason: bad password x, message: more}]}", "progressing (Ready=False: bad password x: more)"},
		"suspended":                     {"spec: {suspend: true}, status: {observedGeneration: 1}", "paused"},
		"paused":                        {"spec: {paused: true}", "paused"},
		"resumed, and not yet started":  {"spec: {suspend: false}, status: {conditions: [Suspended=True]}", "progressing (not resumed yet)"},
		"unpaused, and not yet started": {"spec: {paused: false}, status: {observedGeneration: 1, conditions: [Paused=True]}", "progressing (not resumed yet)"},
		"paused in another way":         {"spec: {paused: false}, status: {conditions: [Paused=True@2]}", "paused"},
		"in Kueue's queue":              {queued + "spec: {suspend: true}, status: {restarts: 0}", "progressing (in Kueue's queue)"},
		"queued by another switch":      {queued + "spec: {runPolicy: {suspend: true}}, status: {conditions: [Suspended=True]}", "progressing (in Kueue's queue)"},
		"out of Kueue's queue":          {queued + "spec: {suspend: false}, status: {conditions: [Suspended=False]}", "healthy"},
		"a paused composite":            {"metadata: {annotations: {crossplane.io/paused: 'true'}}, status: {conditions: [Synced=False/ReconcilePaused]}", "paused"},
		"a resumed composite":           {"metadata: {annotations: {crossplane.io/paused: 'false'}}, status: {conditions: [Synced=False]}", "progressing (Synced=False)"},
		"a policy that was not adopted": {"status: {ancestors: [{conditions: [Accepted=False/Invalid@2]}]}", "progressing (Accepted=False/Invalid)"},
		"a policy of an old generation": {"status: {ancestors: [{conditions: [Accepted=True@1]}]}", "stale"},
		"a policy's former ancestor":    {"status: {ancestors: [{conditions: [Accepted=True@1]}, {conditions: [Accepted=True@2]}]}", "healthy"},
	}
	for conditions, want := range map[string]string{
		"Ready=True, Degraded=True, Available=False":                 "healthy",
		"Ready=True, Synced=False/ReconcileError":                    "progressing (Synced=False/ReconcileError)",
		"Ready=True, Synced=True@1":                                  "stale",
		"Ready=True, Reconciling=True/Busy":                          "progressing (Busy)",
		"Ready=True@2, Stalled=True@1":                               "healthy",
		"Ready=False/Waiting, Available=True":                        "progressing (Waiting)",
		"Ready=False/Waiting, Failed=True/Quota":                     "failed (Failed=True/Quota)",
		"Available=True":                                             "healthy",
		"Available=False/Starting no Pod":                            "progressing (Available=False/Starting: no Pod)",
		"Available=Unknown":                                          "progressing (Available=Unknown)",
		"Available=True@1":                                           "stale",
		"Available=False@1":                                          "stale",
		"Available=False, Available=True":                            "healthy",
		"Synced=False":                                               "progressing (Synced=False)",
		"Accepted=True, Programmed=False":                            "progressing (Programmed=False)",
		"Accepted=Unknown, Programmed=False":                         "progressing (Programmed=False)",
		"Accepted=True@2, Programmed=True@1":                         "stale",
		"Installed=True@1, Available=True@2":                         "healthy",
		"Available=True, Degraded=False, Progressing=False":          "healthy",
		"Available=True, Degraded=True/Disk":                         "progressing (Degraded=True/Disk)",
		"Available=True@2, Degraded=True@1, Failed=True@1":           "healthy",
		"Available=True, Progressing=True/Rolling":                   "progressing (Progressing=True/Rolling)",
		"Available=True, Progressing=True/NewReplicaSetAvailable":    "healthy",
		"Available=True, Progressing=True/NotAvailable":              "progressing (Progressing=True/NotAvailable)",
		"Available=True, Progressing=False/ProgressDeadlineExceeded": "failed (Progressing=False/ProgressDeadlineExceeded)",
		"Available=False, Failed=True/Quota":                         "failed (Failed=True/Quota)",
		"Failed=True@1":                                              "stale",
		"Failed=False":                                               "healthy",
		"Succeeded=Unknown/Running":                                  "progressing (Succeeded=Unknown/Running)",
		"Succeeded=False/Timeout":                                    "failed (Succeeded=False/Timeout)",
		"Succeeded=True":                                             "healthy",
		"NotReady=True/Creating":                                     "progressing (NotReady=True/Creating)",
		"AllReplicasReady=False":                                     "progressing (AllReplicasReady=False)",
		"AllReplicasReady=False, ReconcileSuccess=True":              "progressing (AllReplicasReady=False)",
		"DatabaseReady=False, Synced=True, Accepted=True":            "progressing (DatabaseReady=False)",
		"PodsNotReady=False":                                         "healthy",
		"Available=True, BackupReady=False":                          "healthy",
		"UpdateAvailable=False, DiskPressure=False":                  "healthy",
		"ReconciliationPaused=True":                                  "paused",
		"Paused=True@1, Ready=False@1":                               "stale",
	} {
		table[conditions] = [2]string{"status: {conditions: [" + conditions + "]}", want}
	}
	table.run(t, "example.com/v1", "Beacon")
}

func TestATemplatesCheck(t *testing.T) {
	const up = "self.status.state == 'up'"
	for name, c := range map[string]struct{ healthy, failed, members, want string }{
		"a string generation that is behind": {up, "", "status: {state: up, observedGeneration: '1'}", "stale"},
		"one that has caught up":             {up, "", "status: {state: up, observedGeneration: '2'}", "healthy"},
		"a hash":                             {up, "", "status: {state: up, observedGeneration: 5f7d}", "healthy"},
		"a null status":                      {up, "", "status: null", "progressing (healthy is not true yet)"},
		"a null number":                      {"self.status.up > 0", "self.status.errors > 0", "status: {up: null, errors: null}", "progressing (healthy is not true yet)"},
		"a null list":                        {"self.status.conditions.all(c, true)", "", "status: {conditions: null}", "progressing (healthy is not true yet)"},
		"a null in a list":                   {"self.status.all.all(c, c.up && !has(c.error))", "", "status: {all: [null, {up: true, error: null}]}", "healthy"},
		"a null is not there":                {"true", "has(self.status.error)", "status: {error: null}", "healthy"},
		"a constant is final":                {"true", "", "status: {observedGeneration: -1, conditions: [Stalled=True]}", "healthy"},
		"so is another":                      {"1 + 1 == 2", "false", "status: {observedGeneration: 1}", "healthy"},
		"not beside one that reads":          {"true", "self.status.broken", "status: {observedGeneration: 1, broken: true}", "stale"},
		"it overrules a pause":               {up, "", "spec: {paused: true}", "progressing (healthy is not true yet)"},
		"the object's own cause":             {up, "", "status: {conditions: [Ready=False/Quota full]}", "progressing (healthy is not true yet, Quota: full)"},
	} {
		t.Run(name, func(t *testing.T) {
			compiled := func(name, source string) *Expression {
				if source == "" {
					return nil
				}
				expression, err := Compile(name, source)
				if err != nil {
					t.Fatal(err)
				}
				return expression
			}
			check := Check{Healthy: compiled("healthy", c.healthy), Failed: compiled("failed", c.failed)}
			if got := shown(check.Judge(objectOf(t, "example.com/v1", "Beacon", c.members).Object)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

// Whatever a controller writes, judging leaves the object alone, takes a null for a missing field, and keeps its sentences out of Reason.
func TestAnyStatusCanBeJudged(t *testing.T) {
	const sentence = "the password is hunter2"
	kinds := [][2]string{{"example.com/v1", "Beacon"}, {"apps/v1", "Deployment"}, {"gateway.networking.k8s.io/v1", "Gateway"}, {"cert-manager.io/v1", "Certificate"}}
	oneOf := func(values ...any) *rapid.Generator[any] { return rapid.SampledFrom(append(values, nil)) }
	generation := oneOf(int64(1), int64(2), "1", "2", "5f7d", 1.5, []any{nil})
	condition := rapid.Custom(func(t *rapid.T) any {
		return map[string]any{
			"type":   oneOf("Ready", "Available", "Programmed", "Issuing", "Degraded", "Failed", "ReplicaFailure", int64(1)).Draw(t, "type"),
			"status": oneOf("True", "False", "Unknown", true).Draw(t, "status"), "reason": oneOf("Word", sentence).Draw(t, "reason"),
			"message": oneOf(sentence).Draw(t, "message"), "observedGeneration": generation.Draw(t, "stamp"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom(kinds).Draw(t, "kind")
		content := map[string]any{"apiVersion": kind[0], "kind": kind[1], "metadata": map[string]any{"generation": int64(2)}, "status": map[string]any{
			"observedGeneration": generation.Draw(t, "observed"), "conditions": rapid.SliceOfN(condition, 0, 4).Draw(t, "conditions"),
		}}
		before := runtime.DeepCopyJSON(content)
		got := Of(&unstructured.Unstructured{Object: content})
		if !reflect.DeepEqual(before, content) {
			t.Fatal("judging has changed the object")
		}
		if strings.Contains(got.Reason, sentence) || strings.Contains(got.Message, sentence) && !got.Relayed {
			t.Fatalf("%+v cannot hide its controller's words", got)
		}
		clean, _ := withoutNulls(content)
		if without := Of(&unstructured.Unstructured{Object: clean.(map[string]any)}); kind[1] != "Deployment" && without.State != got.State {
			t.Fatalf("got %+v, but %+v without the nulls", got, without)
		}
	})
}
