package live

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

func TestKindNamed(t *testing.T) {
	kind := func(group, name string, more ...string) discovered {
		plural := strings.ToLower(name) + "s"
		return discovered{ServedKind: api.ServedKind{Group: group, Version: "v1", Kind: name, Plural: plural}, names: append(more, plural, strings.ToLower(name))}
	}
	cluster := &Cluster{served: func() ([]discovered, error) {
		return []discovered{
			kind("platform.example.com", "Database", "db"), kind("a.example", "Cache"), kind("a.example.com", "Cache"), kind("a.example.com", "Instance"),
		}, nil
	}}
	const databases = "databases.platform.example.com"
	for name, want := range map[string]string{
		"Database": databases, "databases": databases, "db": databases, databases: databases,
		"databases.v1.platform.example.com": databases, "database.platform": databases,
		"tpl": "templates." + api.Group, "templateinstances." + api.Version + "." + api.Group: "templateinstances." + api.Group,
		"instance": "templateinstances." + api.Group, "instance.a.example.com": "instances.a.example.com",
		"cache": "name one in full: caches.a.example, caches.a.example.com", "caches.a.example": "caches.a.example",
		"pod": "neither", "database.plat": "neither", "databases.v2.platform.example.com": "neither",
	} {
		found, err := cluster.KindNamed(name)
		if err == nil && found.DefinitionName() != want || err != nil && (!strings.Contains(err.Error(), want) || strings.HasPrefix(want, "databases")) {
			t.Errorf("%s gave %v and %v, want %s", name, found, err, want)
		}
	}
}
