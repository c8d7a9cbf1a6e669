package passtest

import (
	"slices"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

func TestAConflictIsFoundFirstAndHoldsItsNamespace(t *testing.T) {
	taken, edited := configMap("taken"), value("new")
	tenant := func(in *instance) { in.tenant = true }
	// before has an object in each of two namespaces, and one in none.
	before := plain(namespace, settings, stock, role, gadget)
	after := func(more ...[]object.Rendered) func(*instance) {
		return renders(plain(namespace), one(settings, edited), one(stock, edited), one(gadget, edited), slices.Concat(more...))
	}
	other := named(namespace, "other")
	moved := object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: other.Name, Name: settings.Name}
	checkStories(t, map[string]story{
		"a rename keeps the old object, and other namespaces go on": {
			{installed(before, tenant, foreign(taken), after(plain(taken))), "update stock, update gadget; OwnershipConflict taken"},
			{loses(taken), "update settings, create taken, delete role"},
		},
		"an earlier stage writes nothing": {
			{all(tenant, foreign(taken), renders(plain(account, role, taken))), "OwnershipConflict taken"},
		},
		"nor does an earlier step": {
			{all(tenant, foreign(taken), renders(plain(settings), one(taken, annotation(api.AnnotationStep, "5")))), "OwnershipConflict taken"},
		},
		"nothing goes into a Namespace that is taken": {
			{all(tenant, foreign(namespace), renders(plain(namespace, stock, settings))), "create settings; OwnershipConflict shop"},
		},
		"what moves into one stays where it was": {
			{installed(plain(settings, role), tenant, foreign(other), renders(plain(other, moved))), "delete role; OwnershipConflict other"},
		},
		"and so does its Namespace": {
			{installed(slices.Concat(withPolicy(api.PolicyDelete, namespace), plain(stock)), tenant, foreign(other), renders(plain(other, named(moved, stock.Name)))), "OwnershipConflict other"},
		},
		"another cluster-scoped object holds everything": {
			{installed(before, tenant, foreign(named(gadget, "taken")), after(plain(named(gadget, "taken")))), "OwnershipConflict taken"},
		},
		"repairs go on, to the old version": {
			{installed(plain(settings, role), tenant, foreign(taken), renders(one(settings, edited), plain(role, taken))), "OwnershipConflict taken"},
			{all(edits(settings, drift), loses(role)), "create role, update settings; OwnershipConflict taken"},
			{loses(taken), "update settings, create taken"},
		},
	})
}

func TestNewRulesChangeNothingUntilTheInputsDo(t *testing.T) {
	upgraded := func(in *instance) {
		in.install(plain(settings, role, account))
		in.newRules, in.objects = true, slices.Concat(one(settings, value("new")), plain(account, password))
	}
	const withheld = "withheld password, role, settings"
	checkStories(t, map[string]story{
		"nothing is created, written or pruned": {
			{upgraded, withheld},
			{func(in *instance) { in.want(in.objects) }, "update settings, create password, delete role"},
		},
		"only what is rendered as before is repaired": {
			{all(upgraded, edits(settings, drift), edits(account, drift)), "update account; " + withheld},
		},
		"what is gone comes back": {{all(upgraded, loses(settings)), "create settings; withheld password, role"}},
	})
}

func TestAThawedInstanceWritesOnlyWhatHasChanged(t *testing.T) {
	edited := value("new")
	frozen := func(outside func(*instance)) func(*instance) {
		return func(in *instance) {
			in.once = true
			in.install(plain(settings, role, account))
			outside(in)
			in.thawed = true
			in.want(one(settings, edited), plain(account))
		}
	}
	restored := func(in *instance) { in.restore(true) }
	checkStories(t, map[string]story{
		"an outside edit stays":            {{frozen(edits(account, drift)), "update settings, delete role"}},
		"and so does a delete":             {{frozen(loses(account)), "update settings, delete role"}},
		"unless that object's has changed": {{frozen(loses(settings)), "create settings, delete role"}},
		"also after a restore":             {{frozen(all(edits(account, drift), restored)), "mark settings, mark account, mark role, update settings, delete role"}},
		"no wait for what stays deleted":   {{frozen(all(loses(account), func(in *instance) { in.waitsForHealth = true })), "update settings, delete role"}},
	})
}
