// Package roundtrip holds what the controller adds to client-go's transport.
package roundtrip

import (
	"context"
	"net/http"

	"k8s.io/client-go/transport"
)

// RoundTripper adapts a function to http.RoundTripper.
type RoundTripper func(*http.Request) (*http.Response, error)

// RoundTrip calls the function.
func (f RoundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

type metadataKey struct{}

// MetadataOnly makes the lists and watches of a client with Abridging leave out all but each object's metadata.
func MetadataOnly(ctx context.Context) context.Context {
	return context.WithValue(ctx, metadataKey{}, true)
}

// Abridging lets a dynamic client ask for metadata. A server that cannot do that sends whole objects.
func Abridging(next http.RoundTripper) http.RoundTripper {
	return RoundTripper(func(request *http.Request) (*http.Response, error) {
		if request.Context().Value(metadataKey{}) != nil {
			kind := "PartialObjectMetadataList"
			if request.URL.Query().Has("watch") {
				kind = "PartialObjectMetadata"
			}
			request = request.Clone(request.Context())
			request.Header.Set("Accept", "application/json;as="+kind+";g=meta.k8s.io;v=v1,application/json")
		}
		return next.RoundTrip(request)
	})
}

// Fenced refuses every request but a read while mayWrite returns an error.
func Fenced(mayWrite func() error) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper {
		return RoundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodGet {
				if err := mayWrite(); err != nil {
					return nil, err
				}
			}
			return next.RoundTrip(request)
		})
	}
}
