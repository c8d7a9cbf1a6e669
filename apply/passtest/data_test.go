package passtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
)

var (
	disk     = object.Ref{APIVersion: "v1", Kind: "PersistentVolume", Name: "disk"}
	store    = object.Ref{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: "home", Name: "store"}
	database = object.Ref{APIVersion: widget.APIVersion, Kind: widget.Kind, Namespace: "home", Name: "database"}
	child    = object.Ref{APIVersion: api.GroupVersion, Kind: api.KindInstance, Namespace: "home", Name: "child"}
)

// owning makes each object as an operator would, with the one before it as its owner.
func owning(chain ...object.Ref) func(*instance) {
	return func(in *instance) {
		for i, owner := range chain[:len(chain)-1] {
			live := in.Get(owner)
			if live == nil {
				return
			}
			reference := metav1.OwnerReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: live.GetUID()}
			in.putForeign(chain[i+1], func(u *unstructured.Unstructured) { u.SetOwnerReferences([]metav1.OwnerReference{reference}) })
		}
	}
}

func foreign(ref object.Ref) func(*instance) { return func(in *instance) { in.putForeign(ref) } }

// hasInstalled gives a child instance its objects.
func hasInstalled(name string, objects ...[]object.Rendered) func(*instance) {
	return func(in *instance) { in.add(name).install(objects...) }
}

func deniesListing(kind string) func(*instance) {
	return func(in *instance) {
		in.intercept = func(request fakeapi.Request, serve func() error) error {
			if request.Verb == fakeapi.List && request.Ref.Kind == kind {
				return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(`User "templet" cannot list it`))
			}
			return serve()
		}
	}
}

func bySource(in *instance) { in.bySource = true }

func planLists(kinds ...string) func(*instance) {
	return func(in *instance) {
		in.consents = nil
		for _, kind := range kinds {
			in.consents = append(in.consents, "delete "+kind)
		}
	}
}

// holdersOfData has one object of each sort, with what makes it hold data.
var holdersOfData = map[string]struct {
	object []object.Rendered
	then   func(*instance)
	why    string
}{
	"a claim":                        {one(volume), nothing, "holds data"},
	"a volume":                       {one(disk), nothing, "holds data"},
	"a Namespace":                    {one(namespace), nothing, "holds data"},
	"a CRD":                          {one(crd), nothing, "holds data"},
	"a Secret with a random value":   {one(password, random), nothing, "random value"},
	"a StatefulSet that deletes":     {one(store, deletesItsClaims), nothing, "its claims"},
	"the owner of a claim":           {one(database, unfinalized), owning(database, volume), "its claims"},
	"the owner of a claim's owner":   {one(database, unfinalized), owning(database, store, configMap("between"), volume), "its claims"},
	"a cluster-scoped owner":         {one(gadget), owning(gadget, volume), "its claims"},
	"a child with a claim":           {one(child), hasInstalled("child", plain(volume)), "has objects"},
	"a child with a random value":    {one(child), hasInstalled("child", one(password, random)), "has objects"},
	"a child with a StatefulSet":     {one(child), hasInstalled("child", one(store, deletesItsClaims)), "has objects"},
	"a child with a claim's owner":   {one(child), all(hasInstalled("child", plain(database)), owning(database, volume)), "has objects"},
	"a grandchild with a claim":      {one(child), all(hasInstalled("child", plain(named(child, "next"))), hasInstalled("next", plain(volume))), "has objects"},
	"where claims may not be listed": {one(operator), deniesListing(volume.Kind), `resources: ["persistentvolumeclaims"], verbs: [list]`},
	"where an owner may not be":      {one(database, unfinalized), all(owning(database, store, volume), deniesListing(store.Kind)), `resources: ["statefulsets"]`},
}

func TestWhatHoldsDataIsPrunedOnlyWithConsent(t *testing.T) {
	for name, holder := range holdersOfData {
		stays, goes := plain(settings), plain(role)
		if strings.HasPrefix(name, "where claims") {
			// Any object could own one.
			stays, goes = withPolicy(api.PolicyDelete, settings), withPolicy(api.PolicyDelete, role)
		}
		ref := holder.object[0].Ref
		start := installed(slices.Concat(holder.object, stays, goes), holder.then)
		held := scene{all(start, renders(stays)), "delete role; held " + ref.Name}
		deleted := "delete " + ref.Name
		t.Run(name, func(t *testing.T) {
			checkStories(t, map[string]story{
				"an approval":              {held, {restarts, "held " + ref.Name}, {approves, deleted}},
				"a policy on the object":   {held, {edits(ref, policy(api.PolicyDelete)), deleted}},
				"a policy that keeps it":   {held, {edits(ref, policy(api.PolicyOrphan)), "release " + ref.Name}},
				"the render has it again":  {held, {renders(holder.object, stays), "update " + ref.Name}, {renders(stays), "held " + ref.Name}},
				"other changes go on":      {held, {renders(plain(account)), "create account, delete settings; held " + ref.Name}},
				"someone deletes it":       {held, {loses(ref), ""}},
				"the instance is deleted":  {held, {all(loses(settings), deletes), deleted + "; gone"}},
				"a plan that lists it":     {{all(start, loses(role), planLists(ref.Kind), renders(stays)), deleted}},
				"a plan that lists others": {{all(start, planLists(role.Kind), renders(stays)), held.then}},
				"a plan after the hold":    {held, {planLists(ref.Kind), "held " + ref.Name}},
			})
			in := newInstance(t)
			held.when(in)
			in.settle()
			if why := in.Status.HeldPrune.Reasons[ref.Name]; !strings.Contains(why, holder.why) {
				t.Errorf("it is held because %q, which lacks %q", why, holder.why)
			}
			if in.pass(); in.requests > 0 && !strings.HasPrefix(name, "where") {
				t.Errorf("it made %d requests while it waited", in.requests)
			}
		})
	}
}

func TestWhatHoldsNoDataIsPruned(t *testing.T) {
	orphaningChild := func(in *instance) {
		other := in.add("child")
		other.Spec.DeletionPolicy = api.PolicyOrphan
		other.install(plain(volume))
	}
	stories := map[string]story{}
	for name, c := range map[string]struct {
		object []object.Rendered
		then   func(*instance)
	}{
		"a Secret without a random value":     {one(password), nothing},
		"a Secret that no longer has one":     {one(password, random), all(renders(plain(settings, password)), (*instance).settle)},
		"a ConfigMap with a random value":     {one(configMap("salt"), random), nothing},
		"a StatefulSet that retains":          {one(store), foreign(named(volume, "data-store-0"))},
		"beside someone else's claim":         {one(database, unfinalized), all(foreign(store), owning(store, volume))},
		"no operator, beside an unread owner": {one(operator), all(foreign(database), owning(database, volume), deniesListing(database.Kind))},
		"a child without data":                {one(child), hasInstalled("child", plain(password, store))},
		"a child that orphans":                {one(child), orphaningChild},
	} {
		stories[name] = story{{installed(slices.Concat(c.object, plain(settings)), c.then, renders(plain(settings))), "delete " + c.object[0].Name}}
	}
	checkStories(t, stories)
}

func TestAHoldBesideOtherRules(t *testing.T) {
	inShop := object.Ref{APIVersion: volume.APIVersion, Kind: volume.Kind, Namespace: namespace.Name, Name: "stored"}
	stays := plain(settings)
	checkStories(t, map[string]story{
		"a Namespace's policy does not take a held claim along": {
			{installed(slices.Concat(withPolicy(api.PolicyDelete, namespace), plain(inShop), stays), renders(stays)), "held shop, stored"},
			{approves, "delete stored, delete shop"},
		},
		"nor does a plan that lists the Namespace": {
			{installed(slices.Concat(plain(namespace, inShop), stays), renders(plain(namespace), stays)), "held stored"},
			{all(planLists(namespace.Kind), renders(stays)), "held shop, stored"},
		},
		"nor a held child's claim": {
			{installed(slices.Concat(withPolicy(api.PolicyDelete, namespace), plain(child), stays), hasInstalled("child", plain(inShop)), renders(stays)), "held shop, child"},
		},
		"a child that has lost its status may have any": {
			{installed(plain(child, settings), func(in *instance) { in.add("child").Finalizers = []string{api.FinalizerInstance} }, renders(stays)), "held child"},
			{hasInstalled("child", plain(role)), "delete child"},
		},
		"an approval covers exactly what was shown": {
			{installed(slices.Concat(plain(volume, disk), stays), renders(plain(disk), stays)), "held volume"},
			{all(approves, renders(stays)), "held disk, volume"},
		},
		"and only once": {
			{installed(plain(volume, settings), renders(stays)), "held volume"},
			{all(approves, renders(plain(volume), stays)), "update volume"},
			{all(waits(time.Minute), renders(stays)), "held volume"},
		},
		"it does not use up the prune limit": {
			{all(limit("1"), installed(plain(volume, role, settings)), renders(stays)), "delete role; held volume"},
			{edits(volume, policy(api.PolicyDelete)), "held volume"},
		},
		"a plan does not lift the prune limit": {
			{all(limit("0"), installed(plain(volume, settings)), planLists(volume.Kind), renders(stays)), "held volume"},
			{approves, "delete volume"},
		},
		"a plan's consent outlasts the wait for the rollout": {
			{installed(plain(volume, settings), planLists(volume.Kind), func(in *instance) { in.onProbation = true }, renders(stays)), ""},
			{all(planLists(), restarts, func(in *instance) { in.onProbation = false }), "delete volume"},
		},
		"but not a rollback": {
			{installed(plain(volume, settings), planLists(volume.Kind), func(in *instance) { in.onProbation = true }, renders(stays)), ""},
			{all(planLists(), func(in *instance) { in.onProbation = false }, renders(plain(volume), stays)), "update volume"},
			{renders(stays), "held volume"},
		},
		"a Secret whose new version was refused still has its random value": {
			{installed(slices.Concat(one(password, random), stays), refuses(update, password), renders(plain(password), stays)), "ApplyFailed password"},
			{renders(stays), "held password"},
		},
		"a recreation that no plan has shown": {
			{all(limit("0"), installed(one(operator, recreatable)), func(in *instance) { in.unplanned = true }, renders(one(operator, recreatable, selects("new")))), "held operator"},
			{approves, "recreate operator, create operator"},
		},
	})
}

func TestARenderThatHasBecomeEmpty(t *testing.T) {
	held := scene{installed(plain(settings, role), bySource, renders()), "held settings, role"}
	checkStories(t, map[string]story{
		"is held":                           {held, {restarts, held.then}, {approves, "delete settings, delete role"}},
		"stays held at the owner's edit":    {held, {func(in *instance) { in.bySource = false }, held.then}},
		"also what was waiting to leave":    {{installed(plain(settings), bySource, refuses(create, role), renders(plain(role))), "ApplyFailed role"}, {renders(), "held settings"}},
		"until it has anything again":       {held, {renders(plain(role)), "update role, delete settings"}},
		"but for what consents by policy":   {{installed(slices.Concat(withPolicy(api.PolicyDelete, settings), plain(role)), bySource, renders()), "delete settings; held role"}},
		"not if its owner has emptied it":   {{installed(plain(settings, role), renders()), "delete settings, delete role"}},
		"whose edit is no consent for data": {{installed(plain(settings, volume), renders()), "delete settings; held volume"}},
	})
}

func TestAContainerOfSomeoneElsesDataOutlivesItsInstance(t *testing.T) {
	theirs := object.Ref{APIVersion: volume.APIVersion, Kind: volume.Kind, Namespace: namespace.Name, Name: "theirs"}
	set := object.Ref{APIVersion: store.APIVersion, Kind: store.Kind, Namespace: namespace.Name, Name: "store"}
	deleting := func(objects []object.Rendered, then func(*instance), want string) story {
		return story{{installed(objects, then, deletes), want + "; gone"}}
	}
	checkStories(t, map[string]story{
		"a team's claim":             deleting(plain(namespace), foreign(theirs), "release shop"),
		"another instance's claim":   deleting(plain(namespace), hasInstalled("other", plain(theirs)), "release shop"),
		"a team's resource":          deleting(plain(crd), foreign(database), "release widgets.example.com"),
		"unless its policy says so":  deleting(withPolicy(api.PolicyDelete, namespace), foreign(theirs), "delete shop"),
		"not for its own claim":      deleting(plain(namespace, theirs), nothing, "delete theirs, delete shop"),
		"nor for one that it owns":   deleting(plain(namespace, set), owning(set, theirs), "delete store, delete shop"),
		"nor for a team's ConfigMap": deleting(plain(namespace), foreign(stock), "delete shop"),
	})
}

func TestValuesAreKeptWhileAClaimSurvives(t *testing.T) {
	retained := named(volume, "data-store-0")
	for name, c := range map[string]struct {
		given func(*instance)
		kept  bool
	}{
		"a StatefulSet's claim":       {installed(plain(store), foreign(retained), deletes), true},
		"of one that is gone already": {installed(plain(store), foreign(retained), loses(store), deletes), true},
		"of one that was pruned":      {installed(plain(store, settings), foreign(retained), renders(plain(settings))), true},
		"of a child's":                {installed(plain(child), hasInstalled("child", plain(store)), foreign(retained), deletes), true},
		"a child's kept claim":        {installed(plain(child), hasInstalled("child", withPolicy(api.PolicyOrphan, volume)), deletes), true},
		"claims may not be listed":    {installed(plain(store), deniesListing(volume.Kind), deletes), true},
		"the claim goes with it":      {installed(plain(store), owning(store, retained), deletes), false},
		"another set's claim":         {installed(plain(store), foreign(named(volume, "data-restore-0")), deletes), false},
		"its own claim":               {installed(plain(volume), deletes), false},
	} {
		// No crash may lose that, so it is judged after one before each request.
		for crashAt := range 8 {
			t.Run(fmt.Sprint(name, "/", crashAt), func(t *testing.T) {
				in := newInstance(t)
				in.Status.Generated = []string{"password"}
				c.given(in)
				in.crashAt = crashAt
				in.settle()
				if in.settle(); in.Status.ClaimsSurvive != c.kept || in.lists(store) {
					t.Errorf("the values are kept: %t, and %q is listed", in.Status.ClaimsSurvive, in.listed())
				}
			})
		}
	}
}

func TestASecretWithTheOnlyCopyOfAPasswordStaysWithItsClaim(t *testing.T) {
	retained, looksUp := foreign(named(volume, "data-store-0")), func(in *instance) { in.looksUp = true }
	checkStories(t, map[string]story{
		"of a StatefulSet":      {{all(looksUp, installed(plain(password, store), retained, deletes)), "release password, delete store; gone"}},
		"or a kept one":         {{all(looksUp, installed(slices.Concat(plain(password), withPolicy(api.PolicyOrphan, volume)), deletes)), "release volume, release password; gone"}},
		"not without a claim":   {{all(looksUp, installed(plain(password, store), deletes)), "delete password, delete store; gone"}},
		"nor if it is recorded": {{installed(slices.Concat(one(password, random), plain(store)), retained, deletes), "delete password, delete store; gone"}},
	})
}
