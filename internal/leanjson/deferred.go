package leanjson

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// Each of the controller's own writes comes back as an event, with a version that the cache has already.
// So an event's object has only what names that version, until someone asks for the rest.

// deferredField holds the object's JSON. No field of an object can have this name.
const deferredField = "\x00json"

// Whole returns the object of a watch's event in full, and any other object as it is.
func Whole(u *unstructured.Unstructured) *unstructured.Unstructured {
	data, isDeferred := u.Object[deferredField].(string)
	if !isDeferred {
		return u
	}
	// The framer has found it to be JSON, and deferred an object.
	content, _ := jsonvalue.DecodeObject([]byte(data))
	return &unstructured.Unstructured{Object: content}
}

// deferred returns nil for what is no named object, such as a bookmark or a Status.
func deferred(data []byte) map[string]any {
	tokens := jsontext.NewDecoder(bytes.NewBuffer(data), jsonvalue.Lenient...)
	head, metadata := map[string]any{}, map[string]any{}
	eachKey(tokens, func(key []byte) (goOn bool) {
		if string(key) != `"metadata"` {
			return takeText(tokens, key, head, `"apiVersion"`, `"kind"`)
		}
		eachKey(tokens, func(key []byte) bool {
			return takeText(tokens, key, metadata, `"name"`, `"namespace"`, `"resourceVersion"`)
		})
		// A server sends the other two before this, so the rest need not be read.
		return false
	})
	if len(head) < 2 || metadata["name"] == nil || metadata["resourceVersion"] == nil {
		return nil
	}
	head["metadata"], head[deferredField] = metadata, string(data)
	return head
}

// eachKey has visit read the value of each member of an object. The key is quoted, and lasts until that read.
func eachKey(tokens *jsontext.Decoder, visit func(key []byte) (goOn bool)) {
	start, err := tokens.ReadToken()
	for goOn := err == nil && start.Kind() == '{'; goOn && tokens.PeekKind() == '"'; {
		key, err := tokens.ReadValue()
		goOn = err == nil && visit(key)
	}
}

// takeText reads the value of a key, and keeps it if that is one of those wanted.
func takeText(tokens *jsontext.Decoder, key []byte, into map[string]any, wanted ...string) (ok bool) {
	for _, quoted := range wanted {
		if string(key) == quoted && tokens.PeekKind() == '"' {
			value, err := tokens.ReadToken()
			if err == nil {
				into[quoted[1:len(quoted)-1]] = value.String()
			}
			return err == nil
		}
	}
	_, err := tokens.ReadValue()
	return err == nil
}
