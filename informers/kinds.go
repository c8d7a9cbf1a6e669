package informers

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
)

// missLifetime spares the server a request for each instance of a missing kind.
const missLifetime = 2 * time.Second

// versionsKept is how many answers are kept before the misses among them are dropped.
const versionsKept = 1024

// kinds maps kinds to resources. It asks about one API version at a time, so
// an API that is down affects only those who use it.
type kinds struct {
	discovery discovery.DiscoveryInterface

	// mu guards the fields below. It is not held during a request.
	mu       sync.Mutex
	versions map[schema.GroupVersion]*servedVersion
	// capabilities is nil when it must be discovered again.
	capabilities *external.Capabilities
	discoveredAt time.Time
	// lastServed stands in for an API that is down, so that no chart drops its objects.
	lastServed []string
}

// servedVersion is one answer from discovery, complete once done is closed.
type servedVersion struct {
	done      chan struct{}
	resources []metav1.APIResource
	err       error
	at        time.Time
	// lastErr is given out while an API that failed is asked again, so that one
	// that hangs holds up a single worker.
	lastErr error
}

func (s *servedVersion) answered() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

func (k *kinds) resource(kind schema.GroupVersionKind) (object.Resource, error) {
	resource, err := k.lookUp(kind, 0)
	if err != nil {
		return k.lookUp(kind, missLifetime)
	}
	return resource, nil
}

// lookUp asks the server again if its answer is older than maxAge. Zero accepts any age.
func (k *kinds) lookUp(kind schema.GroupVersionKind, maxAge time.Duration) (object.Resource, error) {
	version := kind.GroupVersion()
	resources, err := k.resources(version, maxAge)
	if err != nil {
		return object.Resource{}, fmt.Errorf("discovering API %s: %w", version, err)
	}
	for _, resource := range resources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			return object.Resource{GroupVersionResource: version.WithResource(resource.Name), Namespaced: resource.Namespaced}, nil
		}
	}
	return object.Resource{}, fmt.Errorf("%w: %s %s", object.ErrUnknownKind, version, kind.Kind)
}

func (k *kinds) resources(version schema.GroupVersion, maxAge time.Duration) ([]metav1.APIResource, error) {
	k.mu.Lock()
	served := k.versions[version]
	ask := served == nil || maxAge > 0 && served.answered() && time.Since(served.at) > maxAge
	if ask {
		next := &servedVersion{done: make(chan struct{})}
		if served != nil {
			next.lastErr = served.err
		}
		served, k.versions[version] = next, next
		k.forgetMisses()
	}
	k.mu.Unlock()
	if ask {
		served.resources, served.err = k.fetch(version)
		served.at = time.Now()
		close(served.done)
	} else if served.lastErr != nil && !served.answered() {
		return nil, served.lastErr
	}
	<-served.done
	return served.resources, served.err
}

// forgetMisses needs k.mu. A tenant can name any number of APIs that do not exist.
func (k *kinds) forgetMisses() {
	if len(k.versions) <= versionsKept {
		return
	}
	maps.DeleteFunc(k.versions, func(_ schema.GroupVersion, served *servedVersion) bool {
		return served.answered() && len(served.resources) == 0
	})
}

func (k *kinds) fetch(version schema.GroupVersion) ([]metav1.APIResource, error) {
	if version.Version == "" {
		return nil, nil
	}
	list, err := k.discovery.ServerResourcesForGroupVersion(version.String())
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return list.APIResources, nil
}

// anyResource finds a kind in whichever version is served now. Only the
// server's own, fresh word counts as the kind being gone.
func (k *kinds) anyResource(kind schema.GroupVersionKind) (object.Resource, error) {
	// A 404 from a version that is no longer served would look like a deleted object.
	maxAge := time.Nanosecond
	if !strings.Contains(kind.Group, ".") {
		maxAge = 0
	}
	resource, missing := k.lookUp(kind, maxAge)
	if !errors.Is(missing, object.ErrUnknownKind) {
		return resource, missing
	}
	groups, err := k.discovery.ServerGroups()
	if err != nil {
		return object.Resource{}, fmt.Errorf("discovering API groups: %w", err)
	}
	for _, group := range groups.Groups {
		for _, version := range group.Versions {
			if group.Name != kind.Group {
				break
			}
			if resource, err := k.lookUp(kind.GroupKind().WithVersion(version.Version), maxAge); !errors.Is(err, object.ErrUnknownKind) {
				return resource, err
			}
		}
	}
	return object.Resource{}, missing
}

func (k *kinds) forget(group string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.capabilities = nil
	maps.DeleteFunc(k.versions, func(version schema.GroupVersion, _ *servedVersion) bool { return version.Group == group })
}

// Capabilities returns the cluster's version and APIs, those that are down included.
func (h *Hub) Capabilities() (external.Capabilities, error) {
	k := &h.kinds
	k.mu.Lock()
	known, discoveredAt, lastServed := k.capabilities, k.discoveredAt, k.lastServed
	k.mu.Unlock()
	if known != nil && time.Since(discoveredAt) < time.Minute {
		return *known, nil
	}
	version, err := k.discovery.ServerVersion()
	if err != nil {
		return external.Capabilities{}, fmt.Errorf("discovering the server's version: %w", err)
	}
	served, err := k.served(lastServed)
	if err != nil {
		return external.Capabilities{}, fmt.Errorf("discovering the server's APIs: %w", err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.capabilities = &external.Capabilities{KubeVersion: version.GitVersion, APIVersions: served}
	k.discoveredAt, k.lastServed = time.Now(), served
	return *k.capabilities, nil
}

func (k *kinds) served(lastServed []string) (served []string, err error) {
	_, lists, err := k.discovery.ServerGroupsAndResources()
	down, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, err
	}
	for _, list := range lists {
		served = append(served, list.GroupVersion)
		for _, resource := range list.APIResources {
			served = append(served, list.GroupVersion+"/"+resource.Kind)
		}
	}
	for version := range down {
		served = append(served, version.String())
		for _, entry := range lastServed {
			if strings.HasPrefix(entry, version.String()+"/") {
				served = append(served, entry)
			}
		}
	}
	slices.Sort(served)
	return slices.Compact(served), nil
}
