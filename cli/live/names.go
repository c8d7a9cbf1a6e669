package live

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/object"
)

// namedKinds is how many a message names.
const namedKinds = 5

// ErrNoSuchKind is for a name that no kind of templet's has.
var ErrNoSuchKind = errors.New("is neither template (tpl), templateinstance (tpli) nor one that a Template is served as")

// ownKinds answer to their names before any served kind does.
var ownKinds = []discovered{
	{
		ServedKind: api.ServedKind{Group: api.Group, Version: api.Version, Kind: api.KindTemplate, Plural: api.ResourceTemplates},
		names:      []string{"tpl", "template", api.ResourceTemplates},
	},
	{
		ServedKind: api.ServedKind{Group: api.Group, Version: api.Version, Kind: api.KindInstance, Plural: api.ResourceInstances},
		names:      []string{"tpli", "instance", "instances", "templateinstance", api.ResourceInstances},
	},
}

// answersTo takes NAME, NAME.GROUP or NAME.VERSION.GROUP, and as kubectl does, the first labels of a group for all of it.
func (d discovered) answersTo(name string) bool {
	plain, group, _ := strings.Cut(strings.ToLower(name), ".")
	return slices.Contains(d.names, plain) &&
		(group == "" || strings.HasPrefix(d.Group+".", group+".") || strings.HasPrefix(d.Version+"."+d.Group+".", group+"."))
}

// KindNamed takes any of kubectl's names for Template, TemplateInstance or a kind that a Template is served as.
func (c *Cluster) KindNamed(name string) (api.ServedKind, error) {
	if at := slices.IndexFunc(ownKinds, func(kind discovered) bool { return kind.answersTo(name) }); at >= 0 {
		return ownKinds[at].ServedKind, nil
	}
	served, err := c.served()
	if err != nil {
		return api.ServedKind{}, err
	}
	matches := slices.DeleteFunc(slices.Clone(served), func(kind discovered) bool { return !kind.answersTo(name) })
	if at := slices.IndexFunc(matches, func(kind discovered) bool { return strings.HasSuffix(strings.ToLower(name), "."+kind.Group) }); at >= 0 {
		return matches[at].ServedKind, nil
	}
	switch {
	case len(matches) == 1:
		return matches[0].ServedKind, nil
	case len(matches) > 1:
		return api.ServedKind{}, fmt.Errorf("%q could be several kinds, so name one in full: %s", name, fullNames(matches))
	case len(served) == 0:
		return api.ServedKind{}, fmt.Errorf("the kind %q %w", name, ErrNoSuchKind)
	}
	return api.ServedKind{}, fmt.Errorf("the kind %q %w (%s)", name, ErrNoSuchKind, fullNames(served))
}

func fullNames(kinds []discovered) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = kind.DefinitionName()
	}
	return firstfew.Joined(names, namedKinds)
}

// Name reads KIND/NAME or KIND NAME, where KIND is one that KindNamed takes.
func (c *Cluster) Name(args []string) (object.Ref, error) {
	kindName, name, _ := strings.Cut(strings.Join(args, "/"), "/")
	if name == "" || strings.Contains(name, "/") {
		return object.Ref{}, fmt.Errorf("%q is not KIND/NAME, such as tpl/web or tpli/shop; give a namespace with -n", strings.Join(args, " "))
	}
	kind, err := c.KindNamed(kindName)
	if err != nil {
		return object.Ref{}, err
	}
	return RefIn(kind, object.Key{Namespace: c.Namespace, Name: name}), nil
}

// RefIn names an object of a kind.
func RefIn(kind api.ServedKind, key object.Key) object.Ref {
	return object.Ref{APIVersion: kind.GVK().GroupVersion().String(), Kind: kind.Kind, Namespace: key.Namespace, Name: key.Name}
}

// IsTemplate tells a Template from an instance.
func IsTemplate(ref object.Ref) bool { return ref.ID().Is(api.Group, api.KindTemplate) }

// Label names an instance in a message, such as "Database shop/orders".
func Label(key object.Key) string {
	if key.Kind == "" {
		return Own(api.KindInstance, key).String()
	}
	return object.Ref{Kind: schema.ParseGroupKind(key.Kind).Kind, Namespace: key.Namespace, Name: key.Name}.String()
}

// Argument names an instance on a command line, so that no other kind can be meant.
func Argument(key object.Key) string {
	if key.Kind == "" {
		return "tpli/" + key.Name
	}
	return strings.ToLower(key.Kind) + "/" + key.Name
}
