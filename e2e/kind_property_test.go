package e2e

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/resolve/randomparams"
)

var (
	kindSeed  = flag.Uint64("kinds.seed", 1, "the seed of the first kind with random parameters; the others count up from it")
	kindCount = flag.Uint64("kinds.count", 1, "how many kinds get random parameters, in each test")
	kindEdits = flag.Int("kinds.edits", 5, "how often the Template of such a kind is edited")
)

const plainText = `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .instance.name }}"}}`

func withRandomKinds(t *testing.T, property func(scenario, *randomparams.Maker)) {
	seeds := map[string]uint64{}
	for i := range *kindCount {
		seeds[fmt.Sprint("seed ", *kindSeed+i)] = *kindSeed + i
	}
	sideBySide(t, seeds, func(s scenario, seed uint64) { property(s, randomparams.New(seed)) })
}

func offeringOf(parameters []randomparams.Parameter) string {
	return asDatabase + ", parameters: " + jsonvalue.Text(randomparams.Definitions(parameters))
}

func sourcesOf(parameters []randomparams.Parameter) string {
	return document("v1", "ConfigMap", randomparams.SourceName, "data: "+jsonvalue.Text(randomparams.SourceData(parameters)))
}

func (s scenario) newDatabase(name string, spec map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": s.expand(kindGroup + "/v1"), "kind": "Database", "metadata": map[string]any{"name": name}, "spec": spec,
	}}
}

// createDatabase refuses an unknown field, as kubectl has the server do.
func (s scenario) createDatabase(u *unstructured.Unstructured, dryRun ...string) (*unstructured.Unstructured, error) {
	client, _, err := s.locate(theDatabase)
	if err != nil {
		return nil, err
	}
	return client.Create(s.Context(), u, metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
}

var validateError = regexp.MustCompile(`(?m)^\S+ Database \S+/(\S+): (.*)$`)

// refusedByValidate returns an error of each Database in a file that has one, by its name.
func (s scenario) refusedByValidate(file string) map[string]string {
	s.Helper()
	command := exec.CommandContext(s.Context(), plainBinary(), "validate", "-f", "-")
	command.Stdin, command.Env = strings.NewReader(s.expand(file)), append(os.Environ(), "KUBECONFIG="+suite.kubeconfig)
	printed, _ := command.CombinedOutput()
	refusals := map[string]string{}
	for _, match := range validateError.FindAllStringSubmatch(string(printed), -1) {
		refusals[match[1]] = match[2]
	}
	if len(refusals) == 0 {
		s.Fatalf("validate has refused no object:\n%.4000s", printed)
	}
	return refusals
}

func TestAKindAcceptsWhatValidateDoes(t *testing.T) {
	withRandomKinds(t, func(s scenario, m *randomparams.Maker) {
		parameters := m.Parameters(25)
		s.offer(offeringOf(parameters), plainText)
		s.expectCRDAsSent()

		trials := m.Trials(parameters)
		file := templateFile("t", offeringOf(parameters), plainText) + sourcesOf(parameters)
		var objects []*unstructured.Unstructured
		for i, trial := range trials {
			objects = append(objects, s.newDatabase(fmt.Sprint("trial-", i), trial.Spec))
			file += "\n---\n" + jsonvalue.Text(objects[i].Object)
		}
		refusals, accepted, beyond := s.refusedByValidate(file), 0, 0
		for i, trial := range trials {
			stored, err := s.createDatabase(objects[i], metav1.DryRunAll)
			if err != nil && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
				s.Fatal(err)
			}
			refusal, isRefused := refusals[objects[i].GetName()]
			switch {
			case trial.Allowed && (err != nil || !cmp.Equal(stored.Object["spec"], trial.Spec)):
				s.Errorf("%s would do for a TemplateInstance, and the server says: %v, %v", trial, err, stored)
			case err == nil && isRefused && trial.Parameter.BeyondSchema && !trial.Allowed:
				beyond++
			case (err != nil) != isRefused:
				s.Errorf("%s\nthe server says: %v\nvalidate says: %s", trial, err, refusal)
			case err == nil:
				accepted++
			}
		}
		s.Logf("of %d objects, both accept %d, and only the server accepts %d, for a constraint that no CRD can hold", len(trials), accepted, beyond)
	})
}

// expectCRDAsSent holds the served CRD against the one that a restarted controller would work out, and write if it differed.
func (s scenario) expectCRDAsSent() {
	s.Helper()
	template, err := cluster.Convert[api.Template](s.get(theTemplate))
	s.must(err)
	served, err := cluster.Convert[apiextensionsv1.CustomResourceDefinition](s.get(databaseCRD))
	s.must(err)
	definition, err := kinds.Define(template)
	s.must(err)
	if wanted := definition.CRD().Spec; !equality.Semantic.DeepEqual(wanted, served.Spec) {
		s.Errorf("the CRD has not come back as it was sent:\n%s", cmp.Diff(wanted, served.Spec))
	}
}

func TestRandomEditsOfAKindLoseNoField(t *testing.T) {
	withRandomKinds(t, func(s scenario, m *randomparams.Maker) {
		parameters, stored := m.Parameters(8), map[string]any{}
		s.offer(offeringOf(parameters), plainText)
		for round := range *kindEdits {
			// The fewer objects there are, the more edits suit them all.
			if oldest := fmt.Sprint("order-", round-2); round >= 2 {
				s.delete(databaseKind + " " + oldest)
				s.gone(databaseKind + " " + oldest)
				delete(stored, oldest)
			}
			created, err := s.createDatabase(s.newDatabase(fmt.Sprint("order-", round), m.FullSpec(parameters)))
			s.must(err)
			stored[created.GetName()] = created.Object["spec"]
			edited := m.Edit(m.Edit(parameters))
			if s.proposeAndAwait(offeringOf(edited)) {
				parameters = edited
			} else {
				s.Log("an edit was refused for a change of type")
				s.offer(offeringOf(parameters), plainText)
			}
			// The server drops a field when it reads an object, and a write makes that final.
			for _, name := range slices.Sorted(maps.Keys(stored)) {
				object := databaseKind + " " + name
				s.patch(object, fmt.Sprintf("{metadata: {labels: {round: r%d}}}", round))
				s.setStatus(object, fmt.Sprintf("{probe: r%d}", round))
				same(s, stored[name], s.get(object).Object["spec"])
			}
		}
	})
}

// proposeAndAwait reports whether an edit is served. The only refusal that it allows is that of a change of type.
func (s scenario) proposeAndAwait(spec string) (isServed bool) {
	s.Helper()
	s.propose(spec, plainText)
	s.eventually(func() error {
		template, err := cluster.Convert[api.Template](s.get(theTemplate))
		if err != nil {
			return err
		}
		served := meta.FindStatusCondition(template.Status.Conditions, api.ConditionKindServed)
		if template.Status.ObservedGeneration != template.Generation || served == nil {
			return errors.New("the edit has not been seen")
		}
		if isServed = served.Status == metav1.ConditionTrue; !isServed && served.Reason != api.ReasonTypeChangeUnsafe {
			return fmt.Errorf("the kind is not served: %v", served)
		}
		return nil
	})
	return isServed
}
