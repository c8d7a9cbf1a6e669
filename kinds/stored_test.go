package kinds

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// storage is a served CRD and its objects.
type storage struct {
	*testing.T
	crd     *apiextensionsv1.CustomResourceDefinition
	objects []Stored
}

func store(t *testing.T, parameters string, specs ...string) *storage {
	t.Helper()
	s := &storage{T: t, crd: defineRevisions(t, parameters).CRD()}
	for _, spec := range specs {
		if err := s.add(mapping(t, spec)); err != nil {
			t.Fatalf("%s, with %s: %v", parameters, spec, err)
		}
	}
	return s
}

func (s *storage) add(spec map[string]any) error {
	server := serve(s.T, s.crd)
	if err := server.create(spec); err != nil {
		return err
	}
	content, _ := server.read(spec)
	s.objects = append(s.objects, Stored{Name: fmt.Sprint("team/o", len(s.objects)), Spec: asMap(content["spec"])})
	return nil
}

// fit takes one step, and checks that the result is a valid CRD under which each object is whole and can be written.
func (s *storage) fit(wanted *Definition, leftovers Leftovers) (changed bool, err error) {
	s.Helper()
	fitted, err := wanted.Fit(Read(s.crd), s.objects, leftovers)
	if err != nil || equality.Semantic.DeepEqual(fitted.Spec, s.crd.Spec) {
		return false, err
	}
	s.crd = fitted
	if faults := check(fitted.DeepCopy(), &api.TemplateSpec{API: &api.API{}}); len(faults) > 0 {
		s.Fatalf("%v, in %s", faults, jsonvalue.Text(specOfCRD(fitted)))
	}
	server := serve(s.T, fitted)
	for _, stored := range s.objects {
		content, _ := server.read(stored.Spec)
		if diff, err := cmp.Diff(stored.Spec, content["spec"]), server.update(stored.Spec, stored.Spec); diff != "" || err != nil {
			s.Fatalf("%v is harmed: %v\n%s\nby %s", stored.Spec, err, diff, jsonvalue.Text(specOfCRD(fitted)))
		}
	}
	return true, nil
}

// settle fits until nothing changes, which takes one step to close a field and one to drop it.
func (s *storage) settle(wanted *Definition) error {
	s.Helper()
	for range 3 {
		if changed, err := s.fit(wanted, Tidy); !changed {
			return err
		}
	}
	s.Fatalf("the CRD keeps changing: %s", jsonvalue.Text(specOfCRD(s.crd)))
	return nil
}

func (s *storage) expectCreate(spec, refusal string) {
	s.Helper()
	expectVerdict(s.T, spec, serve(s.T, s.crd).create(mapping(s.T, spec)), refusal)
}

func TestAFieldLeavesInStages(t *testing.T) {
	const (
		open, closed, dropped = "", "must not validate", "unknown field"
		withB, withoutB       = "{type: object, properties: {b: {type: string}, c: {type: string}}}", "{type: object, properties: {c: {type: string}}}"
	)
	for _, c := range []struct{ before, after, spec string }{
		{"{name: a}", "", "a: a"},
		{"{name: a}", "{name: a, disableOverride: true}", "a: a"},
		{"{name: a, formerNames: [b]}", "{name: a}", "b: b"},
		{"{name: a, reference: Optional}", "{name: a}", "aFrom: " + source},
		{"{name: a, type: object, schema: " + withB + "}", "{name: a, type: object, schema: " + withoutB + "}", "a: {b: b}"},
		{"{name: a, type: array, schema: {items: " + withB + "}}", "{name: a, type: array, schema: {items: " + withoutB + "}}", "a: [{c: c}, {b: b}]"},
		{
			"{name: a, type: object, schema: {additionalProperties: " + withB + "}}", "{name: a, type: object, schema: {additionalProperties: " + withoutB + "}}",
			"a: {k: {}, l: {}, m: {b: b}, o: {}, p: {}}",
		},
		{"{name: a, type: object}", "{name: a, type: object, schema: " + withoutB + "}", "a: {b: {deep: 1}}"},
	} {
		t.Run(c.spec, func(t *testing.T) {
			s, wanted := store(t, c.before, c.spec), defineRevisions(t, c.after)
			user := s.objects
			for _, step := range []struct {
				objects   []Stored
				leftovers Leftovers
				refusal   string
			}{
				{user, Tidy, open}, {user, Tidy, open}, {nil, Keep, open}, {nil, Tidy, closed}, {nil, Keep, closed},
				// It has been created at the moment of closing.
				{user, Tidy, open}, {nil, Tidy, closed}, {nil, Tidy, dropped},
			} {
				s.objects = step.objects
				_, err := s.fit(wanted, step.leftovers)
				expectVerdict(t, "fitting", err, "")
				s.expectCreate(c.spec, step.refusal)
			}
			if !equality.Semantic.DeepEqual(wanted.CRD(), s.crd) {
				t.Errorf("something is left: %s", cmp.Diff(wanted.CRD(), s.crd))
			}
		})
	}
}

func TestAChangeOfTypeIsJudgedByTheObjects(t *testing.T) {
	const list = "{name: a, type: array, schema: {items: "
	for _, c := range []struct{ before, after, spec, refusal string }{
		{"{name: a}", "{name: a, type: integer}", "", ""},
		{"{name: a}", "{name: a, type: integer}", `a: "1"`, "spec.a would become of type integer, which the value in team/o1 would not fit"},
		{"{name: a, type: integer}", "{name: a, type: number}", "a: 1", ""},
		{"{name: a, type: number}", "{name: a, type: integer}", "a: 1", ""},
		{"{name: a, type: number}", "{name: a, type: integer}", "a: 1.5", "spec.a would become of type integer"},
		{"{name: a}", "{name: b, type: bool, formerNames: [a]}", "a: a", "spec.a would become of type boolean"},
		{"{name: a, type: array}", list + "{type: string}}}", "a: [a, null]", ""},
		{"{name: a, type: array}", list + "{type: string}}}", "a: [a, 1]", "spec.a[] would become of type string"},
		{"{name: a, type: array}", list + "{x-kubernetes-int-or-string: true}}}", "a: [a, 1]", ""},
		{"{name: a, type: array}", list + "{x-kubernetes-int-or-string: true}}}", "a: [true]", "spec.a[] would become an integer or a string"},
		{"{name: a, type: object}", "{name: a, type: object, pattern: a}", "a: {b: {c: a}}", "spec.a.* would become of type string"},
		{"{name: aFrom, type: object}", "{name: a, reference: Required}", "aFrom: {}", "spec.aFrom would become a source"},
		{"{name: a, reference: Required}", "{name: aFrom, type: object}", "aFrom: " + source, "spec.aFrom would become of type object"},
	} {
		// The verdict is the same while the older revision is still in use.
		for _, older := range [][]string{nil, {c.before}} {
			err := store(t, c.before, "", c.spec).settle(defineRevisions(t, c.after, older...))
			expectVerdict(t, c.after+", with "+c.spec, err, c.refusal)
			if _, isMisfit := errors.AsType[*MisfitError](err); err != nil && !isMisfit {
				t.Errorf("got a %T", err)
			}
		}
	}
}

func TestAFieldIsRequiredOnceEveryObjectSetsIt(t *testing.T) {
	const nested = "{name: a, type: object, schema: {properties: {b: {type: string}}"
	for _, c := range []struct{ before, after, lacking, complete string }{
		{"", "{name: a, required: true}", "", "a: a"},
		{"{name: b}", "{name: a, required: true, formerNames: [b]}", "", "b: b"},
		{nested + "}}", nested + ", required: [b]}, value: {b: b}}", "a: {}", "a: {b: b}"},
	} {
		s, wanted := store(t, c.before, c.lacking), defineRevisions(t, c.after)
		for _, step := range []struct {
			spec      string
			leftovers Leftovers
			refusal   string
		}{{c.lacking, Tidy, ""}, {c.complete, Keep, ""}, {c.complete, Tidy, "Required value"}, {c.complete, Keep, "Required value"}} {
			s.objects[0].Spec = mapping(t, step.spec)
			_, err := s.fit(wanted, step.leftovers)
			expectVerdict(t, c.after, err, "")
			s.expectCreate(c.lacking, step.refusal)
		}
	}
}

// Each step of settle checks that the object is whole, and can be written.
func TestAStoredObjectOutlastsATightenedSchema(t *testing.T) {
	const (
		object = "{name: a, type: object, value: {b: 1}, schema: {properties: {b: {type: integer}}"
		open   = ", x-kubernetes-preserve-unknown-fields: true"
		items  = "{name: a, type: array, schema: {items: {type: object, properties: {k: {type: string}}"
	)
	for _, c := range []struct{ before, after, stored, fresh, refusal string }{
		{"{name: a}", "{name: a, enum: [a]}", "a: b", "a: b", "Unsupported value"},
		{"{name: a}", "{name: a, minimum: 2}", `a: "1"`, `a: "1"`, "at least 2"},
		{"{name: a}, {name: b}", "{name: a, formerNames: [b]}", "a: a, b: b", "a: a, b: b", ""},
		// The server would not excuse these, so the check waits for the object.
		{"{name: a}", "{name: a, minimum: 2}", "a: many", `a: "1"`, ""},
		{object + "}}", object + ", x-kubernetes-validations: [{rule: self.b > 0}]}}", "a: {}", "a: {b: 0}", ""},
		{object + open + "}}", object + open + ", maxProperties: 1}}", "a: {b: 1, c: 1}", "a: {b: a}", "must be of type integer"},
		// It would drop a part of these.
		{"{name: a, type: object}", object + "}}", "a: {b: null}", "a: {b: a}", "must be of type integer"},
		{"{name: a, type: object}", "{name: a, type: object, schema: {additionalProperties: true}}", "a: {b: {c: 1}}", "a: {b: 1}", ""},
		{
			"{name: a, type: array}", "{name: a, type: array, schema: {items: {properties: {b: {type: object}}" + open + "}}}",
			"a: [{b: {c: 1}}]", "a: [{b: {d: 1}}]", "unknown field",
		},
		// It would refuse a CRD whose list has a key that is not required.
		{items + "}}}", items + ", required: [k]}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k]}}", "a: [{}]", "a: [{}]", ""},
	} {
		t.Run(c.after, func(t *testing.T) {
			s, wanted := store(t, c.before, c.stored), defineRevisions(t, c.after)
			expectVerdict(t, "fitting", s.settle(wanted), "")
			s.expectCreate(c.fresh, c.refusal)
			s.objects = nil
			if err := s.settle(wanted); err != nil || !equality.Semantic.DeepEqual(wanted.CRD(), s.crd) {
				t.Errorf("got %v, and %s", err, cmp.Diff(wanted.CRD(), s.crd))
			}
		})
	}
}
