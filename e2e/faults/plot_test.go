package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

const (
	plotPrefix = "plot"
	// Each plot's CRD defines a kind of its own in this group.
	cropGroup = "crops.example.com"
)

// enclosure is what holds a plot's objects.
type enclosure string

const (
	inNamespace enclosure = "a Namespace"
	inCRD       enclosure = "a CRD"
	inChartCRD  enclosure = "a chart's CRD"
)

// keeper is the reason why a container must outlive its render.
type keeper string

const (
	nobody         keeper = "nothing to keep"
	releasedFirst  keeper = "an orphan that was released before"
	releasedWithIt keeper = "an orphan that leaves with it"
	stranger       keeper = "someone else's object"
)

// plot is an instance that renders a container with objects in it, and then stops doing so.
type plot struct {
	enclosure enclosure
	keeper    keeper

	instance, template id
	// plain is never kept, and precious is the keeper's.
	container, plain, precious id
	// disturbed is set after the move between planting and clearing.
	disturbed, cleared, instanceDeleted bool
	// awaitsConsent is set between a clearing by an edit and its approval.
	awaitsConsent bool
}

func newPlot(in enclosure, kept keeper, number int) plot {
	name := fmt.Sprint(plotPrefix, number)
	p := plot{enclosure: in, keeper: kept, instance: id{api.KindInstance, estates, name}, container: id{namespaceKind, "", name}}
	p.template = templateOf(p.instance, name)
	kind, namespace := configMap, name
	if in != inNamespace {
		kind, namespace = fmt.Sprint("Crop", number), estates
		p.container = id{crd, "", resourceOf(kind).GroupResource().String()}
	}
	p.plain, p.precious = id{kind, namespace, "plain"}, id{kind, namespace, "precious"}
	return p
}

func (p plot) rendered() []id {
	switch {
	case p.cleared:
		return nil
	case p.keeper == releasedWithIt || p.keeper == releasedFirst && !p.disturbed:
		return []id{p.container, p.plain, p.precious}
	}
	return []id{p.container, p.plain}
}

// held gives the objects that await consent. Only a look into a container shows what others keep there, and that comes after the consent.
func (p plot) held() []id {
	switch {
	case !p.awaitsConsent:
		return nil
	case p.keeper == releasedWithIt:
		return []id{p.plain}
	}
	return []id{p.container, p.plain}
}

// released gives the objects that have left the render and must stay.
func (p plot) released() (objects []id) {
	if p.cleared && p.keeper != nobody {
		objects = append(objects, p.container)
	}
	if p.keeper == releasedFirst && p.disturbed || p.keeper == releasedWithIt && p.cleared {
		objects = append(objects, p.precious)
	}
	return objects
}

func (p plot) spec(t *testing.T) api.TemplateSpec {
	spec := api.TemplateSpec{Sync: api.Sync{Mode: api.SyncRevert}}
	if p.enclosure == inChartCRD {
		spec.Helm = &api.Helm{Chart: publishChart(t, map[string]string{"crds/crd.yaml": p.text(p.container), "templates/plain.yaml": p.text(p.plain)})}
		return spec
	}
	// A Template needs some text, even when it renders nothing.
	spec.GoTemplate = "# A plot.\n"
	for _, at := range p.rendered() {
		spec.GoTemplate += p.text(at)
	}
	return spec
}

func (p plot) text(of id) string {
	switch of.kind {
	case namespaceKind:
		return document(of.kind, of.name, "")
	case crd:
		plural, _, _ := strings.Cut(of.name, ".")
		return document(of.kind, of.name, fmt.Sprintf(`spec:
  group: %s
  scope: Namespaced
  names: {kind: %s, plural: %s}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true} } }`,
			cropGroup, p.plain.kind, plural))
	}
	metadata := of.name + ", namespace: " + of.namespace
	if of == p.precious {
		metadata += fmt.Sprintf(", annotations: {%s: %s}", api.AnnotationDeletionPolicy, api.PolicyOrphan)
	}
	return document(of.kind, metadata, contentKey(of.kind)+": {owner: plot}")
}
