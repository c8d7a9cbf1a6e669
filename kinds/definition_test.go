package kinds

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// A change in these files rewrites every served CRD or role at an upgrade.
func TestGolden(t *testing.T) {
	text, err := os.ReadFile("testdata/database.yaml")
	if err != nil {
		t.Fatal(err)
	}
	template := yamltest.Parse[*api.Template](t, string(text))
	for path, made := range map[string]any{"testdata/crd.golden": mustDefine(t, template).CRD(), "testdata/roles.golden": Roles(template)} {
		got, err := yaml.Marshal(made)
		if *update {
			err = errors.Join(err, os.WriteFile(path, got, 0o644))
		}
		want, readErr := os.ReadFile(path)
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(want), string(got)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}

func TestRolesJoinNoOthersWithoutAggregation(t *testing.T) {
	roles := Roles(templateOf(t, "api: {group: a.example.com, kind: A, aggregateRoles: false}"))
	if view, edit := roles[0].Labels[aggregateTo+"view"], roles[1].Labels[aggregateTo+"edit"]; view != "false" || edit != "false" {
		t.Errorf("got %q and %q", view, edit)
	}
}

func TestPlurals(t *testing.T) {
	for kind, want := range map[string]string{
		"Database": "databases", "Gateway": "gateways", "Policy": "policies", "Redis": "redises", "Box": "boxes", "Search": "searches", "Mesh": "meshes", "DNS": "dnses",
	} {
		if got := NamesOf(&api.API{Kind: kind}).Plural; got != want {
			t.Errorf("%s: got %s, want %s", kind, got, want)
		}
	}
	if got := NamesOf(&api.API{Kind: "Index", Plural: "indices", Version: "v2"}); got.Plural != "indices" || got.Version != "v2" {
		t.Errorf("got %+v", got)
	}
}

func TestEachFaultIsNamedOnce(t *testing.T) {
	const (
		inGroup = "api: {group: a.example.com, "
		dear    = `{items: {type: string}, x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a == b))"}]}`
	)
	for _, c := range []struct{ spec, path, message string }{
		{"api: {group: " + api.Group + ", kind: A}", "spec.api.group", "is reserved"},
		{"api: {group: apps.k8s.io, kind: A}", "spec.api.group", "the group apps.k8s.io is reserved"},
		{"api: {group: platform, kind: A}", "spec.api.group", "api.group cannot go into a CRD: should be a domain with at least one dot"},
		{"api: {group: A.example.com, kind: A}", "spec.api.group", "lowercase"},
		{inGroup + "kind: Template}", "spec.api.kind", "the kind Template is reserved"},
		{inGroup + "kind: My_Kind}", "spec.api.kind", "api.kind cannot go into a CRD"},
		{inGroup + "kind: " + strings.Repeat("A", 61) + "}", "spec.api.kind", "no more than 63"},
		{inGroup + "kind: A, plural: As}", "spec.api.plural", "lower case"},
		{inGroup + `kind: A, version: "1"}`, "spec.api.version", "start with an alphabetic character"},
		{inGroup + "kind: A, shortNames: [a, B]}", "spec.api.shortNames", "lower case"},
		{inGroup + "kind: A, columns: [{name: A, output: host}]}", "spec.api.columns[0]", `the output field "host", which the Template does not have`},
		{inGroup + "kind: A, columns: [{name: A, parameter: a}]}", "spec.api.columns[0]", `the parameter "a", which the Template does not have`},
		{inGroup + "kind: A, columns: [{name: A, parameter: a}]}, parameters: [{name: a, generate: {}}]", "spec.api.columns[0]", "is never shown"},
		{inGroup + "kind: A, columns: [{name: A, parameter: a}, {name: a, parameter: a}]}, parameters: [{name: a}]", "spec.api.columns[1]", "two columns headed A"},
		{inGroup + "kind: A, columns: [{name: name, parameter: a}]}, parameters: [{name: a}]", "spec.api.columns[0]", "two columns headed NAME"},
		{"outputs: [{name: o, fields: [{name: phase}]}]", "spec.outputs[0]", `"phase" has a name that is reserved`},
		{"parameters: [{name: a}, {name: templet}]", "spec.parameters[1]", "spec.templet is reserved"},
		{"parameters: [{name: a, formerNames: [templet]}]", "spec.parameters[0]", "spec.templet is reserved"},
		{"parameters: [{name: a b, reference: Optional}]", "spec.parameters[0]", `cannot be the field "a b"`},
		{"parameters: [{name: 1a}]", "spec.parameters[0]", "no digit first"},
		{"parameters: [{name: größe}]", "spec.parameters[0]", `cannot be the field "größe"`},
		{"parameters: [{name: mail, reference: Optional}, {name: mailFrom}]", "spec.parameters[1]", `"mail" and "mailFrom" would both be the field spec.mailFrom`},
		{"parameters: [{name: a, type: array, schema: {items: {type: string}, uniqueItems: true}}]", "spec.parameters[0]", `parameter "a", at schema.uniqueItems, cannot go into a CRD`},
		{
			`parameters: [{name: fine, minimum: 1}, {name: a, type: array, formerNames: [b, c], schema: ` + dear + `}]`, "spec.parameters[1]",
			`parameter "a", at schema.x-kubernetes-validations[0].rule, cannot go into a CRD: estimated rule cost exceeds budget`,
		},
		{"parameters: [{name: a, description: " + strings.Repeat("a", maxDefinitionBytes) + "}]", "spec.api", "shorten the descriptions"},
	} {
		_, err := Define(templateOf(t, c.spec))
		if faults, _ := errors.AsType[Faults](err); len(faults) != 1 || faults[0].Path.String() != c.path || !strings.Contains(faults[0].Message, c.message) {
			t.Errorf("%.200s: got %v, want %s: %s", c.spec, []Fault(faults), c.path, c.message)
		}
	}
}

func TestRulesThatAreTooDearTogetherNameTheirParameters(t *testing.T) {
	var parameters []string
	for i := range 20 {
		parameters = append(parameters, fmt.Sprintf(`{name: p%d, type: array, schema: {items: {type: integer}, x-kubernetes-validations: [{rule: "self.all(a, a > 0)"}]}}`, i))
	}
	_, err := Define(templateOf(t, "parameters: [{name: plain}, "+strings.Join(parameters, ", ")+"]"))
	expectVerdict(t, "20 rules", err, "the rules in the schemas of p0, p1, p2")
}

func TestWhatIsNoFieldMayHaveAnyName(t *testing.T) {
	crd := defineRevisions(t, "{name: templet, disableOverride: true}, {name: a b, disableOverride: true}, {name: mail}, {name: mailFrom}").CRD()
	expectVerdict(t, "two literals", serve(t, crd).create(mapping(t, "mail: a, mailFrom: b, templet: {suspend: true}")), "")
}

func TestColumns(t *testing.T) {
	crd := mustDefine(t, templateOf(t, `api: {group: a.example.com, kind: A, columns: [{name: Tag, parameter: image.tag}, {name: reason, output: why}]},
		parameters: [{name: image.tag}], outputs: [{name: o, fields: [{name: why}]}]`)).CRD()
	var got []string
	for _, column := range crd.Spec.Versions[0].AdditionalPrinterColumns[:4] {
		got = append(got, column.Name+" "+column.JSONPath)
	}
	want := []string{`Tag .status.templet.resolvedParameters[?(@.name=="image.tag")].value`, "reason .status.why", "Phase .status.phase", "Age .metadata.creationTimestamp"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDescriptions(t *testing.T) {
	for parameter, want := range map[string]string{
		`description: " How big. ", value: small`: "How big.\nDefaults to \"small\".",
		"value: 3":                             `Defaults to "3".`,
		`type: integer, value: "3"`:            "Defaults to 3.",
		`type: array, value: '["<a>"]'`:        `Defaults to ["<a>"].`,
		"value: small, required: true":         "",
		"generate: {}, immutable: true":        "Defaults to a random value.\nIt cannot be changed later.",
		"deprecated: use b":                    "Deprecated: use b",
		"value: " + strings.Repeat("a", 2<<10): "",
		"type: array, schema: {description: Ports., items: {type: integer}, default: [80]}": "Ports.\nDefaults to [80].",
		"type: array, value: [443], schema: {items: {type: integer}, default: [80]}":        "Defaults to [443].",
	} {
		if got := fieldOf(specOfCRD(defineRevisions(t, "{name: a, "+parameter+"}").CRD()), "a").Description; got != want {
			t.Errorf("%.100s: got %q, want %q", parameter, got, want)
		}
	}
}

func TestANestedDefaultIsDescribedAndNeverStored(t *testing.T) {
	crd := defineRevisions(t, "{name: disk, type: object, schema: {properties: {class: {type: string, default: fast}}}}").CRD()
	stored, _ := serve(t, crd).read(mapping(t, "disk: {}"))
	if diff := cmp.Diff(mapping(t, "disk: {}"), stored["spec"]); diff != "" {
		t.Error(diff)
	}
	if got := fieldOf(fieldOf(specOfCRD(crd), "disk"), "class").Description; got != `Defaults to "fast".` {
		t.Errorf("got %q", got)
	}
}

func TestADeprecationIsOneShortLine(t *testing.T) {
	version := mustDefine(t, templateOf(t, `deprecated: "use\n\tCache\u00a0`+strings.Repeat("é", 200)+`"`)).CRD().Spec.Versions[0]
	got := *version.DeprecationWarning
	if !version.Deprecated || !strings.HasPrefix(got, "Database is deprecated: use Cache é") || !strings.HasSuffix(got, "é...") || !utf8.ValidString(got) {
		t.Errorf("got %q", got)
	}
}

func TestAClosedKindTakesNoObject(t *testing.T) {
	open := defineRevisions(t, "{name: a, immutable: true}").CRD()
	closed := WithClosed(open, true)
	expectVerdict(t, "closed", serve(t, closed).create(map[string]any{}), "this kind is being removed")
	if diff := cmp.Diff(open, WithClosed(closed, false)); diff != "" || IsClosed(open) || !IsClosed(closed) {
		t.Errorf("closing cannot be seen or undone: %s", diff)
	}
}
