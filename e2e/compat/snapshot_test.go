package compat

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// objects are keyed by "Kind NAMESPACE/NAME".
type objects map[string]*unstructured.Unstructured

// snapshot is every instance, and every other object in their inventories.
type snapshot struct{ instances, objects objects }

func (r rig) snapshot() snapshot {
	r.Helper()
	list, err := r.admin.Instances("").List(r.Context(), metav1.ListOptions{})
	r.must(err)
	s := snapshot{instances: objects{}, objects: objects{}}
	for _, u := range list.Items {
		if u.GetNamespace() != r.sentinel.Namespace {
			s.instances[api.KindInstance+" "+u.GetNamespace()+"/"+u.GetName()] = &u
			maps.Copy(s.objects, r.objectsOf(&u))
		}
	}
	return s
}

// objectsOf leaves out child instances, and the Jobs that were removed when they finished.
func (r rig) objectsOf(u *unstructured.Unstructured) objects {
	r.Helper()
	instance, err := cluster.Convert[api.TemplateInstance](u)
	r.must(err)
	found := objects{}
	for _, entry := range instance.Status.RenderedResources {
		if entry.Kind == api.KindInstance {
			continue
		}
		name := entry.Kind + " " + entry.Namespace + "/" + entry.Name
		live, err := r.tryGet(name)
		if entry.Kind == "Job" && apierrors.IsNotFound(err) {
			continue
		}
		r.must(err)
		found[name] = live
	}
	return found
}

// quiet waits until the controller catches up without a write, other than for the sentinel.
func (r rig) quiet() {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	observer := cluster.Observer{Sentinel: r.sentinel, Controller: r.controller, Proxy: r.proxy}
	r.eventually(func() error {
		requests := r.proxy.Record()
		r.must(observer.CatchUp(ctx, tenant))
		made := slices.DeleteFunc(writes(requests()), func(request cluster.Request) bool { return strings.Contains(request.Path, r.sentinel.Namespace) })
		if len(made) > 0 {
			return fmt.Errorf("the controller keeps writing: %v", made)
		}
		return nil
	})
}

// settle is quiet, and also waits for Kubernetes to be done with the workload.
func (r rig) settle() (s snapshot) {
	r.Helper()
	sameVersion := func(a, b *unstructured.Unstructured) bool { return a.GetResourceVersion() == b.GetResourceVersion() }
	r.eventually(func() error {
		earlier := r.snapshot()
		r.quiet()
		s = r.snapshot()
		if !maps.EqualFunc(earlier.objects, s.objects, sameVersion) || !maps.EqualFunc(earlier.instances, s.instances, sameVersion) {
			return errors.New("the workload keeps changing")
		}
		return nil
	})
	return s
}

func writes(requests []cluster.Request) []cluster.Request {
	return slices.DeleteFunc(requests, func(request cluster.Request) bool { return request.Method == http.MethodGet || request.DryRun })
}
