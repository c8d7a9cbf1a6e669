package oracle

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// tool is Helm or templet, with its default settings. Each call waits for its end, and revision is the one that it makes.
type tool interface {
	// change installs or upgrades. It returns the cause if the change is refused.
	change(revision int, note string) (refusal error)
	// try is a change that can be rolled back.
	try(revision int, note string)
	rollBack(revision int)
	uninstall()
}

// release is one chart in one namespace, which has the release's name.
type release struct {
	*testing.T
	life
	name, major, repository string
}

func (r release) valuesWith(note string) string { return strings.ReplaceAll(r.Values, "NOTE", note) }

type helm struct {
	release
	binary, home string
}

func (h helm) run(args ...string) error {
	command := exec.CommandContext(h.Context(), h.binary, append(args, "--namespace", h.name, "--kube-as-user", helmUser, "--kube-as-group", "system:masters")...)
	command.Env = []string{"HOME=" + h.home, "KUBECONFIG=" + suite.Kubeconfig}
	if printed, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("helm %s: %w: %s", args[0], err, printed)
	}
	return nil
}

func (h helm) change(_ int, note string) error {
	values := filepath.Join(h.home, "values.yaml")
	must(h.T, os.WriteFile(values, []byte(h.valuesWith(note)), 0o600))
	return h.run("upgrade", "--install", h.name, h.Chart, "--repo", h.repository, "--version", h.Version, "--values", values)
}

func (h helm) try(revision int, note string) { must(h.T, h.change(revision, note)) }

func (h helm) rollBack(revision int) { must(h.T, h.run("rollback", h.name, strconv.Itoa(revision-2))) }

func (h helm) uninstall() { must(h.T, h.run("uninstall", h.name)) }

type templet struct{ release }

const fromParameter = "{{ .parameters.note }}"

// heldRollout never ends, so going back to the stable revision is a rollback.
const heldRollout = "sync: {mode: revert}, rollout: {approval: Never, minHealthy: 1h}"

func (t templet) publish(note, spec string) {
	must(t.T, suite.Admin.Apply(t.Context(), t.name, fmt.Sprintf(`---
{apiVersion: %s, kind: Template, metadata: {name: %s}, spec: {parameters: [{name: note, value: none}],
  helm: {version: v%s, chart: {repository: {url: %q, name: %s, version: %q}}, valuesTemplate: %q}, %s}}`,
		api.GroupVersion, t.name, t.major, t.repository, t.Chart, t.Version, t.valuesWith(note), spec)))
}

func (t templet) change(revision int, note string) error {
	if revision == 1 {
		t.publish(fromParameter, "")
	}
	must(t.T, suite.Admin.Apply(t.Context(), t.name, fmt.Sprintf(`---
{apiVersion: %s, kind: TemplateInstance, metadata: {name: %[2]s}, spec: {templateRef: {name: %[2]s}, parameters: [{name: note, value: %q}]}}`,
		api.GroupVersion, t.name, note)))
	return t.await(revision)
}

func (t templet) try(revision int, note string) {
	// The stable revision is stored first.
	t.publish(fromParameter, heldRollout)
	_, err := suite.Admin.Kubectl("wait", "--namespace", t.name, "template/"+t.name, "--for=jsonpath={.status.rollout.phase}=Complete", "--timeout", patience.String())
	must(t.T, err)
	t.publish(note, heldRollout)
	must(t.T, t.await(revision))
}

func (t templet) rollBack(revision int) {
	t.publish(fromParameter, heldRollout)
	must(t.T, t.await(revision))
}

func (t templet) uninstall() {
	must(t.T, suite.Admin.Instances(t.name).Delete(t.Context(), t.name, metav1.DeleteOptions{}))
	must(t.T, suite.Admin.Templates(t.name).Delete(t.Context(), t.name, metav1.DeleteOptions{}))
	must(t.T, cluster.AwaitWithin(t.Context(), patience, func() error {
		if instance, err := suite.Admin.Instance(t.Context(), t.name, t.name); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the instance is still there: %+v, %w", instance, err)
		}
		return nil
	}))
}

// await waits until a revision has been applied with all its hooks, or has failed.
func (t templet) await(revision int) (refusal error) {
	must(t.T, cluster.AwaitWithin(t.Context(), patience, func() error {
		instance, err := suite.Admin.Instance(t.Context(), t.name, t.name)
		if err != nil {
			return err
		}
		status := instance.Status
		ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady)
		switch {
		case ready == nil || status.ObservedGeneration != instance.Generation:
		case ready.Reason == api.ReasonTemplateNotFound:
			// The controller has seen the instance before its Template.
		case ready.Status == metav1.ConditionFalse:
			refusal = fmt.Errorf("%s: %s", ready.Reason, ready.Message)
			return nil
		case ready.Status == metav1.ConditionTrue && hasReached(status, revision):
			return nil
		}
		return fmt.Errorf("the instance has not reached revision %d: hooks %+v, Ready %+v", revision, status.Hooks, ready)
	}))
	return refusal
}

func hasReached(status api.InstanceStatus, revision int) bool {
	inTurn := status.Turn != nil && !status.Turn.TakenBack
	unfinished := slices.ContainsFunc(status.RenderedResources, func(stored api.RenderedResource) bool {
		entry := inventory.Parse(stored)
		// A rollout's turn prunes nothing while it can be taken back.
		return !entry.IsHook() && entry.AwaitsApply() && (!entry.Leaving || !inTurn)
	})
	return status.Hooks != nil && int(status.Hooks.Revision) == revision && status.Hooks.Event == "" && !unfinished
}
