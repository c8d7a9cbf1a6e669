package leanjson

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// framer cuts a watch into its events.
type framer struct{ runtime.Framer }

func (framer) NewFrameReader(stream io.ReadCloser) io.ReadCloser {
	return &frames{Closer: stream, values: jsontext.NewDecoder(stream, jsonvalue.Lenient...)}
}

type frames struct {
	io.Closer
	values *jsontext.Decoder
	// rest is what the last read had no room for.
	rest []byte
}

// Read gives one event, or io.ErrShortBuffer with a part of one.
func (f *frames) Read(into []byte) (n int, err error) {
	if len(f.rest) == 0 {
		if f.rest, err = f.values.ReadValue(); err != nil {
			return 0, causeOf(err)
		}
	}
	n = copy(into, f.rest)
	if f.rest = f.rest[n:]; len(f.rest) > 0 {
		err = io.ErrShortBuffer
	}
	return n, err
}

// causeOf gives the connection's own error, by which client-go tells the end of a watch from a fault.
func causeOf(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}

// events reads an event in the form that an API server sends, and leaves any other to client-go.
type events struct{ runtime.Serializer }

func (e events) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	event, isEvent := into.(*metav1.WatchEvent)
	rest, hasType := bytes.CutPrefix(data, []byte(`{"type":"`))
	eventType, rest, _ := bytes.Cut(rest, []byte(`"`))
	rest, hasObject := bytes.CutPrefix(rest, []byte(`,"object":`))
	// The framer has found it to be JSON, so this is all of it if the object ends here.
	content, ends := bytes.CutSuffix(rest, []byte("}"))
	if !isEvent || !hasType || !hasObject || !ends || !jsontext.Value(content).IsValid(jsonvalue.Lenient...) {
		return e.Serializer.Decode(data, defaults, into)
	}
	// The object is decoded before the next event overwrites these bytes.
	event.Type, event.Object.Raw = string(eventType), content
	return event, &schema.GroupVersionKind{Version: "v1", Kind: metav1.WatchEventKind}, nil
}
