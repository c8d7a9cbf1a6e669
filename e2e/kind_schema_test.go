package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func TestEachRefusalOfAKindNamesItsFieldAndCause(t *testing.T) {
	s := parallel(t)
	s.offer(asDatabase+`, parameters: [
		{name: sign, enum: ["<", "&"]},
		{name: user, pattern: "[a-z]+", formerNames: [login], reference: Optional},
		{name: cores, type: number, minimum: 0.5},
		{name: ratio, type: number, enum: ["1", "0.0000001"]},
		{name: days, minimum: 1},
		{name: port, type: integer, pattern: "[0-9]{4}"},
		{name: zones, type: array, enum: [north]},
		{name: tags, type: object, immutable: true},
		{name: image.tag, value: v1, immutable: true},
		{name: scale, type: object, value: {min: 1}, schema: {additionalProperties: false, required: [min],
			properties: {min: {type: integer}, max: {type: integer, default: 5}},
			x-kubernetes-validations: [{rule: self.min <= self.max}]}}]`, plainText)
	// What stands between the field and the cause depends on the server's version.
	for spec, parts := range map[string][]string{
		"sign: a":                 {"spec.sign: ", `supported values: "<", "&"`},
		"user: a1":                {"spec.user: ", "should match '^(?:[a-z]+)$'"},
		"user: a, login: a":       {"spec: ", "set only one of user, login, userFrom, loginFrom"},
		"userFrom: {}":            {"spec.userFrom: ", "set exactly one of secretKeyRef, configMapKeyRef and objectFieldRef"},
		"cores: 0":                {"spec.cores: ", "must be a number of at least 0.5"},
		"ratio: 1.5":              {"spec.ratio: ", "must be one of 1, 0.0000001"},
		`days: "0"`:               {"spec.days: ", "must be a number of at least 1"},
		"days: many":              {"spec.days: ", "must be a number of at least 1"},
		"days: 7":                 {"spec.days: ", "expected string"},
		"zones: [south]":          {"spec.zones[0]: ", `supported values: "north"`},
		"scale: {}":               {"spec.scale.min: ", "Required value"},
		"scale: {min: 1, mix: 2}": {"spec.scale.mix: ", "field not declared in schema"},
		"scale: {min: 2, max: 1}": {"spec.scale: ", "failed rule: self.min <= self.max"},
	} {
		s.must(contains(fmt.Sprint(s.tryOrder("bad", spec)), parts...))
	}
	s.orderReady("shop", "tags: {a: {b: 1}}, scale: {min: 1}")
	s.refused(s.tryOrder("shop", "tags: {c: {b: 1}}"), "spec.tags: Forbidden: is immutable, and cannot be changed")
	s.refused(s.tryOrder("shop", "tags: {a: {b: 1}}, image.tag: v2"), "image.tag: Forbidden: is immutable")
	s.orderReady("shop", "tags: {a: {b: 1}}, image.tag: v1")

	// What no CRD can check, the controller does. An object that has failed can be put right, also in an immutable value.
	s.order("late", "port: 80, image.tag: v2")
	s.expectCondition(databaseKind+" late", "Ready=False/InvalidParameter", "must match the pattern [0-9]{4}")
	s.orderReady("late", "port: 8080, image.tag: v3")
	s.order("late", "port: 80, image.tag: v3")
	s.expectCondition(databaseKind+" late", "Ready=False/InvalidParameter")
	s.order("late", "port: 8080, image.tag: v4")
	s.expectCondition(databaseKind+" late", "Ready=False/InvalidParameter", `"image.tag" is immutable`)
	s.orderReady("late", "port: 8080, image.tag: v3")
}

func TestARestartDoesNotWriteTheCRDOfAKindAgain(t *testing.T) {
	s := exclusive(t)
	// A server spells each of these enums in its own way.
	const offering = asDatabase + `, parameters: [{name: sign, enum: ["<", "&"], immutable: true}, {name: ratio, type: number, enum: ["0.0000001"]},
		{name: steps, type: array, schema: {items: {type: object, x-kubernetes-preserve-unknown-fields: true, enum: [{b: 1.0, a: "<"}]}}}]`
	s.offer(offering, plainText)
	untouched := s.unchanged(databaseCRD)
	s.stop(false)
	s.start()
	// Its answer to this edit shows that the new controller has looked at the CRD.
	s.offer(offering, showsSettings)
	s.must(untouched())
	s.awaitWithdrawal()
}

func TestAStoredObjectOutlastsATightenedKind(t *testing.T) {
	s := parallel(t)
	const (
		limits = "{name: limits, type: object, value: {cpu: 1}, schema: {x-kubernetes-preserve-unknown-fields: true, properties: {cpu: {type: integer}}"
		stored = `size: huge, days: "0", count: many, limits: {other: 1}, disk: {class: null}`
	)
	s.offer(asDatabase+", parameters: [{name: note}, {name: size}, {name: days}, {name: count}, {name: disk, type: object}, "+limits+"}}]", plainText)
	s.orderReady("shop", stored)
	spec := s.steady(theDatabase, ".spec")

	s.offer(asDatabase+`, parameters: [{name: note}, {name: zone, required: true}, {name: size, enum: [small]}, {name: days, minimum: 1}, {name: count, minimum: 1},
		{name: disk, type: object, schema: {properties: {class: {type: string}}}}, `+limits+`, x-kubernetes-validations: [{rule: self.cpu > 0}]}}]`, plainText)
	s.expectCondition(theDatabase, "Ready=False/"+api.ReasonInvalidParameter, `"zone" is required`, `"size" must be one of`, `"count" must be a number`)
	s.must(spec())
	s.refused(s.tryOrder("new", "size: huge"), "Unsupported value")
	s.refused(s.tryOrder("new", `days: "0"`), "at least 1")
	s.order("shop", stored+", note: edited")
	s.expectCondition(theDatabase, "Ready=False/"+api.ReasonInvalidParameter)
	s.delete(theDatabase)
	s.gone(theDatabase)

	// These checks have waited for that object.
	for spec, refusal := range map[string]string{"": "spec.zone: Required value", `zone: a, count: "0"`: "at least 1", "zone: a, limits: {cpu: 0}": "self.cpu > 0"} {
		s.eventually(func() error {
			_, err := s.createDatabase(s.newDatabase("new", yamltest.Parse[map[string]any](s.T, "{"+spec+"}")), metav1.DryRunAll)
			return contains(fmt.Sprint(err), refusal)
		})
	}
}
