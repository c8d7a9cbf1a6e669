package render

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/yamlvalue"
)

// objectStream collects the objects in rendered text.
type objectStream struct {
	keys    yamlvalue.Keys
	objects []object.Rendered
	// nameSuffix, if it is set, names the objects that have only a generateName.
	nameSuffix func() string
	// textBytes counts the text of a chart, and bytes the objects as JSON.
	textBytes, bytes int
	// nodes has that of each object, if the stream keeps them.
	keepsNodes bool
	nodes      []*yaml.Node
}

// add takes the documents of one text. The prefix says which file of a chart it is.
func (s *objectStream) add(prefix string, documents iter.Seq2[*yaml.Node, error]) error {
	number := 0
	for root, err := range documents {
		number++
		document := fmt.Sprintf("%sdocument %d", prefix, number)
		if err == nil {
			err = s.addDocument(document, root)
		}
		if err != nil {
			return located(document, err)
		}
	}
	return nil
}

func located(document string, err error) error {
	if fault, ok := errors.AsType[*yamlvalue.Error](err); ok && fault.Limit {
		return Limitf("%s, %v", document, fault)
	}
	return fmt.Errorf("%s, %w", document, err)
}

func (s *objectStream) addDocument(document string, root *yaml.Node) error {
	value, err := yamlvalue.Value(root, s.keys)
	if err != nil || value == nil {
		return err
	}
	return s.addValue(document, root, value)
}

func (s *objectStream) addValue(document string, node *yaml.Node, value any) error {
	fields, ok := value.(map[string]any)
	if !ok {
		return faultAt(node, nil, "an object must be a mapping")
	}
	if object.IsList(fields) {
		return s.addList(document, node, fields)
	}
	if s.nameSuffix != nil {
		generateName(fields, s.nameSuffix())
	}
	ref, err := identify(node, fields)
	if err != nil {
		return err
	}
	for _, field := range []string{"labels", "annotations"} {
		if err := s.checkStrings(node, fields["metadata"].(map[string]any), field); err != nil {
			return err
		}
	}
	if err := checkStep(node, fields); err != nil {
		return err
	}
	data, err := jsonvalue.Encode(fields)
	if err != nil {
		return err
	}
	s.bytes += len(data)
	if err := checkLimits(len(s.objects)+1, s.bytes); err != nil {
		return err
	}
	if s.keepsNodes {
		s.nodes = append(s.nodes, node)
	}
	s.objects = append(s.objects, object.Rendered{Ref: ref, Position: fmt.Sprintf("%s, line %d", document, node.Line), JSON: data})
	return nil
}

func checkLimits(objects, bytes int) error {
	switch {
	case bytes > 2*maxTextBytes:
		return Limitf("the objects expand to more than %d MiB", 2*maxTextBytes>>20)
	case objects > maxObjects:
		return Limitf("more than %d objects", maxObjects)
	}
	return nil
}

func (s *objectStream) addList(document string, node *yaml.Node, list map[string]any) error {
	items, ok := list["items"].([]any)
	if !ok && list["items"] != nil {
		return faultAt(node, []string{"items"}, "the items of a List must be a list")
	}
	nodes := yamlvalue.Find(node, "items")
	for i, item := range items {
		itemNode := node
		if nodes != nil && i < len(nodes.Content) {
			itemNode = nodes.Content[i]
		}
		if fields, isMap := item.(map[string]any); isMap && fields["kind"] == nil && fields["apiVersion"] == nil && list["kind"] != "List" {
			fields["apiVersion"], fields["kind"] = list["apiVersion"], strings.TrimSuffix(list["kind"].(string), "List")
		}
		if err := s.addValue(document, itemNode, item); err != nil {
			return err
		}
	}
	return nil
}

func identify(node *yaml.Node, fields map[string]any) (ref object.Ref, err error) {
	metadata, _ := fields["metadata"].(map[string]any)
	text := func(value any, name string, path ...string) string {
		text, isString := value.(string)
		switch {
		case err != nil:
		case value != nil && !isString:
			err = faultAt(node, path, "%s must be a string; quote it", name)
		case text == "" && name != "metadata.namespace":
			err = faultAt(node, path, "%s is missing", name)
		case name != "apiVersion" && len(content.IsPathSegmentName(text)) > 0:
			err = faultAt(node, path, "%s may not be . or .., or hold / or %%", name)
		}
		return text
	}
	ref.APIVersion = text(fields["apiVersion"], "apiVersion", "apiVersion")
	ref.Kind = text(fields["kind"], "kind", "kind")
	ref.Name = text(metadata["name"], "metadata.name", "metadata", "name")
	ref.Namespace = text(metadata["namespace"], "metadata.namespace", "metadata", "namespace")
	if version, parseErr := schema.ParseGroupVersion(ref.APIVersion); err == nil && (parseErr != nil || version.String() != ref.APIVersion || version.Version == "") {
		err = faultAt(node, []string{"apiVersion"}, "apiVersion must be VERSION or GROUP/VERSION")
	}
	return ref, err
}

func (s *objectStream) checkStrings(node *yaml.Node, metadata map[string]any, field string) error {
	entries, ok := metadata[field].(map[string]any)
	if !ok && metadata[field] != nil {
		return faultAt(node, []string{"metadata", field}, "metadata.%s must be a mapping", field)
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		// Charts print empty values unquoted, and Helm installs them as "".
		if entries[key] == nil && s.keys == yamlvalue.LastKeyWins {
			entries[key] = ""
		}
		if _, isString := entries[key].(string); !isString {
			return faultAt(node, []string{"metadata", field, key}, "metadata.%s[%q] must be a string; quote it", field, key)
		}
	}
	return nil
}

func checkStep(node *yaml.Node, fields map[string]any) error {
	path := []string{"metadata", "annotations", api.AnnotationStep}
	step, set, _ := unstructured.NestedString(fields, path...)
	if _, err := strconv.ParseInt(step, 10, 32); set && err != nil {
		return faultAt(node, path, `%s is %q, and must be an integer such as "1"`, api.AnnotationStep, step)
	}
	return nil
}

func faultAt(node *yaml.Node, path []string, format string, args ...any) error {
	_, line := yamlvalue.Descend(node, strings.Join(path, "."))
	return &yamlvalue.Error{Line: line, Message: fmt.Sprintf(format, args...)}
}
