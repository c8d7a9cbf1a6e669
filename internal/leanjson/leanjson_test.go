package leanjson

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

func TestEveryAnswerIsReadAsClientGoReadsIt(t *testing.T) {
	for name, body := range map[string]string{
		"numbers":           `{"apiVersion":"a/v1","kind":"A","spec":{"big":9007199254740993,"half":0.5,"round":1.0,"none":null,"list":[1,"x",{}]}}`,
		"a field 'items'":   `{"apiVersion":"a/v1","kind":"A","items":[{"x":1}]}`,
		"a list":            `{"apiVersion":"a/v1","kind":"AList","metadata":{"resourceVersion":"3"},"items":[{"metadata":{"name":"x"}}]}`,
		"a failure":         `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410,"message":"too old"}`,
		"a long one":        `{"apiVersion":"a/v1","kind":"A","spec":"` + strings.Repeat("x", 9000) + `"}`,
		"more in its event": `{"apiVersion":"a/v1","kind":"A"},"more":{}`,
		"a named one":       `{"apiVersion":"a/v1","data":{"name":"y"},"kind":"A","metadata":{"labels":{"name":"z"},"name":"\u0078","namespace":"n","resourceVersion":"7"},"spec":{}}`,
		"its kind last":     `{"metadata":{"name":"x","resourceVersion":"7"},"apiVersion":"a/v1","kind":"A"}`,
		"a bookmark":        `{"apiVersion":"a/v1","kind":"A","metadata":{"annotations":{"a":"b"},"resourceVersion":"7"}}`,
		"no kind":           `{"apiVersion":"a/v1"}`,
		"no version":        `{"kind":"A"}`,
		"no object":         `[1]`,
		"cut off":           `{"apiVersion":"a/v1","kind":"A","spec":`,
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				if r.URL.Query().Has("watch") {
					fmt.Fprintf(w, "{\"type\":\"ADDED\",\"object\":%s}\n{\"type\":\"ERROR\",\"object\":%[1]s}\n", body)
				} else {
					fmt.Fprint(w, body)
				}
			}))
			defer server.Close()
			lean, err := NewClient(&rest.Config{Host: server.URL})
			if err != nil {
				t.Fatal(err)
			}
			got, want := answers(t, lean), answers(t, dynamic.NewForConfigOrDie(&rest.Config{Host: server.URL}))
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got  %v\nwant %v", got, want)
			}
		})
	}
}

func answers(t *testing.T, client dynamic.Interface) []any {
	t.Helper()
	resource := client.Resource(schema.GroupVersionResource{Group: "a", Version: "v1", Resource: "as"})
	one, getErr := resource.Get(t.Context(), "x", metav1.GetOptions{})
	list, listErr := resource.List(t.Context(), metav1.ListOptions{})
	all := []any{one, fmt.Sprint(getErr), list, fmt.Sprint(listErr)}
	watch, err := resource.Watch(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for event := range watch.ResultChan() {
		if u, isObject := event.Object.(*unstructured.Unstructured); isObject {
			all = append(all, u.GroupVersionKind(), u.GetNamespace(), u.GetName(), u.GetResourceVersion())
			event.Object = Whole(u)
		}
		if status, failed := event.Object.(*metav1.Status); failed && status.Code == http.StatusInternalServerError {
			// It quotes the parser.
			status.Message, status.Details = "", nil
		}
		all = append(all, event)
	}
	return all
}

func FuzzEvent(f *testing.F) {
	f.Add(`{"apiVersion":"a/v1","kind":"A","metadata":{"labels":{"name":"z"},"name":"\u0078","namespace":"n","resourceVersion":"7"},"spec":[1.0]}`)
	f.Add(`{"apiVersion":"a/v1","kind":"A","metadata":{"name":1,"resourceVersion":"7"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		// Whatever comes, the head is read without a panic.
		deferred([]byte(text))
		var whole unstructured.Unstructured
		if whole.UnmarshalJSON([]byte(text)) != nil {
			return
		}
		// A server writes each key once.
		sent, _ := whole.MarshalJSON()
		head := &unstructured.Unstructured{Object: deferred(sent)}
		if head.Object == nil || whole.UnmarshalJSON(sent) != nil {
			return
		}
		identity := func(u *unstructured.Unstructured) [5]string {
			return [5]string{u.GetAPIVersion(), u.GetKind(), u.GetNamespace(), u.GetName(), u.GetResourceVersion()}
		}
		if identity(head) != identity(&whole) || !reflect.DeepEqual(Whole(head).Object, whole.Object) {
			t.Errorf("%s is read as %q, and then as %v", sent, identity(head), Whole(head).Object)
		}
	})
}
