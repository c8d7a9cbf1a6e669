package passtest

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// timeout is every Template's health.timeout.
const timeout = time.Minute

// instance is a TemplateInstance, with what its Template says and renders.
type instance struct {
	*cluster
	api.TemplateInstance
	memory  memory
	records records

	objects []object.Rendered
	// inputs is the digest of what the objects were rendered from.
	inputs string
	// event is the one whose hooks are under way, and runs counts the events so far.
	event string
	runs  int

	tenant, once, waitsForHealth, onProbation bool
	// unplanned is set while a rollout has not seen the change, and newRules after an upgrade.
	unplanned, newRules bool
	// bySource is set when the render has changed without an edit of the instance, and thawed when a frozen one applies an edit.
	bySource, thawed bool
	// screens is set when new ConfigMaps may do without dry runs.
	screens bool
	// looksUp is set when the template keeps its Secrets by lookup.
	looksUp bool
	// consents are the risks that the plan of a new turn has listed.
	consents   []string
	pruneLimit *intstr.IntOrString
	// first is set on an instance that may have a predecessor, and has no past of its own.
	first, restored bool
	restoreUntil    time.Time
	// giver is the instance that has handed over to it, until it has taken over.
	giver *api.TemplateInstance
}

// outcome is what a pass reports. The lists hold names.
type outcome struct {
	failures []failure
	// The pass waits for these to become healthy, to make way for their new version, and to be gone.
	unhealthy, replacing, going []string
	repaired, withheld          []string
	skipped                     int
	hook                        *hookWait
	hooksEnded                  bool
}

type failure struct {
	ref             object.Ref
	reason, message string
}

// hookWait is the hook that an event has come to.
type hookWait struct {
	Event, Failure          string
	Ref, Earlier            object.Ref
	Started, Final, Watched bool
	Until                   time.Time
}

func newInstance(t rapid.TB) *instance { return newCluster(t).add("app") }

// add makes an instance in the namespace "home".
func (c *cluster) add(name string) *instance {
	in := &instance{cluster: c}
	in.Namespace, in.Name, in.UID = home.Name, name, types.UID("uid-of-"+name)
	c.instances[object.KeyOf(&in.TemplateInstance)] = in
	return in
}

// want changes the render.
func (in *instance) want(objects ...[]object.Rendered) {
	in.objects = slices.Concat(objects...)
	digest := sha256.New()
	for _, r := range in.objects {
		digest.Write(r.JSON)
	}
	in.inputs = fmt.Sprintf("%x", digest.Sum(nil))
}

func (in *instance) install(objects ...[]object.Rendered) {
	in.want(objects...)
	in.settle()
}

// settle makes a pass whose writes the case is not about.
func (in *instance) settle() {
	in.pass()
	in.catchUp()
}

func (in *instance) pass() outcome {
	in.traffic = traffic{}
	result := in.runPass()
	if in.crashed() {
		in.restart()
	}
	in.crashAt = 0
	return result
}

// store writes the status. That is a request too, so a crash may come before it.
func (in *instance) store(status api.InstanceStatus) (stored bool) {
	if in.count(); in.crashed() {
		return false
	}
	in.Status = status
	in.memory.statusStored()
	return true
}

func (in *instance) restart() { in.memory = memory{} }

func (in *instance) runID() string {
	if in.event == "" {
		return ""
	}
	return fmt.Sprint(in.event, "-", in.runs)
}

func (in *instance) deleted() bool { return in.DeletionTimestamp != nil }

func (in *instance) delete() { in.DeletionTimestamp = new(metav1.NewTime(in.Now)) }

// orphan deletes the instance and keeps its objects.
func (in *instance) orphan() {
	in.Spec.DeletionPolicy = api.PolicyOrphan
	in.delete()
}

// recreate puts a new instance of the same name in this one's place.
func (in *instance) recreate() {
	in.UID += "-2"
	in.DeletionTimestamp, in.Spec, in.Status, in.first = nil, api.InstanceSpec{}, api.InstanceStatus{}, true
	in.records = records{}
	in.restart()
}

// restore gives the instance and every object a new UID.
func (in *instance) restore(withStatus bool) {
	status := in.Status
	if in.recreate(); withStatus {
		in.Status, in.first = status, false
	}
	for _, live := range in.All() {
		live = live.DeepCopy()
		live.SetUID(live.GetUID() + "+")
		in.Put(live)
	}
	in.restored = true
	in.catchUp()
}

// listed gives the names in the inventory, each with its status if it has one.
func (in *instance) listed() string {
	var names []string
	for _, entry := range in.Status.RenderedResources {
		names = append(names, strings.TrimSpace(entry.Name+" "+entry.Status))
	}
	return strings.Join(names, ", ")
}

func namesOf(refs []object.Ref) (names []string) {
	for _, ref := range refs {
		names = append(names, ref.Name)
	}
	return names
}
