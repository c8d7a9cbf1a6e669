package serving

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// aggregationTime is how long Kubernetes may take to pass the rules of a new role on to the controller's.
const aggregationTime = 10 * time.Second

// Request is one Template as its pass finds it.
type Request struct {
	Key object.Key
	// Template is nil once it is gone. Its CRD is then left alone, since a restore may bring it back.
	Template *engine.Template
	// Older are the other revisions in use, unless OlderPending is set.
	Older        []*engine.Template
	OlderPending bool
	// Leaving is set for a deleted Template that no instance holds up.
	Leaving bool
	// RestoreUntil is how long a Template from a backup waits for its CRD.
	RestoreUntil time.Time
	Reads        *informers.Subscription
}

// Standing is how far a Template is served.
type Standing struct {
	// Served is the kind that has a CRD, if any.
	Served *api.ServedKind
	// AllKnown is set unless that may have objects that no cache shows.
	AllKnown bool
	// Err is nil when the cluster is as the Template asks. Otherwise it is a *Refusal, or object.ErrPending for a short wait.
	Err  error
	Next work.Next
}

// Refusal is what is in the way, as the condition KindServed says it.
type Refusal struct{ Reason, Message string }

func (r *Refusal) Error() string { return r.Message }

func refusef(reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// memory saves work between the passes of one Template.
type memory struct {
	// uid, generation and older are what the definition was made from.
	uid        types.UID
	generation int64
	older      []string

	wanted *kinds.Definition
	// plain is its CRD as it is without objects.
	plain *apiextensionsv1.CustomResourceDefinition
	err   error
	// written is the last write, by the version that it has led to. A server may store something else, and must not be sent it again.
	written struct{ version, spec string }
}

// failure is a change of a CRD that the server has refused. Every instance that moves brings a pass, which must not each try it again.
type failure struct {
	// version is that of the CRD, and generation that of the Template.
	version    string
	generation int64
	err        error
	until      time.Time
}

// pass is one look at one Template's kind.
type pass struct {
	*Server
	Request
	ctx  context.Context
	next work.Next
	// claimed is the kind that is on its way.
	claimed *api.ServedKind
}

// Sync takes the next step in serving a Template, changing its kind or removing that.
func (s *Server) Sync(ctx context.Context, request Request) Standing {
	p := &pass{Server: s, Request: request, ctx: ctx}
	var err error
	if request.Template != nil {
		err = p.run()
	}
	if request.Template == nil || request.Template.Spec.API == nil {
		s.memories.forget(request.Key)
	}
	if err == nil {
		s.failures.forget(request.Key)
	}
	s.claim(request.Key, p.claimed)
	// A pass that had to wait may not have come as far as its claim.
	if _, refused := errors.AsType[*Refusal](err); refused || err == nil {
		err = cmp.Or(err, p.sweepRoles())
	}
	standing := Standing{AllKnown: true, Err: p.explain(err)}
	for _, d := range p.own() {
		standing.Served, standing.AllKnown = new(d.ServedKind), standing.AllKnown && s.watchErr(d) == nil
	}
	standing.Next = p.next
	return standing
}

// explain makes a Refusal of an error that may last, and sees to another pass where no watch would.
func (p *pass) explain(err error) error {
	refusal, isRefusal := errors.AsType[*Refusal](err)
	switch {
	case err == nil, errors.Is(err, object.ErrPending):
		return err
	case isRefusal:
		p.next.Retry = p.next.Retry || refusal.Reason == api.ReasonKindNotGranted
		return refusal
	case apierrors.IsInvalid(err):
		return refusef(api.ReasonKindInvalid, "%v", err)
	}
	p.next.Retry = true
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), apierrors.IsNotFound(err), p.ctx.Err() != nil:
		return object.ErrPending
	case apierrors.IsForbidden(err):
		return refusef(api.ReasonKindNotGranted, "%v", err)
	}
	return refusef(api.ReasonServingFailed, "%v", err)
}

// own returns the Template's CRDs. Only a restore can bring a second.
func (p *pass) own() []*definition {
	own := slices.DeleteFunc(p.allDefinitions(), func(d *definition) bool { return d.Template != p.Key })
	slices.SortFunc(own, func(a, b *definition) int { return cmp.Compare(a.crd.Name, b.crd.Name) })
	return own
}

func (p *pass) run() error {
	own := p.own()
	if at := slices.IndexFunc(own, func(d *definition) bool { return d.crd.DeletionTimestamp != nil }); at >= 0 {
		return p.awaitDeletion(own[at])
	}
	if p.Template.Spec.API == nil || p.Leaving {
		return p.removeAll(own)
	}
	known, err := p.define()
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(own, func(d *definition) bool { return d.ServedKind == known.wanted.ServedKind }); at >= 0 {
		current := own[at]
		return cmp.Or(p.keep(current, known), p.removeAll(slices.Delete(own, at, at+1)))
	}
	if p.Template.DeletionTimestamp != nil {
		return refusef(api.ReasonServingFailed, "the Template is being deleted")
	}
	// The old kind goes only for a new one that can be served.
	if err := p.checkFree(known.wanted.ServedKind, own); err != nil {
		return err
	}
	if len(own) > 0 {
		return p.removeAll(own)
	}
	return p.create(known)
}

// define is slow, since it compiles the CRD's rules, and so it is done once for each set of revisions.
func (p *pass) define() (*memory, error) {
	if p.OlderPending {
		return nil, object.ErrPending
	}
	var older []string
	for _, revision := range p.Older {
		older = append(older, revision.Revision)
	}
	known := p.memories.get(p.Key)
	if known == nil || known.uid != p.Template.UID || known.generation != p.Template.Generation || !slices.Equal(known.older, older) {
		known = &memory{uid: p.Template.UID, generation: p.Template.Generation, older: older}
		if known.wanted, known.err = p.Template.DefineKind(p.Older...); known.err == nil {
			known.plain = known.wanted.CRD()
		}
		p.memories.set(p.Key, known)
	}
	if known.err != nil {
		return nil, refusef(api.ReasonKindInvalid, "%v", known.err)
	}
	return known, nil
}

// keep looks after a kind that has its CRD. A missing grant for one part holds up no other.
func (p *pass) keep(d *definition, known *memory) error {
	errs := []error{p.writeRoles(), p.awaitPolicies(d.ServedKind), p.update(d, known), p.awaitObjects(d), p.awaitSettled(d)}
	if clash := d.nameClash(); clash != nil && p.awaitSettled(d) == nil {
		return refusef(api.ReasonKindTaken, "the API server refuses a name of the kind: %s", clash.Message)
	}
	if at := slices.IndexFunc(errs, func(err error) bool { return err != nil && !errors.Is(err, object.ErrPending) }); at >= 0 {
		return errs[at]
	}
	return cmp.Or(errs...)
}

// wait is pending for a while.
func (p *pass) wait(delay time.Duration) error {
	if delay <= 0 {
		return nil
	}
	p.next.NotAfter(delay)
	return object.ErrPending
}

func (p *pass) awaitSettled(d *definition) error { return p.wait(settleTime - time.Since(d.seenAt)) }

func (p *pass) awaitPolicies(kind api.ServedKind) error {
	lag, err := p.config.Covers(kind.Resource().GroupResource())
	if err != nil {
		return fmt.Errorf("binding the admission policies to the kind: %w", err)
	}
	return p.wait(lag)
}

// awaitObjects is nil once the cache has all objects of a kind.
func (p *pass) awaitObjects(d *definition) error {
	err := p.watchErr(d)
	if apierrors.IsForbidden(err) {
		return cmp.Or(p.wait(aggregationTime-time.Since(p.grantedAt(d))), error(refusef(api.ReasonKindNotGranted, "the kind cannot be watched: %v", err)))
	}
	return err
}
