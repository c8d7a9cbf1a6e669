package controller

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

func TestIdentitiesShareAConnectionAndARateLimit(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		identity := []string{r.Header.Get("Authorization"), r.Header.Get("Impersonate-User"), r.Header.Get("Impersonate-Group")}
		echo := unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Pod", "as": strings.Join(identity, "|"), "from": r.RemoteAddr}}
		w.Header().Set("Content-Type", "application/json")
		_ = unstructured.UnstructuredJSONScheme.Encode(&echo, w)
	}))
	defer server.Close()
	config := budget(&rest.Config{
		Host: server.URL, BearerToken: "token", Impersonate: rest.ImpersonationConfig{UserName: "templet", Groups: []string{"admins"}},
	}, 0.001, 0)
	config.Burst = 3
	own, impersonating, err := newReaders(config)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	get := func(client dynamic.Interface) (*unstructured.Unstructured, error) {
		return client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "pods"}).Get(ctx, "p", metav1.GetOptions{})
	}

	connections := map[any]bool{}
	for want, client := range map[string]dynamic.Interface{
		"Bearer token|templet|admins": own, "Bearer token|a|": impersonating("a"), "Bearer token|b|": impersonating("b"),
	} {
		echo, err := get(client)
		if err != nil || echo.Object["as"] != want {
			t.Fatalf("got %v and %v, want a request as %s", echo, err, want)
		}
		connections[echo.Object["from"]] = true
	}
	if len(connections) != 1 {
		t.Errorf("the clients used %d connections", len(connections))
	}
	if _, err := get(impersonating("c")); err == nil || !strings.Contains(err.Error(), "rate limiter") {
		t.Errorf("a request past the burst got %v", err)
	}
}
