package compat

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func (r rig) sameObjects(before, after objects) {
	r.Helper()
	names := slices.Sorted(maps.Keys(before))
	if now := slices.Sorted(maps.Keys(after)); len(names) == 0 || !slices.Equal(names, now) {
		r.Fatalf("the inventories held %q, and now hold %q", names, now)
	}
	for _, name := range names {
		if was, is := before[name], after[name]; was.GetResourceVersion() != is.GetResourceVersion() {
			r.Errorf("%s changed from\n%v\nto\n%v", name, was.Object, is.Object)
		}
	}
}

// wholeInstances lets a later build add to an instance, but not drop or change what was there.
func (r rig) wholeInstances(before, after objects) {
	for name, was := range before {
		if after[name] == nil {
			r.Errorf("%s is gone", name)
		} else if err := missing(facts("", was.Object), facts("", after[name].Object)); err != nil {
			r.Errorf("%s: %v", name, err)
		}
	}
}

// mayChange is bookkeeping, wording, and the digests that later builds may extend.
var mayChange = regexp.MustCompile(`^\.metadata\.(resourceVersion|managedFields)$|^\.status\.(conditions\[.*\]\.message|renderedResources\[.*\]\.digest)$`)

// facts flattens a value to "path=value". List items go by what names them, so that others can come between.
func facts(path string, value any) (all []string) {
	if mayChange.MatchString(path) {
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			all = append(all, facts(path+"."+key, member)...)
		}
	case []any:
		for _, item := range value {
			fields, _ := item.(map[string]any)
			id := ""
			for _, key := range []string{"type", "kind", "name"} {
				if text, ok := fields[key].(string); ok {
					id += "/" + text
				}
			}
			all = append(all, facts(path+"["+id+"]", item)...)
		}
	default:
		all = []string{fmt.Sprintf("%s=%v", path, value)}
	}
	return all
}

// recorded are the instances whose Templates use random values, lookup or a chart. No release so far kept a
// recording for them, so the first pass after an upgrade makes one from the live objects.
var recorded = []string{
	"shop/annotated", "shop/chart", "shop/hashed", "shop/hooks", "shop/htpasswd", "shop/lookup", "shop/named",
	"shop/random", "shop/shared", "shop/signed", "shop/single", "shop/traceless", "platform/gears",
}

func (r rig) awaitRecordings(instances objects) {
	r.eventually(func() error {
		var lacking []string
		for _, name := range recorded {
			if instance := api.KindInstance + " " + name; instances[instance] != nil {
				if recording, _, _ := unstructured.NestedFieldNoCopy(r.get(instance).Object, "status", "recording"); recording == nil {
					lacking = append(lacking, name)
				}
			}
		}
		if len(lacking) > 0 {
			return fmt.Errorf("%q have no status.recording", lacking)
		}
		return nil
	})
}

var workloadPath = regexp.MustCompile(`/namespaces/(` + tenant + `|` + cluster.TrustedNamespace + `)/([^/]+)(?:/([^/]+)(/status)?)?`)

// fewWrites allows each instance one status write. A recorded one gets a second, and its Secret of generated values.
// In the workload's namespaces only Events, Templates and their revisions may get more.
func (r rig) fewWrites(requests []cluster.Request) {
	if len(requests) == 0 {
		r.Fatal("the controller did not go through the proxy")
	}
	statusWrites := map[string]int{}
	for _, request := range writes(requests) {
		match := workloadPath.FindStringSubmatch(request.Path)
		if match == nil {
			continue
		}
		resource, name, isStatus := match[2], match[1]+"/"+match[3], match[4] != ""
		owner, isGenerated := strings.CutSuffix(name, "-templet-generated")
		// The path of a POST has no name. A rendered Secret exists already, so it cannot be one of those.
		storesRecording := resource == "secrets" && (request.Method == http.MethodPost || isGenerated && slices.Contains(recorded, owner))
		switch {
		case resource == "events", resource == api.ResourceTemplates, storesRecording:
		case resource == api.ResourceInstances && request.Method == http.MethodPatch:
			// It gets the entry in managedFields that shows an orphaning delete.
		case resource == "controllerrevisions" && request.Method == http.MethodPatch:
			// It loses its ownerReference.
		case resource == api.ResourceInstances && isStatus:
			statusWrites[name]++
		default:
			r.Errorf("the upgrade made the request %+v", request)
		}
	}
	for name, count := range statusWrites {
		allowed := 1
		if slices.Contains(recorded, name) {
			allowed = 2
		}
		if count > allowed {
			r.Errorf("the upgrade wrote the status of %s %d times, want at most %d", name, count, allowed)
		}
	}
}
