package rewrite

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// Helm 3 sends a plain create, which lets through what a server-side apply refuses.
// This file rewrites such an object to one that has the same effect.

// MergeRepeats makes the keys of a built-in kind's lists distinct.
func MergeRepeats(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			MergeRepeats(item)
		}
	case map[string]any:
		for field, member := range value {
			MergeRepeats(member)
			if items, isList := member.([]any); isList && len(items) > 1 {
				value[field] = mergeItems(field, items)
			}
		}
	}
}

func mergeItems(field string, items []any) (merged []any) {
	for i, item := range items {
		key, isKeyed := listKey(field, item)
		next := slices.IndexFunc(items[i+1:], func(other any) bool {
			otherKey, _ := listKey(field, other)
			return otherKey == key
		})
		if !isKeyed || next < 0 || !passOn(field, item, items[i+1:i+2+next]) {
			merged = append(merged, item)
		}
	}
	return merged
}

// listKey knows the lists in which Kubernetes' validation allows a key twice.
func listKey(field string, item any) (key string, isKeyed bool) {
	members, _ := item.(map[string]any)
	var parts []any
	switch field {
	case "finalizers":
		parts = []any{item}
	case "env", "imagePullSecrets", "secrets":
		parts = []any{members["name"]}
	case "hostAliases":
		parts = []any{members["ip"]}
	case "ports":
		protocol, named := members["protocol"].(string)
		if !named {
			protocol = "TCP"
		}
		parts = []any{members["containerPort"], protocol}
	}
	return jsonvalue.Text(parts), len(parts) > 0 && parts[0] != nil
}

// passOn gives what an item meant to those after it, the last of which has the same key. It reports whether the item can go.
func passOn(field string, item any, later []any) bool {
	first, _ := item.(map[string]any)
	last, _ := later[len(later)-1].(map[string]any)
	switch field {
	case "env":
		// The last value wins, but until then $(NAME) stands for this one.
		name, _ := first["name"].(string)
		value, isLiteral := first["value"].(string)
		for _, other := range later {
			members, _ := other.(map[string]any)
			if text, isText := members["value"].(string); isText && isLiteral && !strings.Contains(text, "$$") {
				members["value"] = strings.ReplaceAll(text, "$("+name+")", value)
			}
		}
	case "hostAliases":
		before, _ := first["hostnames"].([]any)
		after, _ := last["hostnames"].([]any)
		last["hostnames"] = slices.Concat(before, after)
	case "ports":
		return passOnPort(first, last)
	}
	return true
}

func passOnPort(first, last map[string]any) bool {
	if first["name"] != nil && last["name"] != nil && first["name"] != last["name"] {
		// Services and probes may use either name. An empty protocol is another key to an apply, and TCP to Kubernetes.
		if first["protocol"] == nil || first["protocol"] == "TCP" {
			first["protocol"] = ""
		}
		return false
	}
	for field, value := range first {
		if last[field] == nil {
			last[field] = value
		}
	}
	return true
}

// DropNulls removes the nulls at the paths that a custom resource's validation has refused,
// as the server does in a create. It reports whether there were any.
func DropNulls(u *unstructured.Unstructured, blamed []string) (dropped bool) {
	for _, path := range blamed {
		dropped = dropAt(u.Object, "."+path, func(value any) bool { return value == nil }) || dropped
	}
	return dropped
}

var undeclaredField = regexp.MustCompile(`(?m)(?:^\s*|\): )(\.\S.*?): field not declared in schema`)

// DropUndeclared removes the fields that a refusal calls unknown to the kind, and returns their paths.
func DropUndeclared(u *unstructured.Unstructured, refusal string) (paths []string) {
	for _, match := range undeclaredField.FindAllStringSubmatch(refusal, -1) {
		if dropAt(u.Object, match[1], func(any) bool { return true }) {
			paths = append(paths, subscript.ReplaceAllString(match[1], "[*]"))
		}
	}
	return paths
}

var subscript = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|[^\]"])*\]`)

// dropAt follows a path such as .spec.ports[0].name, in which a key may hold dots. A subscript
// stands for every item, since all have the same schema.
func dropAt(value any, path string, matches func(any) bool) (dropped bool) {
	switch value := value.(type) {
	case []any:
		if at := subscript.FindStringIndex(path); at != nil && at[0] == 0 {
			for _, item := range value {
				dropped = dropAt(item, path[at[1]:], matches) || dropped
			}
		}
	case map[string]any:
		for key, member := range value {
			switch rest, leads := strings.CutPrefix(path, "."+key); {
			case leads && rest == "" && matches(member):
				delete(value, key)
				dropped = true
			case leads:
				dropped = dropAt(member, rest, matches) || dropped
			}
		}
	}
	return dropped
}
