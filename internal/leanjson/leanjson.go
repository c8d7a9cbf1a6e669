// Package leanjson makes a dynamic client that parses each answer once.
//
// client-go parses an object first for its kind, then to see whether it is a
// list, and then for its content, and does the like with the event around it.
// That took half of the controller's CPU.
package leanjson

import (
	"encoding/json"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// NewClient stands in for dynamic.NewForConfig. The objects of its watches must go through Whole.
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
			stream.Serializer, stream.Framer = events{stream.Serializer}, framer{stream.Framer}
			all[i].Serializer, all[i].StreamSerializer = objects{info.Serializer}, &stream
		}
	}
	return all
}

// objects leaves lists, Statuses and whatever is malformed to client-go.
type objects struct{ runtime.Serializer }

func (o objects) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	target, single := into.(*unstructured.Unstructured)
	var parsed unstructured.Unstructured
	if isOfEvent := into == nil; isOfEvent {
		target, single, parsed.Object = &unstructured.Unstructured{}, true, deferred(data)
	}
	if single {
		if parsed.Object == nil {
			// A malformed one has no kind.
			parsed.Object, _ = jsonvalue.DecodeObject(data)
		}
		if kind := parsed.GroupVersionKind(); kind.Version != "" && kind.Kind != "" && kind.Kind != "Status" {
			*target = parsed
			return target, &kind, nil
		}
	}
	return o.Serializer.Decode(data, defaults, into)
}

// Encode spares a request's body the second pass that an Unstructured's own encoder is checked with.
func (o objects) Encode(body runtime.Object, w io.Writer) error {
	if u, isPlain := body.(*unstructured.Unstructured); isPlain {
		return json.NewEncoder(w).Encode(u.Object)
	}
	return o.Serializer.Encode(body, w)
}
