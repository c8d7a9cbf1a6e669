package passtest

import (
	"slices"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

func TestThePhasesOfAPass(t *testing.T) {
	webhook := object.Ref{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration", Name: "webhook"}
	old, upgrade := configMap("old"), slices.Concat(one(operator, value("two")), hooks(object.PreUpgrade, onSuccess, backup), hooks(object.PostUpgrade, onSuccess, migrate))
	replacing := installed(plain(old), renders(plain(operator)))
	checkStories(t, map[string]story{
		"take back, pre-hooks, apply, post-hooks, prune": {
			{installed(plain(operator, old), func(in *instance) { in.restore(true) }, reaches(object.PreUpgrade), renders(upgrade)), "mark old, mark operator, create backup; hook backup"},
			{completes(backup), "delete backup"},
			{reaches(object.PostUpgrade), "update operator, create migrate; hook migrate"},
			{completes(migrate), "delete migrate"},
			{reaches(""), "delete old"},
		},
		"stages go forwards, and then backwards": {
			{renders(plain(webhook, stock, account, namespace)), "create shop, create account, create stock, create webhook"},
			{deletes, "delete webhook, delete stock, delete account, delete shop; gone"},
		},
		"one invalid object keeps its whole stage as it was": {
			{installed(plain(settings, old), renders(one(settings, value("two")), one(operator, invalid), plain(account, webhook))), "create account; ApplyFailed operator"},
			{renders(one(settings, value("two")), plain(operator, account, webhook)), "update settings, create operator, create webhook, delete old"},
		},
		"a failed repair holds back no change, but the prune": {
			{installed(plain(settings, old), edits(settings, drift), refuses(update, settings), renders(plain(settings, operator))), "create operator; ApplyFailed settings"},
			{heals, "update settings, delete old"},
		},
		"a prune may wait for health": {
			{all(replacing, func(in *instance) { in.waitsForHealth = true }), "create operator; unhealthy operator"},
			{comesUp(operator), "delete old"},
		},
		"a prune may wait for a rollout": {
			{all(replacing, func(in *instance) { in.onProbation = true }), "create operator"},
			{func(in *instance) { in.onProbation = false }, "delete old"},
		},
		"a refused delete is tried again": {
			{installed(plain(old, settings), refuses(remove, old), renders(plain(settings))), "DisposalFailed old"},
			{deletes, "delete settings; DisposalFailed old"},
			{heals, "delete old; gone"},
		},
		"releases come before deletes": {
			{installed(slices.Concat(plain(old), withPolicy(api.PolicyOrphan, settings)), deletes), "release settings, delete old; gone"},
		},
	})
}
