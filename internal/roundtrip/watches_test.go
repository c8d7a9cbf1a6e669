package roundtrip

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyTheEndOfTheLastWatchIsReported(t *testing.T) {
	reports := 0
	client := CountingWatches(func() { reports++ })(RoundTripper(func(request *http.Request) (*http.Response, error) {
		response := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("event"))}
		if request.URL.Path == "/refused" {
			response.StatusCode = http.StatusForbidden
		}
		return response, nil
	}))
	open := func(target string) io.ReadCloser {
		response, err := client.RoundTrip(httptest.NewRequest(http.MethodGet, target, nil))
		if err != nil {
			t.Fatal(err)
		}
		return response.Body
	}
	expect := func(want int, after string) {
		t.Helper()
		if reports != want {
			t.Fatalf("%d reports after %s, want %d", reports, after, want)
		}
	}
	open("/list").Close()
	open("/refused?watch=true").Close()
	expect(0, "a list and a refused watch")

	first, second := open("/a?watch=true"), open("/b?watch=true")
	_, _ = io.ReadAll(first)
	first.Close()
	first = open("/a?watch=true")
	second.Close()
	expect(0, "watches that overlap")

	_, _ = io.ReadAll(first)
	expect(1, "the server has ended the last")
	first.Close()
	expect(1, "its reader has closed it")
}
