package yamlvalue

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// Marshal writes a JSON value as one YAML document that reads back exactly,
// also after every "\n" in it has been indented.
func Marshal(value any) (string, error) {
	// A block scalar on its own would need the indentation of wherever it lands.
	if text, ok := value.(string); ok && strings.Contains(text, "\n") {
		value = escaped(text)
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(encodable(value)); err != nil {
		return "", err
	}
	err := encoder.Close()
	return out.String(), err
}

func encodable(value any) any {
	switch value := value.(type) {
	case map[string]any:
		members := make(map[any]any, len(value))
		for key, member := range value {
			members[encodable(key)] = encodable(member)
		}
		return members
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = encodable(item)
		}
		return items
	case float64, json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: jsonvalue.Text(value)}
	case string:
		if needsEscapes(value) {
			return escaped(value)
		}
	}
	return value
}

// needsEscapes finds the strings that a plain or block scalar would alter: those
// with a line break other than "\n", with white space at either end of several
// lines, or that read as a merge key.
func needsEscapes(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	return text == "<<" || strings.ContainsAny(text, "\r\u0085\u2028\u2029") ||
		strings.Contains(text, "\n") && (body == "" || body != strings.TrimSpace(body))
}

type escaped string

func (e escaped) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(e)}, nil
}
