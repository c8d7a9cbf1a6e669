package e2e

import (
	"fmt"
	"strings"
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"

	"github.com/templet-io/templet/api"
)

const stalledPath = `.status.conditions[?(@.type=="Stalled")].status`

// readsAs waits until kstatus, which Flux uses, gives this answer. Only a failure may have the condition Stalled.
func (s scenario) readsAs(object string, want kstatus.Status) {
	s.Helper()
	s.eventually(func() error {
		u, err := s.tryGet(object)
		if err != nil {
			return err
		}
		result, err := kstatus.Compute(u)
		if err == nil && result.Status != want {
			err = fmt.Errorf("kstatus reads %s as %s (%s), want %s", object, result.Status, result.Message, want)
		}
		return err
	})
	if want != kstatus.FailedStatus {
		s.must(s.has(object, stalledPath, "")())
	}
}

func (s scenario) kubectlWaits(condition, resource, name string) {
	s.Helper()
	_, err := suite.admin.Kubectl("wait", "--namespace="+s.ns, "--timeout="+patience.String(), "--for=condition="+condition, resource+"."+api.Group+"/"+name)
	s.must(err)
}

func TestOtherToolsReadBothKinds(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a Template": func(s scenario) {
			s.template("t", "", "{{ if }}")
			s.readsAs("Template t", kstatus.FailedStatus)
			s.expectCondition("Template t", "Ready=False/ValidationFailed")
			s.template("t", "", configMap("c", ""))
			s.readsAs("Template t", kstatus.CurrentStatus)
			s.expectCondition("Template t", "Ready=True/ValidationSucceeded")
			s.kubectlWaits("Ready", "templates", "t")
		},
		"an instance": func(s scenario) {
			s.instance("i", "t", "")
			s.failed("i", "TemplateResolved", "TemplateNotFound")
			s.readsAs("TemplateInstance i", kstatus.FailedStatus)
			s.template("t", checkedAndWait, widget("w", ""))
			s.expect("i", "Applied=True/Success")
			s.readsAs("TemplateInstance i", kstatus.InProgressStatus)
			s.setState("w", "error")
			s.readsAs("TemplateInstance i", kstatus.FailedStatus)
			s.setState("w", "up")
			s.readsAs("TemplateInstance i", kstatus.CurrentStatus)
			s.kubectlWaits("Ready", api.ResourceInstances, "i")
			s.kubectlWaits("Healthy", api.ResourceInstances, "i")
		},
		"an instance whose step waits": func(s scenario) {
			s.begin(checked, twoSteps("1"))
			s.inProgress("Widget $NS/w")
			s.readsAs("TemplateInstance i", kstatus.InProgressStatus)
		},
		"an instance that does not wait": func(s scenario) {
			s.installWith(checked, widget("w", ""))
			s.expect("i", isProgressing)
			s.readsAs("TemplateInstance i", kstatus.CurrentStatus)
			s.setState("w", "error")
			s.readsAs("TemplateInstance i", kstatus.FailedStatus)
			s.setState("w", "starting")
			s.readsAs("TemplateInstance i", kstatus.CurrentStatus)
		},
	})
}

func TestAFrozenInstanceSaysThatItsTemplateHasChanged(t *testing.T) {
	const changed = "its Template has changed since"
	s := parallel(t)
	s.installWith(frozen, dump())
	same(s, false, strings.Contains(s.expect("i", "Synced=False/Frozen").Message, changed))
	intact := s.unchanged("ConfigMap i")
	s.template("t", frozen, dump()+configMap("added", ""))
	s.expect("i", "Synced=False/Frozen", changed)
	s.readsAs("TemplateInstance i", kstatus.CurrentStatus)
	s.must(intact())
}

// unseenIsInProgress needs the controller to be down, so that no status can be written.
func unseenIsInProgress(s scenario, restart func(func())) {
	s.install(configMap("c", "k: old"))
	s.readsAs("Template t", kstatus.CurrentStatus)
	objects := []string{"Template t", "TemplateInstance i", "Template new", "TemplateInstance new"}
	restart(func() {
		s.template("t", revert, configMap("c", "k: new"))
		s.instance("i", "t", "deletionPolicy: Orphan")
		s.template("new", "", configMap("new", ""))
		s.instance("new", "new", "")
		same(s, `{"observedGeneration":-1}`, s.value("Template new", ".status"))
		same(s, `{"observedGeneration":-1}`, s.value("TemplateInstance new", ".status"))
		for _, object := range objects {
			s.readsAs(object, kstatus.InProgressStatus)
		}
	})
	for _, object := range objects {
		s.readsAs(object, kstatus.CurrentStatus)
	}
}
