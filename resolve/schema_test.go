package resolve

import (
	"strings"
	"testing"
)

func TestIntegers(t *testing.T) {
	const refused = "InvalidParameter: type mismatch: expected integer"
	for override, want := range map[string]string{
		"": "2", "value: 3": "3", `value: "-007"`: "-7", "value: 9007199254740993": "9007199254740993",
		"value: 1.5": refused, `value: "1e3"`: refused, "value: three": refused, "value: [1]": refused, "value: true": refused,
		`value: "99999999999999999999"`: refused, "value: -11": "InvalidParameter: must be a number of at least",
	} {
		t.Run(override, func(t *testing.T) {
			expect(t, oneParameter(t, `type: integer, value: "2", minimum: -10`, override), want)
		})
	}
}

const databaseSchema = `type: object, schema: {properties: {
  size: {type: string, default: small, enum: [small, large]},
  backup: {type: object, default: {}, properties: {days: {type: integer, default: 7, minimum: 1}}},
  users: {type: array, items: {type: object, required: [name], properties: {name: {type: string}, admin: {type: boolean, default: false}}}},
  tags: {type: object, additionalProperties: {type: integer}}},
  x-kubernetes-validations: [{rule: "self.size == 'large' || self.backup.days < 30", message: small ones keep less}]}`

func TestASchemaFillsAndChecksAValue(t *testing.T) {
	const refused = "InvalidParameter: does not match its schema: "
	for override, want := range map[string]string{
		"":                                            `{"backup":{"days":7},"size":"small"}`,
		"value: {backup: {days: 3}}":                  `{"backup":{"days":3},"size":"small"}`,
		`value: '{"size": "large"}'`:                  `{"backup":{"days":7},"size":"large"}`,
		"value: {size: null}":                         `{"backup":{"days":7},"size":"small"}`,
		"value: {users: [{name: a}]}":                 `{"backup":{"days":7},"size":"small","users":[{"admin":false,"name":"a"}]}`,
		"value: {backup: {dayz: 3}}":                  refused + "unknown key p.backup.dayz",
		"value: {backup: {days: many}}":               refused + "p.backup.days: must be of type integer",
		"value: {backup: {days: 0}}":                  refused + "p.backup.days: should be greater than or equal to 1",
		"value: {backup: {days: 1e19}}":               refused + "p.backup.days: is out of range",
		"value: {users: [{name: a}, {}]}":             refused + "p.users[1].name: Required value",
		"value: {size: huge}":                         refused + `p.size: Unsupported value: "huge"`,
		"value: {backup: {days: 40}}":                 refused + "p: small ones keep less",
		"value: {a: 1, b: 1, c: 1, d: 1, e: 1, f: 1}": refused + "unknown key p.a, unknown key p.b, unknown key p.c, unknown key p.d, unknown key p.e, and 1 more",
	} {
		t.Run(override, func(t *testing.T) { expect(t, oneParameter(t, databaseSchema, override), want) })
	}
	expect(t, oneParameter(t, "type: array, schema: {default: [1], items: {type: integer}}", ""), "[1]")
	either := "type: object, schema: {oneOf: [{required: [a]}, {required: [b]}], properties: {a: {type: string}, b: {type: string}}}"
	expect(t, oneParameter(t, either, "value: {a: x, b: x}"), refused+"p: must validate one and only one schema")
	expect(t, oneParameter(t, "type: array, schema: {items: {type: integer}}", "value: [1, a]"), refused+"p[1]: must be of type integer")
}

func TestAMismatchShowsNothingOfASecret(t *testing.T) {
	definition := oneParameter(t, databaseSchema, "").Template.Parameters[0]
	for want, value := range map[string]map[string]any{
		"an unknown key in p.backup": {"backup": map[string]any{"canary": int64(1)}},
		"p.size: Unsupported value":  {"size": "canary"},
		"p.tags: Invalid value":      {"tags": map[string]any{"canary": "canary"}},
		"p.users[].admin: Invalid":   {"users": []any{map[string]any{"name": "a", "admin": "canary"}}},
	} {
		if _, problem := conform(definition, value, true); problem == nil || !strings.Contains(problem.Message, want) || strings.Contains(problem.Message, "canary") {
			t.Errorf("%v gave %v, want %q and no canary", value, problem, want)
		}
	}
}

func TestAFaultySchemaIsTheTemplatesFault(t *testing.T) {
	for definition, want := range map[string]string{
		"schema: {propertys: {}}": "unknown keyword schema.propertys",
		"schema: {additionalProperties: {type: array, items: {type: integer, maximun: 3}}}":                                                                 "schema.additionalProperties.items.maximun",
		"schema: {properties: {a: {type: bool}}}":                                                                                                           `"bool" is none of`,
		"schema: {additionalProperties: {type: object, properties: {a: {type: integer, default: x}}}}":                                                      "must be of type integer",
		"maximum: 5, schema: {default: {a: 50}, properties: {a: {type: integer}}}":                                                                          "at most the maximum 5",
		`schema: {properties: {a: {type: integer}}, x-kubernetes-validations: [{rule: "self > 1"}]}`:                                                        "'(object, int)'",
		`schema: {x-kubernetes-validations: [{rule: self == oldSelf}]}`:                                                                                     "uses oldSelf",
		`schema: {properties: {a: {type: array, items: {type: string, x-kubernetes-validations: [{rule: "!oldSelf.hasValue()", optionalOldSelf: true}]}}}}`: "remove the rule, and set immutable: true",
		`schema: {properties: {oldSelf: {type: string, default: a}}, required: [b], x-kubernetes-validations: [{rule: "self.oldSelf != 'oldSelf'"}]}`:       "",
		"schema: {type: array}":                                     "its type is array",
		"schema: {properties: {a: {}}}":                             "schema.properties[a].type",
		"schema: {properties: {a: {type: integer, default: x}}}":    "must be of type integer",
		`schema: {properties: {a: {type: string, pattern: "("}}}`:   "missing closing )",
		`schema: {x-kubernetes-validations: [{rule: "self.a >"}]}`:  "self.a >",
		"value: {b: 1}, schema: {properties: {a: {type: integer}}}": "unknown key p.b",
		"schema: {required: [a], properties: {a: {type: integer}}}": "",
	} {
		_, complete, problems := Defaults(oneParameter(t, "type: object, "+definition, "").Template.Parameters)
		if !strings.Contains(problems.Error(), want) || want == "" && (complete || len(problems) > 0) {
			t.Errorf("%s gave %q, want %q", definition, problems, want)
		}
	}
}
