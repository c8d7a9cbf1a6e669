package rewrite

import (
	"errors"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// withSpec returns an object, and who owns which fields of its spec.
func withSpec(t *testing.T, spec, ours, theirs string) *unstructured.Unstructured {
	t.Helper()
	content, err := jsonvalue.Decode([]byte(`{"metadata":{},"spec":` + spec + `}`))
	if err != nil {
		t.Fatal(err)
	}
	u := &unstructured.Unstructured{Object: content.(map[string]any)}
	var managers []metav1.ManagedFieldsEntry
	for manager, fields := range map[string]string{api.FieldManager: ours, "them": theirs} {
		if fields != "" {
			managers = append(managers, metav1.ManagedFieldsEntry{
				Manager: manager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(`{"f:spec":` + fields + `}`),
			})
		}
	}
	u.SetManagedFields(managers)
	return u
}

func specOf(u *unstructured.Unstructured) string {
	if u == nil {
		return "none"
	}
	return jsonvalue.Text(u.Object["spec"])
}

const (
	itemA = `"k:{\"name\":\"A\"}":{".":{},"f:name":{}}`
	itemB = `"k:{\"name\":\"B\"}":{".":{},"f:name":{}}`
)

func TestFitLeavesOutOnlyWhatIsInTheWay(t *testing.T) {
	// The stand-in server refuses any object with the word "bad" in it.
	try := func(u *unstructured.Unstructured) (Verdict, error) {
		return Verdict{Valid: !strings.Contains(specOf(u), "bad"), Fields: []string{"spec.a"}}, nil
	}
	for name, c := range map[string]struct {
		rendered, live, ours, theirs, want string
		ignored                            ignore.Paths
	}{
		"nothing is":          {rendered: `{"a":1}`, live: `{"a":2,"b":2}`, want: `{"a":1,"b":2}`},
		"one field of many":   {rendered: `{"a":1}`, live: `{"b":2,"c":"bad","d":2,"e":2}`, want: `{"a":1,"b":2,"d":2,"e":2}`},
		"two, far apart":      {rendered: `{"a":{"k":1}}`, live: `{"a":{"x":"bad","y":2},"b":2,"z":"bad"}`, want: `{"a":{"k":1,"y":2},"b":2}`},
		"a part of their map": {rendered: `{"a":1}`, live: `{"b":{"x":"bad","y":2}}`, want: `{"a":1,"b":{"y":2}}`},
		"all of their map":    {rendered: `{"a":1}`, live: `{"b":{"x":"bad","y":"bad"}}`, want: `{"a":1}`},
		"our dropped field":   {rendered: `{"m":{}}`, live: `{"m":{"k":1}}`, ours: `{"f:m":{"f:k":{}}}`, want: `{"m":{}}`},
		"our own value":       {rendered: `{"a":"bad"}`, live: `{"b":2}`, want: "none"},
		"an ignored field":    {rendered: `{"a":1}`, live: `{"b":"bad"}`, ignored: ignore.Keys("spec", "b"), want: "none"},
		"a dropped item that they share": {
			rendered: `{"l":[{"name":"A"}]}`, live: `{"l":[{"name":"A"},{"name":"B"}]}`, ours: `{"f:l":{` + itemA + `,` + itemB + `}}`,
			theirs: `{"f:l":{` + itemB + `}}`, want: `{"l":[{"name":"A"}]}`,
		},
		"their item, without managers": {rendered: `{"l":[{"name":"A"}]}`, live: `{"l":[{"name":"A"},{"name":"B"}]}`, want: `{"l":[{"name":"A"},{"name":"B"}]}`},
		"an item": {
			rendered: `{"l":[{"name":"A"}]}`, live: `{"l":[{"name":"B"},{"name":"A"},{"name":"bad"}]}`, ours: `{"f:l":{` + itemA + `}}`,
			want: `{"l":[{"name":"B"},{"name":"A"}]}`,
		},
	} {
		merge := Merge{Rendered: withSpec(t, c.rendered, "", ""), Live: withSpec(t, c.live, c.ours, c.theirs), Ignored: c.ignored}
		if merged, err := merge.Fit(try); err != nil || specOf(merged) != c.want {
			t.Errorf("%s: got %s and %v, want %s", name, specOf(merged), err, c.want)
		}
	}
}

func TestFitStopsAtAnError(t *testing.T) {
	failure, tries := errors.New("down"), 0
	_, err := Merge{Rendered: withSpec(t, `{}`, "", ""), Live: withSpec(t, `{"a":1,"b":1,"c":1}`, "", "")}.Fit(func(*unstructured.Unstructured) (Verdict, error) {
		if tries++; tries > 2 {
			return Verdict{}, failure
		}
		return Verdict{Valid: tries == 2}, nil
	})
	if !errors.Is(err, failure) || tries != 3 {
		t.Errorf("got %v after %d tries", err, tries)
	}
}

func TestLeftovers(t *testing.T) {
	const a, ab, nested = `{"f:a":{}}`, `{"f:a":{},"f:b":{}}`, `{"f:a":{},"f:m":{"f:k":{}}}`
	for name, c := range map[string]struct {
		rendered, owned, applied, ours, theirs, want string
		ignored                                      ignore.Paths
		blamed                                       []string
	}{
		"shared with them":  {rendered: ab, owned: ab, applied: `{"a":1,"b":1,"c":1}`, ours: a, theirs: `{"f:b":{},"f:c":{}}`, want: `{"a":1,"c":1}`},
		"without an owner":  {rendered: ab, applied: `{"a":1,"b":1,"c":1}`, ours: a, want: `{"a":1,"c":1}`},
		"back as a default": {rendered: ab, owned: ab, applied: `{"a":1,"b":1}`, ours: a, want: `{"a":1,"b":1}`},
		"ignored":           {rendered: ab, applied: `{"a":1,"b":1}`, ours: a, ignored: ignore.Keys("spec", "b"), want: `{"a":1,"b":1}`},
		"an emptied map":    {rendered: nested, applied: `{"a":1,"m":{"k":1}}`, ours: a, want: `{"a":1}`},
		"their key stays":   {rendered: nested, applied: `{"a":1,"m":{"k":1,"x":1}}`, ours: a, want: `{"a":1,"m":{"x":1}}`},
		"another is blamed": {rendered: nested, applied: `{"a":1,"m":{"k":1,"x":1}}`, ours: a, blamed: []string{"spec.p"}, want: `{"a":1,"m":{"x":1}}`},
		"with its parent":   {rendered: nested, applied: `{"a":1,"m":{"k":1,"x":1}}`, ours: a, blamed: []string{"spec.m.k"}, want: `{"a":1}`},
		"an item": {
			rendered: `{"f:l":{` + itemA + `,` + itemB + `}}`, applied: `{"l":[{"name":"A"},{"name":"B"},{"name":"C"}]}`, ours: `{"f:l":{` + itemA + `}}`,
			want: `{"l":[{"name":"A"},{"name":"C"}]}`,
		},
	} {
		paths := fieldtree.PathSet{}
		paths.AddTree(fieldtree.Parse(`{"f:spec":` + c.rendered + `}`))
		leftovers := Leftovers{Rendered: fieldtree.ParsePathSet(paths.String()), Ignored: c.ignored, Blamed: c.blamed}
		if c.owned != "" {
			leftovers.Owned = fieldtree.Parse(`{"f:spec":` + c.owned + `}`)
		}
		applied := withSpec(t, c.applied, c.ours, c.theirs)
		if removed := leftovers.RemoveFrom(applied); specOf(applied) != c.want || removed != (c.applied != c.want) {
			t.Errorf("%s: got %s and %t, want %s", name, specOf(applied), removed, c.want)
		}
	}
}
