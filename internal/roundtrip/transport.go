// Package roundtrip holds what the controller adds to client-go's transport.
package roundtrip

import (
	"context"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/transport"
)

// RoundTripper adapts a function to http.RoundTripper.
type RoundTripper func(*http.Request) (*http.Response, error)

// RoundTrip calls the function.
func (f RoundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

type metadataKey struct{}

// MetadataOnly makes the lists, watches and updates of a client with Abridging leave out all but each object's metadata.
func MetadataOnly(ctx context.Context) context.Context {
	return context.WithValue(ctx, metadataKey{}, true)
}

// Abridging lets a dynamic client ask for metadata. A server that cannot do that sends whole objects.
func Abridging(next http.RoundTripper) http.RoundTripper {
	return RoundTripper(func(request *http.Request) (*http.Response, error) {
		if request.Context().Value(metadataKey{}) != nil {
			kind := "PartialObjectMetadataList"
			if request.Method == http.MethodPut || request.URL.Query().Has("watch") {
				kind = "PartialObjectMetadata"
			}
			request = utilnet.CloneRequest(request)
			request.Header.Set("Accept", "application/json;as="+kind+";g=meta.k8s.io;v=v1,application/json")
		}
		return next.RoundTrip(request)
	})
}

// Unwarned tells the server not to look for what it would only warn of. That takes it a second parse of each apply.
func Unwarned(next http.RoundTripper) http.RoundTripper {
	return RoundTripper(func(request *http.Request) (*http.Response, error) {
		const option = "fieldValidation="
		if changes := request.Method == http.MethodPatch || request.Method == http.MethodPut; changes && !strings.Contains(request.URL.RawQuery, option) {
			address := *request.URL
			address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+option+metav1.FieldValidationIgnore, "&")
			request = request.WithContext(request.Context())
			request.URL = &address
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
