package faults

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/api"
)

const (
	vaults      = "vaults"
	tampered    = "tampered"
	valueLength = 24
)

// vault models passwords. Three objects hold a generated value and a drawn one, and neither ever changes.
type vault struct {
	*run
	instance, template id
	holders            []id
	edition            int
	// anchor is left intact until it has shown the values.
	anchor id
	// generated and drawn are empty until the objects have shown them.
	generated, drawn string
}

func newVault(r *run, name string) *vault {
	v := &vault{run: r, instance: id{api.KindInstance, vaults, name}}
	v.template = templateOf(v.instance, name)
	text := fmt.Sprintf("{{ $drawn := randAlphaNum %d }}\n", valueLength)
	for i, kind := range []string{secret, secret, configMap} {
		at, block := id{kind, vaults, fmt.Sprint(name, "-", i)}, "data"
		if kind == secret {
			block = "stringData"
		}
		v.holders = append(v.holders, at)
		text += document(kind, at.name, block+`:
  edition: {{ quote .parameters.edition }}
  generated: {{ quote .parameters.password }}
  drawn: "`+v.prefix(at)+`{{ $drawn }}"`)
	}
	r.put(v.template, fields{"spec": api.TemplateSpec{
		GoTemplate: text, Sync: api.Sync{Mode: api.SyncRevert},
		Parameters: []api.ParameterDefinition{{Name: "edition", Required: true}, {Name: "password", Generate: &api.Generate{Length: valueLength}}},
	}})
	v.anchor = v.holders[0]
	v.changeInputs()
	return v
}

// prefix makes one object hold the drawn value inside a longer text.
func (v *vault) prefix(holder id) string {
	if holder.kind == configMap {
		return "user=app password="
	}
	return ""
}

func (v *vault) store() id { return id{secret, vaults, v.instance.name + "-templet-generated"} }

func (v *vault) changeInputs() {
	v.edition = v.serial()
	v.put(v.instance, instanceOf(v.template, fields{"edition": strconv.Itoa(v.edition)}))
}

func (v *vault) move() {
	at := pick(v.run, v.holders)
	if v.drawn == "" && at == v.anchor {
		at = v.holders[1]
	}
	switch v.random.IntN(4) {
	case 0:
		v.moved(v.instance, "change the inputs")
		v.changeInputs()
	case 1:
		v.moved(at, "delete a holder")
		v.remove(at)
	default:
		key := pick(v.run, []string{"edition", "generated", "drawn"})
		v.moved(at, "overwrite the field "+key)
		v.patch(at, content(at.kind, key, tampered))
	}
}

// values gives what every holder must have. One that is not known yet is the anchor's.
func (v *vault) values(a *audit) (generated, drawn string) {
	generated, drawn = v.generated, v.drawn
	if anchor := a.get(v.anchor); anchor != nil {
		held := renderedFields(anchor)
		if generated == "" {
			generated = held["generated"]
		}
		if drawn == "" {
			drawn = strings.TrimPrefix(held["drawn"], v.prefix(v.anchor))
		}
	}
	return generated, drawn
}

func (v *vault) check(a *audit) {
	a.expectTemplate(v.template)
	a.expectInstance(v.instance, api.PhaseReady)
	generated, drawn := v.values(a)
	if len(generated) != valueLength || len(drawn) != valueLength {
		a.report(v.anchor, "holds the generated value %q and the drawn one %q", generated, drawn)
	}
	for _, at := range v.holders {
		a.expectChild(at, v.instance, map[string]string{"edition": strconv.Itoa(v.edition), "generated": generated, "drawn": v.prefix(at) + drawn})
	}
	if store := a.expect(v.store()); store != nil && renderedFields(store)["password"] != generated {
		a.report(v.store(), "holds %v, want %q", renderedFields(store), generated)
	}
}

func (v *vault) agree(a *audit) {
	v.generated, v.drawn = v.values(a)
	a.protect(v.store())
	a.protect(v.holders...)
}

func (v *vault) judge(w write) error {
	if !slices.Contains(v.holders, w.at) {
		return nil
	}
	// A write of the marks alone leaves an outside edit in place.
	held := renderedFields(w.object)
	if got := held["generated"]; v.generated != "" && got != v.generated && got != tampered {
		return fmt.Errorf("the generated value changed from %q to %q", v.generated, got)
	}
	if got := strings.TrimPrefix(held["drawn"], v.prefix(w.at)); v.drawn != "" && got != v.drawn && got != tampered {
		return fmt.Errorf("the drawn value changed from %q to %q", v.drawn, got)
	}
	return nil
}

func (v *vault) end() {
	v.remove(v.instance)
	v.remove(v.template)
}
