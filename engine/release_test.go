package engine

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func entryOf(kind string, entry inventory.Entry) api.RenderedResource {
	entry.Ref = object.Ref{APIVersion: "v1", Kind: kind, Name: "a"}
	return entry.Stored()
}

func TestWhichReleaseARenderBelongsTo(t *testing.T) {
	applied, planned := inventory.Entry{UID: "u", Content: "c"}, inventory.Entry{}
	const installed, left = "firstAppliedAt: 2020-01-01T00:00:00Z, inputsDigest: old, ", "stable: {templateRevision: stable, revision: 1}"
	for name, c := range map[string]struct {
		status    string
		inventory []api.RenderedResource
		// inTurn has the instance on another revision than the stable one.
		inTurn bool
		// restored has the instance take its objects back from a backup.
		restored bool
		// want is what the chart sees, the first event, and what is stored.
		want string
	}{
		"a new instance":          {want: "1 false, pre-install, 1"},
		"the same inputs":         {status: "inputsDigest: new, hooks: {revision: 3, upgrade: true}", want: "3 true, none, 3"},
		"new inputs":              {status: installed + "hooks: {revision: 3, upgrade: true}", want: "4 true, pre-upgrade, 4"},
		"an older version's":      {status: "inputsDigest: new", want: "1 false, none, 1"},
		"and its next change":     {status: installed, want: "2 true, pre-upgrade, 2"},
		"the vendor's":            {status: "firstAppliedAt: 2020-01-01T00:00:00Z", want: "1 false, none, 1"},
		"the vendor's, failing":   {inventory: []api.RenderedResource{{Kind: "Secret"}, {Kind: "Service", Status: "Failed"}}, want: "1 false, none, 1"},
		"and its correction":      {status: "inputsDigest: old, hooks: {revision: 1}", inventory: []api.RenderedResource{{Kind: "Secret"}}, want: "2 true, pre-upgrade, 2"},
		"one it never applied":    {inventory: []api.RenderedResource{{Kind: "Service", Status: "Failed"}}, want: "1 false, pre-install, 1"},
		"an older one's backup":   {status: installed, restored: true, want: "1 false, none, 1"},
		"a takeover":              {status: "predecessor: Other", want: "2 true, pre-upgrade, 2"},
		"a restore":               {status: "predecessor: Same", want: "2 true, none, 2"},
		"a refused install":       {status: "hooks: {revision: 1}", inventory: []api.RenderedResource{entryOf("Secret", planned)}, want: "1 false, pre-install, 1"},
		"one past its hooks":      {status: "hooks: {revision: 1, event: post-install}", inventory: []api.RenderedResource{entryOf("Secret", inventory.Entry{UID: "u", Source: inventory.Hook}), entryOf("Service", planned)}, want: "1 false, pre-install, 1"},
		"one past its account":    {status: "hooks: {revision: 1}", inventory: []api.RenderedResource{entryOf("ServiceAccount", applied), entryOf("Secret", planned)}, want: "1 false, pre-install, 1"},
		"one within its hooks":    {status: "hooks: {revision: 1, event: pre-install}", inventory: []api.RenderedResource{entryOf("Secret", applied)}, want: "1 false, pre-install, 1"},
		"one past its first step": {status: "hooks: {revision: 1}", inventory: []api.RenderedResource{entryOf("Secret", applied), entryOf("Service", planned)}, want: "2 true, pre-upgrade, 2"},
		"one of only an account":  {status: "hooks: {revision: 1, event: post-install}", inventory: []api.RenderedResource{entryOf("ServiceAccount", applied)}, want: "2 true, pre-upgrade, 2"},
		"a turn":                  {status: installed + "hooks: {revision: 1}", inTurn: true, want: "2 true, pre-upgrade, 2 from 1"},
		"an edit in that turn":    {status: installed + "hooks: {revision: 2, upgrade: true, " + left + "}", inTurn: true, want: "3 true, pre-upgrade, 3 from 1"},
		"a rollback":              {status: installed + "hooks: {revision: 2, upgrade: true, " + left + "}", want: "1 false, pre-rollback, 3 from 1"},
		"its repair":              {status: "inputsDigest: new, hooks: {revision: 3, upgrade: true, rollback: true, " + left + "}", want: "1 false, none, 3 from 1"},
		"an edit within it":       {status: installed + "hooks: {revision: 3, upgrade: true, rollback: true, event: pre-rollback, " + left + "}", want: "1 false, pre-rollback, 4 from 1"},
		"an edit after it":        {status: installed + "hooks: {revision: 3, upgrade: true, rollback: true, " + left + "}", want: "4 true, pre-upgrade, 4"},
		"back without a release":  {status: installed + "turn: {takenBack: true, returned: true}, hooks: {revision: 2, upgrade: true, " + left + "}", want: "3 true, pre-upgrade, 3"},
		"a turn after it":         {status: installed + "hooks: {revision: 3, upgrade: true, rollback: true, " + left + "}", inTurn: true, want: "4 true, pre-upgrade, 4 from 1"},
		"an edit after a rollout": {status: installed + "hooks: {revision: 2, upgrade: true, stable: {templateRevision: older, revision: 1}}", want: "3 true, pre-upgrade, 3"},
	} {
		t.Run(name, func(t *testing.T) {
			template := Compile(yamltest.Parse[*api.Template](t, "{spec: {helm: {}, sync: {mode: revert}, rollout: {}}, status: {rollout: {stableRevision: stable}}}"))
			if !c.inTurn {
				template.Revision = "stable"
			}
			instance := &api.TemplateInstance{Status: yamltest.Parse[api.InstanceStatus](t, "{"+c.status+"}")}
			instance.Status.RenderedResources = c.inventory
			release := (&Evaluation{Instance: instance, Template: template, Restored: c.restored, Inputs: &Inputs{Digest: "new"}}).release()
			event := "none"
			if release.IsNew && !release.HooksHaveRun {
				event = HookEvents(release.HookStatus)[0]
			}
			got := fmt.Sprintf("%d %t, %s, %d", release.view().Revision, release.view().Upgrade, event, release.Revision)
			if release.Stable != nil {
				got += fmt.Sprint(" from ", release.Stable.Revision)
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestHooksThatRunOnlyByANewDefaultChangeNoInputs(t *testing.T) {
	digest := func(hooks string, status api.InstanceStatus) string {
		instance := &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Name: "app"}, Status: status}
		in, err := compile(t, "helm: {hooks: "+hooks+"}").Resolve(instance, false, nil, Generated{})
		if err != nil {
			t.Fatal(err)
		}
		// So it is for the salts of a source that has been made again.
		in.salt(nil)
		return in.Digest
	}
	applied := digest("Skip", api.InstanceStatus{})
	if digest("Run", api.InstanceStatus{InputsDigest: applied}) != applied {
		t.Error("the default is a change of inputs")
	}
	if digest("Run", api.InstanceStatus{InputsDigest: applied, Hooks: &api.HookStatus{Revision: 1}}) == applied {
		t.Error("a switch from Skip is no change of inputs")
	}
}

func TestWhereARepeatedObjectIsAccepted(t *testing.T) {
	install, upgrade := Release{IsNew: true}, Release{HookStatus: api.HookStatus{Upgrade: true}}
	const accepted, refused, unlessInstalled = "accepted", "refused", "refused unless an earlier install turns up"
	for name, c := range map[string]struct {
		spec                  string
		release               Release
		fromCRDs, hook, looks bool
		want                  string
	}{
		"a gotemplate":             {spec: "gotemplate: text", release: upgrade, want: refused},
		"an install in Helm 3":     {spec: "helm: {}", release: install, want: refused},
		"in the controller":        {spec: "helm: {}", release: install, looks: true, want: unlessInstalled},
		"as a hook":                {spec: "helm: {}", release: install, hook: true, want: accepted},
		"an upgrade in Helm 3":     {spec: "helm: {}", release: upgrade, want: accepted},
		"a switch from the vendor": {spec: "helm: {}", release: Release{IsNew: true, HooksHaveRun: true}, looks: true, want: accepted},
		"and its repair":           {spec: "helm: {}", looks: true, want: accepted},
		"an install in Helm 4":     {spec: "helm: {version: v4}", release: install, want: accepted},
		"of what crds/ has":        {spec: "helm: {version: v4}", release: install, fromCRDs: true, want: refused},
		"an upgrade of that, too":  {spec: "helm: {version: v4}", release: upgrade, fromCRDs: true, want: accepted},
	} {
		t.Run(name, func(t *testing.T) {
			objects := []object.Rendered{
				{Ref: object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: "a"}, Position: "document 1", FromChartCRDs: c.fromCRDs},
				{Ref: object.Ref{APIVersion: "apps/v2", Kind: "Deployment", Name: "a"}, Position: "document 2"},
			}
			if c.hook {
				objects[1].Hook = &object.Hook{}
			}
			e := &Evaluation{Template: compile(t, c.spec), Inputs: &Inputs{Release: c.release}, LooksForInstall: c.looks}
			got, err := accepted, e.checkRepeats(objects)
			if err != nil {
				got = refused
			} else if !e.ConfirmInstall() && e.Failed(RenderObjects) {
				got, err = unlessInstalled, e.Err
			}
			if got != c.want || err != nil && !strings.Contains(err.Error(), "document 2: duplicate object: Deployment a is already in document 1") {
				t.Errorf("it is %s (%v), want %s", got, err, c.want)
			}
			if winner, _ := object.Distinct(objects, ""); got == accepted && !c.hook && (winner[0].Position != "document 2" || winner[0].FromChartCRDs != c.fromCRDs) {
				t.Errorf("the copy that counts is %+v", winner)
			}
		})
	}
}
