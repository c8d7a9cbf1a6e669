package faults

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/templet-io/templet/api"
)

type fields = map[string]any

// content gives the part of an object that holds one value.
func content(kind, key, value string) fields {
	if kind == secret {
		value = base64.StdEncoding.EncodeToString([]byte(value))
	}
	return fields{contentKey(kind): fields{key: value}}
}

func (t *template) manifest() fields {
	spec := api.TemplateSpec{
		GoTemplate:       t.text(),
		Sync:             api.Sync{Mode: api.SyncRevert},
		TargetNamespaces: &api.TargetNamespaces{Explicit: &api.ExplicitNamespaces{Allow: &api.NamespaceList{Literal: homes}}},
	}
	for _, name := range []string{"birth", "colour", "shards", "region", "token"} {
		spec.Parameters = append(spec.Parameters, api.ParameterDefinition{Name: name, Required: true})
	}
	spec.Parameters = append(spec.Parameters, api.ParameterDefinition{Name: "namespaces", Type: api.TypeArray, Required: true, AnyNamespace: true})
	for _, o := range t.outputs {
		spec.Outputs = append(spec.Outputs, o.spec)
	}
	return fields{"spec": spec}
}

// text renders nothing without namespaces. They always exist, so a controller
// that takes a fault for their absence, and uses the default, prunes everything.
func (t *template) text() string {
	text := "{{ if .parameters.namespaces }}\n"
	for _, p := range t.parts {
		if !p.dropped {
			text += p.text()
		}
	}
	if t.broken {
		text += "{{ if }\n"
	}
	return text + "{{ end }}\n"
}

func (p *part) text() string {
	name, block, third := "{{ $.instance.name }}-"+p.name, contentKey(p.kind), "region"
	if p.sharded {
		name += "-{{ $shard }}"
	} else if p.orphan {
		name += "-{{ atoi $.parameters.birth }}"
	}
	if p.kind == secret {
		block, third = "stringData", "token"
	}
	lines := []string{"---", "apiVersion: " + resources[p.kind].GroupVersion().String(), "kind: " + p.kind, "metadata:", "  name: " + name}
	if p.inCommons {
		lines = append(lines, "  namespace: "+commons)
	}
	if p.orphan {
		lines = append(lines, fmt.Sprintf("  annotations: {%s: %s}", api.AnnotationDeletionPolicy, api.PolicyOrphan))
	}
	lines = append(lines, block+":", fmt.Sprintf(`  revision: "%d"`, p.revision),
		"  colour: {{ quote $.parameters.colour }}", fmt.Sprintf("  %[1]s: {{ quote $.parameters.%[1]s }}", third))
	if p.optional {
		lines = append(lines, "  optional: set")
	}
	text := strings.Join(lines, "\n") + "\n"
	if p.sharded {
		return "{{ range $shard := until (atoi $.parameters.shards) }}\n" + text + "{{ end }}\n"
	}
	return text
}

func (m *model) instanceManifest(i *instance) fields {
	region := fields{"name": "region", "valueFrom": fields{"configMapKeyRef": fields{"name": "source", "key": "value"}}}
	token := fields{"name": "token", "valueFrom": fields{"secretKeyRef": fields{"name": "source", "key": "value"}}}
	if i.hasFallback {
		region["defaultValue"] = fallbackRegion
	}
	if i.name == m.pilot.name {
		token["valueFrom"] = fields{"configMapKeyRef": fields{"name": m.pilotSource.name, "key": "value"}}
	}
	return fields{"spec": fields{
		"templateRef": fields{"namespace": i.template.id().namespace, "name": i.template.name},
		"parameters": []fields{
			{"name": "birth", "value": strconv.Itoa(i.birth)},
			{"name": "colour", "value": i.colour},
			{"name": "shards", "value": strconv.Itoa(i.shards)},
			region, token,
			{"name": "namespaces", "defaultValue": "[]", "valueFrom": fields{"objectFieldRef": fields{
				"apiVersion": "v1", "kind": "Namespace", "jsonPath": ".items[*].metadata.name",
				"namespaceSelector": fields{"matchLabels": fields{"kubernetes.io/metadata.name": commons}},
			}}},
		},
	}}
}
