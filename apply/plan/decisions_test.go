package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
)

// decision is what one pass writes, and what it leaves in the inventory.
type decision struct {
	given          func(in *instance)
	writes, listed string
}

func checkDecisions(t *testing.T, cases map[string]decision) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			in := newInstance(t)
			c.given(in)
			in.pass()
			var names []string
			for _, entry := range in.inventory {
				names = append(names, strings.TrimSpace(entry.Name+" "+entry.Status))
			}
			if writes, listed := strings.Join(in.writes, ", "), strings.Join(names, ", "); writes != c.writes || listed != c.listed {
				t.Errorf("wrote %q and listed %q; want %q and %q", writes, listed, c.writes, c.listed)
			}
		})
	}
}

func TestApplying(t *testing.T) {
	checkDecisions(t, map[string]decision{
		"stages go in order": {func(in *instance) {
			in.want(plain(stock, account, namespace))
		}, "create shop, create account, create stock", "stock, shop, account"},
		"only a changed object is applied": {func(in *instance) {
			in.install(plain(settings, operator))
			in.want(plain(operator), withPolicy(api.PolicyOrphan, settings))
		}, "update settings", "settings, operator"},
		"drift is repaired": {func(in *instance) {
			in.install(plain(settings, operator))
			in.edit(settings, drift)
			in.catchUp()
		}, "update settings", "settings, operator"},
		"a lost label is put back": {func(in *instance) {
			in.install(plain(settings))
			in.edit(settings, loseLabel)
			in.catchUp()
		}, "update settings", "settings"},
		"one refusal holds back its stage and the prune": {func(in *instance) {
			in.install(plain(event))
			in.want(plain(account, settings, operator))
			in.refused[operator.ID()] = plan.Create
		}, "create account", "settings, event, account, operator Failed"},
		"a tenant does not adopt, and goes on": {func(in *instance) {
			in.settings.Tenant = true
			in.putForeign(settings)
			in.want(plain(settings, operator))
		}, "create operator", "settings Failed, operator"},
		"a terminating namespace gets nothing new": {func(in *instance) {
			in.install(plain(namespace, widget))
			in.remove(namespace.ID())
			in.catchUp()
			in.want(plain(namespace, widget, stock))
		}, "", "shop Failed, widget"},
	})
}

func TestRemoving(t *testing.T) {
	withOperator := func(in *instance) {
		in.install(plain(namespace, crd, account, operator, widget))
		in.delete(plan.DeleteAll)
	}
	const everything = "shop, account, widgets.example.com, operator, widget"
	checkDecisions(t, map[string]decision{
		"a prune follows the applies": {func(in *instance) {
			in.install(plain(settings))
			in.want(plain(operator))
		}, "create operator, delete settings", "operator"},
		"a policy that the cache has not seen counts": {func(in *instance) {
			in.install(plain(settings))
			in.edit(settings, keep)
			in.want()
		}, "release settings", ""},
		"an adopted object is released": {func(in *instance) {
			in.putForeign(settings)
			in.install(plain(settings))
			in.want()
		}, "release settings", ""},
		"a foreign replacement is left alone": {func(in *instance) {
			in.install(plain(settings))
			in.putForeign(settings)
			in.want()
		}, "", ""},
		"another name for one object is no prune": {func(in *instance) {
			in.install(plain(event))
			in.want(plain(eventAlias))
		}, "update event", "event"},
		"a guessed scope is no prune": {func(in *instance) {
			in.unknownFor = 2
			in.install(plain(gadget))
		}, "create gadget", "gadget"},
		"a namespace stays for what was released earlier": {func(in *instance) {
			in.install(plain(namespace), withPolicy(api.PolicyOrphan, stock))
			in.install(plain(namespace))
			in.delete(plan.DeleteAll)
		}, "release shop", ""},
		"a namespace waits while a delete in it is refused": {func(in *instance) {
			in.install(plain(namespace, stock))
			in.refused[stock.ID()] = plan.Delete
			in.delete(plan.DeleteAll)
		}, "", "stock Failed, shop"},
		"a kept object stays listed until its namespace is released": {func(in *instance) {
			in.install(plain(namespace), withPolicy(api.PolicyOrphan, stock))
			in.refused[namespace.ID()] = plan.Release
			in.delete(plan.DeleteAll)
		}, "release stock", "stock, shop Failed"},
		"orphaning overrides the policy Delete": {func(in *instance) {
			in.install(withPolicy(api.PolicyDelete, namespace, stock))
			in.delete(plan.ReleaseAll)
		}, "release shop, release stock", ""},
		"the vendor's finalizer comes off first": {func(in *instance) {
			in.install(plain(settings))
			in.edit(settings, addVendorFinalizer)
			in.delete(plan.DeleteAll)
		}, "mark settings, delete settings", ""},
		"the operator waits for a finalizer": {withOperator, "delete widget", everything},
		"the wait has an end": {func(in *instance) {
			withOperator(in)
			in.pass()
			in.now = in.now.Add(timeout)
		}, "delete operator, delete account, delete shop, delete widgets.example.com", ""},
		"the operator waits in a terminating namespace": {func(in *instance) {
			withOperator(in)
			in.remove(namespace.ID())
			in.catchUp()
		}, "", "account, widgets.example.com, operator, widget"},
	})
}

func TestTakingBack(t *testing.T) {
	checkDecisions(t, map[string]decision{
		"a tenant takes back what it released": {func(in *instance) {
			in.settings.Tenant = true
			in.install(withPolicy(api.PolicyOrphan, settings))
			in.install()
			in.recreate()
			in.want(plain(settings))
		}, "mark settings, update settings", "settings"},
		"a restore without status finds what to prune": {func(in *instance) {
			in.install(plain(settings, operator))
			in.restore(false)
			in.want(plain(settings))
		}, "mark settings, update settings, delete operator", "settings"},
		"a restored instance stays frozen": {func(in *instance) {
			in.render.Once = true
			in.install(plain(settings))
			in.edit(settings, drift)
			in.restore(false)
		}, "mark settings", "settings"},
		"a restored instance can be deleted at once": {func(in *instance) {
			in.install(plain(settings))
			in.restore(true)
			in.delete(plan.DeleteAll)
		}, "delete settings", ""},
		"a restore gets time for missing objects": {func(in *instance) {
			in.settings.RestoreUntil = in.now.Add(time.Second)
			in.want(plain(settings))
		}, "", ""},
	})
}
