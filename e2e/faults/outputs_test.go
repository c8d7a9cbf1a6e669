package faults

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
)

// output is one that a Template may declare, with what it should give.
type output struct {
	spec api.Output
	// entries gives what one of an instance's live objects adds to the output's only field.
	entries func(owner *instance, at id, live *unstructured.Unstructured) map[string]string
}

var (
	everyWidget = &api.OutputFromAll{APIVersion: "example.com/v1", Kind: widget}
	mainWidget  = &api.OutputFrom{APIVersion: "example.com/v1", Kind: widget, Name: "{.instance.name}-main"}
)

var outputCatalogue = []*output{{
	spec: api.Output{Name: "phases", FromAll: everyWidget, Fields: []api.OutputField{{Name: "phase", JSONPath: "{.status.phase}"}}},
	entries: func(_ *instance, at id, live *unstructured.Unstructured) map[string]string {
		return entry(at.kind == widget, at.namespace+"/"+at.name, lookUp(live, "status", "phase"))
	},
}, {
	spec: api.Output{
		Name: "loads", FromAll: everyWidget, KeyTemplate: "{.metadata.name}",
		Fields: []api.OutputField{{Name: "load", JSONPath: "{.status.load}", Default: new("idle")}},
	},
	entries: func(_ *instance, at id, live *unstructured.Unstructured) map[string]string {
		load := lookUp(live, "status", "load")
		if load == nil {
			load = "idle"
		}
		return entry(at.kind == widget, at.name, load)
	},
}, {
	spec: api.Output{
		Name: "colours", FromAll: &api.OutputFromAll{APIVersion: "v1", Kind: configMap},
		Fields: []api.OutputField{{Name: "colour", JSONPath: "{.data.colour}"}},
	},
	entries: func(_ *instance, at id, live *unstructured.Unstructured) map[string]string {
		return entry(at.kind == configMap, at.namespace+"/"+at.name, lookUp(live, "data", "colour"))
	},
}, {
	spec: api.Output{Name: "main", From: mainWidget, Fields: []api.OutputField{{Name: "uid", JSONPath: "{.metadata.uid}"}}},
	entries: func(owner *instance, at id, live *unstructured.Unstructured) map[string]string {
		return entry(at.name == owner.name+"-main", at.name, live.GetUID())
	},
}, {
	spec: api.Output{
		Name: "ports", From: mainWidget, ForEach: "{.status.ports}", KeyTemplate: "{.name}",
		Fields: []api.OutputField{{Name: "port", JSONPath: "{.number}"}},
	},
	entries: func(owner *instance, at id, live *unstructured.Unstructured) map[string]string {
		if at.name != owner.name+"-main" {
			return nil
		}
		entries := map[string]string{}
		ports, _ := lookUp(live, "status", "ports").([]any)
		for _, port := range ports {
			entries[fmt.Sprint(port.(fields)["name"])] = fmt.Sprint(port.(fields)["number"])
		}
		return entries
	},
}}

func entry(selected bool, key string, value any) map[string]string {
	if !selected || value == nil {
		return nil
	}
	return map[string]string{key: fmt.Sprint(value)}
}

func lookUp(live *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(live.Object, path...)
	return value
}

// expectedOutputs reads the live objects, so it holds whatever wrote to them last.
func expectedOutputs(owner *instance, owned []id, live snapshot) map[string]map[string]string {
	outputs := map[string]map[string]string{}
	for _, o := range owner.template.outputs {
		field := o.spec.Fields[0].Name
		for _, at := range owned {
			if live[at] == nil {
				continue
			}
			for key, value := range o.entries(owner, at, live[at]) {
				if outputs[field] == nil {
					outputs[field] = map[string]string{}
				}
				outputs[field][key] = value
			}
		}
	}
	return outputs
}
