package passtest

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
)

var recreatable = annotation(api.AnnotationOnImmutable, api.OnImmutableRecreate)

func TestWhenAnObjectIsRecreated(t *testing.T) {
	immutable := func(text string, changes ...change) []object.Rendered {
		return one(settings, append(changes, set("immutable", true), value(text))...)
	}
	changing := func(changes ...change) func(*instance) {
		return installed(immutable("one", recreatable), renders(immutable("two", append(changes, recreatable)...)))
	}
	conflicts := func(in *instance) {
		in.admission = func(verb, fakeapi.Write) error {
			return apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the field is immutable"))
		}
	}
	fails := func(err error, on verb) func(*instance) {
		return func(in *instance) {
			in.admission = func(v verb, _ fakeapi.Write) error {
				if v == on {
					return err
				}
				return nil
			}
		}
	}
	mutable := func(obstacles ...func(*instance)) func(*instance) {
		return installed(one(settings, recreatable), append(obstacles, renders(one(settings, recreatable, value("two"))))...)
	}
	refusesOnlyWrites := webhook(func(_ *instance, w fakeapi.Write) string {
		if w.DryRun {
			return ""
		}
		return "taken"
	})
	down := apierrors.NewInternalError(errors.New(`failed calling webhook "guard"`))
	ungranted := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(`User "templet" cannot do that`))
	checkStories(t, map[string]story{
		"for an immutable field":                  {{changing(), "recreate settings, create settings"}},
		"for a webhook's refusal":                 {{mutable(fails(denied("set in stone"), update)), "recreate settings, create settings"}},
		"not for a webhook that is down":          {{mutable(fails(down, update)), "ApplyFailed settings"}, {heals, "update settings"}},
		"not if a second try is not refused":      {{mutable(refusesOnlyWrites), "ApplyFailed settings"}},
		"not for a missing grant":                 {{mutable(fails(ungranted, update)), "ApplyFailed settings"}},
		"not if it may not be created":            {{all(changing(), fails(ungranted, create)), "ApplyFailed settings"}},
		"not while the new one's webhook is down": {{all(changing(), fails(down, create)), "ApplyFailed settings"}},
		"not if it may not be deleted, and nothing else changes": {
			{all(changing(), fails(ungranted, recreate), renders(immutable("two", recreatable), plain(operator))), "ApplyFailed settings"},
		},
		"one at a time, and before a new object can take its room": {{
			installed(routes("b=p c=q", set("immutable", true), recreatable), renders(routes("a=x b=y c=z", recreatable))),
			"recreate b, create b, recreate c, create c, create a",
		}},
		"once the old one has gone": {
			{all(changing(), edits(settings, finalized)), "recreate settings; replacing settings"},
			{finalizes, "create settings"},
		},
		"what is adopted by being recreated stays kept": {
			{
				all(func(in *instance) { in.putForeign(settings, set("immutable", true), finalized) }, renders(immutable("two", recreatable))),
				"recreate settings; replacing settings",
			},
			{finalizes, "create settings"},
			{deletes, "release settings; gone"},
		},
		"not without the annotation":        {{installed(immutable("one"), renders(immutable("two"))), "ApplyFailed settings"}},
		"not if the new one is invalid":     {{changing(invalid), "ApplyFailed settings"}},
		"not if the new one is not allowed": {{all(changing(), refuses(create, settings)), "ApplyFailed settings"}},
		"not for a conflict": {
			{installed(one(settings, recreatable), conflicts, renders(one(settings, recreatable, value("two")))), "ApplyFailed settings"},
			{heals, "update settings"},
		},
		"not if it is another instance's": {
			{all(func(in *instance) { in.add("rival").install(immutable("one", recreatable)) }, renders(immutable("two", recreatable))), "OwnershipConflict settings"},
		},
	})
}

func TestNothingHoldsBackWhatWasDeletedToBeCreatedAgain(t *testing.T) {
	version := func(text string) []object.Rendered {
		return slices.Concat(plain(operator), one(settings, set("immutable", true), value(text), recreatable, step("1")))
	}
	deleted := scene{
		installed(version("one"), comesUp(operator), (*instance).settle, edits(settings, finalized), renders(version("two"))), "recreate settings; replacing settings",
	}
	checkStories(t, map[string]story{
		"an earlier step":   {deleted, {all(breaks(operator), restarts, finalizes), "create settings"}},
		"an invalid object": {deleted, {all(renders(version("two"), one(account, invalid)), finalizes), "create settings; ApplyFailed account"}},
		"a conflict":        {deleted, {all(asTenant, foreign(account), renders(version("two"), plain(account)), finalizes), "create settings; OwnershipConflict account"}},
	})
}

func TestARecreationWaitsForItsQuotaToNoticeTheDeletion(t *testing.T) {
	countsTheOldOne := func(in *instance) {
		in.admission = func(v verb, w fakeapi.Write) error {
			if v != create || w.DryRun {
				return nil
			}
			return apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, w.Ref.Name, errors.New("exceeded quota: q, requested: a=1, used: a=1, limited: a=1"))
		}
	}
	// No crash is tried, after which the wait is reported as a failure.
	for want, given := range map[string]func(*instance){
		"recreate b; replacing b": installed(routes("b=p", set("immutable", true), recreatable), renders(routes("a=x b=y", recreatable))),
		"recreate migrate; ApplyFailed migrate; hook migrate": all(
			reaches(object.PreInstall), installed(hooks(object.PreInstall, beforeCreation, migrate)), completes(migrate), (*instance).settle,
			reaches(object.PreUpgrade), renders(hooks(object.PreUpgrade, beforeCreation, migrate)),
		),
	} {
		in := newInstance(t)
		all(given, countsTheOldOne)(in)
		if got := in.summary(in.pass()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func selects(app string) change { return set("spec.selector.matchLabels.app", app) }

// edited changes an object in a way that fixedEdition refuses.
func edited(objects []object.Rendered, changes ...change) []object.Rendered {
	u := decode(objects[0])
	keepAll := func(into *unstructured.Unstructured) { into.Object = u.Object }
	return one(objects[0].Ref, slices.Concat([]change{keepAll, recreatable, label("edition", "two")}, changes)...)
}

var fixedEdition = webhook(func(_ *instance, w fakeapi.Write) string {
	if w.Old != nil && w.Old.GetLabels()["edition"] != w.New.GetLabels()["edition"] {
		return "the edition is fixed"
	}
	return ""
})

func TestWhatHoldsDataIsRecreatedOnlyWithConsent(t *testing.T) {
	for name, holder := range holdersOfData {
		ref := holder.object[0].Ref
		if ref == store {
			// It hands over its claims.
			continue
		}
		start := all(func(in *instance) { in.looksUp = true }, installed(holder.object, holder.then), fixedEdition)
		changed := edited(holder.object)
		held, recreated := scene{all(start, renders(changed)), "held " + ref.Name}, "recreate "+ref.Name+", create "+ref.Name
		planned := func(risk string) func(*instance) {
			return all(start, renders(changed), func(in *instance) { in.consents = []string{risk + " " + ref.Kind} })
		}
		t.Run(name, func(t *testing.T) {
			story{held, {restarts, held.then}, {approves, recreated}}.check(t)
			// One holder of each sort is enough for the rest: with and without a search for claims.
			if name == "a claim" || name == "the owner of a claim" {
				checkStories(t, map[string]story{
					"a policy on the live object": {held, {edits(ref, policy(api.PolicyDelete)), recreated}},
					"a policy in the render":      {held, {renders(edited(holder.object, policy(api.PolicyDelete))), recreated}},
					"a plan that lists it":        {{planned("recreate"), recreated}},
					"a plan that lists a prune":   {{planned("delete"), held.then}},
					"a plan, if it is to be kept": {{all(planned("recreate"), edits(ref, keep)), held.then}, {approves, recreated}},
					"the change is taken back":    {held, {renders(holder.object), "update " + ref.Name}},
					"the refusal ends":            {held, {func(in *instance) { in.admission = nil }, "update " + ref.Name}},
					"other changes go on":         {held, {renders(changed, plain(account)), "create account; " + held.then}},
				})
			}
			checkPass(t, held.when, func(in *instance, _ outcome) {
				if why := in.Status.HeldPrune.Reasons[ref.Name]; !strings.Contains(why, "created again") || !strings.Contains(why, holder.why) {
					t.Errorf("it is held because %q, which lacks %q", why, holder.why)
				}
			})
		})
	}
}

func TestTheReachOfAHeldRecreation(t *testing.T) {
	changed := edited(one(volume))
	held := scene{installed(plain(volume, settings), fixedEdition, renders(changed)), "held volume"}
	inShop := object.Ref{APIVersion: "v1", Kind: volume.Kind, Namespace: namespace.Name, Name: "inner"}
	listsFail := func(in *instance) {
		in.intercept = func(request fakeapi.Request, serve func() error) error {
			if request.Verb == fakeapi.List {
				return apierrors.NewServiceUnavailable("later")
			}
			return serve()
		}
	}
	consenting := edited(one(namespace), policy(api.PolicyDelete))
	checkStories(t, map[string]story{
		"what the old object may need is pruned after it": {held, {approves, "recreate volume, create volume, delete settings"}},
		"an approval is none for its prune": {
			held, {all(approves, waits(time.Minute), refuses(create, volume)), "ApplyFailed volume"}, {renders(plain(settings)), "update settings; held volume"},
		},
		"a policy is no consent to a repair": {
			{installed(one(volume, recreatable, policy(api.PolicyDelete), label("edition", "one")), edits(volume, label("edition", "two")), fixedEdition), "held volume"},
			{approves, "recreate volume, create volume"},
		},
		"nothing is pruned while its claims are not known": {
			{installed(slices.Concat(plain(operator), one(settings, policy(api.PolicyDelete))), fixedEdition, listsFail, renders(edited(one(operator)))), "DeletionBlocked operator"},
		},
		"a recorded random value is no loss": {
			{installed(one(password, random), fixedEdition, renders(edited(one(password, random)))), "recreate password, create password"},
		},
		"a Namespace's policy does not cover a claim in it": {{installed(plain(namespace, inShop), fixedEdition, renders(consenting, plain(inShop))), "held shop"}},
		"nor a kept object":                  {{installed(plain(namespace), exists(stock, keep), fixedEdition, renders(consenting)), "held shop"}},
		"the instance's own Namespace stays": {{installed(plain(home), fixedEdition, renders(edited(one(home), policy(api.PolicyDelete)))), "ApplyFailed home"}},
	})

	// The status is stored before the server is asked again, and a crash then must not change the ID.
	for crashAt := 1; crashAt < 10; crashAt++ {
		in := newInstance(t)
		all(held.when, (*instance).settle, waits(time.Minute))(in)
		id := in.Status.HeldPrune.ID
		in.crashAt = crashAt
		if in.pass(); in.Status.HeldPrune == nil || in.Status.HeldPrune.ID != id {
			t.Errorf("a crash before request %d left the hold %v in place of %s", crashAt, in.Status.HeldPrune, id)
		}
	}
}

func TestHowAStatefulSetIsRecreated(t *testing.T) {
	templates := func(size string, names ...string) change {
		var items []any
		for _, name := range names {
			items = append(items, map[string]any{
				"metadata": map[string]any{"name": name}, "spec": map[string]any{"resources": map[string]any{"requests": map[string]any{"storage": size}}},
			})
		}
		return set("spec.volumeClaimTemplates", items)
	}
	version := func(changes ...change) []object.Rendered {
		return one(store, append([]change{recreatable, selects("one"), templates("1Gi", "data")}, changes...)...)
	}
	to := func(edit change, both ...change) func(*instance) {
		return installed(version(both...), renders(version(append(both, edit)...)))
	}
	const keepsPods, newPods, refused = "recreate store (orphan), create store", "recreate store (foreground), create store", "ApplyFailed store"
	claim := named(volume, "data-store-0")
	checkStories(t, map[string]story{
		"another size":                   {{to(templates("2Gi", "data")), keepsPods}},
		"another policy for its Pods":    {{to(set("spec.podManagementPolicy", "Parallel")), keepsPods}},
		"claims that it owns are handed": {{all(to(templates("2Gi", "data"), deletesItsClaims), owning(store, claim)), keepsPods}},
		"another selector":               {{to(selects("two")), newPods}},
		"another serviceName":            {{to(set("spec.serviceName", "two")), newPods}},
		"one more template":              {{to(templates("1Gi", "data", "logs")), newPods}},
		"a renamed template":             {{to(templates("1Gi", "other")), refused}},
		"no template":                    {{to(templates("1Gi")), refused}},
		"a claim that it still owns":     {{all(to(selects("two")), owning(store, claim)), "held store"}, {approves, newPods}},
		"another selector, after the Pods were left": {
			{all(to(templates("2Gi", "data")), edits(store, finalized)), "recreate store (orphan); replacing store"},
			{all(renders(version(selects("two"))), restarts, finalizes), refused},
			{renders(version()), "create store"},
			{renders(version(selects("two"))), newPods},
		},
		"a renamed template, after the Pods were stopped": {
			{all(to(selects("two")), edits(store, finalized)), "recreate store (foreground); replacing store"},
			{all(renders(version(templates("1Gi", "other"))), finalizes), refused},
			{renders(version(selects("three"))), "create store"},
		},
		"new Pods, where the claims would go": {
			{to(selects("two"), deletesItsClaims), refused},
			{renders(version()), "update store"},
			{renders(version(selects("two"))), newPods},
		},
	})
}

// A crash is not tried here: the old version is given up before each try of the change, which may succeed.
func TestAnObjectIsRepairedWhileItsRecreationIsHeld(t *testing.T) {
	version := func(text string) []object.Rendered {
		fixed := set("immutable", true)
		return slices.Concat(one(settings, fixed, value(text), recreatable), one(configMap("stuck"), fixed, value(text)))
	}
	in := newInstance(t)
	in.putForeign(settings)
	installed(version("one"), renders(version("two")), (*instance).settle, loses(settings))(in)
	if got, want := in.summary(in.pass()), "create settings; ApplyFailed stuck"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	if got := in.valueOf(settings); got != "one" {
		t.Errorf("the held object has %q", got)
	}
}

func TestTheOldVersionGoesWithItsEntry(t *testing.T) {
	in := newInstance(t)
	in.putForeign(settings, set("immutable", true), finalized)
	in.install(one(settings, recreatable, value("two")))
	if stored := len(in.records.oldVersions); stored != 1 {
		t.Fatalf("%d old versions are stored during the recreation", stored)
	}
	in.install()
	if stored := len(in.records.oldVersions); stored != 0 || in.listed() != "" {
		t.Errorf("%d old versions are stored beside the inventory %q", stored, in.listed())
	}
}
