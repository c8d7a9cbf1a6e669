package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/render"
)

// someObjects has the Pods home/near, other/far and other/own, the Node big, and two Vaults, which edit may not read. It denies Secrets and Leases.
type someObjects struct{}

func (someObjects) IsNamespaced(lookup object.Ref) (bool, error) {
	if lookup.Kind == "Unserved" {
		return false, object.ErrUnknownKind
	}
	return lookup.Kind != "Node" && lookup.Kind != "Lease", nil
}

func (o someObjects) Own(ctx context.Context, ref object.Ref, visit func(*unstructured.Unstructured) error) error {
	if ref.Name != "own" {
		return nil
	}
	return o.Readable(ctx, ref, visit)
}

func (someObjects) CheckEditRole(ref object.Ref) error {
	edit := rbac.Rules{{APIGroups: []string{""}, Resources: []string{"pods", "secrets"}, Verbs: []string{"get", "list"}}}
	resource, _ := meta.UnsafeGuessKindToResource(ref.GVK())
	return rbac.CheckRead(edit, object.Resource{GroupVersionResource: resource}, ref)
}

func (someObjects) Readable(_ context.Context, ref object.Ref, visit func(*unstructured.Unstructured) error) (err error) {
	if ref.Kind == "Secret" || ref.Kind == "Lease" {
		return fmt.Errorf("%w: add a rule", ErrUnreadable)
	}
	for _, text := range []string{"Pod,home,near", "Pod,other,far", "Pod,other,own", "Node,,big", "Vault,home,near", "Vault,home,own"} {
		if one := refOf(text); Asks(ref, one) {
			u := &unstructured.Unstructured{}
			u.SetNamespace(one.Namespace)
			u.SetName(one.Name)
			err = errors.Join(err, visit(u))
		}
	}
	return err
}

func refOf(text string) object.Ref {
	part := strings.Split(text, ",")
	return object.Ref{APIVersion: "v1", Kind: part[0], Namespace: part[1], Name: part[2]}
}

func inputsAtHome(t *testing.T, tenant bool) *Inputs {
	instance := &api.TemplateInstance{}
	instance.Namespace = "home"
	in, err := compiledFrom(t, "gotemplate: text").Resolve(instance, tenant, nil, Generated{})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestWhereALookupMayLook(t *testing.T) {
	const outside, denied, beyondEdit = "out of reach", "denied", "beyond edit"
	for name, c := range map[string]struct {
		lookup, gives    string
		trusted, repeats bool
		want             string
	}{
		"its namespace":              {lookup: "Pod,home,near", want: "near"},
		"a list there":               {lookup: "Pod,home,", want: "near"},
		"an absent object there":     {lookup: "Pod,home,absent"},
		"its own elsewhere":          {lookup: "Pod,other,own", want: "own"},
		"a cluster-scoped object":    {lookup: "Node,other,big", want: "big"},
		"a list of those":            {lookup: "Node,,", want: "big"},
		"a kind that is not served":  {lookup: "Unserved,other,"},
		"a name without a namespace": {lookup: "Pod,,far"},
		"another namespace":          {lookup: "Pod,other,far", want: outside},
		"an absent object in that":   {lookup: "Pod,other,absent", want: outside},
		"a list in that":             {lookup: "Pod,other,", gives: "Pod,other,own", want: outside},
		"all namespaces":             {lookup: "Pod,,", want: outside},
		"what the render gives":      {lookup: "Pod,other,far", gives: "Pod,other,far"},
		"not its namesake at home":   {lookup: "Pod,other,far", gives: "Pod,,far", want: outside},
		"nor one of another kind":    {lookup: "Pod,other,far", gives: "Secret,other,far", want: outside},
		"without a grant":            {lookup: "Secret,home,db", want: denied},
		"a list without a grant":     {lookup: "Lease,,", want: denied},
		"what it gives needs none":   {lookup: "Secret,home,db", gives: "Secret,,db"},
		"whatever its scope":         {lookup: "Lease,home,l", gives: "Lease,,l"},
		"trusted, elsewhere":         {lookup: "Pod,other,far", trusted: true, want: "far"},
		"trusted, everywhere":        {lookup: "Pod,,", trusted: true, want: "near far own"},
		"trusted, without a grant":   {lookup: "Secret,other,db", trusted: true, want: denied},
		"a kind beyond edit":         {lookup: "Vault,home,near", want: beyondEdit},
		"an absent one of that":      {lookup: "Vault,home,absent", want: beyondEdit},
		"a list of that":             {lookup: "Vault,home,", want: beyondEdit},
		"its own of that":            {lookup: "Vault,home,own", want: "own"},
		"trusted, beyond edit":       {lookup: "Vault,home,near", trusted: true, want: "near"},
		"a repair asks nobody":       {lookup: "Pod,other,far", repeats: true},
	} {
		in, query := inputsAtHome(t, !c.trusted), external.Lookup(refOf(c.lookup))
		in.repeatsLookups = c.repeats
		result := render.Result{Requests: external.Requests{Lookups: []external.Lookup{query}}}
		if c.gives != "" {
			result.Objects = []object.Rendered{{Ref: refOf(c.gives)}}
		}
		if _, err := in.Answer(t.Context(), someObjects{}, result.Requests.Lookups); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := strings.Join(slices.DeleteFunc([]string{"near", "far", "own", "big"}, func(name string) bool {
			return !strings.Contains(string(in.input.Answers.Lookups[query]), `"`+name+`"`)
		}), " ")
		err := in.checkRefusals(result, nil)
		if _, final := errors.AsType[*render.Error](err); final && strings.Contains(err.Error(), "add home to --trusted-namespaces") {
			got += outside
		} else if err != nil && !final && strings.Contains(err.Error(), "add a rule") {
			got += denied
		} else if err != nil && !final && strings.Contains(err.Error(), "aggregate-to-edit") {
			got += beyondEdit
		}
		if got != c.want || IsRefusedLookup(err) != slices.Contains([]string{outside, denied, beyondEdit}, got) {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}

func TestWhichFailureARefusedLookupGives(t *testing.T) {
	queries := []external.Lookup{external.Lookup(refOf("Pod,other,far"))}
	made := render.Result{Requests: external.Requests{Answered: queries}}
	paused := made
	paused.Read = []api.LiveValue{{Missing: true}}
	for name, c := range map[string]struct {
		result  render.Result
		failure error
		ending  string
	}{
		"only an earlier round made it": {ending: "<nil>"},
		"the last round made it":        {result: made, ending: "--trusted-namespaces"},
		"the render paused":             {result: paused, ending: "look it up below that call too"},
		"the render failed":             {result: made, failure: &render.Error{Message: "no key"}, ending: "with nothing found, the render fails: no key"},
		"it met a limit":                {result: made, failure: render.Limitf("too slow"), ending: "too slow"},
		"it has to wait":                {result: made, failure: render.ErrBusy, ending: render.ErrBusy.Error()},
	} {
		in := inputsAtHome(t, true)
		if _, err := in.Answer(t.Context(), someObjects{}, queries); err != nil {
			t.Fatal(err)
		}
		err := in.checkRefusals(c.result, c.failure)
		if !strings.HasSuffix(fmt.Sprint(err), c.ending) || IsRefusedLookup(err) && errors.Is(c.failure, render.ErrBusy) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
