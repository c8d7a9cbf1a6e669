package passtest

import (
	"testing"
	"time"

	"github.com/templet-io/templet/api"
)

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
		}, "update settings", "settings, operator"},
		"a lost label is put back": {func(in *instance) {
			in.install(plain(settings))
			in.edit(settings, loseLabel)
		}, "update settings", "settings"},
		"one refusal holds back its stage and the prune": {func(in *instance) {
			in.install(plain(event))
			in.want(plain(account, settings, operator))
			in.refuse(create, operator)
		}, "create account", "settings, event, account, operator Failed"},
		"a tenant does not adopt": {func(in *instance) {
			in.tenant = true
			in.putForeign(settings)
			in.want(plain(settings, operator))
		}, "", "settings Failed, operator"},
		"a terminating namespace gets nothing new": {func(in *instance) {
			in.install(plain(namespace, widget))
			in.lose(namespace)
			in.want(plain(namespace, widget, stock))
		}, "", "shop Failed, widget"},
	})
}

func TestRemoving(t *testing.T) {
	withOperator := func(in *instance) {
		in.install(plain(namespace, crd, account, operator, widget))
		in.delete()
	}
	const everything = "shop, account, widgets.example.com, operator, widget"
	checkDecisions(t, map[string]decision{
		"a prune follows the applies": {func(in *instance) {
			in.install(plain(settings))
			in.want(plain(operator))
		}, "create operator, delete settings", "operator"},
		"a policy that the cache has not seen counts": {func(in *instance) {
			in.install(plain(settings))
			in.Edit(settings, keep)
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
			in.delete()
		}, "release shop", ""},
		"a namespace waits while a delete in it is refused": {func(in *instance) {
			in.install(plain(namespace, stock))
			in.refuse(remove, stock)
			in.delete()
		}, "", "stock Failed, shop"},
		"a kept object stays listed until its namespace is released": {func(in *instance) {
			in.install(plain(namespace), withPolicy(api.PolicyOrphan, stock))
			in.refuse(release, namespace)
			in.delete()
		}, "release stock", "stock, shop Failed"},
		"orphaning overrides the policy Delete": {func(in *instance) {
			in.install(withPolicy(api.PolicyDelete, namespace, stock))
			in.orphan()
		}, "release shop, release stock", ""},
		"the vendor's finalizer comes off first": {func(in *instance) {
			in.install(plain(settings))
			in.Edit(settings, addVendorFinalizer)
			in.delete()
		}, "mark settings, delete settings", ""},
		"the operator waits for a finalizer": {withOperator, "delete widget", everything},
		"the wait has an end": {func(in *instance) {
			withOperator(in)
			in.pass()
			in.wait(timeout)
		}, "delete operator, delete account, delete shop, delete widgets.example.com", ""},
		"the operator waits in a terminating namespace": {func(in *instance) {
			withOperator(in)
			in.lose(namespace)
		}, "", "account, widgets.example.com, operator, widget"},
	})
}

func TestTakingBack(t *testing.T) {
	checkDecisions(t, map[string]decision{
		"a tenant takes back what it released": {func(in *instance) {
			in.tenant = true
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
			in.once = true
			in.install(plain(settings))
			in.Edit(settings, drift)
			in.restore(false)
		}, "mark settings", "settings"},
		"a restored instance can be deleted at once": {func(in *instance) {
			in.install(plain(settings))
			in.restore(true)
			in.delete()
		}, "delete settings", ""},
		"a restore gets time for missing objects": {func(in *instance) {
			in.restoreUntil = in.Now.Add(time.Second)
			in.want(plain(settings))
		}, "", ""},
	})
}

// A cache that has not synced shows no object, which does not prove that there is none.
func TestDeletingBeforeTheCachesHaveSynced(t *testing.T) {
	checkDecisions(t, map[string]decision{
		"objects are read": {func(in *instance) {
			in.install(plain(settings))
			in.delete()
			in.unsynced = true
		}, "delete settings", ""},
		"the operator waits in a terminating namespace": {func(in *instance) {
			in.install(plain(namespace, operator, widget))
			in.Remove(namespace)
			in.delete()
			in.unsynced = true
		}, "", "operator, widget"},
	})
}
