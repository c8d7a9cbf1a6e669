package scaffold

import (
	"cmp"
	"strings"
	"testing"
)

var commentCases = []struct {
	name, file, want string
	of               jsonType
}{
	{name: "above", file: "# One,\n# and two.\nv: 1", want: "One, and two."},
	{name: "beside", file: "v: 1 # Beside it", want: "Beside it"},
	{name: "beside a map", file: "v: # Beside it\n  a: 1", want: "Beside it"},
	{name: "beside an empty map", file: "v: {} # Beside it", want: "Beside it"},
	{name: "beside nothing", file: "v: # Beside it\nw: 1", want: "Beside it"},
	{name: "not across a blank line", file: "# A section\n\nv: 1"},
	{name: "not the end of a text", file: "u: |\n  # A script\nv: 1"},
	{name: "not what helm create wrote", file: "# Default values for x.\n# This is a YAML-formatted file.\nv: 1"},
	{name: "rulers", file: "# ------\n## Two signs\n########\nv: 1", want: "Two signs"},
	{name: "a link", file: "## The probe\n## ref: https://example.com/a\n##\nv: 1", want: "The probe ref: https://example.com/a"},
	{name: "a colon in prose", file: "# Note: this is slow\n# Allowed: one or two\nv: 1", want: "Note: this is slow Allowed: one or two"},
	{name: "helm-docs", file: "# A section\n# -- One,\n# and two.\n# @default -- the name\nv: 1", want: "One, and two."},
	{name: "helm-docs with a type", file: "# -- (list) Hosts\nv:", want: "Hosts", of: typeArray},
	{name: "helm-docs beside", file: "v: 1 # -- Beside it", want: "Beside it"},
	{name: "helm-docs by path", file: "# v -- By its path\n\nv: 1", want: "By its path"},
	{name: "helm-docs with an example", file: "# -- Labels\n# team: shop\nv: {}", want: "Labels"},
	{name: "helm-docs of a key that is commented out", file: "# -- The old one\n# old: 1\n# The new one\nv: 1", want: "The new one"},
	{name: "a schema in a comment", file: "# @schema\n# type: string\n# @schema\n# The name\nv: a # @schema minLength:1", want: "The name"},
	{name: "Bitnami", file: "## @param u Other\n## @param v [array] Hosts\n##\nu: 1\nv:", want: "Hosts", of: typeArray},
	{name: "Bitnami, of another key", file: "## @param v.a Other\n##\nv: {a: 1}"},
	{name: "a key that is commented out", file: "# The old one\n# old: 1\nv: 1"},
	{name: "prose after such a key", file: "# The old one\n# old:\n#   a: b c\n# The new one\nv: 1", want: "The new one"},
	{name: "an example", file: "# Secrets.\n#\n# For example:\n#  secrets:\n#    - name: a\n# More.\nv: []", want: "Secrets. More."},
	{name: "an example of the key", file: "# Hosts\n# v:\n# - a\n# - b\nv: []", want: "Hosts"},
	{name: "the example of the key before", file: "u: []\n# - name: a\n#   image: b\nv: 1"},
	{name: "a deeper example of the key before", file: "u: {}\n  # Some prose\nv: 1"},
	{name: "a list below", file: "v:\n  # - a\nw: 1", of: typeArray},
	{name: "a map below", file: "v:\n#  a: b\nw: 1", of: typeObject},
	{name: "the next key below", file: "v:\n# w: 1"},
	{name: "the key is commented out", file: "u: 1\n## Annotations\n# v: {}", want: "Annotations", of: typeObject},
	{name: "so is its list", file: "# v:\n# - name: a\nu: 1", of: typeArray},
	{name: "so is its number", file: "# u: a\n# v: 3", of: typeInteger},
	{name: "a deeper key of that name is commented out", file: "u:\n  # v: 3\n#   v: 3"},
	{name: "through a merge", file: "u: &u\n  # Shared\n  v: 1\n<<: *u", want: "Shared"},
	{name: "in a flow mapping", file: "# The file\n{u: 1, v: 2}"},
	{name: "a merge of itself", file: "&a {<<: *a}"},
}

func TestComments(t *testing.T) {
	for _, test := range commentCases {
		t.Run(test.name, func(t *testing.T) {
			got := readValuesFile([]byte(test.file)).remarkAt(path{"v"})
			if cmp.Or(got.documented, got.plain) != test.want || got.of != test.of {
				t.Errorf("got %+v, want %q of the type %q", got, test.want, test.of)
			}
		})
	}
}

func TestACommentedKeyBelongsToItsParent(t *testing.T) {
	file := readValuesFile([]byte("a:\n  x: 1\n\n  # Switch\n  # v: true\nb: {}\n  # v: [1]\nc:\n  x: 1\n# v: 1\nd:\n  # v: 1"))
	for parent, want := range map[string]remark{"a": {plain: "Switch", of: typeBoolean}, "b": {of: typeArray}, "c": {}} {
		if got := file.remarkAt(path{parent, "v"}); got != want {
			t.Errorf("%s: got %+v, want %+v", parent, got, want)
		}
	}
}

func FuzzValuesFile(f *testing.F) {
	for _, test := range commentCases {
		f.Add(test.file, "v")
	}
	f.Add("a.b:\n  # Text\n  c: 1", `a\.b.c`)
	f.Fuzz(func(t *testing.T, file, written string) {
		at, err := parsePath(written)
		if err != nil {
			return
		}
		if again, err := parsePath(at.String()); err != nil || !at.startsWith(again) || len(again) != len(at) {
			t.Errorf("%q is printed as %s", at, at)
		}
		got := readValuesFile([]byte(file)).remarkAt(at)
		if strings.ContainsAny(got.documented+got.plain, "\r\n") {
			t.Errorf("%+v has several lines", got)
		}
	})
}
