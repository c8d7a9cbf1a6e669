// Package serving serves Templates as kinds: it keeps each one's CRD and roles, and watches its objects for as long as the CRD is there.
//
// A kind is served in this order, so that no object of it is ever unguarded or unwatched:
//
//	its names are found free -> roles -> the admission policies hold -> CRD -> watch
//
// Everything is derived from the cluster at each pass, so a restart at any point goes on from there.
package serving

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

const (
	// takeInTime is how long an API server is given to take in a change of a CRD.
	takeInTime = time.Second
	// settleTime also lets the requests end that it has accepted before, and the objects be listed again.
	settleTime = takeInTime + 500*time.Millisecond
	// startWait is how long the controller's start waits for a kind whose watch neither syncs nor fails.
	startWait = 5 * time.Second
)

var (
	definitionsResource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	rolesResource       = rbacv1.SchemeGroupVersion.WithResource("clusterroles")
)

// Config is what a Server works with.
type Config struct {
	// Watches reads as the controller, and Client writes as it. AsAccount writes as the account that manifests/kinds.yaml grants.
	Watches, Client, AsAccount dynamic.Interface
	Discovery                  discovery.DiscoveryInterface
	Instances                  *ownapi.Instances
	// Covers is that of policy.Enforcer, and KindsChanged has that look at Resources again.
	Covers       func(schema.GroupResource) (time.Duration, error)
	KindsChanged func()
	WakeTemplate func(object.Key)
}

// Server serves every kind. Sync runs for several Templates at a time.
type Server struct {
	ctx         context.Context
	config      Config
	definitions *informers.Cache[definition]
	roles       *informers.Cache[role]
	memories    perTemplate[*memory]
	failures    perTemplate[failure]

	// mu guards claims, and is held while instanceKinds is worked out.
	mu sync.Mutex
	// claims are the kinds whose CRD is about to be created, by their Template.
	claims        map[object.Key]api.ServedKind
	instanceKinds atomic.Pointer[object.InstanceKinds]
}

// definition is a CRD with our label. Kind is nil if it is not as templet writes them.
type definition struct {
	*kinds.Kind
	crd *apiextensionsv1.CustomResourceDefinition
	// seenAt is when its spec was first seen as it is.
	seenAt time.Time
}

// role is a ClusterRole with our label.
type role struct {
	*rbacv1.ClusterRole
	seenAt time.Time
}

func decodeRole(u *unstructured.Unstructured) *role {
	return &role{ClusterRole: ownapi.Decode[rbacv1.ClusterRole](u), seenAt: time.Now()}
}

func (d *definition) isEstablished() bool {
	return d != nil && d.Kind != nil && apihelpers.IsCRDConditionTrue(d.crd, apiextensionsv1.Established)
}

// nameClash is nil unless the server has refused one of the names.
func (d *definition) nameClash() *apiextensionsv1.CustomResourceDefinitionCondition {
	if apihelpers.IsCRDConditionFalse(d.crd, apiextensionsv1.NamesAccepted) {
		return apihelpers.FindCRDCondition(d.crd, apiextensionsv1.NamesAccepted)
	}
	return nil
}

// hasNoObjects is true for a CRD that has never been served.
func (d *definition) hasNoObjects() bool { return !d.isEstablished() && d.nameClash() != nil }

// New returns a Server whose watches end with ctx.
func New(ctx context.Context, config Config) *Server {
	s := &Server{ctx: ctx, config: config, claims: map[object.Key]api.ServedKind{}}
	s.instanceKinds.Store(&object.InstanceKinds{})
	s.definitions = informers.NewCache(config.Watches, definitionsResource, s.decodeDefinition, s.definitionChanged)
	s.roles = informers.NewCache(config.Watches, rolesResource, decodeRole, s.roleChanged)
	s.definitions.Label, s.roles.Label, s.roles.ErrChanged = api.LabelServedKind, api.LabelServedKind, s.wakeAll
	return s
}

// Run watches the CRDs and the roles.
func (s *Server) Run() {
	var watches sync.WaitGroup
	watches.Go(func() { s.roles.Run(s.ctx) })
	s.definitions.Run(s.ctx)
	watches.Wait()
}

// AwaitStart waits until the kinds are known, and for a moment until their objects are. One that fails holds up nothing.
func (s *Server) AwaitStart(stop context.Context) {
	select {
	case <-s.definitions.Synced():
	case <-stop.Done():
	}
	ctx, cancel := context.WithTimeout(stop, startWait)
	defer cancel()
	for _, cache := range s.config.Instances.Caches() {
		select {
		case <-cache.Answered():
		case <-ctx.Done():
		}
	}
}

func (s *Server) decodeDefinition(u *unstructured.Unstructured) *definition {
	crd := ownapi.Decode[apiextensionsv1.CustomResourceDefinition](u)
	d := &definition{Kind: kinds.Read(crd), crd: crd, seenAt: time.Now()}
	if known := s.definitions.Get(object.Key{Name: crd.Name}); known != nil && known.crd.UID == crd.UID && known.crd.Generation == crd.Generation {
		d.seenAt = known.seenAt
	}
	return d
}

// definitionChanged starts and ends the watches of the kinds. The cache calls it for one change at a time.
func (s *Server) definitionChanged(_ object.Key, previous, current *definition) {
	instances := s.config.Instances
	goesOn := previous.isEstablished() && current.isEstablished() &&
		previous.crd.UID == current.crd.UID && previous.ServedKind == current.ServedKind && previous.Template == current.Template
	if previous.isEstablished() && !goesOn {
		instances.Unwatch(previous.ServedKind)
	}
	switch {
	case goesOn && previous.crd.Generation != current.crd.Generation:
		if objects := instances.Of(current.ServedKind); objects != nil {
			objects.Redefine(current.Kind, takeInTime)
		}
	case !goesOn && current.isEstablished():
		instances.Watch(s.ctx, current.Kind, func() {
			s.refresh()
			s.config.WakeTemplate(current.Template)
		})
	}
	s.refresh()
	s.config.KindsChanged()
	for _, d := range []*definition{previous, current} {
		if d != nil && d.Kind != nil {
			s.config.WakeTemplate(d.Template)
		}
	}
}

func (s *Server) roleChanged(_ object.Key, previous, current *role) {
	for _, changed := range []*role{previous, current} {
		if changed != nil {
			s.config.WakeTemplate(templateOf(changed.ClusterRole))
		}
	}
	if current == nil {
		return
	}
	// A restore may bring a CRD long before its roles, and a refused watch is by then rarely tried.
	for _, d := range s.allDefinitions() {
		if objects := s.config.Instances.Of(d.ServedKind); objects != nil && d.Template == templateOf(current.ClusterRole) && apierrors.IsForbidden(objects.Err()) {
			objects.Relist(0)
		}
	}
}

func templateOf(role *rbacv1.ClusterRole) object.Key {
	return object.ParseKey(role.Annotations[api.AnnotationTemplate])
}

func (s *Server) wakeAll() {
	for _, template := range s.Resources() {
		s.config.WakeTemplate(template)
	}
}

func (s *Server) allDefinitions() (all []*definition) {
	s.definitions.Each(func(_ object.Key, d *definition) {
		if d.Kind != nil {
			all = append(all, d)
		}
	})
	return all
}

// claim notes the kind that a Template is about to be served as, or with nil that there is none.
func (s *Server) claim(template object.Key, kind *api.ServedKind) {
	s.mu.Lock()
	before := s.claims[template]
	if delete(s.claims, template); kind != nil {
		s.claims[template] = *kind
	}
	changed := before != s.claims[template]
	s.mu.Unlock()
	if changed {
		s.refresh()
		s.config.KindsChanged()
	}
}

func (s *Server) allClaims() map[object.Key]api.ServedKind {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.claims)
}

// Resources returns those that are served or about to be, each with its Template.
func (s *Server) Resources() map[schema.GroupResource]object.Key {
	resources := map[schema.GroupResource]object.Key{}
	// A claim ends only once its CRD is in the cache, so the claims are read first.
	for template, kind := range s.allClaims() {
		resources[kind.Resource().GroupResource()] = template
	}
	for _, d := range s.allDefinitions() {
		resources[d.Resource().GroupResource()] = d.Template
	}
	return resources
}

// InstanceKinds returns the kinds that are served or about to be.
func (s *Server) InstanceKinds() object.InstanceKinds { return *s.instanceKinds.Load() }

func (s *Server) refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := object.InstanceKinds{}
	for _, kind := range s.claims {
		all[kind.QualifiedName()] = true
	}
	for _, d := range s.allDefinitions() {
		if !d.hasNoObjects() {
			all[d.QualifiedName()] = s.watchErr(d) == nil
		}
	}
	s.instanceKinds.Store(&all)
}

// watchErr says why not all objects of a kind are known.
func (s *Server) watchErr(d *definition) error {
	if d.hasNoObjects() {
		return nil
	}
	if objects := s.config.Instances.Of(d.ServedKind); objects != nil {
		return objects.Err()
	}
	return object.ErrPending
}
