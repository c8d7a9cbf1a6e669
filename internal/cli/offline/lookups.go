package offline

import (
	"context"
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/apply/marks"
	"github.com/templet-io/templet/internal/base/external"
	"github.com/templet-io/templet/internal/base/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// lookups is the engine.Objects of an instance. It reads the input, and nothing that was
// rendered from it: a render that found its own result would never settle.
type lookups struct {
	input    *cluster
	instance *api.TemplateInstance
}

func (l lookups) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	return !l.input.scopes.clusterScoped(kind), nil
}

func (l lookups) Own(ctx context.Context, ref object.Ref, visit func(*unstructured.Unstructured) error) error {
	return l.Readable(ctx, ref, func(u *unstructured.Unstructured) error {
		if u.GetAnnotations()[api.AnnotationInstanceRef] != marks.OwnerOf(l.instance, "").Ref() {
			return nil
		}
		return visit(u)
	})
}

func (l lookups) Readable(_ context.Context, ref object.Ref, visit func(*unstructured.Unstructured) error) error {
	for _, e := range l.input.ofKind(ref.ID().Group, ref.Kind) {
		if ref.Name != "" && e.ref.Name != ref.Name || ref.Namespace != "" && e.ref.Namespace != ref.Namespace {
			continue
		}
		if err := visit(e.stored.DeepCopy()); err != nil {
			return err
		}
	}
	return nil
}

// lookupDecoys returns the answers with decoys for the data of each Secret.
func (p *pass) lookupDecoys(answers *external.Answers) *external.Answers {
	if answers == nil {
		return nil
	}
	decoys := &external.Answers{Schemas: answers.Schemas, Lookups: map[external.Lookup][]byte{}}
	for query, data := range answers.Lookups {
		if decoys.Lookups[query] = data; len(data) == 0 || !object.Ref(query).ID().Is("", "Secret") {
			continue
		}
		// The engine has encoded it.
		found, _ := jsonvalue.Decode(data)
		secrets, isList := found.(map[string]any)["items"].([]any)
		if !isList {
			secrets = []any{found}
		}
		for _, secret := range secrets {
			encoded, _ := secret.(map[string]any)["data"].(map[string]any)
			for key, value := range encoded {
				plain, _ := base64.StdEncoding.DecodeString(jsonvalue.Text(value))
				encoded[key] = base64.StdEncoding.EncodeToString([]byte(jsonvalue.Text(p.secrets.Decoy(string(plain)))))
			}
		}
		decoys.Lookups[query], _ = jsonvalue.Encode(found)
	}
	return decoys
}
