package pool

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/render"
)

func deployments(count int) render.Input {
	return withValue(fmt.Sprintf(`{{ range %d }}---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.instance.name }}-{{ . }}
  labels: {{- toYaml $x.labels | nindent 4 }}
spec:
  selector:
    matchLabels: {app: web-{{ . }} }
  template:
    metadata:
      labels: {app: web-{{ . }} }
    spec:
      containers:
      - name: web
        image: {{ quote $x.image }}
{{ end }}`, count), map[string]any{"image": "nginx:1.27", "labels": map[string]any{"team": "shop", "tier": "web"}})
}

func largeText(mebibytes int) render.Input {
	return withValue(repeatedObjects(mebibytes, "data:\n  file: |\n{{ indent 4 $x }}"), strings.Repeat(strings.Repeat("a", 58)+":\n", 1<<14))
}

// overNamespaces renders an object for every second one of count whole Namespaces.
func overNamespaces(count int) render.Input {
	namespaces := make([]any, count)
	for i := range namespaces {
		name := fmt.Sprintf("tenant-%d", i)
		namespaces[i] = map[string]any{
			"apiVersion": "v1", "kind": "Namespace",
			"metadata": map[string]any{
				"name": name, "uid": fmt.Sprintf("%036d", i), "resourceVersion": fmt.Sprint(i), "creationTimestamp": "2026-01-01T00:00:00Z",
				"labels":      map[string]any{"kubernetes.io/metadata.name": name, "tier": fmt.Sprint(i % 2), "team": "shop"},
				"annotations": map[string]any{"owner": name + "@example.com", "last-applied": strings.Repeat(`{"a": "b"}`, 30)},
			},
			"spec": map[string]any{"finalizers": []any{"kubernetes"}}, "status": map[string]any{"phase": "Active"},
		}
	}
	return withValue(`{{ range $x }}{{ if eq .metadata.labels.tier "0" }}---
apiVersion: v1
kind: ConfigMap
metadata:
  name: owner
  namespace: {{ .metadata.name }}
  labels: {{- toYaml .metadata.labels | nindent 4 }}
data: {owner: {{ quote .metadata.annotations.owner }} }
{{ end }}{{ end }}`, namespaces)
}

// manyCalls passes a string through five functions, count times.
func manyCalls(count int) render.Input {
	return withString(fmt.Sprintf(`{{ range %d }}
  k{{ . }}: {{ printf "%%s-%%d" $x (add . 1) | lower | trunc 63 | trimSuffix "-" }}{{ end }}`, count))
}

func appending(count int) render.Input {
	return withString(fmt.Sprintf(`{{ $all := "" }}{{ range %d }}{{ $all = printf "%%s,%%s" $all $x }}{{ end }}
  all: {{ quote $all }}`, count))
}

func withString(data string) render.Input {
	in := withValue("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:"+data, "Shop")
	in.Parameters[0].Type = api.TypeString
	return in
}

func BenchmarkRender(b *testing.B) {
	for _, c := range []struct {
		name  string
		input func(int) render.Input
		sizes []int
	}{
		{"objects", deployments, []int{5, 50, 500, 5000}},
		{"namespaces", overNamespaces, []int{800, 8000}},
		{"calls", manyCalls, []int{2000}},
		{"appends", appending, []int{2000}},
		{"MiB", largeText, []int{3, 30}},
	} {
		for _, size := range c.sizes {
			b.Run(fmt.Sprintf("%s=%d", c.name, size), func(b *testing.B) {
				in := c.input(size)
				b.ReportAllocs()
				for b.Loop() {
					if _, failure := render.Run(in); failure != nil {
						b.Fatal(failure)
					}
				}
			})
		}
	}
}

func BenchmarkPool(b *testing.B) {
	pool, in := newTestPool(b, 1), deployments(5)
	for b.Loop() {
		if _, err := pool.Render(b.Context(), "", in); err != nil {
			b.Fatal(err)
		}
	}
}
