package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	// commons holds no instance, only objects rendered from other namespaces.
	commons        = "commons"
	fallbackRegion = "nowhere"
	tokenPrefix    = "hush-"
)

var homes = []string{cluster.TrustedNamespace, "north", "south"}

type id struct{ kind, namespace, name string }

func (i id) String() string { return i.kind + " " + i.namespace + "/" + i.name }

// qualifiedKind and ref are how annotations name an instance.
func (i id) qualifiedKind() string {
	if i.kind == api.KindInstance {
		return i.kind
	}
	return i.kind + "." + resourceOf(i.kind).Group
}

func (i id) ref() string {
	return strings.TrimPrefix(i.qualifiedKind()+"/"+i.namespace+"/"+i.name, api.KindInstance+"/")
}

func sortedIDs[V any](objects map[id]V) []id {
	return slices.SortedFunc(maps.Keys(objects), func(a, b id) int { return cmp.Compare(a.String(), b.String()) })
}

// model is what has been asked of the controller.
type model struct {
	templates []*template
	instances []*instance
	sources   []*source
	// pilot is an instance that no random edit blocks, so a change of it always causes writes.
	pilot       *instance
	pilotSource *source
}

type template struct {
	name    string
	parts   []*part
	outputs []*output
	broken  bool
	// retired has the orphan parts replaced since things last settled.
	retired []part
}

// part is one document of a Template.
type part struct {
	name, kind string
	revision   int
	// optional adds a field, which must leave the live object when it is unset.
	optional bool
	dropped  bool
	// sharded repeats the document as often as the instance says.
	sharded, inCommons, orphan bool
}

type instance struct {
	namespace, name string
	template        *template
	// birth tells apart the orphans of instances that had the same name.
	birth       int
	colour      string
	shards      int
	hasFallback bool
}

// source is a ConfigMap that holds a region, or a Secret that holds a token.
type source struct {
	id
	value   string
	deleted bool
}

// child is an object that an instance renders.
type child struct {
	owner  *instance
	fields map[string]string
	orphan bool
}

func (t *template) id() id { return id{api.KindTemplate, cluster.TrustedNamespace, t.name} }
func (i *instance) id() id { return id{api.KindInstance, i.namespace, i.name} }

func (m *model) source(kind, namespace string) *source {
	return m.sources[slices.IndexFunc(m.sources, func(s *source) bool { return s.kind == kind && s.namespace == namespace })]
}

// children gives what should exist once no Template is broken and no needed source is missing.
func (m *model) children() map[id]child {
	all := map[id]child{}
	for _, owner := range m.instances {
		for _, p := range owner.template.parts {
			for _, at := range p.places(owner) {
				all[at] = child{owner: owner, fields: m.fields(owner, p), orphan: p.orphan}
			}
		}
	}
	return all
}

func (p *part) places(owner *instance) (places []id) {
	at := id{p.kind, owner.namespace, owner.name + "-" + p.name}
	if p.inCommons {
		at.namespace = commons
	}
	switch {
	case p.dropped:
		return nil
	case p.sharded:
		for shard := range owner.shards {
			places = append(places, id{at.kind, at.namespace, fmt.Sprint(at.name, "-", shard)})
		}
		return places
	case p.orphan:
		at.name = fmt.Sprint(at.name, "-", owner.birth)
	}
	return []id{at}
}

func (m *model) fields(owner *instance, p *part) map[string]string {
	fields := map[string]string{"revision": strconv.Itoa(p.revision), "colour": owner.colour}
	if p.kind == secret {
		fields["token"] = m.source(secret, owner.namespace).value
	} else if region := m.source(configMap, owner.namespace); region.deleted {
		fields["region"] = fallbackRegion
	} else {
		fields["region"] = region.value
	}
	if p.optional {
		fields["optional"] = "set"
	}
	return fields
}

// blocks reports whether some instance cannot render without a source.
func (m *model) blocks(s *source) bool {
	return s.deleted && slices.ContainsFunc(m.instances, func(i *instance) bool {
		return i != m.pilot && i.namespace == s.namespace && (s.kind == secret || !i.hasFallback)
	})
}
