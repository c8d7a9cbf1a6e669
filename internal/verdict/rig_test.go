package verdict

import (
	"reflect"
	"regexp"
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// shortCondition is "Type=Status/Reason@generation message". All after the status is optional.
var shortCondition = regexp.MustCompile(`^([^=]+)=(\w+)(?:/(\w+))?(?:@(\d+))?(?: (.*))?$`)

// objectOf reads the members of an object, whose generation is 2 unless they say otherwise.
func objectOf(t *testing.T, apiVersion, kind, members string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := utilyaml.Unmarshal([]byte("{"+members+"}"), &u.Object); err != nil {
		t.Fatalf("%s: %v", members, err)
	}
	spellOutConditions(u.Object["status"])
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	u.SetName("x")
	u.SetNamespace("team")
	if u.GetGeneration() == 0 {
		u.SetGeneration(2)
	}
	return u
}

func spellOutConditions(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			spellOutConditions(member)
		}
	case []any:
		for i, item := range value {
			short, _ := item.(string)
			parts := shortCondition.FindStringSubmatch(short)
			if parts == nil {
				spellOutConditions(item)
				continue
			}
			full := map[string]any{"type": parts[1], "status": parts[2], "reason": parts[3], "message": parts[5], "lastTransitionTime": "2026-01-01T00:00:00Z"}
			if generation, err := strconv.ParseInt(parts[4], 10, 64); err == nil {
				full["observedGeneration"] = generation
			}
			value[i] = full
		}
	}
}

func stateOf(v Verdict) string {
	switch {
	case v.Paused && v.State == Healthy:
		return "paused"
	case v.Failed && v.State == Unhealthy:
		return "failed"
	case v.NoStatus:
		return "blank"
	}
	return [...]string{Healthy: "healthy", Progressing: "progressing", Unhealthy: "unhealthy"}[v.State]
}

// shown is "state (Reason: Message)", or "stale" for a status of an older generation.
func shown(v Verdict) string {
	if v == ofOlderGeneration() {
		return "stale"
	}
	if detail := joined(v.Reason, ": ", v.Message); detail != "" && !v.Paused {
		return stateOf(v) + " (" + detail + ")"
	}
	return stateOf(v)
}

func expect(t *testing.T, u *unstructured.Unstructured, want string) {
	t.Helper()
	before := u.DeepCopy()
	got := Of(u)
	if shown(got) != want {
		t.Errorf("got  %s\nwant %s", shown(got), want)
	}
	if !reflect.DeepEqual(before, u) {
		t.Error("judging has changed the object")
	}
}
