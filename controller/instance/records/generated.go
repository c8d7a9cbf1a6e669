package records

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/templet-io/templet/controller/instance/writer"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/resolve"
)

const (
	// annotationUnchecked has the UID of the instance that generated values before it knew all of its objects.
	annotationUnchecked = api.Group + "/unchecked"
	// annotationRotated has the ID of the last rotation that was carried out.
	annotationRotated = api.Group + "/rotated"
	letters           = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumerics     = letters + "0123456789"
)

// Generated is an instance's generated values.
type Generated struct {
	local    *secret
	instance *api.TemplateInstance
	inputs   *informers.Subscription
	// drafts are new values that no Secret holds yet. They outlast the pass, so that the inputs stay the same.
	drafts *engine.Generated

	// definitions are the parameters that take a generated value. Unsaved are those whose value is
	// a draft, and unasked those of them that nobody has asked a new value for.
	definitions      []api.ParameterDefinition
	unsaved, unasked []string
}

// Values fails with resolve.Problems, or object.ErrPending.
func (g *Generated) Values(ctx context.Context, definitions []api.ParameterDefinition) (engine.Generated, error) {
	if err := g.read(ctx, definitions); errors.Is(err, object.ErrPending) {
		return engine.Generated{}, err
	} else if err != nil {
		problems := g.problem(definitions[0].Name, "cannot be read from %v", err)
		problems[0].Transient = true
		return engine.Generated{}, problems
	}
	g.definitions = definitions
	stored := cmp.Or(g.local.stored, &corev1.Secret{})
	result := engine.Generated{Values: map[string]string{}, Salt: stored.Annotations[engine.AnnotationSalt]}
	for _, definition := range definitions {
		name := definition.Name
		value, present := resolve.Stored(stored.Data, definition)
		wasStored := slices.ContainsFunc(definition.Names(), func(name string) bool { return slices.Contains(g.instance.Status.Generated, name) })
		switch {
		case !present && wasStored:
			return engine.Generated{}, g.lost(name)
		case strings.Trim(string(value), alphanumerics) != "":
			return engine.Generated{}, g.problem(name, "has more than letters and digits in %s: restore it, or set the parameter in the instance", g.local.ref)
		case len(stored.Data[name]) > 0:
			result.Values[name] = string(value)
		default:
			result.Values[name], g.unsaved = g.draft(definition, string(value)), append(g.unsaved, name)
			result.Salt = cmp.Or(result.Salt, g.drafts.Salt)
			if !present {
				g.unasked = append(g.unasked, name)
			}
		}
	}
	return result, nil
}

// read asks the server when a value is missing that the cache may only be late to show.
func (g *Generated) read(ctx context.Context, definitions []api.ParameterDefinition) error {
	live, err := g.inputs.Source(g.local.ref)
	if errors.Is(err, object.ErrPending) {
		return err
	}
	if live != nil && !g.local.isRead {
		g.local.stored = ownapi.Decode[corev1.Secret](&unstructured.Unstructured{Object: live.Content()})
	}
	lacksOne := slices.ContainsFunc(definitions, func(definition api.ParameterDefinition) bool { return len(g.local.data(definition.Name)) == 0 })
	neverHadAny := live == nil && len(g.instance.Status.Generated) == 0
	if err == nil && (neverHadAny || !lacksOne) {
		return nil
	}
	return g.local.read(ctx)
}

// draft copies the value of a former name, if there is one. The Template may then forget that name, and a rollback still finds its key.
func (g *Generated) draft(definition api.ParameterDefinition, former string) string {
	if g.drafts.Values == nil {
		*g.drafts = engine.Generated{Values: map[string]string{}, Salt: rand.Text()}
	}
	if former != "" {
		g.drafts.Values[definition.Name] = former
	} else if len(g.drafts.Values[definition.Name]) != int(definition.Generate.Length) {
		g.drafts.Values[definition.Name] = generate(definition)
	}
	return g.drafts.Values[definition.Name]
}

// generate puts a letter first, so that YAML never takes the value for a number.
func generate(definition api.ParameterDefinition) string {
	return randomText(letters, 1) + randomText(alphanumerics, int(definition.Generate.Length)-1)
}

func randomText(alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		// The system's source of randomness never fails.
		at, _ := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		text[i] = alphabet[at.Int64()]
	}
	return string(text)
}

func (g *Generated) problem(name, format string, args ...any) resolve.Problems {
	return resolve.Problems{{Parameter: name, Reason: api.ReasonParameterResolutionFailed, Message: fmt.Sprintf("parameter %q ", name) + fmt.Sprintf(format, args...)}}
}

func (g *Generated) lost(name string) error {
	return g.problem(name, "has lost its generated value: restore the key %q of %s from a backup, or create the Secret with that key empty to get a new value", name, g.local.ref)
}

// HasDrafts reports whether a value is yet to be stored.
func (g *Generated) HasDrafts() bool { return len(g.unsaved) > 0 }

// MayBeLost reports whether an instance without a past is about to generate a
// value. If an earlier one of its name left objects, they hold the value that must not change.
func (g *Generated) MayBeLost() bool {
	return len(g.unasked) > 0 && g.instance.Status.InputsDigest == ""
}

// IsUnchecked reports whether objects below a pause of the render may yet turn out to hold older values.
func (g *Generated) IsUnchecked() bool {
	return g.local.annotation(annotationUnchecked) == string(g.instance.UID) && g.instance.Status.FirstAppliedAt == nil
}

// CheckTakeBack fails if objects that an earlier instance left may hold other values than the generated ones.
func (g *Generated) CheckTakeBack() error {
	switch {
	case g.MayBeLost():
		return g.lost(g.unasked[0])
	case g.IsUnchecked() && len(g.definitions) > 0:
		return g.problem(g.definitions[0].Name, "was generated anew, but an earlier instance left objects that may hold its old value: "+
			"restore that in %s if you can, and then remove the Secret's annotation %s", g.local.ref, annotationUnchecked)
	}
	return nil
}

// saveLocal stores the drafts together with other keys.
func (g *Generated) saveLocal(ctx context.Context, data map[string][]byte, unchecked bool) error {
	if len(data) > 0 {
		if err := g.local.read(ctx); err != nil {
			return storing(err)
		}
	}
	annotations := map[string]string{}
	for _, name := range g.unsaved {
		if len(g.local.data(name)) > 0 {
			// It has arrived since the cache was asked.
			return writer.ErrOutdated
		}
		data[name], annotations[engine.AnnotationSalt] = []byte(g.drafts.Values[name]), cmp.Or(g.local.annotation(engine.AnnotationSalt), g.drafts.Salt)
	}
	if unchecked {
		annotations[annotationUnchecked] = string(g.instance.UID)
	}
	if err := g.local.write(ctx, data, annotations); err != nil {
		return storing(err)
	}
	g.unsaved, g.unasked, *g.drafts = nil, nil, engine.Generated{}
	return nil
}

// Saved adds the parameters whose values the Secret now holds to those that it once did.
func (g *Generated) Saved(before []string) []string {
	all := slices.Clone(before)
	for _, definition := range g.definitions {
		if !slices.Contains(g.unsaved, definition.Name) {
			all = append(all, definition.Name)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Generates reports whether a parameter, by any of its names, takes a generated value.
func (g *Generated) Generates(parameter string) bool {
	return resolve.DefinitionOf(g.definitions, parameter) != nil
}

// WasRotated reports whether the values that were read include that of a rotation.
func (g *Generated) WasRotated(rotation engine.Rotation) bool {
	return g.local.annotation(annotationRotated) == rotation.ID
}

// Rotate stores a new value together with the rotation's ID, so that no crash repeats or loses it.
func (g *Generated) Rotate(ctx context.Context, rotation engine.Rotation) error {
	definition := *resolve.DefinitionOf(g.definitions, rotation.What)
	stored, value := cmp.Or(g.local.stored, &corev1.Secret{}).Data, []byte(generate(definition))
	old, _ := resolve.Stored(stored, definition)
	data := map[string][]byte{definition.Name: value}
	for key, other := range stored {
		// A copy under the name that another revision knows must not bring the old value back.
		if len(old) > 0 && bytes.Equal(other, old) {
			data[key] = value
		}
	}
	return storing(g.local.write(ctx, data, map[string]string{annotationRotated: rotation.ID}))
}
