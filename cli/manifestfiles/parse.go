package manifestfiles

import (
	"errors"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/yamlvalue"
)

func (r *reader) parse(file string, data []byte) {
	text, err := DecodeText(data)
	if err != nil {
		r.malformed(file, err)
		return
	}
	roots, err := parseRoots(file, text)
	if err != nil {
		r.malformed(file, err)
	}
	first := len(r.documents)
	for _, root := range roots {
		if value, err := yamlvalue.Value(root, yamlvalue.UniqueKeys); err != nil {
			r.malformed(file, err)
		} else {
			r.add(file, root, value)
		}
	}
	for _, document := range r.documents[first:] {
		document.text = text
	}
}

// parseRoots also returns the documents before an error.
func parseRoots(file, text string) ([]*yaml.Node, error) {
	namedJSON := strings.EqualFold(filepath.Ext(file), ".json")
	if start := strings.TrimSpace(text); !namedJSON && !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "[") {
		return yamlRoots(text)
	}
	roots, jsonErr := jsonRoots(strings.ReplaceAll(text, "\n\uFEFF", "\n"))
	if jsonErr == nil {
		return roots, nil
	}
	// YAML's flow style starts the same way.
	roots, err := yamlRoots(text)
	if err != nil && namedJSON {
		return nil, jsonErr
	}
	return roots, err
}

func yamlRoots(text string) (roots []*yaml.Node, err error) {
	for root, err := range yamlvalue.Documents(text) {
		if err != nil {
			return roots, explainSyntax(err, text)
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func (r *reader) malformed(file string, err error) {
	problem := Position{File: file}.Errorf("%v", err)
	if located, ok := errors.AsType[*yamlvalue.Error](err); ok {
		problem.Position.Line, problem.Message = located.Line, located.Message
	}
	r.problems = append(r.problems, problem)
}

func (r *reader) add(file string, node *yaml.Node, value any) {
	switch value := value.(type) {
	case nil:
	case []any:
		for i, item := range value {
			r.add(file, itemNode(node, i), item)
		}
	case map[string]any:
		r.addObject(&Document{Object: &unstructured.Unstructured{Object: value}, file: file, root: node})
	default:
		r.problems = append(r.problems, Position{File: file, Line: node.Line}.Errorf("a document must be a mapping with apiVersion and kind"))
	}
}

func (r *reader) addObject(document *Document) {
	u := document.Object
	switch {
	case object.IsList(u.Object):
		r.addList(document)
	case u.GroupVersionKind().Group == "kustomize.config.k8s.io":
	default:
		problems := document.checkIdentity()
		if r.problems = append(r.problems, problems...); len(problems) == 0 {
			r.documents = append(r.documents, document)
			r.problems = append(r.problems, document.checkStringDefaults()...)
		}
	}
}

func (r *reader) addList(list *Document) {
	for field := range list.Object.Object {
		if field != "apiVersion" && field != "kind" && field != "metadata" && field != "items" {
			r.problems = append(r.problems, list.At(field).Errorf("%s: unknown field %q", list.Object.GetKind(), field))
		}
	}
	items, isList := list.Object.Object["items"].([]any)
	if !isList && list.Object.Object["items"] != nil {
		r.problems = append(r.problems, list.At("items").Errorf("items must be a list"))
	}
	itemKind := strings.TrimSuffix(list.Object.GetKind(), "List")
	for _, item := range items {
		// The API server leaves the type out of the items of a typed list.
		if fields, ok := item.(map[string]any); ok && itemKind != "" && fields["kind"] == nil && fields["apiVersion"] == nil {
			fields["apiVersion"], fields["kind"] = list.Object.GetAPIVersion(), itemKind
		}
	}
	node, _ := yamlvalue.Descend(list.root, "items")
	r.add(list.file, node, items)
}
