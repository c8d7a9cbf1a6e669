package patch

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/yamlvalue"
)

// alignPorts prepares the lists of ports that a patch and a built-in object both have. Kustomize pairs ports by
// number and protocol, and where only one of two names its protocol, it drops the other without a word.
func alignPorts(patch, target *yaml.Node) {
	if patch.Kind == yaml.SequenceNode {
		for _, item := range patch.Content {
			for _, other := range target.Content {
				if textAt(item, "name") == textAt(other, "name") {
					alignPorts(item, other)
				}
			}
		}
		return
	}
	for member := range slices.Chunk(patch.Content, 2) {
		switch key, other := member[0].Value, yamlvalue.Find(target, member[0].Value); {
		case other == nil || other.Kind != member[1].Kind:
		case key == "ports" && other.Kind == yaml.SequenceNode:
			nameProtocols(slices.Concat(member[1].Content, other.Content))
		default:
			alignPorts(member[1], other)
		}
	}
}

// nameProtocols spells out the default for each port whose number stands with a protocol too.
func nameProtocols(ports []*yaml.Node) {
	number := func(port *yaml.Node) string { return cmp.Or(textAt(port, "port"), textAt(port, "containerPort")) }
	named := map[string]bool{}
	for _, port := range ports {
		if number(port) != "" && textAt(port, "protocol") != "" {
			named[number(port)] = true
		}
	}
	for _, port := range ports {
		if named[number(port)] && yamlvalue.Find(port, "protocol") == nil {
			port.Content = append(port.Content, scalar(stringTag, "protocol"), scalar(stringTag, "TCP"))
		}
	}
}
