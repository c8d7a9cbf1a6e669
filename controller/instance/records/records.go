package records

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render/random"
)

// The keys of the Secrets. No parameter has a dot in its name.
const (
	keyValues      = "random.json"
	keyRender      = "render.json"
	keySaltings    = "salts.json"
	keyFixed       = "fixed.json"
	keyOldVersions = "old-versions.json"
)

// What can be had in another way gives way to the values, in a Secret of 1 MiB.
const (
	maxLookupBytes = 256 << 10
	maxObjectBytes = 128 << 10
)

// Store is an instance's two Secrets, for one pass.
type Store struct {
	// Generated has the values of generated parameters.
	Generated

	status *api.InstanceStatus
	// private is in the controller's namespace. The other, in Generated, is beside the instance.
	private *secret
	client  dynamic.Interface
}

// lastRender is what counts only for one set of inputs.
type lastRender struct {
	Inputs      string               `json:"inputs"`
	Passing     random.Log           `json:"passing,omitempty"`
	Lookups     []engine.FoundLookup `json:"lookups,omitempty"`
	DeleteHooks []object.Rendered    `json:"deleteHooks,omitempty"`
}

// Open makes no request. The status is the one that the pass keeps up to date, and the drafts outlast the pass.
func Open(
	client dynamic.Interface, controllerNamespace string, instance *api.TemplateInstance, status *api.InstanceStatus, inputs *informers.Subscription, drafts *engine.Generated,
) *Store {
	return &Store{
		Generated: Generated{local: newSecret(client, engine.GeneratedSecret(instance)), instance: instance, inputs: inputs, drafts: drafts},
		status:    status, private: newSecret(client, privateRef(controllerNamespace, object.KeyOf(instance))), client: client,
	}
}

func privateRef(controllerNamespace string, of object.Key) object.Ref {
	sum := sha256.Sum256([]byte(of.String()))
	return object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: controllerNamespace, Name: fmt.Sprintf("templet-record-%x", sum[:16])}
}

func (s *Store) recording() api.Recording {
	if s.status.Recording == nil {
		return api.Recording{}
	}
	return *s.status.Recording
}

// decode reports whether a key is there, and readable. What is not is taken from the live objects.
func decode(from *secret, key string, into any) bool {
	return json.Unmarshal(from.data(key), into) == nil
}

// Read implements engine.Records. It asks the server, because a cache may lag behind a rotation.
func (s *Store) Read(ctx context.Context, everywhere bool) (record engine.Record, whole bool, err error) {
	recording, whole := s.recording(), true
	var local, private random.Log
	if everywhere || recording.InNamespace {
		err = s.local.read(ctx)
		whole = decode(s.local, keyValues, &local) || !recording.InNamespace
	}
	var last lastRender
	if everywhere || recording.InController {
		err = errors.Join(err, s.private.read(ctx))
		decode(s.private, keySaltings, &record.Saltings)
		hasValues := decode(s.private, keyValues, &private)
		hasRender := decode(s.private, keyRender, &last) && last.Inputs == s.status.InputsDigest
		if whole = whole && (hasValues && hasRender || !recording.InController); !hasRender {
			last = lastRender{}
		}
	}
	if err != nil {
		return record, false, fmt.Errorf("reading the recorded values in %w", err)
	}
	record.Values, record.Lookups = slices.Concat(private, last.Passing, local.From(random.Local)), last.Lookups
	return record, whole, nil
}

// Save stores what is new in an evaluation, and returns what the status is to say about it. It must succeed before any object gets one of the values.
func (s *Store) Save(ctx context.Context, e *engine.Evaluation, unchecked bool) (*api.Recording, error) {
	if e.Passed < engine.RenderObjects {
		return s.status.Recording, s.saveLocal(ctx, map[string][]byte{}, unchecked)
	}
	record := e.Record()
	local, private := record.Values.In(random.Local), record.Values.In(random.Private)
	last := lastRender{Inputs: e.Inputs.Digest, Passing: slices.DeleteFunc(slices.Clone(private), random.Entry.Lasts)}
	recording := &api.Recording{Fingerprint: record.Values.Fingerprint(), Passing: string(encode(record.Values.In(random.Public))), InNamespace: len(local) > 0}
	if len(e.Inputs.Lookups()) > 0 && len(encode(record.Lookups)) <= maxLookupBytes {
		last.Lookups, recording.Lookups = record.Lookups, true
	}
	if hooks := engine.DeleteHooks(e.Objects); len(encode(hooks)) <= maxObjectBytes {
		last.DeleteHooks = hooks
	}
	// The private part goes first, so that a crash cannot lose a value that moves there.
	data := map[string][]byte{keyValues: nil, keyRender: nil, keySaltings: encode(record.Saltings)}
	if recording.InController = len(private)+len(last.Lookups)+len(last.DeleteHooks)+len(record.Saltings) > 0; recording.InController {
		data[keyValues], data[keyRender] = []byte(jsonvalue.Text(private.Lasting())), []byte(jsonvalue.Text(last))
		if err := s.savePrivate(ctx, data); err != nil {
			return nil, err
		}
	}
	localData := map[string][]byte{}
	if recording.InNamespace || s.recording().InNamespace {
		localData[keyValues] = encode(local)
	}
	if err := s.saveLocal(ctx, localData, unchecked); err != nil || recording.InController || !s.recording().InController {
		return recording, err
	}
	return recording, s.savePrivate(ctx, data)
}

// encode gives nil for an empty list.
func encode[T any](items []T) []byte {
	if len(items) == 0 {
		return nil
	}
	return []byte(jsonvalue.Text(items))
}

func (s *Store) savePrivate(ctx context.Context, data map[string][]byte) error {
	err := s.private.read(ctx)
	if err == nil {
		err = s.private.write(ctx, data, map[string]string{api.AnnotationRecordOf: object.KeyOf(s.instance).String()})
	}
	return storing(err)
}

func storing(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("storing the instance's values in %w", err)
}

// DeleteHooks returns those of the applied render, if they are stored.
func (s *Store) DeleteHooks(ctx context.Context) ([]object.Rendered, error) {
	if !s.recording().InController {
		return nil, nil
	}
	var last lastRender
	if err := s.private.read(ctx); err != nil || !decode(s.private, keyRender, &last) || last.Inputs != s.status.InputsDigest {
		return nil, err
	}
	return last.DeleteHooks, nil
}

// OldVersions returns what SaveOldVersions has stored.
func (s *Store) OldVersions(ctx context.Context) (versions []plan.OldVersion, err error) {
	if err = s.private.read(ctx); err == nil {
		decode(s.private, keyOldVersions, &versions)
	}
	return versions, err
}

// SaveOldVersions reports whether any are stored now. If they are too large, they last only as long as the process.
func (s *Store) SaveOldVersions(ctx context.Context, versions []plan.OldVersion) (stored bool, err error) {
	data := encode(versions)
	if len(data) > maxObjectBytes {
		data = nil
	}
	if data == nil && !s.status.StoresOldVersions {
		return false, nil
	}
	return data != nil, s.savePrivate(ctx, map[string][]byte{keyOldVersions: data})
}

// Dispose deletes the Secrets with their instance, or keeps them for the next one of its name.
func (s *Store) Dispose(ctx context.Context, keep, namespaceGoing bool) (err error) {
	// Nothing may take over from an earlier instance of this key once this one has disposed of the objects.
	if err := s.ForgetHandOver(ctx); err != nil {
		return err
	}
	recording, hasFixed := s.recording(), engine.AppliedValuesIn(s.status).Recorded != ""
	// A pass may have been cut short between writing the private one and saying so, and no namespace's deletion would remove that.
	err = s.private.dispose(ctx, s.instance, keep && !namespaceGoing && (recording.Fingerprint != "" || hasFixed), recording.InController || hasFixed)
	if s.hasLocal() && !namespaceGoing {
		err = errors.Join(err, s.local.dispose(ctx, s.instance, keep, true))
	}
	return err
}
