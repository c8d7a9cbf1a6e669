package kinds

import (
	"strings"
	"testing"
)

func TestTheCRDTakesEveryRevisionInUse(t *testing.T) {
	const (
		object    = "{name: a, type: object, schema: {properties: "
		dearItems = `items: {type: string, maxLength: 100, x-kubernetes-validations: [{rule: "self.matches('^a+$')"}]}`
	)
	for _, c := range []struct{ newest, older, taken, refused string }{
		{"{name: a}", "{name: b}", "{a: a}, {b: b}", "{c: c}"},
		{"{name: a, enum: [b, c]}", "{name: a, enum: [a, b]}", "{a: a}, {a: c}", "{a: d}"},
		{"{name: a, enum: [a]}", "{name: a}", "{a: b}", "{a: 1}"},
		{"{name: a, pattern: '(?i)a'}", `{name: a, pattern: '\Qb'}`, "{a: A}, {a: b}", "{a: B}, {a: ab}"},
		{"{name: a, type: integer, minimum: 2, maximum: 9}", "{name: a, type: integer, minimum: 1, maximum: 5}", "{a: 1}, {a: 9}", "{a: 0}, {a: 10}"},
		{"{name: a, type: integer}", "{name: a, type: string}", "{a: 1}, {a: a}", ""},
		{"{name: a, required: true}", "{name: a}", "{}", ""},
		{"{name: a, required: true}", "", "{}", ""},
		{"{name: a, required: true}", "{name: a, required: true, enum: [a]}", "{a: b}", "{}"},
		{"{name: a, required: true, formerNames: [b]}", "{name: b, required: true}", "{a: a}, {b: b}", "{}, {a: a, b: b}"},
		{"{name: a}, {name: b}", "{name: a, formerNames: [b]}", "{a: a, b: b}", ""},
		{"{name: a, formerNames: [b]}", "{name: a}, {name: b}", "{a: a, b: b}", ""},
		{"{name: a, disableOverride: true}", "{name: a}", "{a: a}", ""},
		{"{name: a, reference: Required}", "{name: a}", "{a: a}, {aFrom: " + source + "}", "{a: a, aFrom: " + source + "}"},
		{"{name: a, reference: Required}", "{name: a, reference: Optional}", "{aFrom: {configMapKeyRef: {name: a, key: a}, defaultValue: a}}", "{aFrom: {}}"},
		{object + "{b: {type: string}}, required: [b]}}", object + "{c: {type: string}}}}", "{a: {b: b}}, {a: {c: c}}", "{a: {d: d}}"},
		{object + "{b: {type: string, title: Source}}}}", object + "{b: {type: integer}}}}", "{a: {b: b}}, {a: {b: 1}}", ""},
		{
			object + "{b: {type: string}}, x-kubernetes-preserve-unknown-fields: true}}", "{name: a, type: object, schema: {x-kubernetes-preserve-unknown-fields: true}}",
			"{a: {b: 1}}", "{a: 1}",
		},
		{"{name: a, type: array, schema: {maxItems: 1, " + dearItems + "}}", "{name: a, type: array, schema: {maxItems: 2, " + dearItems + "}}", "{a: [a, a]}", "{a: [b]}, {a: [a, a, a]}"},
		// No object of the kind can suit the first two of the older ones.
		{"{name: a}", "{name: templet} | {name: b, type: array, schema: {items: {type: string}, uniqueItems: true}} | {name: c}", "{c: c}", "{templet: a}, {b: []}"},
	} {
		server := serve(t, defineRevisions(t, c.newest, strings.Split(c.older, " | ")...).CRD())
		for want, specs := range map[bool]string{true: c.taken, false: c.refused} {
			for _, spec := range values(t, specs) {
				if err := server.create(asMap(spec)); (err == nil) != want {
					t.Errorf("%s after %s, with %v: got %v", c.newest, c.older, spec, err)
				}
			}
		}
	}
}

func TestImmutableDuringARollout(t *testing.T) {
	const newest = "{name: a, immutable: true, value: two}"
	for _, c := range []struct{ older, before, after, refusal string }{
		{"{name: a}", "a: one", "a: two", ""},
		{"{name: a, immutable: true, value: one}", "", "a: one", ""},
		{"{name: a, immutable: true, value: one}", "a: one", "a: two", "is immutable"},
		{"{name: a, immutable: true, type: integer}", "a: 1", "a: 1", ""},
		{"{name: a, immutable: true, type: integer}", "a: 1", "a: 2", "is immutable"},
	} {
		server := serve(t, defineRevisions(t, newest, c.older).CRD())
		expectVerdict(t, c.older+", to "+c.after, server.update(mapping(t, c.before), mapping(t, c.after)), c.refusal)
	}
}
