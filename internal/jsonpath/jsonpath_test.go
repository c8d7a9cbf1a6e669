package jsonpath

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/templet-io/templet/internal/jsonvalue"
)

func document(t testing.TB) any {
	data, err := jsonvalue.Decode([]byte(`{
		"name": "web", "null": null, "empty": [], "list": [0, 1, 2, 3], "map": {"c": 3, "a": 1, "b": 2},
		"notes": {"a.b/c": "dotted", "d e": "spaced", "['x']": "brackets"},
		"ports": [
			{"name": "http", "port": 80, "open": true, "notes": {"a.b": "x"}},
			{"name": "['x']", "port": 443.5, "open": false},
			{"name": "big", "port": 9007199254740993}]}`))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFind(t *testing.T) {
	for isList, cases := range map[bool]map[string]string{
		false: {
			"{.name}": `["web"]`, "{$.name}": `["web"]`, "{.empty}": `[[]]`, "{.null}": "", "{.absent.a}": "", "{.name.a}": "",
			"{.list[0]}": "[0]", "{.list[-1]}": "[3]", "{.list[4]}": "", "{.list[-5]}": "", "{.empty[0]}": "", "{.map[0]}": "",
			"{.list[9223372036854775807]}": "",
			`{.notes.a\.b/c}`:              `["dotted"]`, `{.notes['a.b/c']}`: `["dotted"]`, `{.notes["a.b/c"]}`: `["dotted"]`,
			`{.notes['a\.b/c']}`: `["dotted"]`, `{['notes'].['d e']}`: `["spaced"]`, `{.notes["['x']"]}`: `["brackets"]`,
		},
		true: {
			"{.map.*}": "[1,2,3]", "{.map[*]}": "[1,2,3]", "{.empty[*]}": "", "{..port}": "[80,443.5,9007199254740993]", "{..['a.b']}": `["x"]`,
			"{.list[1:3]}": "[1,2]", "{.list[-2:]}": "[2,3]", "{.list[-9:9]}": "[0,1,2,3]", "{.list[::2]}": "[0,2]", "{.list[3:1]}": "",
			"{.list[1::9223372036854775807]}": "[1]", "{.list[2,0,9]}": "[2,0]", "{.notes['d e', 'a.b/c']}": `["spaced","dotted"]`,
			"{.ports[?(@.port==80)].name}": `["http"]`, "{.ports[?(@.port==80.0)].name}": `["http"]`, "{.ports[?(@.port<=443)].name}": `["http"]`,
			"{.ports[?(@.port>9007199254740992)].name}": `["big"]`, `{.ports[?(@.port=="80")].name}`: "",
			"{.ports[?(@.open==true)].port}": "[80]", "{.ports[?(@.open!=true)].port}": "[443.5]", "{.ports[?(@.open)].port}": "[80,443.5]",
			`{.ports[?(@.name=="['x']")].port}`: "[443.5]", `{.ports[?(@.notes['a.b']=='x')].port}`: "[80]", "{.list[?(@>=2)]}": "[2,3]",
		},
	} {
		for text, want := range cases {
			query, err := ParseQuery(text)
			if err != nil {
				t.Errorf("%s: %v", text, err)
				continue
			}
			matches, err := query.Find(document(t))
			got := ""
			if len(matches) > 0 {
				got = jsonvalue.Text(matches)
			}
			if got != want || err != nil || query.IsList() != isList {
				t.Errorf("%s: got %s, %v, IsList %t; want %s", text, got, err, query.IsList(), want)
			}
		}
	}
}

func TestParseQueryRefuses(t *testing.T) {
	for _, text := range []string{
		"", ".a", "{.a", "{.a}{.b}", "a{.b}", "{a}", "{range .a}", "{.a[}", "{.a[b]}", "{.a[::0]}", "{.a[?(@.b=1)]}", "{.a[?(@.b==c)]}",
		"{" + strings.Repeat(".a", maxLength) + "}",
	} {
		if _, err := ParseQuery(text); err == nil {
			t.Errorf("%.40q was accepted", text)
		}
	}
}

func TestCostlyQueriesAreRefused(t *testing.T) {
	twice := func(key string, times int) string { return strings.Repeat("['"+key+"','"+key+"']", times) }
	var chain any = strings.Repeat("a", 1<<20)
	for range 30 {
		chain = map[string]any{"a": chain}
	}
	data := map[string]any{"a": chain, "flat": make([]any, 100_000)}
	for text, want := range map[string]error{
		"{" + twice("a", 30) + "}":                           errTooCostly,
		"{" + twice("a", 10) + "}":                           errTooLarge,
		"{[" + strings.Repeat("'flat',", 50) + "'flat']..b}": errTooCostly,
	} {
		query, err := ParseQuery(text)
		if err == nil {
			_, err = query.Find(data)
		}
		if !errors.Is(err, want) {
			t.Errorf("%.40s: got %v, want %v", text, err, want)
		}
	}
}

func TestTemplate(t *testing.T) {
	for text, want := range map[string]string{
		"plain":                               "plain",
		"{.name}-{.list[1]}/{.ports[2].port}": "web-1/9007199254740993",
		"{.map.*} {.map}":                     `1 2 3 {"a":1,"b":2,"c":3}`,
		`a['b.c']{"['d']"}{.notes['a.b/c']}`:  "a['b.c']['d']dotted",
		"{range .list[:2]}<{@}>{end}{range .empty[*]}a{end}": "<0><1>",
		"{.absent}":        "error: {.absent} matches nothing",
		"{range .list[*]}": "error: {range} has no {end}",
		"{end}":            `error: unexpected word "end"; a field starts with a dot`,
		"{range [" + strings.Repeat("'map',", 99) + "'map']}" + strings.Repeat("a", 400) + "{end}": "error: gives more than 32 KiB of text",
	} {
		var got string
		template, err := ParseTemplate(text)
		if err == nil {
			got, err = template.Execute(document(t))
		}
		if err != nil {
			got = "error: " + err.Error()
		}
		if got != want {
			t.Errorf("%.60s: got %.60q, want %q", text, got, want)
		}
	}
}

func TestAQuotedKeyNamesItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`[a-c0./ \t,:*@$?(){}\[\]"é-]{1,6}`).Draw(t, "key")
		query, err := ParseQuery("{.a['" + key + "'].b}")
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := query.Find(map[string]any{"a": map[string]any{key: map[string]any{"b": true}}}); len(got) != 1 || query.IsList() {
			t.Fatalf("got %v", got)
		}
	})
}

func FuzzJSONPath(f *testing.F) {
	for _, seed := range []string{"{.ports[?(@.port>1)].name}", "{..*}", "{.list[-1:9:2]}", "{['map','list'][*]}", "{range .map.*}{@}{end}", `{.a\`, "{[?(]}"} {
		f.Add(seed)
	}
	data := document(f)
	before := jsonvalue.Text(data)
	f.Fuzz(func(t *testing.T, text string) {
		if query, err := ParseQuery(text); err == nil {
			first, _ := query.Find(data)
			second, _ := query.Find(data)
			if jsonvalue.Text(first) != jsonvalue.Text(second) || len(first) > 1 && !query.IsList() {
				t.Errorf("got %v and then %v; IsList is %t", first, second, query.IsList())
			}
		}
		if template, err := ParseTemplate(text); err == nil {
			if out, _ := template.Execute(data); len(out) > maxTextBytes+maxLength {
				t.Errorf("got %d bytes", len(out))
			}
		}
		if after := jsonvalue.Text(data); after != before {
			t.Fatalf("the data became %s", after)
		}
	})
}
