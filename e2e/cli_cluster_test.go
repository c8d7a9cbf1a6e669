package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

func TestStatusAndApprove(t *testing.T) {
	stories(t, map[string]func(scenario){
		"an instance's tree": func(s scenario) {
			f := &fleet{scenario: s, rollout: "none", spec: strings.Replace(widgetOutput, "name: w}", "name: a}", 1)}
			f.release(withData("v1"))
			s.template("parent", revert, instanceFile("a", "t", "")+claim("data"))
			s.instance("parent", "parent", "")
			s.ready("a")
			s.setStatus("Widget a", "{state: error, value: here}")
			s.expect("parent", "Healthy=False/Unhealthy")
			s.outputs("a", "{value: {a: here}}")
			s.templet("", "status tpli/parent", 0, "TemplateInstance $NS/parent  Failed: Unhealthy", "├─ PersistentVolumeClaim data  Progressing: Pending",
				"└─ TemplateInstance a  Failed: Unhealthy", "   ├─ ConfigMap a-data  Healthy", "Widget a  Unhealthy", "output value[a] = here")
			same(s, true, json.Valid([]byte(s.templet("", "status templateinstance parent -o json", 0, `"kind": "Widget"`))))
			s.templet("", "status tpli/a --watch", 1, "has failed")
			s.templet("", "status tpli/none", 1, "TemplateInstance $NS/none: not found")
			s.templet("", "status pod/a", 1, "neither")
		},
		"a rollout, followed to its end" + inBothForms: func(s scenario) {
			f := s.newFleet("", withData("v1"), "a", "b")
			s.templet("", "approve tpl/t --yes", 1, "nothing to approve", "Complete")
			f.release(atVersion("v1"))
			id := s.awaitsApproval("2 delete ConfigMap").ID
			s.templet("", "status tpl/t", 0, "2 instances: 0 updated", "AwaitingApproval", "Plan "+id, "! 2 instances: delete ConfigMap", "$NS/a  outdated  Healthy")
			s.templet("n\n", "approve tpl/t", 1, "delete ConfigMap", "not approved")
			s.templet("", "approve tpl/t", 1, "--yes")
			s.field(theTemplate, ".metadata.annotations", "")
			s.templet("y\n", "approve template/t", 0, "Approved "+id)
			s.templet("", "status tpl/t --watch", 0, "Complete", "$NS/b  updated")
			s.absent("ConfigMap b-data")
		},
		"an edit back in the middle of a rollout, followed until the instances are back": func(s scenario) {
			f := s.newFleet(oneByOne, atVersion("v1"), "a", "b", "c")
			f.release(atVersion("v2"))
			s.passes("v2", "a")
			s.versions("v2 v2 v1")
			f.release(atVersion("v1"))
			s.phase(api.PhaseComplete)

			watch := s.startTemplet("status tpl/t --watch")
			for _, name := range []string{"a", "b"} {
				s.consistently(stillRuns(watch))
				s.passes("v1", name)
			}
			s.exits(watch, 0, "Complete", "$NS/a  updated   Healthy", "$NS/b  updated   Healthy", "$NS/c  updated   Healthy")
		},
		"a rollout that fails" + inBothForms: func(s scenario) {
			f := s.newFleet("", atVersion("v1"), "a")
			f.release(atVersion("v2"))
			s.breaks("v2", "a")
			s.templet("", "status tpl/t -w", 1, "Paused", "has failed")
		},
		"a Template without one": func(s scenario) {
			f := s.newFleet("none", atVersion("v1"), "a", "b")
			s.instance("b", "t", "suspend: true")
			s.expect("b", "Synced=False/Suspended")
			f.release(atVersion("v2"))
			s.templet("", "status tpl/t -w", 0, "1 updated")
		},
		"a held prune" + inBothForms: func(s scenario) {
			s.installLimited(limitedTo("0"), "ab")
			s.keeps("")
			id := s.pruneHeld(2)
			s.templet("", "status tpli/i", 0, "PruneHeld", "Held prune "+id, "templet approve "+strings.Replace(s.instanceArgument("i"), "databases", "database", 1))
			s.templet("", "approve tpl/t", 1, "$NS/i", "Held prune "+id, "not approved")
			s.templet("", "approve tpli/i --yes -o json", 0, `"id": "`+id, "ConfigMap $NS/b")
			s.hasLeft("")
		},
	})
}
