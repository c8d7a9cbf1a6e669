package compat

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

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

var workloadPath = regexp.MustCompile(`/namespaces/(?:` + tenant + `|` + cluster.TrustedNamespace + `)/([^/]+)(?:/[^/]+(/status)?)?`)

// fewWrites allows each instance one status write. In the workload's namespaces only Events and Templates may get more.
func (r rig) fewWrites(requests []cluster.Request) {
	if len(requests) == 0 {
		r.Fatal("the controller did not go through the proxy")
	}
	written := map[string]bool{}
	for _, request := range writes(requests) {
		match := workloadPath.FindStringSubmatch(request.Path)
		switch {
		case match == nil || match[1] == "events" || match[1] == api.ResourceTemplates:
		case match[1] != api.ResourceInstances || match[2] == "":
			r.Errorf("the upgrade made the request %+v", request)
		case written[request.Path]:
			r.Errorf("the upgrade wrote %s more than once", request.Path)
		}
		written[request.Path] = true
	}
}
