package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/jsonvalue"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render/random"
)

// Record is what makes a render repeatable: its random values, and what its lookups found.
type Record struct {
	Values   random.Log    `json:"values,omitempty"`
	Lookups  []FoundLookup `json:"lookups,omitempty"`
	Saltings []Salting     `json:"saltings,omitempty"`
}

// FoundLookup is a lookup with its answer.
type FoundLookup struct {
	Query  external.Lookup `json:"query"`
	Answer json.RawMessage `json:"answer"`
}

// Records reads the parts of an instance's Record that are not in its status.
type Records interface {
	// Read looks where the status says, or everywhere. The record is whole unless something that the status names is missing.
	Read(ctx context.Context, everywhere bool) (_ Record, whole bool, err error)
}

// Past is what an instance's earlier renders have left. A render without one draws every value anew.
type Past struct {
	Status   *api.InstanceStatus
	Snapshot *plan.Snapshot
	// Records is nil for a caller that may not read them. The values then come from the live objects.
	Records Records
	// Find reads an object. Without a name it reads those of a kind that carry the marks of the instance's name.
	Find     func(context.Context, *plan.Snapshot, object.Ref) ([]*plan.Reading, error)
	Rotation random.Rotation
	// Before is a render of the applied inputs that has just been made. Its values then count in place of the stored ones.
	Before *Evaluation

	// absent are the objects that could have told values, and were not there or were someone else's.
	absent   []object.ID
	saltings []Salting
	// whole is set when the log is known to have every value that the applied objects hold.
	whole, sameInputs bool
	// keepsPassing is set when the passing values of the last render still count.
	keepsPassing, readEverywhere bool
}

// recall gives the inputs what is stored.
func (p *Past) recall(ctx context.Context, e *Evaluation) error {
	in, recording := e.Inputs, p.Status.Recording
	p.sameInputs = p.Status.InputsDigest == in.Digest
	p.keepsPassing = p.sameInputs || e.Restored
	in.past, in.input.Random = p, random.Input{
		Rotation: p.Rotation, Holders: map[object.Ref][]random.Holder{}, RecoverPassing: p.keepsPassing || p.Status.InputsDigest == "",
	}
	if p.Before != nil {
		in.input.Random.Log, p.whole, p.readEverywhere = p.Before.Random.Log.Lasting(), true, true
		p.saltings = p.Before.Past.saltings
		return nil
	}
	record, err := p.read(ctx, false)
	if in.input.Random.Log = record.Values; err != nil {
		return err
	}
	// An apply that fails may be cured by what a lookup finds by now.
	applied := meta.FindStatusCondition(p.Status.Conditions, api.ConditionApplied)
	failing := applied != nil && applied.Reason == api.ReasonApplyFailed
	if !p.sameInputs || failing || !p.whole || !recording.Lookups {
		return nil
	}
	in.repeatsLookups, in.chartsLookups = StillRead(p.Status.LiveValues, in.Outputs()), map[external.Lookup][]byte{}
	for _, found := range record.Lookups {
		if in.chartsLookups[found.Query] = found.Answer; in.repeatsLookups {
			in.noteAnswer(found.Query, found.Answer)
		}
	}
	return nil
}

func (p *Past) read(ctx context.Context, everywhere bool) (record Record, err error) {
	recording := ptr.Deref(p.Status.Recording, api.Recording{})
	whole := !recording.InNamespace && !recording.InController
	if p.readEverywhere = everywhere || p.Records == nil; p.Records != nil {
		if record, whole, err = p.Records.Read(ctx, everywhere); err != nil {
			return Record{}, err
		}
	}
	var public random.Log
	// What cannot be read is taken from the live objects.
	_ = json.Unmarshal([]byte(recording.Passing), &public)
	if record.Values = slices.Concat(record.Values, public.From(random.Public)); !p.keepsPassing {
		record.Values = record.Values.Lasting()
	}
	p.whole, p.saltings = whole && p.Status.Recording != nil, record.Saltings
	return record, nil
}

// answer fetches what a render has wanted for its random values, and reports whether any of it is there.
func (p *Past) answer(ctx context.Context, in *random.Input, wanted []random.Wanted, home string) (foundAny bool, err error) {
	// An earlier instance of this name, or a pass that was cut short, may have left a record that the status does not name.
	if !p.readEverywhere && slices.ContainsFunc(wanted, func(w random.Wanted) bool { return !w.Logged && w.Lasts }) {
		record, err := p.read(ctx, true)
		if err != nil || len(record.Values) > len(in.Log) {
			in.Log = record.Values
			return true, err
		}
	}
	for _, w := range wanted {
		if in.Holders[w.Ref], err = p.holders(ctx, w, home); err != nil {
			return false, err
		}
		foundAny = foundAny || len(in.Holders[w.Ref]) > 0
	}
	return foundAny, nil
}

func (p *Past) holders(ctx context.Context, wanted random.Wanted, home string) (holders []random.Holder, err error) {
	// With a whole log and new inputs, what an applied object has in the field was no random value.
	lacksValues := !wanted.Logged && (!p.whole || p.sameInputs)
	// A rotation hides its Secret from lookups, so calls come back whose logged values may be long out of use.
	rotates := p.Rotation.ID != ""
	appliedMayTell := lacksValues || rotates
	for _, ref := range p.candidates(wanted.Ref, home) {
		if p.Snapshot.IsApplied(ref.ID()) && !appliedMayTell {
			continue
		}
		readings, err := p.Find(ctx, p.Snapshot, ref)
		if err != nil {
			return nil, fmt.Errorf("reading the random values of %s: %w", ref, err)
		}
		if len(readings) == 0 && ref.Name != "" {
			p.absent = append(p.absent, ref.ID(), object.ID{Group: ref.ID().Group, Kind: ref.Kind, Name: ref.Name})
			if ref.Name != wanted.Name {
				holders = append(holders, onlyName(ref))
			}
		}
		for _, reading := range readings {
			standing := p.Snapshot.StandingOf(object.RefTo(reading.Object), reading)
			if standing == plan.Foreign {
				// It may be handed over before the apply, which would then overwrite its values.
				p.absent = append(p.absent, object.RefTo(reading.Object).ID())
			}
			inUse := standing == plan.LeftToUs || standing == plan.Adoptable || standing == plan.Ours && rotates
			if random.Matches(wanted.Name, reading.Object.GetName()) && (inUse || appliedMayTell && standing != plan.Foreign) {
				holders = append(holders, random.Holder{JSON: []byte(jsonvalue.Text(reading.Object.Object)), Rank: int(standing), OverridesLog: inUse})
			}
		}
	}
	return holders, nil
}

// candidates returns the objects that a wanted one may be. One with a random name is in the inventory, or else has our marks.
func (p *Past) candidates(wanted object.Ref, home string) (refs []object.Ref) {
	namespace := cmp.Or(wanted.Namespace, home)
	for _, stored := range p.Status.RenderedResources {
		ref := object.RefOf(stored)
		inNamespace := ref.Namespace == "" || random.Matches(namespace, ref.Namespace)
		if ref.Kind == wanted.Kind && random.Matches(wanted.Name, ref.Name) && inNamespace && ref.ID().Group == wanted.ID().Group {
			if ref.APIVersion = wanted.APIVersion; ref.Name == wanted.Name || !inventory.Parse(stored).Leaving {
				refs = append(refs, ref)
			}
		}
	}
	switch wanted.Namespace = namespace; {
	case len(refs) > 0:
		return refs
	case strings.Contains(namespace, random.Wildcard):
		wanted.Namespace, wanted.Name = "", ""
	case strings.Contains(wanted.Name, random.Wildcard):
		wanted.Name = ""
	}
	return []object.Ref{wanted}
}

// onlyName stands for an object that is gone, and whose random name the inventory still has.
func onlyName(ref object.Ref) random.Holder {
	return random.Holder{JSON: []byte(jsonvalue.Text(map[string]any{"metadata": map[string]any{"name": ref.Name, "namespace": ref.Namespace}}))}
}

// Redrawn returns the applied objects that get a new value because theirs is lost. Jobs and hooks have had theirs.
func (e *Evaluation) Redrawn() (refs []object.Ref) {
	if p := e.Past; p == nil || p.whole && !p.sameInputs {
		return nil
	}
	tookBack := len(e.Random.Drawn) > 0 && e.Past.Snapshot.TookBack()
	for _, i := range e.Random.Drawn {
		rendered := e.Objects[i]
		wasThere := tookBack || e.Past.keepsPassing && e.Past.Snapshot.IsApplied(rendered.ID())
		if wasThere && rendered.Hook == nil && !rendered.IsJob() {
			refs = append(refs, rendered.Ref)
		}
	}
	return refs
}

// valuesChanged reports whether a lasting value differs from the one that was applied, whatever the inputs.
func (e *Evaluation) valuesChanged() bool {
	p := e.Past
	if p == nil {
		return false
	}
	// A value that has come from a live object has a new ID, and says nothing.
	replaced := p.whole && p.Before == nil && p.Status.Recording.Fingerprint != e.Random.Log.Fingerprint()
	return replaced || e.Random.Rotated || len(e.Redrawn()) > 0
}

// Record returns what would repeat the render.
func (e *Evaluation) Record() Record {
	record := Record{Values: e.Random.Log, Saltings: e.saltings()}
	for query, answer := range e.Inputs.input.Answers.Lookups {
		if len(answer) > 0 {
			record.Lookups = append(record.Lookups, FoundLookup{Query: query, Answer: answer})
		}
	}
	slices.SortFunc(record.Lookups, func(a, b FoundLookup) int { return cmp.Compare(fmt.Sprint(a.Query), fmt.Sprint(b.Query)) })
	return record
}
