package passtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
)

func denied(message string) error {
	return webhookerrors.ToStatusErr("guard", &metav1.Status{Code: http.StatusForbidden, Message: message})
}

// webhook has each create and update judged. An empty answer admits it.
func webhook(judge func(*instance, fakeapi.Write) string) func(*instance) {
	return func(in *instance) {
		in.admission = func(_ verb, w fakeapi.Write) error {
			if w.New == nil {
				return nil
			}
			if message := judge(in, w); message != "" {
				return denied(message)
			}
			return nil
		}
	}
}

func hostOf(u *unstructured.Unstructured) string {
	host, _, _ := unstructured.NestedString(u.Object, "data", "host")
	return host
}

// oneOwnerForAHost does not say who the owner is.
var oneOwnerForAHost = webhook(func(in *instance, w fakeapi.Write) string {
	for _, other := range in.All() {
		if hostOf(other) != "" && hostOf(other) == hostOf(w.New) && other.GetName() != w.Ref.Name {
			return "taken"
		}
	}
	return ""
})

// routes renders a ConfigMap for each NAME=HOST, in that order.
func routes(pairs string, changes ...change) (objects []object.Rendered) {
	for pair := range strings.FieldsSeq(pairs) {
		name, host, _ := strings.Cut(pair, "=")
		objects = append(objects, one(configMap(name), append(changes, set("data.host", host))...)...)
	}
	return objects
}

func TestARefusalThatAnotherChangeEnds(t *testing.T) {
	edit := func(before, after string, changes ...change) func(*instance) {
		return all(oneOwnerForAHost, installed(routes(before, changes...), renders(routes(after, changes...))))
	}
	needsSettings := webhook(func(in *instance, w fakeapi.Write) string {
		if w.Ref.Name != settings.Name && in.Get(settings) == nil {
			return "something is missing"
		}
		return ""
	})
	followsA := webhook(func(in *instance, w fakeapi.Write) string {
		if w.Old != nil && w.Ref.Name == "b" && hostOf(in.Get(configMap("a"))) != "x" {
			return "not yet"
		}
		return ""
	})
	builtIn := func(in *instance) {
		judge := in.admission
		in.admission = func(v verb, w fakeapi.Write) error {
			if judge(v, w) != nil {
				return errRefused
			}
			return nil
		}
	}
	checkStories(t, map[string]story{
		"Kubernetes' own admission lets a value move": {{all(edit("a=x b=shop", "a=shop b=y"), builtIn), "update b, update a"}},
		"and holds back all else":                     {{all(edit("a=p b=q c=shop", "a=x b=shop c=shop"), builtIn), "ApplyFailed b"}},
		"a host moves to a later object":              {{edit("a=shop b=y", "a=x b=shop"), "update a, update b"}},
		"a host moves to an earlier one":              {{edit("a=x b=shop", "a=shop b=y"), "update b, update a"}},
		"a host moves to a new one":                   {{edit("b=shop", "a=shop b=y"), "update b, create a"}},
		"hosts move along a chain":                    {{edit("a=p b=q c=r", "a=q b=r c=s"), "update c, update b, update a"}},
		"a move recreates nothing":                    {{edit("a=x b=shop", "a=shop b=y", recreatable), "update b, update a"}},
		"nor does a refusal that soon ends":           {{installed(routes("a=p b=q", recreatable), followsA, renders(routes("b=y a=x", recreatable))), "update a, update b"}},
		"what it needs is rendered first":             {{all(needsSettings, renders(plain(settings, operator))), "create settings, create operator"}},
		"also if that is in a later stage":            {{all(needsSettings, renders(plain(settings, account))), "create settings, create account"}},
		"the owner is recreated": {{
			all(oneOwnerForAHost, installed(slices.Concat(routes("a=x"), routes("b=shop", set("immutable", true), recreatable))), renders(routes("a=shop b=y", recreatable))),
			"recreate b, create b, update a",
		}},
		"a refusal that stays holds back what follows it": {
			{all(edit("a=p b=q c=r old=s", "a=x b=theirs c=y"), exists(configMap("other"), set("data.host", "theirs"))), "update a; ApplyFailed b"},
			{loses(configMap("other")), "update b, update c, delete old"},
		},
		"an invalid object holds back a move": {
			{all(edit("a=shop b=y", ""), renders(routes("a=x b=shop"), one(operator, invalid))), "ApplyFailed operator"},
		},
		"so does a conflict": {
			{all(asTenant, edit("a=shop b=y", "a=x b=shop c=z"), foreign(configMap("c"))), "OwnershipConflict c"},
		},
		"a renamed owner takes two edits": {
			{edit("a=x old=shop", "a=x new=shop"), "ApplyFailed new"},
			{renders(routes("a=x")), "delete old"},
			{renders(routes("a=x new=shop")), "create new"},
		},
	})
	checkPass(t, edit("old=shop", "new=shop"), func(_ *instance, result outcome) {
		checkFailure(t, result, api.ReasonApplyFailed, "taken", "the prune of ConfigMap home/old waits", "drop that from the render")
	})
}

// From 16 objects on, they are written side by side.
func TestHostsMoveInOnePassWhateverTheOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := make([]int, pick(t, "objects", 2, 3, 5, 18))
		for i := range numbers {
			numbers[i] = i
		}
		var before, after []string
		for place, name := range rapid.Permutation(numbers).Draw(t, "names") {
			// It takes the host of the next, or a free one.
			host := pick(t, "takes", fmt.Sprint("host-", place+1), fmt.Sprint("free-", place))
			before, after = append(before, fmt.Sprintf("r%d=host-%d", name, place)), append(after, fmt.Sprintf("r%d=%s", name, host))
		}
		in := newInstance(t)
		rendered := routes(strings.Join(rapid.Permutation(after).Draw(t, "order"), " "))
		all(oneOwnerForAHost, installed(routes(strings.Join(before, " ")), renders(rendered)))(in)
		if result := in.pass(); len(result.failures) > 0 || len(in.writes) != len(numbers) {
			t.Fatalf("wrote %q, and failed with %v", in.wrote(), result.failures)
		}
	})
}
