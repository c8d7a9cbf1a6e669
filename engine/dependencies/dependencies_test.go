package dependencies

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

type trait func(*api.TemplateInstance)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// instance is a TemplateInstance in the namespace team that runs, and is Ready and Healthy.
func instance(name string, traits ...trait) *api.TemplateInstance {
	made := &api.TemplateInstance{
		TypeMeta:   metav1.TypeMeta{APIVersion: api.GroupVersion, Kind: api.KindInstance},
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, Generation: 1, Finalizers: []string{api.FinalizerInstance}},
		Status: api.InstanceStatus{ObservedGeneration: 1, InputsDigest: "applied", Conditions: []metav1.Condition{
			{Type: api.ConditionReady, Status: metav1.ConditionTrue}, {Type: api.ConditionHealthy, Status: metav1.ConditionTrue},
		}},
	}
	for _, add := range traits {
		add(made)
	}
	return made
}

func needing(names ...string) trait {
	return func(i *api.TemplateInstance) {
		for _, name := range names {
			i.Spec.DependsOn = append(i.Spec.DependsOn, api.Dependency{Name: name})
		}
	}
}

func needingKind(apiVersion, kind string) trait {
	return func(i *api.TemplateInstance) {
		i.Spec.DependsOn = append(i.Spec.DependsOn, api.Dependency{Name: "db", APIVersion: apiVersion, Kind: kind})
	}
}

func health(status metav1.ConditionStatus) trait {
	return func(i *api.TemplateInstance) { i.Status.Conditions[1].Status = status }
}

func childOf(parent string) trait {
	return func(i *api.TemplateInstance) { i.Annotations = map[string]string{api.AnnotationInstanceRef: parent} }
}

func renderingApp(i *api.TemplateInstance) {
	i.Status.RenderedResources = []api.RenderedResource{{APIVersion: api.GroupVersion, Kind: api.KindInstance, Namespace: "team", Name: "app"}}
}

func in(namespace string) trait { return func(i *api.TemplateInstance) { i.Namespace = namespace } }

func ofThePlatform(i *api.TemplateInstance) { i.Status.OrderedFrom = "platform" }

func unapplied(i *api.TemplateInstance) { i.Finalizers, i.Status = nil, api.InstanceStatus{} }
func edited(i *api.TemplateInstance)    { i.Generation++ }
func deleted(i *api.TemplateInstance)   { i.DeletionTimestamp = &metav1.Time{Time: noon} }
func finalized(i *api.TemplateInstance) { i.Finalizers = []string{"example.com/other"} }
func late(i *api.TemplateInstance)      { i.CreationTimestamp.Time = noon.Add(time.Second) }
func database(i *api.TemplateInstance)  { i.APIVersion, i.Kind = "example.com/v1", "Database" }
func converted(i *api.TemplateInstance) {
	i.Status.Conversion = &api.Conversion{From: api.KindInstance}
}

func takingOver(i *api.TemplateInstance) {
	i.Annotations = map[string]string{api.AnnotationConvertFrom: api.KindInstance}
}

func convertedTwice(i *api.TemplateInstance) {
	i.Status.Conversion = &api.Conversion{From: "Store.example.com", Earlier: []string{api.KindInstance}}
}

type instances = []*api.TemplateInstance

func TestWhatAFirstApplyWaitsFor(t *testing.T) {
	const waits = "the first apply waits for "
	app := func(traits ...trait) *api.TemplateInstance { return instance("app", append(traits, unapplied)...) }
	for name, c := range map[string]struct {
		all  instances
		want string
	}{
		"nothing once it is up":   {instances{app(needing("db")), instance("db")}, ""},
		"one that is missing":     {instances{app(needing("db"))}, waits + "TemplateInstance db (there is no such instance)"},
		"not another namespace's": {instances{app(needing("db")), instance("db", in("other"))}, waits + "TemplateInstance db (there is no such instance)"},
		"health": {
			instances{app(needing("db")), instance("db", health(metav1.ConditionUnknown))}, waits + "TemplateInstance db (it is not Ready and Healthy yet)",
		},
		"a failure":                  {instances{app(needing("db")), instance("db", health(metav1.ConditionFalse))}, waits + "TemplateInstance db (it has failed)"},
		"the verdict on an edit":     {instances{app(needing("db")), instance("db", edited)}, waits + "TemplateInstance db (it is not Ready and Healthy yet)"},
		"one that is being deleted":  {instances{app(needing("db")), instance("db", deleted)}, waits + "TemplateInstance db (it is being deleted)"},
		"each of several":            {instances{app(needing("db", "cache")), instance("db")}, waits + "TemplateInstance cache (there is no such instance)"},
		"a kind":                     {instances{app(needingKind("example.com/v2", "Database")), instance("db", database)}, ""},
		"a kind of any group":        {instances{app(needingKind("", "Database")), instance("db", database)}, ""},
		"a TemplateInstance in full": {instances{app(needingKind(api.GroupVersion, api.KindInstance)), instance("db")}, ""},
		"not a namesake":             {instances{app(needing("db")), instance("db", database)}, waits + "TemplateInstance db (there is no such instance)"},
		"not another group's": {
			instances{app(needingKind("example.org/v1", "Database")), instance("db", database)}, waits + "Database db (there is no such instance of example.org/v1)",
		},
		"one that was converted": {instances{app(needing("db")), instance("db", database, converted)}, ""},
		"its old name in use again": {
			instances{app(needing("db")), instance("db", database, converted), instance("db", unapplied)}, waits + "TemplateInstance db (it is not Ready and Healthy yet)",
		},
		"itself": {instances{app(needing("app"))}, "cycle: TemplateInstance app needs TemplateInstance app;"},
		"a cycle": {
			instances{app(needing("db")), instance("db", unapplied, needing("dns")), instance("dns", unapplied, needing("app"))},
			"cycle: TemplateInstance app needs TemplateInstance db needs TemplateInstance dns needs TemplateInstance app;",
		},
		"a cycle that it is only outside of": {
			instances{app(needing("db")), instance("db", unapplied, needing("db"))}, waits + "TemplateInstance db (it is not Ready and Healthy yet)",
		},
		"no cycle whose other side is up": {instances{app(needing("db")), instance("db", needing("app"))}, ""},
		"its own parent": {
			instances{app(needing("stack"), childOf("team/stack")), instance("stack", renderingApp, health(metav1.ConditionUnknown))},
			"cycle: TemplateInstance app needs TemplateInstance stack needs TemplateInstance app;",
		},
	} {
		t.Run(name, func(t *testing.T) {
			wait := Among(c.all).Awaited(c.all[0])
			if (wait == nil) != (c.want == "") || wait != nil && (!strings.Contains(wait.Message, c.want) || wait.InCycle != strings.HasPrefix(c.want, "cycle")) {
				t.Errorf("got %+v, want %q", wait, c.want)
			}
		})
	}
}

func TestWhoHoldsADeletion(t *testing.T) {
	db := func(traits ...trait) *api.TemplateInstance { return instance("db", append(traits, deleted)...) }
	app := func(traits ...trait) *api.TemplateInstance { return instance("app", append(traits, needing("db"))...) }
	const theApp = "TemplateInstance app"
	many := instances{db()}
	for i := range 7 {
		many = append(many, instance(fmt.Sprint(i), needing("db")))
	}
	for name, c := range map[string]struct {
		all  instances
		want string
	}{
		"a dependant":                       {instances{db(), app()}, theApp},
		"one that still waits":              {instances{db(), app(unapplied)}, theApp},
		"one that is going too":             {instances{db(), app(deleted)}, theApp},
		"not once its objects have gone":    {instances{db(), app(deleted, finalized)}, ""},
		"not one that could never begin":    {instances{db(), app(unapplied, late)}, ""},
		"but one that takes over":           {instances{db(), app(unapplied, late, database, takingOver)}, "Database app"},
		"that of its first kind":            {instances{db(database, convertedTwice), app()}, theApp},
		"but a later one that runs":         {instances{db(), app(late)}, theApp},
		"not one in another namespace":      {instances{db(), app(in("other"))}, ""},
		"not that of a namesake":            {instances{db(database), app()}, ""},
		"that of its earlier kind":          {instances{db(database, converted), app()}, theApp},
		"not itself":                        {instances{db(needing("db"))}, ""},
		"not one in a cycle":                {instances{db(needing("app")), app()}, ""},
		"but one outside it":                {instances{db(needing("dns")), instance("dns", needing("db")), app()}, theApp},
		"not its own child":                 {instances{db(renderingApp), app(childOf("team/db"))}, ""},
		"one that only claims to be that":   {instances{db(), app(childOf("team/db"))}, theApp},
		"no tenant's what the platform has": {instances{db(ofThePlatform), app()}, ""},
		"but the platform's own":            {instances{db(ofThePlatform), app(ofThePlatform)}, theApp},
		"and the platform's a tenant's":     {instances{db(), app(ofThePlatform)}, theApp},
		"many":                              {many, "TemplateInstance 0, TemplateInstance 1, TemplateInstance 2, TemplateInstance 3, TemplateInstance 4, and others"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Among(c.all).Holders(c.all[0]); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestWhereAChildWasOrderedFrom(t *testing.T) {
	for name, c := range map[string]struct {
		all  instances
		want string
	}{
		"no parent":          {instances{instance("app", ofThePlatform)}, ""},
		"a parent beside it": {instances{instance("app", childOf("team/stack")), instance("stack", renderingApp)}, ""},
		"a parent elsewhere": {instances{instance("app", childOf("platform/fleet")), instance("fleet", in("platform"), renderingApp)}, "platform"},
		"through a parent":   {instances{instance("app", childOf("team/stack")), instance("stack", renderingApp, ofThePlatform)}, "platform"},
		"marks of its own":   {instances{instance("app", childOf("platform/fleet")), instance("fleet", in("platform"))}, ""},
		"a parent that went": {instances{instance("app", childOf("platform/fleet"), ofThePlatform)}, "platform"},
	} {
		if got := engine.FindInstance(Among(c.all).get).OrderedFrom(c.all[0]); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func randomGraph(random *rand.Rand, traits ...trait) (all instances) {
	size := 1 + random.IntN(8)
	for i := range size {
		one := instance(fmt.Sprint(i), traits...)
		for range random.IntN(3) {
			needing(fmt.Sprint(random.IntN(size)))(one)
		}
		all = append(all, one)
	}
	return all
}

// reaches is the plain definition, which the search must agree with.
func reaches(all instances, from *api.TemplateInstance, to string, steps int) bool {
	return steps > 0 && slices.ContainsFunc(all, func(next *api.TemplateInstance) bool {
		return slices.Contains(from.Spec.DependsOn, api.Dependency{Name: next.Name}) && (next.Name == to || reaches(all, next, to, steps-1))
	})
}

func TestEveryInstanceBeginsOrACycleIsReported(t *testing.T) {
	for seed := range uint64(300) {
		all := randomGraph(rand.New(rand.NewPCG(seed, 0)), unapplied)
		for range all {
			for i, one := range all {
				if Among(all).Awaited(one) == nil {
					all[i] = instance(one.Name, func(up *api.TemplateInstance) { up.Spec = one.Spec })
				}
			}
		}
		isOnCycle := func(one *api.TemplateInstance) bool { return reaches(all, one, one.Name, len(all)) }
		for _, one := range all {
			needsCycle := slices.ContainsFunc(all, func(other *api.TemplateInstance) bool {
				return isOnCycle(other) && reaches(all, one, other.Name, len(all))
			})
			if wait := Among(all).Awaited(one); (wait != nil) != needsCycle || wait != nil && wait.InCycle != isOnCycle(one) {
				t.Fatalf("seed %d: %s has the wait %+v", seed, one.Name, wait)
			}
		}
	}
}

func TestDeletingAllEndsAndDependantsGoFirst(t *testing.T) {
	for seed := range uint64(300) {
		for left := randomGraph(rand.New(rand.NewPCG(seed, 1)), deleted); len(left) > 0; {
			at := slices.IndexFunc(left, func(one *api.TemplateInstance) bool { return Among(left).Holders(one) == "" })
			if at < 0 {
				t.Fatalf("seed %d: each of %d instances waits for another", seed, len(left))
			}
			for _, other := range left {
				if slices.Contains(other.Spec.DependsOn, api.Dependency{Name: left[at].Name}) && !reaches(left, left[at], other.Name, len(left)) {
					t.Fatalf("seed %d: %s goes before its dependant %s", seed, object.KeyOf(left[at]), other.Name)
				}
			}
			left = slices.Delete(left, at, at+1)
		}
	}
}
