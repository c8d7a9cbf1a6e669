package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// site is a scenario with a control plane of its own, for tests that remove what others need.
type site struct {
	scenario
	stack      *cluster.Stack
	controller *cluster.Controller
}

func newSite(t *testing.T) *site {
	needLocal(t)
	t.Parallel()
	stack, err := cluster.StartStack(t.TempDir(), cluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stack.Stop)
	s := &site{scenario: scenario{T: t, ns: "default", client: stack.Admin}, stack: stack}
	s.run()
	return s
}

func (s *site) run() {
	s.Helper()
	controller, err := s.stack.Run(nil, "--trusted-namespaces="+cluster.TrustedNamespace)
	s.must(err)
	s.controller = controller
	s.Cleanup(controller.Kill)
}

// shell runs a command line in the repository, with kubectl pointed at the site.
func (s *site) shell(line string) string {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", line)
	command.Dir, command.WaitDelay = suite.root, quietPeriod
	command.Env = []string{"PATH=" + os.Getenv("KUBEBUILDER_ASSETS") + ":/bin", "KUBECONFIG=" + s.stack.Kubeconfig, "HOME=" + s.stack.Dir}
	out, err := command.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func (s *site) awaitGrant(group, resource string) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	s.must(s.client.AwaitGrant(ctx, group, resource))
}

// standInForKubelet ends the controller when its Deployment is deleted, and holds the Deployment until then, as its Pods would.
func (s *site) standInForKubelet() (stop func()) {
	s.Helper()
	const deployment = "Deployment templet-system/templet"
	if s.missing(deployment)() == nil {
		return func() {}
	}
	s.patch(deployment, "{metadata: {finalizers: [e2e.example.com/pods]}}")
	ctx, cancel := context.WithCancel(s.Context())
	done := make(chan error)
	go func() {
		done <- cluster.Await(ctx, func() error {
			if since, err := s.read(deployment, ".metadata.deletionTimestamp"); err != nil || since == "" {
				return errors.Join(errors.New("the controller's Deployment was not deleted"), err)
			}
			s.controller.Stop()
			return s.tryPatch(deployment, "{metadata: {finalizers: null}}")
		})
	}()
	return func() {
		cancel()
		if err := <-done; err != nil {
			s.Error(err)
		}
	}
}

// follow runs, as written, the block of the manual's Uninstall section that comes after a word.
func (s *site) follow(word string) {
	s.Helper()
	page, err := os.ReadFile(filepath.Join(suite.root, "docs", "install.md"))
	s.must(err)
	recipe := regexp.MustCompile(`(?s)## Uninstall.*?\*\*` + word + "\\*\\*.*?```sh\n(.*?)```").FindSubmatch(page)
	if recipe == nil {
		s.Fatalf("the manual does not say how to %s what was rendered", word)
	}
	defer s.standInForKubelet()()
	s.shell(string(recipe[1]))
	for _, object := range []string{
		"Namespace templet-system", "ClusterRole templet", "ValidatingAdmissionPolicy templet-strict", "ValidatingAdmissionPolicyBinding templet-strict",
		"ValidatingAdmissionPolicy templet-sources", "ValidatingAdmissionPolicy templet-children",
		"CustomResourceDefinition templates." + api.Group, "CustomResourceDefinition templateinstances." + api.Group,
	} {
		s.must(s.missing(object)())
	}
}

func (s *site) reinstall() {
	s.Helper()
	s.shell("kubectl apply -k manifests")
	s.shell("kubectl wait crd --all --for=condition=Established")
	s.run()
}

func TestDeletingTheExamplesEnds(t *testing.T) {
	s := newSite(t)
	s.shell("kubectl apply -f examples/00-setup.yaml")
	s.awaitGrant("apps", "deployments")
	s.shell("kubectl apply -f examples/")
	for _, instance := range []string{"platform/teams", "shop/baseline", "search/baseline", "shop/orders", "shop/storefront"} {
		s.ready(instance)
	}
	// No Pod runs here, so the application is deleted in the middle of its install.
	s.expect("wiki/wiki", "Applied=Unknown/Progressing", "StatefulSet wiki/wiki-db")
	s.shell("kubectl delete -f examples/ --ignore-not-found")
	for _, name := range []string{"platform", "shop", "search", "wiki"} {
		s.must(s.missing("Namespace " + name)())
	}
}

// standInForOpenShift adds two kinds with the names of ours, and returns a check that their objects are untouched.
func (s *site) standInForOpenShift() func() error {
	const group = "template.openshift.io"
	var objects []string
	for _, kind := range []string{api.KindTemplate, api.KindInstance} {
		s.apply(definition(group, kind, "Namespaced", "v1"))
		s.eventually(func() error { return s.tryApply(document(group+"/v1", kind, "theirs, "+finalized, "")) })
		objects = append(objects, kind+"."+group+" theirs")
	}
	// As on OpenShift, the plain name selects the other kind.
	same(s.scenario, "templateinstance."+group+"/theirs\n", s.shell("kubectl get templateinstances -o name"))
	return s.unchanged(objects...)
}

func TestTheManualsUninstallRecipesWork(t *testing.T) {
	s := newSite(t)
	// The stand-ins come before kubectl has cached the cluster's kinds.
	theirs := s.standInForOpenShift()
	s.shell("kubectl apply -f e2e/testdata/setup.yaml")
	install := func() {
		s.awaitGrant(testGroup, "widgets")
		s.template("db", frozen, drawPassword+passwordIn("a")+configMap("settings", "size: small")+claim("db"))
		s.template("parent", strictMode, deployment("guarded", "0")+childInstance()+
			document(api.GroupVersion, api.KindTemplate, "inner", `spec: {gotemplate: "{apiVersion: v1, kind: ConfigMap, metadata: {name: inner} }"}`))
		s.instance("db", "db", "")
		s.instance("parent", "parent", "")
		for _, instance := range []string{"db", "parent", "child"} {
			s.ready(instance)
		}
		s.enforced("parent", "TemplateInstance child")
	}
	install()
	s.patch("ConfigMap settings", "{data: {size: large}}")
	objects := []string{"Secret a", "ConfigMap settings", "PersistentVolumeClaim db", "Deployment guarded", "ConfigMap inner"}
	intact, password := s.surviving(objects...), s.steady("Secret a", ".data")

	s.follow("keep")
	s.must(intact())
	s.must(theirs())
	s.eventually(func() error { return s.tryPatch("Deployment guarded", "{metadata: {labels: {edited: x}}}") })

	s.reinstall()
	install()
	s.must(intact())
	if err := password(); err != nil {
		t.Errorf("the reinstall changed a drawn value: %v", err)
	}
	if size := s.value("ConfigMap settings", ".data.size"); size != "large" {
		t.Errorf("the reinstall changed the owner's edit to %q", size)
	}

	s.follow("delete")
	s.deleted(objects...)
	s.must(theirs())
}

// interruptAfter leaves the cluster as a recipe would that was interrupted after these commands.
func (s *site) interruptAfter(commands string) {
	s.Helper()
	defer s.standInForKubelet()()
	s.shell(commands)
}

func TestTheManualsUninstallRecipesWorkFromAnyState(t *testing.T) {
	needLocal(t)
	t.Parallel()
	for _, recipe := range []string{"keep", "delete"} {
		t.Run(recipe, func(t *testing.T) {
			s := newSite(t)
			t.Log("With no Template or instance, and again with nothing left")
			s.follow(recipe)
			s.follow(recipe)

			t.Log("With Templates only")
			s.reinstall()
			s.template("t", "", configMap("a", ""))
			s.expectCondition("Template t", "Valid=True/ValidationSucceeded")
			s.follow(recipe)

			t.Log("After an interruption")
			s.reinstall()
			s.shell("kubectl apply -f e2e/testdata/setup.yaml")
			s.awaitGrant(testGroup, "widgets")
			s.install(configMap("a", ""))
			if recipe == "keep" {
				intact := s.surviving("ConfigMap a")
				s.interruptAfter("kubectl --namespace templet-system delete deployments.apps templet --cascade=foreground")
				s.follow(recipe)
				s.must(intact())
				return
			}
			// The interruption comes between the two CRDs.
			s.shell("kubectl delete templateinstances." + api.Group + ",templates." + api.Group + " --all")
			s.interruptAfter("kubectl delete namespace/templet-system crd/templates." + api.Group)
			s.follow(recipe)
			s.must(s.missing("ConfigMap a")())
		})
	}
}

func TestTheManualNeverSelectsOpenShiftsTemplates(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(suite.root, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	unqualified := regexp.MustCompile("(?im)kubectl[^`|\n]*[ ,]template(instance)?s?([ ,/`]|$)")
	for _, page := range append(pages, filepath.Join(suite.root, "README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, command := range unqualified.FindAll(text, -1) {
			t.Errorf("%s has a resource name without its group: %s", filepath.Base(page), command)
		}
	}
}
