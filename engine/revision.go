package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// A revision's digest has two parts. The first covers all of it. The second covers the outputs and
// health alone, which so stay known for a revision that was never stored, unless they have changed.
const wholeDigestLength, reportingDigestLength = 20, 4

// errWrongRevision means that stored data is not the revision that it is named after.
var errWrongRevision = errors.New("it does not match its digest")

// Revision is the part of a spec that a rollout governs. Its JSON is stored, and its
// digest is in status, so both must stay the same from release to release.
type Revision struct {
	GoTemplate string                    `json:"gotemplate,omitempty"`
	Helm       *api.Helm                 `json:"helm,omitempty"`
	Parameters []api.ParameterDefinition `json:"parameters,omitempty"`
	Outputs    []api.Output              `json:"outputs,omitempty"`
	Health     *api.Health               `json:"health,omitempty"`
	// Archive is Template.Archive.
	Archive string `json:"archive,omitempty"`
}

// RevisionOf returns the revision that a Template holds.
func RevisionOf(t *Template) Revision {
	spec := t.Spec
	return Revision{
		GoTemplate: spec.GoTemplate, Helm: withoutSkip(spec.Helm), Parameters: spec.Parameters, Outputs: spec.Outputs, Health: spec.Health, Archive: t.Archive,
	}
}

// digest names the revision.
func (r Revision) digest() string {
	sum := func(value any) string {
		// A default is raw JSON, whose keys may come in any order.
		canonical, _ := jsonvalue.Decode([]byte(jsonvalue.Text(value)))
		return fmt.Sprintf("%x", sha256.Sum256([]byte(jsonvalue.Text(canonical))))
	}
	return sum(r)[:wholeDigestLength] + sum(Revision{Outputs: r.Outputs, Health: r.Health})[:reportingDigestLength]
}

// In returns a spec with this revision in place of its own.
func (r Revision) In(spec api.TemplateSpec) api.TemplateSpec {
	spec.GoTemplate, spec.Helm, spec.Parameters, spec.Outputs, spec.Health = r.GoTemplate, r.Helm, r.Parameters, r.Outputs, r.Health
	return spec
}

// RevisionRef names the ControllerRevision that stores one of a Template's revisions.
func RevisionRef(template *Template, digest string) object.Ref {
	return object.Ref{APIVersion: "apps/v1", Kind: "ControllerRevision", Namespace: template.Namespace, Name: withSuffix(template.Name, "-"+digest)}
}

// At returns the Template as it is at a stored revision. Its other fields are today's.
func (t *Template) At(digest string, stored map[string]any) (*Template, error) {
	var revision Revision
	if json.Unmarshal([]byte(jsonvalue.Text(stored["data"])), &revision) != nil || revision.digest() != digest {
		return nil, errWrongRevision
	}
	return t.With(revision), nil
}

// StandIn returns what is known of a revision that is not stored. It has no Revision, and must not be rendered.
func (t *Template) StandIn(digest string) *Template {
	var known Revision
	if len(digest) == len(t.Revision) && digest[wholeDigestLength:] == t.Revision[wholeDigestLength:] {
		known.Outputs, known.Health, known.Parameters = t.Spec.Outputs, t.Spec.Health, t.Spec.Parameters
	}
	known.Helm = t.Spec.Helm
	standIn := t.With(known)
	standIn.Revision = ""
	return standIn
}

// With returns the Template at another revision.
func (t *Template) With(revision Revision) *Template {
	other := *t.Template
	other.Spec = revision.In(t.Spec)
	return compileWith(&other, revision.Archive)
}

// StableRevision returns the revision that an instance is on until its turn.
func (t *Template) StableRevision() string {
	switch {
	case t.Spec.Rollout == nil:
		return t.Revision
	case t.Status.Rollout != nil && t.Status.Rollout.StableRevision != "":
		return t.Status.Rollout.StableRevision
	}
	// The rollout came with this edit, or this is the first revision.
	return cmp.Or(t.Status.Revision, t.Revision)
}

// AwaitsFirstStatus reports whether a rollout has yet to say which revision is stable. Instances wait for that.
func (t *Template) AwaitsFirstStatus() bool { return t.Spec.Rollout != nil && t.Status.Revision == "" }

// OpenTurn returns the turn in an instance's status, unless its rollout has ended or been taken back.
func (t *Template) OpenTurn(status *api.InstanceStatus) *api.Turn {
	turn, stable := status.Turn, t.StableRevision()
	if turn == nil || turn.TakenBack || turn.From != stable || stable == t.Revision || GoesBack(t.Status.Rollout) || !t.IsResolvedIn(status) {
		return nil
	}
	return turn
}

// IsResolvedIn reports whether an instance's status is about this Template.
func (t *Template) IsResolvedIn(status *api.InstanceStatus) bool {
	ref := status.ResolvedTemplateRef
	return ref != nil && ref.Name == t.Name && ref.Namespace == t.Namespace
}

// Followed returns the revision that an instance is on.
func (t *Template) Followed(status *api.InstanceStatus) string {
	if turn := t.OpenTurn(status); turn != nil {
		return turn.Revision
	}
	return t.StableRevision()
}

// IsOff reports whether instances freeze after their first clean pass.
func (t *Template) IsOff() bool { return t.SyncMode() == api.SyncOff }

// Holds reports whether an instance is suspended or frozen, and so follows no change.
func (t *Template) Holds(instance *api.TemplateInstance) bool {
	return instance.Spec.Suspend || t.IsOff() && instance.Status.FirstAppliedAt != nil
}

// LeavesOut reports whether a new revision does not wait for an instance: that is held, or waits for others before its first apply.
func (t *Template) LeavesOut(instance *api.TemplateInstance) bool {
	return t.Holds(instance) || AwaitsDependencies(&instance.Status)
}

// AwaitsDependencies reports whether a status says that the first apply waits for other instances.
func AwaitsDependencies(status *api.InstanceStatus) bool {
	synced := meta.FindStatusCondition(status.Conditions, api.ConditionSynced)
	return synced != nil && synced.Reason == api.ReasonDependencyNotReady
}
