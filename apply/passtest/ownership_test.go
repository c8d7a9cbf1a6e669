package passtest

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
)

func asTenant(in *instance) { in.tenant = true }

func exists(ref object.Ref, changes ...change) func(*instance) {
	return func(in *instance) {
		in.putForeign(ref, changes...)
		in.catchUp()
	}
}

func stampedFor(instance string) change { return annotation(api.AnnotationInstanceRef, instance) }

// copies has someone make an object with the labels of the instance's, and perhaps its annotations.
func copies(from, to object.Ref, annotations bool) func(*instance) {
	return func(in *instance) {
		original := in.Get(from)
		exists(to, func(u *unstructured.Unstructured) {
			if u.SetLabels(original.GetLabels()); annotations {
				u.SetAnnotations(original.GetAnnotations())
			}
		})(in)
	}
}

func TestWhoseAnObjectIs(t *testing.T) {
	stale, fresh := configMap("stale"), configMap("fresh")
	rival := func(in *instance) *instance { return in.instances[object.Key{Namespace: home.Name, Name: "rival"}] }
	rivalHasIt := all(func(in *instance) { in.add("rival").install(plain(settings)) }, renders(one(settings, value("ours"))))
	checkStories(t, map[string]story{
		"a tenant adopts only what is stamped for it": {
			{all(asTenant, exists(settings), renders(plain(settings, stale))), "OwnershipConflict settings"},
			{renders(plain(settings, fresh)), "OwnershipConflict settings"},
			{edits(settings, stampedFor("home/app")), "update settings, create fresh"},
			{deletes, "delete fresh, delete settings; gone"},
		},
		"nobody adopts what is stamped for another": {
			{all(exists(settings, stampedFor("home/other")), renders(plain(settings))), "OwnershipConflict settings"},
			{deletes, "gone"},
		},
		"an adopted object stays adopted when it changes": {
			{all(exists(settings), renders(one(settings, value("one")))), "update settings"},
			{renders(one(settings, value("two"))), "update settings"},
			{deletes, "release settings; gone"},
		},
		"another instance's is left alone": {
			{rivalHasIt, "OwnershipConflict settings"},
			{deletes, "gone"},
		},
		"until that one has gone": {
			{rivalHasIt, "OwnershipConflict settings"},
			{func(in *instance) { all(deletes, (*instance).settle)(rival(in)) }, "create settings"},
		},
		"a copy with the marks is not deleted": {
			{installed(plain(settings), copies(settings, configMap("copy"), true), deletes), "delete settings; gone"},
		},
		"nor is a replacement with the labels": {
			{installed(plain(settings), copies(settings, settings, false), deletes), "gone"},
		},
		"nor is a replacement with all the marks": {
			{installed(plain(settings), copies(settings, settings, true), deletes), "gone"},
		},
	})
}

func TestAConflictSaysWhatToDo(t *testing.T) {
	for name, c := range map[string]struct {
		given func(*instance)
		parts []string
	}{
		"a tenant": {all(asTenant, exists(settings), renders(plain(settings))), []string{api.AnnotationInstanceRef + "=home/app", "--trusted-namespaces"}},
		"a rival": {func(in *instance) {
			in.add("rival").install(plain(settings))
			in.want(plain(settings))
		}, []string{"belongs to instance home/rival"}},
		"a hook": {all(exists(settings), reaches(object.PreInstall), renders(hooks(object.PreInstall, beforeCreation, settings))), []string{"a hook would replace it"}},
	} {
		t.Run(name, func(t *testing.T) {
			checkPass(t, c.given, func(_ *instance, result outcome) { checkFailure(t, result, api.ReasonOwnershipConflict, c.parts...) })
		})
	}
}

// beforeTheFirst has something happen between the plan and the first request of a verb. No cache sees it.
func beforeTheFirst(v fakeapi.Verb, happens func(*instance)) func(*instance) {
	return func(in *instance) {
		in.intercept = func(request fakeapi.Request, serve func() error) error {
			if request.Verb == v {
				in.intercept = nil
				happens(in)
			}
			return serve()
		}
	}
}

func TestAWriteMissesAnObjectThatWasJustReplaced(t *testing.T) {
	uncached := edits(settings, loseLabel)
	for name, c := range map[string]struct {
		given func(*instance)
		verb  fakeapi.Verb
	}{
		"a create":              {renders(plain(settings)), fakeapi.Apply},
		"an update":             {installed(plain(settings), renders(one(settings, value("two")))), fakeapi.Apply},
		"a repair after a read": {installed(plain(settings), uncached), fakeapi.Apply},
		"a delete":              {installed(plain(settings), deletes), fakeapi.Delete},
		"a delete after a read": {installed(plain(settings), uncached, deletes), fakeapi.Delete},
		"a release":             {installed(plain(settings), orphans), fakeapi.Patch},
		"a mark":                {installed(plain(settings), func(in *instance) { in.restore(true) }), fakeapi.Patch},
		"a recreate": {
			installed(one(settings, set("immutable", true)), renders(one(settings, set("immutable", true), value("two"), recreatable))), fakeapi.Delete,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var replacement *unstructured.Unstructured
			in := newInstance(t)
			all(asTenant, c.given, beforeTheFirst(c.verb, func(in *instance) {
				in.putForeign(settings)
				replacement = in.Get(settings)
			}))(in)
			if in.pass(); replacement == nil || in.Get(settings) != replacement {
				t.Errorf("after %q, the replacement %v is %v", in.wrote(), replacement, in.Get(settings))
			}
		})
	}
}
