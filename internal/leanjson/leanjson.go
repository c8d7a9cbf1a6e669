// Package leanjson makes a dynamic client that parses each answer once.
//
// client-go parses an object first for its kind, then to see whether it is a
// list, and then for its content, and does the like with the event around it.
// That took half of the controller's CPU.
package leanjson

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// NewClient stands in for dynamic.NewForConfig.
func NewClient(base *rest.Config) (dynamic.Interface, error) {
	config := dynamic.ConfigFor(base)
	config.GroupVersion, config.NegotiatedSerializer = nil, serializers{config.NegotiatedSerializer}
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return dynamic.New(client), nil
}

type serializers struct{ runtime.NegotiatedSerializer }

func (s serializers) SupportedMediaTypes() []runtime.SerializerInfo {
	all := slices.Clone(s.NegotiatedSerializer.SupportedMediaTypes())
	for i, info := range all {
		if info.MediaType == runtime.ContentTypeJSON {
			stream := *info.StreamSerializer
			stream.Serializer = events{stream.Serializer}
			all[i].Serializer, all[i].StreamSerializer = objects{info.Serializer}, &stream
		}
	}
	return all
}

// objects leaves lists, Statuses and whatever is malformed to client-go.
type objects struct{ runtime.Serializer }

func (o objects) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	target, single := into.(*unstructured.Unstructured)
	if into == nil {
		target, single = &unstructured.Unstructured{}, true
	}
	var parsed unstructured.Unstructured
	if single && json.Unmarshal(data, &parsed.Object) == nil {
		if kind := parsed.GroupVersionKind(); kind.Version != "" && kind.Kind != "" && kind.Kind != "Status" {
			*target = parsed
			return target, &kind, nil
		}
	}
	return o.Serializer.Decode(data, defaults, into)
}

type events struct{ runtime.Serializer }

func (e events) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	if event, ok := into.(*metav1.WatchEvent); ok && json.Unmarshal(data, event) == nil && event.Type != "" {
		return event, &schema.GroupVersionKind{Version: "v1", Kind: metav1.WatchEventKind}, nil
	}
	return e.Serializer.Decode(data, defaults, into)
}
