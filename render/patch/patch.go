// Package patch applies kustomize's patches to the objects of a chart. It uses kustomize's selectors and merge,
// and none of its loaders, so it reads no file, makes no request and runs no plugin.
//
// An object may hold a Secret's value in any disguise. So a message quotes the patch, and of an object only its name.
package patch

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/yamlvalue"
)

// Step is a JSON patch, or one document of a strategic merge patch. Each must match an object.
type Step struct {
	// Name is such as "helm.patches[1] (kind Deployment, name web)".
	Name   string
	target target
	change change
}

// change returns a patched object, or nil if it is deleted. It may change the one that it is given.
type change interface {
	apply(fields map[string]any) (map[string]any, error)
}

// Parse reads the patch at an index of helm.patches. Its error names the patch.
func Parse(index int, given api.Patch) ([]Step, error) {
	name := fmt.Sprintf("helm.patches[%d]", index)
	steps, err := parse(given)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for i := range steps {
		steps[i].Name = fmt.Sprintf("%s (%s)", name, steps[i].target)
	}
	return steps, nil
}

func parse(given api.Patch) (steps []Step, err error) {
	roots, err := documents(given.Patch)
	switch {
	case err != nil:
		return nil, err
	case len(roots) == 0:
		return nil, errors.New("the patch is empty")
	case given.Target != nil && len(roots) > 1:
		return nil, errors.New("a patch with a target must be one document")
	}
	for _, root := range roots {
		step, err := parseStep(root, given)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func parseStep(root *yaml.Node, given api.Patch) (step Step, err error) {
	switch {
	case root.Kind == yaml.SequenceNode && given.Target == nil:
		err = errors.New("a JSON patch needs a target")
	case root.Kind == yaml.SequenceNode:
		step.change, err = parseOperations(root)
	case root.Kind == yaml.MappingNode:
		step.change, err = parseMerge(root, given.Options)
	default:
		err = faultAt(root, "a patch is an object to merge, or a list of JSON patch operations")
	}
	switch {
	case err != nil:
	case given.Target != nil:
		step.target, err = parseSelector(*given.Target)
	default:
		step.target, err = parseOwnName(root)
	}
	return step, err
}

// documents returns those that are not empty, with each List opened and each alias replaced by what it stands for.
func documents(text string) (roots []*yaml.Node, _ error) {
	// The controller's own process reads patches, so their aliases may add little.
	room := 16*len(text) + 64<<10
	for root, err := range yamlvalue.Documents(text) {
		if err != nil {
			return nil, err
		}
		if err := measure(root, &room); err != nil {
			return nil, err
		}
		value, err := yamlvalue.Value(root, yamlvalue.UniqueKeys)
		if err != nil {
			return nil, err
		}
		if root = expanded(root); value == nil {
			continue
		}
		fields, _ := value.(map[string]any)
		if items := yamlvalue.Find(root, "items"); items != nil && items.Kind == yaml.SequenceNode && object.IsList(fields) {
			roots = append(roots, items.Content...)
		} else {
			roots = append(roots, root)
		}
	}
	return roots, nil
}

// measure takes the size of a node, with its aliases expanded, out of room.
func measure(node *yaml.Node, room *int) error {
	const nodeSize = 8
	if *room -= nodeSize + len(node.Value); *room < 0 {
		return errors.New("the patch's aliases expand too far")
	}
	if node.Kind == yaml.AliasNode {
		return measure(node.Alias, room)
	}
	for _, child := range node.Content {
		if err := measure(child, room); err != nil {
			return err
		}
	}
	return nil
}

func textAt(node *yaml.Node, path ...string) string {
	if found := yamlvalue.Find(node, path...); found != nil && found.Tag != nullTag {
		return found.Value
	}
	return ""
}

func faultAt(node *yaml.Node, format string, args ...any) error {
	return &yamlvalue.Error{Line: node.Line, Message: fmt.Sprintf(format, args...)}
}
