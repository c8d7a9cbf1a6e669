// Package diff previews what applying some Templates and instances would do to a cluster. It writes nothing.
package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/redacttext"
	"github.com/templet-io/templet/internal/settings"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/render/charts"
	"github.com/templet-io/templet/render/pool"
)

// maxVisits bounds how often an instance is previewed again because a parent changes it.
const maxVisits = 10

type key = object.Key

// Options stand in for the controller's flags.
type Options struct {
	settings.Settings
	ControllerNamespace string
	Charts              charts.Options
	// Progress is told how many instances are done.
	Progress func(done, total int)
}

// session holds the cluster as it is, and as it would be.
type session struct {
	ctx     context.Context
	cluster *live.Cache
	schemas *admission.Schemas
	options Options
	// pruneLimit is that of the options.
	pruneLimit *intstr.IntOrString
	pool       *pool.Pool
	charts     *charts.Memo
	finder     *execute.Finder
	// capabilities asks the cluster once.
	capabilities func() (external.Capabilities, error)

	// templates, instances and namespaces are what would be applied. A nil instance would be deleted.
	templates  map[key]*engine.Template
	instances  map[key]*api.TemplateInstance
	namespaces map[string]map[string]string
	// input and rendered are what sources would hold. Used has those that an instance reads, or may.
	input, rendered overlay
	used            map[object.ID]bool
	// offerings and instanceKinds are by the Kind in a key, and kindRefusals by the Template.
	offerings     map[string]*offering
	instanceKinds object.InstanceKinds
	kindRefusals  map[key]*KindRefusal
	// custom has the objects that are of a served kind, or may come to be, and refusals what its CRD says of them.
	custom   overlay
	refusals map[object.ID][]admission.Refusal
	// readers is by the namespace that was listed.
	readers map[string]listedReaders

	due     []key
	waiting map[key]bool
	results map[key]*result
	shapes  map[string]*example
	// inherited and passedOn know the Secret values that a parent hands to its children.
	inherited map[string]bool
	passedOn  redacttext.Redactor
	notes     []string
}

// Run previews every instance that the objects reach, and those that their changes reach in turn.
// Each object has its namespace, and Templates and TemplateInstances have been admitted. Any object may be a source.
func Run(ctx context.Context, cluster *live.Cluster, schemas *admission.Schemas, objects []*unstructured.Unstructured, options Options) (*Report, error) {
	s, err := newSession(ctx, cluster, options)
	if err != nil {
		return nil, err
	}
	s.schemas = schemas
	defer s.pool.Close()
	for _, u := range objects {
		if err := cmp.Or(s.apply(u), s.takeSource(u)); err != nil {
			return nil, fmt.Errorf("%s: %w", object.RefTo(u), err)
		}
	}
	defer options.Progress(0, 0)
	visits := map[key]int{}
	for done := 0; done < len(s.due); done++ {
		options.Progress(done, len(s.due))
		k := s.due[done]
		delete(s.waiting, k)
		if visits[k]++; visits[k] > maxVisits {
			continue
		}
		if err := s.visit(k); err != nil {
			return nil, fmt.Errorf("%s: %w", live.Label(k), err)
		}
	}
	return s.report(), nil
}

func (s *session) apply(u *unstructured.Unstructured) error {
	k := key{Namespace: u.GetNamespace(), Name: u.GetName()}
	switch id := object.RefTo(u).ID(); {
	case id.Is(api.Group, api.KindTemplate):
		return s.applyTemplate(k, u)
	case id.Is(api.Group, api.KindInstance):
		return s.applyInstance(nil, k, u)
	case id.IsCustom():
		return s.applyCustom(u)
	case id.Is("", "Namespace"):
		// One that cannot be read has only the labels that are applied.
		stored, _ := s.namespaceLabels(k.Name)
		s.namespaces[k.Name] = labels.Merge(stored, u.GetLabels())
	}
	return nil
}

// enqueue has instances previewed, unless they are waiting for that already.
func (s *session) enqueue(keys ...key) {
	for _, k := range keys {
		if !s.waiting[k] {
			s.waiting[k], s.due = true, append(s.due, k)
		}
	}
}

func (s *session) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

func (s *session) applyTemplate(k key, u *unstructured.Unstructured) error {
	applied, err := live.Compile(u, nil)
	if err != nil {
		return err
	}
	// A Template that cannot be read counts as new.
	stored, _ := s.cluster.Template(k)
	applied.Status.ServedKind = s.servedFor(stored, applied)
	applied = s.withPulledChart(k, applied)
	s.templates[k] = applied
	users, partial, err := s.cluster.InstancesOf(s.ctx, applied.Template)
	if partial {
		s.note("you may not list instances in all namespaces, so only those of Template %s in its own are shown", k)
	}
	for _, user := range users {
		s.cluster.Remember(user)
		s.enqueue(object.KeyOf(user))
	}
	if err != nil {
		return err
	}
	return s.serve(stored, applied, users)
}

func (s *session) applyInstance(kind *kinds.Kind, k key, u *unstructured.Unstructured) error {
	stored, unreadable := s.cluster.Instance(k)
	applied, err := preview.AfterApply(kind, stored, u)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(s.instances[k], applied) {
		s.instances[k] = applied
		s.enqueue(k)
	}
	return unreadable
}

func (s *session) visit(k key) error {
	stored, err := s.cluster.Instance(k)
	if err != nil {
		return err
	}
	next, changes := s.instances[k]
	if !changes {
		next = stored
	}
	switch {
	case stored != nil && stored.DeletionTimestamp != nil, stored == nil && next == nil:
		return nil
	case next == nil:
		return s.previewDeletion(k, stored)
	case !changes && meta.IsStatusConditionFalse(stored.Status.Conditions, api.ConditionTargetNamespaceAllowed) && !s.admits(stored):
		return nil
	}
	return s.previewChange(k, stored, next)
}

func (s *session) admits(instance *api.TemplateInstance) bool {
	template, _ := s.templateFor(instance, instance)
	return s.evaluate(instance, template).Through(s.ctx, engine.AdmitNamespace)
}

// follow takes in what a change does to a rendered instance, Template or Namespace.
func (s *session) follow(verb plan.Verb, ref object.Ref, content map[string]any) error {
	k, u := ref.ID().Key(), &unstructured.Unstructured{Object: content}
	switch id := ref.ID(); {
	case verb == plan.Delete && s.instanceKinds.IsInstance(id):
		s.instances[k] = nil
		s.enqueue(k)
	case content == nil:
	case id.Is("", "Namespace"):
		return s.apply(u)
	case id.Group == api.Group:
		if admitted, refusals := s.schemas.Admit(s.ctx, u); len(refusals) == 0 {
			return s.apply(admitted)
		}
	case id.IsCustom():
		return s.applyCustom(u)
	}
	return nil
}

func sortedKeys[T any](byKey map[key]T) []key {
	return slices.SortedFunc(maps.Keys(byKey), func(a, b key) int { return cmp.Compare(a.String(), b.String()) })
}
