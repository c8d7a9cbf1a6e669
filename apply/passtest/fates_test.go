package passtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// prunesAll comes with consent for what holds data.
var prunesAll = all(planLists(volume.Kind, namespace.Kind, crd.Kind), renders())

// departures are the ways in which all objects leave an instance.
var departures = map[string]func(*instance){"prune": prunesAll, "delete": deletes, "orphan": orphans}

func TestTheFateOfAnObject(t *testing.T) {
	none := policy("")
	policies := map[string]struct {
		rendered, edited change
		// These are the fates of an object that the instance has created, and of one that it has adopted.
		created, adopted verb
	}{
		"no policy":                {none, none, remove, release},
		"Delete":                   {policy(api.PolicyDelete), none, remove, remove},
		"Orphan":                   {policy(api.PolicyOrphan), none, release, release},
		"Helm's keep":              {keep, none, release, release},
		"Helm's keep, in capitals": {annotation(helmPolicy, " Keep "), none, release, release},
		"Delete and keep":          {policy(api.PolicyDelete), keep, release, release},
		"Orphan, added later":      {none, policy(api.PolicyOrphan), release, release},
		"a misspelled policy":      {none, policy("delete"), release, release},
		"Orphan as a label":        {none, label(api.AnnotationDeletionPolicy, api.PolicyOrphan), release, release},
	}
	for name, p := range policies {
		for _, ref := range []object.Ref{settings, password, volume, operator, gadget, namespace, crd} {
			for how, depart := range departures {
				for adopted, fate := range map[bool]verb{false: p.created, true: p.adopted} {
					if how == "orphan" {
						fate = release
					}
					t.Run(fmt.Sprintf("%s/%s/%s/adopted=%t", name, ref.Kind, how, adopted), func(t *testing.T) {
						checkFate(t, ref, fate, func(in *instance) {
							if adopted {
								in.putForeign(ref)
							}
							in.install(one(ref, p.rendered))
							in.edit(ref, p.edited)
							depart(in)
						})
					})
				}
			}
		}
	}
}

func TestAChartsCRDsAreNeverDeleted(t *testing.T) {
	for how, depart := range departures {
		t.Run(how, func(t *testing.T) {
			objects := withPolicy(api.PolicyDelete, crd)
			objects[0].FromChartCRDs = true
			checkFate(t, crd, release, installed(objects, depart))
		})
	}
}

func checkFate(t *testing.T, ref object.Ref, fate verb, given func(*instance)) {
	t.Helper()
	checkPass(t, given, func(in *instance, _ outcome) {
		if want := fmt.Sprint(fate, " ", ref.Name); in.wrote() != want || in.listed() != "" {
			t.Fatalf("wrote %q and listed %q; want %q and nothing", in.wrote(), in.listed(), want)
		}
		if live := in.Get(ref); (live == nil) != (fate == remove) || live != nil && !isUnmarked(live) {
			t.Errorf("what is left is %v", live)
		}
	})
}

// isUnmarked reports whether an object has nothing of its instance but the note that it was released.
func isUnmarked(live *unstructured.Unstructured) bool {
	keys := slices.Concat(slices.Collect(maps.Keys(live.GetLabels())), slices.Collect(maps.Keys(live.GetAnnotations())))
	others := slices.DeleteFunc(keys, func(key string) bool { return key == api.AnnotationDeletionPolicy || key == helmPolicy })
	return slices.Equal(others, []string{object.AnnotationReleasedFrom}) && object.OwnedFields(live.GetManagedFields()) == ""
}

func TestAnOrphaningInstance(t *testing.T) {
	deletionPolicy := func(name string) func(*instance) { return func(in *instance) { in.Spec.DeletionPolicy = name } }
	checkStories(t, map[string]story{
		"still prunes, and can change its mind": {
			{all(deletionPolicy(api.PolicyOrphan), installed(plain(settings, password)), renders(plain(password))), "delete settings"},
			{all(deletionPolicy(api.PolicyDelete), deletes), "delete password; gone"},
		},
		"waits for no finalizer": {
			{installed(plain(namespace, crd, operator, widget), orphans), "release shop, release widgets.example.com, release operator, release widget; gone"},
		},
	})
}

// holder is a Namespace or a CRD, with one object that its deletion would take along.
type holder struct{ ref, content object.Ref }

// eachHolder runs the stories for both. Their summaries say HOLDER for its name.
func eachHolder(t *testing.T, stories func(holder) map[string]story) {
	data := object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: namespace.Name, Name: "data"}
	custom := object.Ref{APIVersion: widget.APIVersion, Kind: widget.Kind, Namespace: home.Name, Name: "data"}
	for _, h := range []holder{{namespace, data}, {crd, custom}} {
		t.Run(h.ref.Kind, func(t *testing.T) {
			named := stories(h)
			for _, s := range named {
				for i := range s {
					s[i].then = strings.ReplaceAll(s[i].then, "HOLDER", h.ref.Name)
				}
			}
			checkStories(t, named)
		})
	}
}

// own renders the holder with the policy that is least likely to keep it.
func (h holder) own() []object.Rendered { return withPolicy(api.PolicyDelete, h.ref) }

func unfinalized(u *unstructured.Unstructured) { u.SetFinalizers(nil) }

func TestAHolderIsReleasedWhoeverKeepsAnObjectInIt(t *testing.T) {
	eachHolder(t, func(h holder) map[string]story {
		dropped := func(changes ...change) func(*instance) {
			return func(in *instance) {
				in.install(h.own(), one(h.content, changes...))
				in.install(h.own())
			}
		}
		orphaning := func(in *instance) *instance {
			other := in.add("other")
			other.Spec.DeletionPolicy = api.PolicyOrphan
			other.install(plain(h.content))
			return other
		}
		stories := map[string]story{}
		for who, keeps := range map[string]func(*instance){
			"its own orphan, pruned earlier":   dropped(policy(api.PolicyOrphan)),
			"kept by Helm's policy and pruned": dropped(keep),
			"released, and now without policy": all(dropped(policy(api.PolicyOrphan)), edits(h.content, dropPolicy)),
			"another instance's orphan":        func(in *instance) { in.add("other").install(withPolicy(api.PolicyOrphan, h.content)) },
			"of an orphaning instance":         func(in *instance) { orphaning(in) },
			"released by another instance":     func(in *instance) { all(deletes, (*instance).settle)(orphaning(in)) },
			"let go by an older release":       func(in *instance) { in.putForeign(h.content, keep) },
			"adopted by another instance": func(in *instance) {
				in.putForeign(h.content)
				in.add("other").install(plain(h.content))
			},
		} {
			stories[who+"/delete"] = story{{installed(h.own(), keeps, deletes), "release HOLDER; gone"}}
			stories[who+"/prune"] = story{{installed(h.own(), keeps, renders()), "release HOLDER"}}
		}
		stories["its own orphan"] = story{{installed(slices.Concat(h.own(), withPolicy(api.PolicyOrphan, h.content)), deletes), "release HOLDER, release data; gone"}}
		stories["an object that is still rendered"] = story{{installed(slices.Concat(h.own(), plain(h.content)), renders(plain(h.content))), "release HOLDER"}}
		return stories
	})
}

func dropPolicy(u *unstructured.Unstructured) {
	unstructured.RemoveNestedField(u.Object, "metadata", "annotations", api.AnnotationDeletionPolicy)
}

func TestAHolderOfNothingKeptIsDeleted(t *testing.T) {
	eachHolder(t, func(h holder) map[string]story {
		released := scene{installed(slices.Concat(h.own(), one(h.content, policy(api.PolicyOrphan), unfinalized)), renders(h.own())), "release data"}
		const deleted = "delete HOLDER; gone"
		return map[string]story{
			"the kept object is gone":           {released, {all(loses(h.content), deletes), deleted}},
			"the kept object is being deleted":  {released, {all(edits(h.content, finalized), loses(h.content), deletes), deleted}},
			"a plain one has taken its place":   {released, {all(func(in *instance) { in.putForeign(h.content) }, deletes), deleted}},
			"another instance's is not kept":    {{installed(h.own(), func(in *instance) { in.add("other").install(plain(h.content)) }, deletes), deleted}},
			"but not before it can be searched": {{installed(h.own(), refuses(inspect, h.ref), deletes), "DeletionBlocked HOLDER"}, {heals, deleted}},
		}
	})
}

func TestAHolderSurvivesADeletionOfSeveralAttempts(t *testing.T) {
	eachHolder(t, func(h holder) map[string]story {
		// The sibling is in the holder too, so the holder's fate is still open when the orphan has been released.
		sibling := named(h.content, "sibling")
		deleting := func(v verb, ref object.Ref) func(*instance) {
			return installed(slices.Concat(h.own(), withPolicy(api.PolicyOrphan, h.content), one(sibling, unfinalized)), refuses(v, ref), deletes)
		}
		return map[string]story{
			"a sibling's delete": {
				{deleting(remove, sibling), "release HOLDER, release data; DisposalFailed sibling"},
				{heals, "delete sibling; gone"},
			},
			"the orphan's release": {
				{deleting(release, h.content), "release HOLDER, delete sibling; DisposalFailed data"},
				{heals, "release data; gone"},
			},
			"the holder's release": {
				{deleting(release, h.ref), "release data, delete sibling; DisposalFailed HOLDER"},
				{heals, "release HOLDER; gone"},
			},
		}
	})
}

func TestWhatOutlivesACustomResource(t *testing.T) {
	service := object.Ref{APIVersion: "v1", Kind: "Service", Namespace: home.Name, Name: "service"}
	resource := object.Ref{APIVersion: widget.APIVersion, Kind: widget.Kind, Namespace: home.Name, Name: "widget"}
	stories := map[string]story{}
	for how, c := range map[string]struct {
		depart func(*instance)
		end    string
	}{"prune": {prunesAll, ""}, "delete": {deletes, "; gone"}} {
		stories[how+"/the operator and all that it needs"] = story{
			{installed(plain(namespace, crd, account, role, password, service, operator, resource), c.depart), "delete widget; going widget"},
			{waits(timeout - time.Second), "going widget"},
			{finalizes, "delete password, delete service, delete operator, delete account, delete role, delete shop, delete widgets.example.com" + c.end},
		}
		stories[how+"/but not past the timeout"] = story{
			{installed(plain(operator, resource), c.depart), "delete widget; going widget"},
			{waits(timeout), "delete operator" + c.end},
		}
		stories[how+"/the operator, while the delete is refused"] = story{
			{installed(plain(operator, gadget), refuses(remove, gadget), c.depart), "DisposalFailed gadget"},
			{nothing, "DisposalFailed gadget"},
			{heals, "delete gadget, delete operator" + c.end},
		}
		stories[how+"/nothing, when no operator leaves"] = story{
			{installed(plain(resource, password, service, volume), c.depart), "delete widget, delete volume, delete password, delete service" + c.end},
		}
		stories[how+"/nothing, when the operator is kept"] = story{
			{installed(slices.Concat(plain(resource, password), withPolicy(api.PolicyOrphan, operator)), c.depart), "release operator, delete widget, delete password" + c.end},
		}
	}
	checkStories(t, stories)
}
