package faults

import (
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	configMap     = "ConfigMap"
	secret        = "Secret"
	widget        = "Widget"
	job           = "Job"
	claim         = "PersistentVolumeClaim"
	namespaceKind = "Namespace"
	crd           = "CustomResourceDefinition"
)

// resources has the kinds that a snapshot lists.
var resources = map[string]schema.GroupVersionResource{
	configMap:        {Version: "v1", Resource: "configmaps"},
	secret:           {Version: "v1", Resource: "secrets"},
	claim:            {Version: "v1", Resource: "persistentvolumeclaims"},
	widget:           {Group: "example.com", Version: "v1", Resource: "widgets"},
	job:              {Group: "batch", Version: "v1", Resource: "jobs"},
	api.KindTemplate: {Group: api.Group, Version: api.Version, Resource: api.ResourceTemplates},
	api.KindInstance: {Group: api.Group, Version: api.Version, Resource: api.ResourceInstances},
}

func resourceOf(kind string) schema.GroupVersionResource {
	if resource, listed := resources[kind]; listed {
		return resource
	}
	group := cropGroup
	switch kind {
	case namespaceKind:
		group = ""
	case crd:
		group = "apiextensions.k8s.io"
	case shed, barn:
		group = offeringGroup
	}
	return schema.GroupVersionResource{Group: group, Version: "v1", Resource: strings.ToLower(kind) + "s"}
}

// contentKey is where a kind keeps its rendered fields.
func contentKey(kind string) string {
	if kind == configMap || kind == secret {
		return "data"
	}
	return "spec"
}

func renderedFields(live *unstructured.Unstructured) map[string]string {
	if live.GetKind() == job {
		version, _ := cluster.Field(live, ".spec.template.spec.containers[0].args[0]")
		return map[string]string{"version": version}
	}
	values, _, _ := unstructured.NestedStringMap(live.Object, contentKey(live.GetKind()))
	if live.GetKind() == secret {
		for key, encoded := range values {
			decoded, _ := base64.StdEncoding.DecodeString(encoded)
			values[key] = string(decoded)
		}
	}
	return values
}
