package roundtrip

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/transport"
)

// CountingWatches calls lastEnded whenever a watch ends and leaves no other open. The call
// comes before the watch's reader learns of the end, and so before it can open another.
func CountingWatches(lastEnded func()) transport.WrapperFunc {
	var open atomic.Int64
	ended := func() {
		if open.Add(-1) == 0 {
			lastEnded()
		}
	}
	return func(next http.RoundTripper) http.RoundTripper {
		return RoundTripper(func(request *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			if err == nil && response.StatusCode == http.StatusOK && request.URL.Query().Has("watch") {
				open.Add(1)
				response.Body = watchBody{ReadCloser: response.Body, ended: sync.OnceFunc(ended)}
			}
			return response, err
		})
	}
}

type watchBody struct {
	io.ReadCloser
	ended func()
}

func (b watchBody) Read(buffer []byte) (int, error) {
	count, err := b.ReadCloser.Read(buffer)
	if err != nil {
		b.ended()
	}
	return count, err
}

func (b watchBody) Close() error {
	b.ended()
	return b.ReadCloser.Close()
}
