package render

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render/random"

	"github.com/templet-io/templet/internal/chartsafe"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render/guard"
)

const lookupFunc = "lookup"

// lookup decodes its answer anew for each call, since a template may change it.
func (o *outside) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	query := external.Lookup{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
	data, answered := o.answers.Lookups[query]
	// One more than the limit is enough for the caller to refuse the render.
	if asked := &o.requests.Lookups; !answered && len(*asked) <= external.MaxLookups && !slices.Contains(*asked, query) {
		*asked = append(*asked, query)
	}
	if o.besideChart {
		o.requests.OnlyByChart = slices.DeleteFunc(o.requests.OnlyByChart, func(asked external.Lookup) bool { return asked == query })
	}
	if answered && !slices.Contains(o.requests.Answered, query) {
		o.requests.Answered = append(o.requests.Answered, query)
	}
	if len(data) == 0 {
		return map[string]any{}, nil
	}
	found, err := jsonvalue.Decode(data)
	if err != nil {
		return nil, err
	}
	return guard.MapStrings(found, func(text string, isKey bool) string {
		defused := defusedText(text, query.Kind == "Secret" && !isKey)
		if defused == text {
			return text
		}
		if !o.besideChart && !slices.Contains(o.unsafe, describeLookup(query)) {
			o.unsafe = append(o.unsafe, describeLookup(query))
		}
		if o.defuse {
			return defused
		}
		return text
	}).(map[string]any), nil
}

func describeLookup(query external.Lookup) string {
	return strings.TrimSpace(fmt.Sprintf("the lookup of %s %s", query.Kind, query.Name))
}

// defusedText also looks inside the base64 of a Secret, which every template decodes.
func defusedText(text string, mayBeEncoded bool) string {
	if chartsafe.Unsafe(text) && !isPEM(text) {
		return chartsafe.Defuse(text)
	}
	if !mayBeEncoded {
		return text
	}
	decoded, err := base64.StdEncoding.DecodeString(text)
	if plain := string(decoded); err == nil && chartsafe.Unsafe(plain) && !isPEM(plain) {
		return base64.StdEncoding.EncodeToString([]byte(chartsafe.Defuse(plain)))
	}
	return text
}

// isPEM reports whether text is only keys and certificates. Charts parse those, and their lines mean nothing to YAML.
func isPEM(text string) bool {
	var canonical []byte
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if len(block.Headers) > 0 || !guard.IsPlain(strings.ReplaceAll(block.Type, " ", "")) {
			return false
		}
		canonical = append(canonical, pem.EncodeToMemory(block)...)
	}
	return len(canonical) > 0 && strings.TrimSpace(string(canonical)) == strings.TrimSpace(text)
}

// lookup is the function of a gotemplate. What it finds comes from the cluster, and so is not trusted.
func (e *execution) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	found, err := e.outside.lookup(apiVersion, kind, namespace, name)
	if err != nil {
		return nil, err
	}
	return e.admit(found, guard.Origin{Name: describeLookup(external.Lookup{Kind: kind, Name: name})}).(map[string]any), nil
}

// checkLookupsStayData guards a chart against a tenant, who can write the objects that it looks up.
// It renders again with harmless strings, and the objects must have the same shape.
func checkLookupsStayData(in Input, from *outside, objects []object.Rendered) error {
	if !in.Tenant || len(from.unsafe) == 0 {
		return nil
	}
	harmless, err := random.Unrecorded(func(overrides template.FuncMap) ([]object.Rendered, error) {
		defused := newOutside(in, overrides)
		defused.defuse = true
		result, err := renderChart(in, defused)
		return result.Objects, err
	})
	same := err == nil && len(harmless) == len(objects)
	for i := 0; same && i < len(objects); i++ {
		actual, _ := jsonvalue.Decode(objects[i].JSON)
		model, _ := jsonvalue.Decode(harmless[i].JSON)
		same = objects[i].GVK() == harmless[i].GVK() && objects[i].Namespace == harmless[i].Namespace && sameOutline(actual, model)
	}
	if same {
		return nil
	}
	return fmt.Errorf("%s gives a line break or \"{{\" that changes the structure of the chart's objects, which a tenant's data may not: "+
		"remove it, or add the namespace to --trusted-namespaces", strings.Join(from.unsafe, " or "))
}

// sameOutline compares keys and the lengths of lists. Scalars may be random.
func sameOutline(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		members, isMap := b.(map[string]any)
		return isMap && maps.EqualFunc(a, members, sameOutline)
	case []any:
		items, isList := b.([]any)
		return isList && slices.EqualFunc(a, items, sameOutline)
	}
	switch b.(type) {
	case map[string]any, []any:
		return false
	}
	return true
}
