package records

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// maxWitnesses bounds the reads that look for what an earlier instance has left.
const maxWitnesses = 32

// fixedRecord is in the controller's namespace, where no tenant can read a default or set a locked parameter.
type fixedRecord struct {
	engine.Fixed
	// Witnesses are objects that were to be made with the values, by the instance Of. The values count while one of them is there.
	Of        string       `json:"of"`
	Witnesses []object.Ref `json:"witnesses,omitempty"`
}

// ReadObject returns an object from the server, or nil.
type ReadObject func(context.Context, object.Ref) (*object.Live, error)

// Fixed returns what the immutable parameters are fixed at. That is nothing if a first apply
// has written nothing, or if all that an earlier instance of this name has left is gone.
func (s *Store) Fixed(ctx context.Context, read ReadObject) (engine.Fixed, error) {
	var record fixedRecord
	if err := s.private.read(ctx); err != nil || !decode(s.private, keyFixed, &record) {
		return engine.Fixed{}, err
	}
	// A restore may bring the objects later.
	if engine.IsInstalled(s.status) || s.status.Restored {
		return record.Fixed, nil
	}
	for _, witness := range record.Witnesses {
		left, err := s.leftOf(ctx, witness, record.Of, read)
		if err != nil {
			return engine.Fixed{}, fmt.Errorf("looking for what is left of %s: %w", witness, err)
		}
		if record.LeftBehind = left; left != "" {
			return record.Fixed, nil
		}
	}
	return engine.Fixed{}, nil
}

// leftOf names the witness if it is there, or a claim that it has left, or else returns "".
func (s *Store) leftOf(ctx context.Context, witness object.Ref, owner string, read ReadObject) (string, error) {
	live, err := read(ctx, witness)
	if err != nil && !errors.Is(err, object.ErrUnknownKind) {
		return "", err
	}
	if live != nil {
		of := cmp.Or(live.Marks().InstanceRef, marks.ParseRelease(live.Marks().ReleasedFrom).From)
		if of == owner || of == object.KeyOf(s.instance).String() {
			return witness.String(), nil
		}
	}
	if !witness.ID().IsStatefulSet() || s.private.annotation(object.AnnotationReleasedFrom) == "" {
		return "", nil
	}
	claims, err := s.client.Resource(corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")).Namespace(witness.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	for i := range claims.Items {
		if claim := &claims.Items[i]; claim.GetDeletionTimestamp() == nil && plan.IsNamedAfter(claim.GetName(), witness.Name) {
			return object.RefTo(claim).String(), nil
		}
	}
	return "", nil
}

// SaveFixed records the immutable parameters, and returns what the status is to say of all. That is true even with an error.
func (s *Store) SaveFixed(ctx context.Context, in *engine.Inputs, entries []api.RenderedResource) (engine.AppliedValues, error) {
	applied, before := in.Applied, engine.AppliedValuesIn(s.status).Recorded
	record := fixedRecord{Of: object.KeyOf(s.instance).String()}
	if in.Template.HasImmutable() {
		// The UID has a restored instance write a record that the backup lacked.
		record.Witnesses = witnessesIn(entries)
		applied.Recorded = engine.ShortDigest(s.instance.UID, object.KeyOf(in.Template).String(), record.Witnesses, applied)
	}
	// Until something is installed, a pass that was cut short may have recorded other values.
	if applied.Recorded == before && (before == "" || engine.IsInstalled(s.status)) {
		return applied, nil
	}
	err := storing(s.private.read(ctx))
	if err == nil {
		data := map[string][]byte{keyFixed: nil}
		if applied.Recorded != "" {
			var last fixedRecord
			decode(s.private, keyFixed, &last)
			record.Fixed = in.Fixed(cmp.Or(last.Salt, rand.Text()))
			data[keyFixed] = []byte(jsonvalue.Text(record))
		}
		err = s.savePrivate(ctx, data)
	}
	if err != nil {
		applied.Recorded = before
	}
	return applied, err
}

// witnessesIn puts first those that hold data. It leaves out what does not make an instance count as installed, unless that is all.
func witnessesIn(entries []api.RenderedResource) []object.Ref {
	var data, others, groundwork []object.Ref
	for _, stored := range entries {
		switch entry := inventory.Parse(stored); {
		case entry.IsHook() || entry.Leaving:
		case entry.Ref.ID().IsClaim() || entry.Ref.ID().IsStatefulSet():
			data = append(data, entry.Ref)
		case plan.IsGroundwork(entry.Ref.ID()):
			groundwork = append(groundwork, entry.Ref)
		default:
			others = append(others, entry.Ref)
		}
	}
	all := slices.Concat(data, others)
	if len(all) == 0 {
		all = groundwork
	}
	return all[:min(len(all), maxWitnesses)]
}
