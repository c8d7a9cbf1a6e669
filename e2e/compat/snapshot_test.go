package compat

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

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
		s.instances[api.KindInstance+" "+u.GetNamespace()+"/"+u.GetName()] = &u
		instance, err := cluster.Convert[api.TemplateInstance](&u)
		r.must(err)
		for _, entry := range instance.Status.RenderedResources {
			if name := entry.Kind + " " + entry.Namespace + "/" + entry.Name; entry.Kind != api.KindInstance {
				s.objects[name] = r.get(name)
			}
		}
	}
	return s
}

// settle waits for a whole quiet period in which the controller writes nothing and nothing changes.
func (r rig) settle() (s snapshot) {
	r.Helper()
	sameVersion := func(a, b *unstructured.Unstructured) bool { return a.GetResourceVersion() == b.GetResourceVersion() }
	r.eventually(func() error {
		requests, earlier := r.proxy.Record(), r.snapshot()
		<-time.After(quietPeriod)
		s = r.snapshot()
		if made := writes(requests()); len(made) > 0 {
			return fmt.Errorf("the controller keeps writing: %v", made)
		}
		if !maps.EqualFunc(earlier.objects, s.objects, sameVersion) || !maps.EqualFunc(earlier.instances, s.instances, sameVersion) {
			return errors.New("the workload keeps changing")
		}
		return nil
	})
	return s
}

func writes(requests []cluster.Request) []cluster.Request {
	return slices.DeleteFunc(requests, func(request cluster.Request) bool { return request.Method == http.MethodGet })
}

// awaitInstances waits until the controller has worked through what it found. One that has not begun is quiet too.
func (r rig) awaitInstances(controller *cluster.Controller, count int) {
	r.Helper()
	r.eventually(func() error {
		scraped, err := controller.Scrape()
		if err != nil {
			return err
		}
		known, passes := scraped.Value("templet_instances"), scraped.Value("workqueue_work_duration_seconds")
		if queued := scraped.Value("workqueue_depth"); known != float64(count) || passes < known || queued > 0 {
			return fmt.Errorf("the controller knows %v of %d instances, has made %v passes and has %v queued", known, count, passes, queued)
		}
		return nil
	})
}
