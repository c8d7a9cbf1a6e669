package passtest

import (
	"errors"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	database := object.Ref{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: home.Name, Name: "database"}
	checkStories(t, map[string]story{
		"for an immutable field": {{changing(), "recreate settings, create settings"}},
		"a StatefulSet leaves its Pods": {
			{installed(one(database, recreatable), renders(one(database, recreatable, set("spec.selector", "other")))), "recreate database (orphan), create database"},
		},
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

func TestWhatHoldsDataIsNeverRecreated(t *testing.T) {
	disk := object.Ref{APIVersion: "v1", Kind: "PersistentVolume", Name: "disk"}
	for ref, path := range map[object.Ref]string{volume: "spec.accessModes", disk: "spec.csi", crd: "spec.scope"} {
		t.Run(ref.Kind, func(t *testing.T) {
			before := one(ref, recreatable, set(path, "one"))
			changing := installed(before, renders(one(ref, recreatable, set(path, "two"))))
			story{{changing, "ApplyFailed " + ref.Name}, {renders(before), "update " + ref.Name}}.check(t)
			checkPass(t, changing, func(_ *instance, result outcome) {
				checkFailure(t, result, api.ReasonApplyFailed, "never recreated", "restore", "new name")
			})
		})
	}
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
