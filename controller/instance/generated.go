package instance

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/resolve"
)

const (
	// annotationUnchecked has the UID of the instance that generated values before it knew all of its objects.
	annotationUnchecked = api.Group + "/unchecked"
	letters             = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumerics       = letters + "0123456789"
)

// generatedSecret is the Secret beside an instance, as one pass sees it. It is
// not in the inventory, because no edit of the Template may prune or repair it.
type generatedSecret struct {
	ref      object.Ref
	client   dynamic.ResourceInterface
	instance *api.TemplateInstance
	inputs   *informers.Subscription
	// drafts are new values that no Secret holds yet. They outlast the pass, so that the inputs stay the same.
	drafts *engine.Generated

	// stored is nil when there is no Secret.
	stored *corev1.Secret
	// names are the parameters that take a generated value. Unsaved are those whose value is
	// a draft, and unasked those of them that nobody has asked a new value for.
	names, unsaved, unasked []string
}

func newGeneratedSecret(client dynamic.Interface, instance *api.TemplateInstance, inputs *informers.Subscription, drafts *engine.Generated) *generatedSecret {
	ref := engine.GeneratedSecret(instance)
	secrets := client.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(ref.Namespace)
	return &generatedSecret{ref: ref, client: secrets, instance: instance, inputs: inputs, drafts: drafts}
}

// values fails with resolve.Problems, or object.ErrPending.
func (g *generatedSecret) values(ctx context.Context, definitions []api.ParameterDefinition) (engine.Generated, error) {
	if err := g.read(ctx, definitions); errors.Is(err, object.ErrPending) {
		return engine.Generated{}, err
	} else if err != nil {
		problems := g.problem(definitions[0].Name, "cannot be read from %s: %v", g.ref, rbac.WithRule(err, corev1.Resource("secrets"), rbac.RenderVerbs))
		problems[0].Transient = true
		return engine.Generated{}, problems
	}
	stored := cmp.Or(g.stored, &corev1.Secret{})
	result := engine.Generated{Values: map[string]string{}, Salt: stored.Annotations[engine.AnnotationSalt]}
	for _, definition := range definitions {
		name := definition.Name
		value, present := stored.Data[name]
		switch {
		case !present && slices.Contains(g.instance.Status.Generated, name):
			return engine.Generated{}, g.lost(name)
		case strings.Trim(string(value), alphanumerics) != "":
			return engine.Generated{}, g.problem(name, "has more than letters and digits in %s: restore it, or set the parameter in the instance", g.ref)
		case len(value) > 0:
			result.Values[name] = string(value)
		default:
			result.Values[name], g.unsaved = g.draft(definition), append(g.unsaved, name)
			result.Salt = cmp.Or(result.Salt, g.drafts.Salt)
			if !present {
				g.unasked = append(g.unasked, name)
			}
		}
		g.names = append(g.names, name)
	}
	return result, nil
}

// read asks the server when a value is missing that the cache may only be late to show.
func (g *generatedSecret) read(ctx context.Context, definitions []api.ParameterDefinition) error {
	live, err := g.inputs.Source(g.ref)
	if errors.Is(err, object.ErrPending) {
		return err
	}
	if live != nil {
		g.stored = ownapi.Decode[corev1.Secret](&unstructured.Unstructured{Object: live.Content()})
	}
	lacks := func(definition api.ParameterDefinition) bool {
		return g.stored == nil || len(g.stored.Data[definition.Name]) == 0
	}
	if err == nil && (live == nil && len(g.instance.Status.Generated) == 0 || !slices.ContainsFunc(definitions, lacks)) {
		return nil
	}
	answer, err := g.client.Get(ctx, g.ref.Name, metav1.GetOptions{})
	if g.stored = nil; apierrors.IsNotFound(err) {
		return nil
	}
	if err == nil {
		g.stored = ownapi.Decode[corev1.Secret](answer)
	}
	return err
}

func (g *generatedSecret) draft(definition api.ParameterDefinition) string {
	if g.drafts.Values == nil {
		*g.drafts = engine.Generated{Values: map[string]string{}, Salt: rand.Text()}
	}
	if length := int(definition.Generate.Length); len(g.drafts.Values[definition.Name]) != length {
		// A letter comes first, so that YAML never takes the value for a number.
		g.drafts.Values[definition.Name] = randomText(letters, 1) + randomText(alphanumerics, length-1)
	}
	return g.drafts.Values[definition.Name]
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

func (g *generatedSecret) problem(name, format string, args ...any) resolve.Problems {
	return resolve.Problems{{Parameter: name, Reason: api.ReasonParameterResolutionFailed, Message: fmt.Sprintf("parameter %q ", name) + fmt.Sprintf(format, args...)}}
}

func (g *generatedSecret) lost(name string) error {
	return g.problem(name, "has lost its generated value: restore the key %q of %s from a backup, or create the Secret with that key empty to get a new value", name, g.ref)
}

// isUnchecked reports whether objects below a pause of the render may yet turn out to hold older values.
func (g *generatedSecret) isUnchecked() bool {
	return g.stored != nil && g.stored.Annotations[annotationUnchecked] == string(g.instance.UID) && g.instance.Status.FirstAppliedAt == nil
}

func (g *generatedSecret) cameTooSoon() error {
	return g.problem(g.names[0], "was generated anew, but an earlier instance left objects that may hold its old value: "+
		"restore that in %s if you can, and then remove the Secret's annotation %s", g.ref, annotationUnchecked)
}

// save stores the drafts. It must succeed before any object gets one of them.
func (g *generatedSecret) save(ctx context.Context, unchecked bool) error {
	if len(g.unsaved) == 0 {
		return nil
	}
	stored := cmp.Or(g.stored, &corev1.Secret{})
	secret := &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, Data: map[string][]byte{}, ObjectMeta: metav1.ObjectMeta{
		Name: g.ref.Name, ResourceVersion: stored.ResourceVersion,
		Annotations: map[string]string{engine.AnnotationSalt: cmp.Or(stored.Annotations[engine.AnnotationSalt], g.drafts.Salt)},
	}}
	if unchecked {
		secret.Annotations[annotationUnchecked] = string(g.instance.UID)
	}
	for _, name := range g.unsaved {
		secret.Data[name] = []byte(g.drafts.Values[name])
	}
	body, err := runtime.DefaultUnstructuredConverter.ToUnstructured(secret)
	if err == nil && g.stored == nil {
		_, err = g.client.Create(ctx, &unstructured.Unstructured{Object: body}, metav1.CreateOptions{FieldManager: object.BookkeepingManager})
	} else if err == nil {
		err = g.patch(ctx, body)
	}
	switch {
	case apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err):
		return errOutdated
	case err != nil:
		return fmt.Errorf("storing the generated values in %s: %w", g.ref, rbac.WithRule(err, corev1.Resource("secrets"), rbac.RenderVerbs))
	}
	g.unsaved, g.unasked, *g.drafts = nil, nil, engine.Generated{}
	return nil
}

func (g *generatedSecret) patch(ctx context.Context, patch map[string]any) error {
	body, err := json.Marshal(patch)
	if err == nil {
		_, err = g.client.Patch(ctx, g.ref.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: object.BookkeepingManager})
	}
	return err
}

// saved adds the parameters whose values the Secret now holds to those that it once did.
func (g *generatedSecret) saved(before []string) []string {
	all := slices.Concat(before, slices.DeleteFunc(slices.Clone(g.names), func(name string) bool { return slices.Contains(g.unsaved, name) }))
	slices.Sort(all)
	return slices.Compact(all)
}

// dispose deletes the Secret with its instance, or marks it as kept beside the objects that need it.
func (g *generatedSecret) dispose(ctx context.Context, keep bool) (err error) {
	if !keep && g.instance.Status.FirstAppliedAt == nil {
		// The instance may not have got as far as the objects that an earlier one left with the Secret.
		stored, err := g.client.Get(ctx, g.ref.Name, metav1.GetOptions{})
		keep = err != nil || stored.GetAnnotations()[object.AnnotationReleasedFrom] != ""
	}
	if keep {
		release := marks.Release{From: marks.OwnerOf(g.instance, "").Ref()}
		err = g.patch(ctx, map[string]any{"metadata": map[string]any{"annotations": map[string]string{object.AnnotationReleasedFrom: release.String()}}})
	} else {
		err = g.client.Delete(ctx, g.ref.Name, metav1.DeleteOptions{})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("%s: %w", g.ref, rbac.WithRule(err, corev1.Resource("secrets"), rbac.RenderVerbs))
	}
	return nil
}
