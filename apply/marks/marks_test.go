package marks

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/internal/object"
)

// Released objects outlive the controller that wrote this text.
func TestReleaseIsPinned(t *testing.T) {
	for text, release := range map[string]Release{
		"":                            {},
		"shop/app":                    {From: "shop/app"},
		"shop/app;adopted":            {From: "shop/app", Adopted: true},
		"shop/app;inputs=abc":         {From: "shop/app", Inputs: "abc"},
		"shop/app;adopted;inputs=abc": {From: "shop/app", Adopted: true, Inputs: "abc"},
	} {
		if release.String() != text || ParseRelease(text) != release {
			t.Errorf("%+v is written as %q, and %q is read as %+v", release, release, text, ParseRelease(text))
		}
	}
	if got := ParseRelease("shop/app;later=1;;adopted"); got != (Release{From: "shop/app", Adopted: true}) {
		t.Errorf("unknown parts give %#v", got)
	}
}

func TestMarkedByPredecessor(t *testing.T) {
	long := strings.Repeat("a", 70)
	marksOf := func(namespace, name string) object.Marks {
		u := &unstructured.Unstructured{}
		Owner{Key: object.Key{Namespace: namespace, Name: name}, UID: "old"}.Mark(u, false)
		return object.MarksOf(u)
	}
	for name, c := range map[string]struct {
		owner string
		uid   types.UID
		marks object.Marks
		want  bool
	}{
		"an earlier instance":      {"app", "old", marksOf("shop", "app"), true},
		"the vendor's labels":      {"app", "old", object.Marks{LabelledRef: "shop/app"}, true},
		"a long name":              {long, "old", marksOf("shop", long), true},
		"another long name":        {long, "old", marksOf("shop", long+"b"), false},
		"this instance":            {"app", "new", marksOf("shop", "app"), false},
		"no UID":                   {"app", "", marksOf("shop", "app"), false},
		"another namespace":        {"app", "old", marksOf("other", "app"), false},
		"an annotation alone":      {"app", "old", object.Marks{InstanceRef: "shop/app"}, false},
		"another one's annotation": {"app", "old", object.Marks{LabelledRef: "shop/app", InstanceRef: "shop/other"}, false},
	} {
		if got := (Owner{Key: object.Key{Namespace: "shop", Name: c.owner}, UID: "new"}).MarkedByPredecessor(c.uid, c.marks); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestInstancesOfOneNameAndOtherKindsDoNotShareObjects(t *testing.T) {
	kinds := []string{"", "Database.example.com", "Cache.example.com", "Database." + strings.Repeat("long.", 20) + "com"}
	for _, marker := range kinds {
		u := &unstructured.Unstructured{}
		Owner{Key: object.Key{Kind: marker, Namespace: "shop", Name: "app"}, UID: "old"}.Mark(u, false)
		for _, kind := range kinds {
			owner := Owner{Key: object.Key{Kind: kind, Namespace: "shop", Name: "app"}, UID: "new"}
			selector, err := labels.Parse(owner.Selector())
			if err != nil {
				t.Fatal(err)
			}
			found := object.MarksOf(u)
			got := []bool{owner.MarkedByPredecessor("old", found), selector.Matches(labels.Set(u.GetLabels())), object.ParseKey(found.InstanceRef) == owner.Key}
			if slices.Contains(got, kind != marker) {
				t.Errorf("%q about an object of %q: takes back, selects, is named: %v", kind, marker, got)
			}
		}
	}
}
