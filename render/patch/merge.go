package patch

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/yamlvalue"
)

// merge is a strategic merge patch.
type merge struct {
	root    *yaml.Node
	reach   reach
	options api.PatchOptions
}

func parseMerge(root *yaml.Node, options *api.PatchOptions) (change, error) {
	if textAt(root, "kind") == "" || textAt(root, "metadata", "name") == "" {
		return nil, faultAt(root, "a strategic merge patch needs a kind and a metadata.name, which may be any if it has a target; a JSON patch is a list")
	}
	if err := checkDirectives(root); err != nil {
		return nil, err
	}
	// Kustomize reads each label and annotation as the text that was written.
	for _, field := range []string{"labels", "annotations"} {
		for _, node := range ptr.Deref(yamlvalue.Find(root, "metadata", field), yaml.Node{}).Content {
			if node.Kind == yaml.ScalarNode && node.Tag != nullTag {
				node.Tag = stringTag
			}
		}
	}
	m := merge{root: root, reach: reach{}, options: ptr.Deref(options, api.PatchOptions{})}
	m.reach.add(root)
	return m, nil
}

func checkDirectives(node *yaml.Node) error {
	if !strings.HasPrefix(node.Tag, "!!") {
		return faultAt(node, "the tag %s means nothing here", node.Tag)
	}
	if directive := yamlvalue.Find(node, "$patch"); directive != nil && !slices.Contains([]string{"delete", "replace", "merge"}, directive.Value) {
		return faultAt(directive, "$patch must be delete, replace or merge")
	}
	for _, child := range node.Content {
		if err := checkDirectives(child); err != nil {
			return err
		}
	}
	return nil
}

func (m merge) apply(fields map[string]any) (map[string]any, error) {
	var aside setAside
	declared := schemaOf(fields)
	// A merge takes the directives out of its patch, and puts the patch's nodes into the object.
	patch, target := kyaml.CopyYNode(m.root), aside.node(fields, m.reach, declared)
	if declared.isKnown() {
		alignPorts(patch, target)
	}
	merged, err := patchstrategicmerge.Filter{Patch: kyaml.NewRNode(patch)}.Filter([]*kyaml.RNode{kyaml.NewRNode(target)})
	if err != nil {
		if path := misfit(m.root, fields); path != "" {
			return nil, fmt.Errorf("%s has another type there", strings.TrimPrefix(path, "."))
		}
		return nil, errMisfit
	}
	if len(merged) == 0 {
		return nil, nil
	}
	value, err := aside.value(merged[0].YNode())
	if err != nil {
		return nil, errMisfit
	}
	return m.withIdentity(value.(map[string]any), fields), nil
}

// withIdentity undoes what the patch has changed only by having to name some object.
func (m merge) withIdentity(patched, original map[string]any) map[string]any {
	patched["apiVersion"] = original["apiVersion"]
	if !m.options.AllowKindChange {
		patched["kind"] = original["kind"]
	}
	metadata, _ := patched["metadata"].(map[string]any)
	if metadata == nil {
		metadata = map[string]any{}
		patched["metadata"] = metadata
	}
	before := original["metadata"].(map[string]any)
	if !m.options.AllowNameChange {
		metadata["name"] = before["name"]
	}
	delete(metadata, "namespace")
	if namespace, has := before["namespace"]; has {
		metadata["namespace"] = namespace
	}
	return patched
}

// misfit returns the path, in the patch's own words, at which one side has a mapping, a list or a scalar and the other has not.
func misfit(node *yaml.Node, value any) (path string) {
	members, isMap := value.(map[string]any)
	items, isList := value.([]any)
	if value == nil || node.Tag == nullTag {
		return ""
	} else if isMap != (node.Kind == yaml.MappingNode) || isList != (node.Kind == yaml.SequenceNode) {
		return "."
	}
	within := func(step, rest string) string { return step + strings.TrimSuffix(rest, ".") }
	for i := 0; isMap && i < len(node.Content); i += 2 {
		key := node.Content[i].Value
		if rest := misfit(node.Content[i+1], members[key]); rest != "" {
			return within("."+key, rest)
		}
	}
	for _, item := range items {
		named, _ := item.(map[string]any)
		for _, ours := range node.Content {
			if name := textAt(ours, "name"); name == named["name"] {
				if rest := misfit(ours, item); rest != "" {
					return within("["+name+"]", rest)
				}
			}
		}
	}
	return ""
}
