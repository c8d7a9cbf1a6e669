package kinds

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/typedtext"
	"github.com/templet-io/templet/resolve/randomparams"
)

var seeds = flag.Uint64("seeds", 3, "how many seeds each property is tried with")

func forEachSeed(t *testing.T, property func(*testing.T, *randomparams.Maker)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { property(t, randomparams.New(seed)) })
	}
}

func templateWith(t *testing.T, parameters []randomparams.Parameter) *api.Template {
	template := templateOf(t, "")
	template.Spec.Parameters = randomparams.Definitions(parameters)
	return template
}

func TestTheCRDAcceptsWhatTheParametersDo(t *testing.T) {
	forEachSeed(t, func(t *testing.T, m *randomparams.Maker) {
		parameters := m.Parameters(20)
		template := templateWith(t, parameters)
		crd := mustDefine(t, template).CRD()
		if diff := cmp.Diff(crd, mustDefine(t, template).CRD()); diff != "" {
			t.Errorf("two definitions differ: %s", diff)
		}
		server := serve(t, crd)
		for _, trial := range m.Trials(parameters) {
			err := server.create(trial.Spec)
			// The server drops a null that the parameter would refuse.
			stored, _ := server.read(trial.Spec)
			isTaken := err == nil && cmp.Equal(stored["spec"], trial.Spec)
			if isExcused := isTaken && trial.Parameter.BeyondSchema; isTaken != trial.Allowed && !isExcused {
				t.Errorf("got %v and the spec %v, with %s", err, stored["spec"], trial)
			}
		}
	})
}

func TestTheCRDAcceptsWhatEitherRevisionDoes(t *testing.T) {
	forEachSeed(t, func(t *testing.T, m *randomparams.Maker) {
		older := m.Parameters(8)
		newer := older
		for range 8 {
			newer = m.Edit(newer)
		}
		both := serve(t, mustDefine(t, templateWith(t, newer), &templateWith(t, older).Spec).CRD())
		for _, trial := range slices.Concat(m.Trials(older), m.Trials(newer)) {
			if err := both.create(trial.Spec); trial.Allowed && err != nil {
				t.Errorf("got %v, with %s", err, trial)
			}
		}
	})
}

// Each step of settle checks that every object is whole, and can be written.
func TestNoEditHarmsAStoredObject(t *testing.T) {
	forEachSeed(t, func(t *testing.T, m *randomparams.Maker) {
		parameters := m.Parameters(4)
		wanted := mustDefine(t, templateWith(t, parameters))
		s := &storage{T: t, crd: wanted.CRD()}
		for range 10 {
			if spec := m.FullSpec(parameters); s.add(spec) != nil {
				t.Fatalf("got %v, with %v", s.add(spec), spec)
			}
			s.objects = s.objects[max(0, len(s.objects)-1-m.IntN(3)):]
			edited := m.Edit(parameters)
			var older []*api.TemplateSpec
			if m.IntN(3) == 0 {
				older = append(older, &templateWith(t, parameters).Spec)
			}
			if next := mustDefine(t, templateWith(t, edited), older...); s.settle(next) == nil {
				parameters, wanted = edited, next
			}
		}
		s.objects = nil
		if err := s.settle(wanted); err != nil || !equality.Semantic.DeepEqual(wanted.CRD(), s.crd) {
			t.Errorf("without objects, got %v and %s", err, cmp.Diff(wanted.CRD(), s.crd))
		}
	})
}

func TestSpecOfReversesDecode(t *testing.T) {
	forEachSeed(t, func(t *testing.T, m *randomparams.Maker) {
		parameters := m.Parameters(10)
		kind := Read(define(templateWith(t, parameters), nil).CRD())
		for _, trial := range m.Trials(parameters) {
			if !trial.Allowed {
				continue
			}
			if m.IntN(2) == 0 {
				trial.Spec[api.OwnField] = mapping(t, "suspend: true, serviceAccountRef: {name: a}")
			}
			if diff := cmp.Diff(trial.Spec, SpecOf(decode(t, kind, map[string]any{"spec": trial.Spec}))); diff != "" {
				t.Errorf("%s: %s", trial, diff)
			}
		}
	})
}

// The controller would write a status again if it read back another.
func TestAStatusIsReadAsItWasWritten(t *testing.T) {
	types := []api.ParameterType{"", api.TypeString, api.TypeInteger, api.TypeNumber, api.TypeBool, api.TypeArray, api.TypeObject}
	texts := []string{
		"", "<a&b>\u2028", "null", "007", "-0", "1.0", "0.1", "1e21", "1e-7", "9007199254740993", "12345678901234567890", "True",
		"[]", `[-0.0, 1e20, 1e21, null, "<"]`, "{}", `{"b": {"c": null}, "a": 1234567890123456789.0}`,
	}
	forEachSeed(t, func(t *testing.T, m *randomparams.Maker) {
		template := templateOf(t, "")
		status := &api.InstanceStatus{
			ObservedGeneration: m.Int64N(3), Phase: api.PhaseFailed, AppliedRevision: "r",
			Conditions: []metav1.Condition{{Type: api.ConditionReady}}, Outputs: map[string]map[string]string{},
		}
		for i, name := range []string{"outputs", "outputKeys", "kind", "metadata", "appliedRevision", "a", "b", "c", "d", "e"} {
			of := types[m.IntN(len(types))]
			output, keys := api.Output{Fields: []api.OutputField{{Name: name, Type: of}}}, []string{"", "a/b", "c"}
			if i%2 == 0 {
				output.From, keys = &api.OutputFrom{}, keys[m.IntN(3):][:1]
			}
			template.Spec.Outputs, status.Outputs[name] = append(template.Spec.Outputs, output), map[string]string{}
			for len(status.Outputs[name]) < len(keys) {
				if value, fits := typedtext.Parse(texts[m.IntN(len(texts))], of); fits {
					status.Outputs[name][keys[len(status.Outputs[name])]] = jsonvalue.Text(value)
				}
			}
		}
		crd := mustDefine(t, template).CRD()
		status.Outputs["left"] = map[string]string{"k": "from another revision"}
		status.OutputForms = Read(crd).Forms(template.Spec.Outputs, status.Outputs)
		content, schema := throughJSON(t, map[string]any{"status": EncodeStatus(status)}), serve(t, crd).schema
		unknown, faults := schema.Coerce(content), schema.CheckValues(content)
		if len(unknown)+len(faults) > 0 || len(status.OutputForms) != len(template.Spec.Outputs) {
			t.Errorf("got %v, %v and the forms %v, with %v", unknown, faults, status.OutputForms, content)
		}
		if diff := cmp.Diff(*status, decode(t, Read(crd), throughJSON(t, content)).Status); diff != "" {
			t.Error(diff)
		}
	})
}
