package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	withSize        = asDatabase + ", parameters: [{name: size, value: small}]"
	withZone        = asDatabase + ", parameters: [{name: zone, value: north}]"
	kindIsRemoved   = "this kind is being removed"
	definitionsPath = "/customresourcedefinitions"
)

// leavesNoTrace checks that nothing in the cluster or in the controller still names the scenario's group.
func (s scenario) leavesNoTrace() {
	s.Helper()
	s.eventually(func() error {
		var traces []any
		for _, kind := range []string{"CustomResourceDefinition", "ValidatingAdmissionPolicyBinding"} {
			traces = append(traces, s.list(kind))
		}
		page, err := cluster.Fetch(suite.controller.MetricsAddress, "/metrics")
		// An aggregated role may keep its last rules, so only the roles' names count.
		for _, role := range s.list("ClusterRole") {
			traces = append(traces, role.GetName())
		}
		all := fmt.Sprint(traces, s.proxy().Watches(), page)
		if at := strings.Index(all, s.expand(kindGroup)); at >= 0 {
			return fmt.Errorf("the kind is still named in %s", all[max(0, at-200):at+30])
		}
		return err
	})
}

func TestServedKindsComeAndGoAndLeakNothing(t *testing.T) {
	needLocal(t)
	s := exclusive(t)
	const watches, goroutines = "templet_informers", "go_goroutines"
	round := func(count int, meanwhile func()) {
		var offerings []scenario
		for range count {
			offering := newScenario(t)
			offering.propose(withSize, showsSettings)
			offerings = append(offerings, offering)
		}
		for _, offering := range offerings {
			offering.expectCondition(theTemplate, kindIsServed)
			offering.orderReady("shop", "")
		}
		meanwhile()
		for _, offering := range offerings {
			offering.withdraw()
		}
		for _, offering := range offerings {
			offering.gone(theTemplate)
			offering.leavesNoTrace()
		}
	}
	// The first instance starts watches that stay.
	round(1, func() {})
	baseline := s.metrics()
	round(6, func() {
		s.metric(func(count float64) bool { return count >= baseline.Value(watches)+6 }, watches)
		s.eventually(func() error {
			requests := s.proxy().Record()
			s.idle()
			s.idle()
			if made := requests(); len(made) > 0 {
				return fmt.Errorf("a settled cluster made the requests %+v", made)
			}
			return nil
		})
	})
	s.metric(func(count float64) bool { return count <= baseline.Value(watches) }, watches)
	s.metric(func(count float64) bool { return count <= baseline.Value(goroutines)+5 }, goroutines)
}

// killedAtEachWrite kills the controller after each write of a CRD, a role or a binding, whose answer it never gets, until done.
func (s scenario) killedAtEachWrite(begin func(), done func() error) (writes []string) {
	s.Helper()
	var last atomic.Pointer[string]
	var bindingWrites atomic.Int32
	defer s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		isAbout := func(resource string) bool { return strings.Contains(request.Path, resource) }
		// Beside other kinds, each start may write the bindings before it knows of the kind that is on its way.
		if request.Method == http.MethodGet || !isAbout(definitionsPath) && !isAbout("/clusterroles/") && (!isAbout("policybindings/") || bindingWrites.Add(1) > 3) {
			return cluster.Fault{}
		}
		return cluster.Fault{Status: http.StatusInternalServerError, Lands: last.CompareAndSwap(nil, new(request.Method+" "+request.Path))}
	})()
	begin()
	for {
		s.eventually(func() error {
			if last.Load() != nil {
				return nil
			}
			return done()
		})
		if last.Load() == nil {
			return writes
		}
		s.stop(true)
		writes = append(writes, *last.Swap(nil))
		if len(writes) > 20 {
			s.Fatalf("the controller makes no headway: %q", writes)
		}
		s.start()
	}
}

func TestAKillAtEachStepOfAKindLosesNothing(t *testing.T) {
	s := exclusive(t)
	isServed := func() error { _, err := s.checkCondition(theTemplate, kindIsServed); return err }
	took := func(writes []string, least int) {
		s.Helper()
		if len(writes) < least {
			s.Fatalf("the controller was killed only at %q", writes)
		}
	}
	// There are three roles and the CRD, and the bindings unless another kind has left them.
	took(s.killedAtEachWrite(func() { s.propose(withSize, showsSettings) }, isServed), 4)
	s.orderReady("shop", "size: large")
	intact := s.surviving(theDatabase, databaseCRD, "ConfigMap shop")

	s.stop(true)
	s.order("shop", "size: huge")
	s.order("new", "")
	s.readsAs(theDatabase, kstatus.InProgressStatus)
	s.readsAs(databaseKind+" new", kstatus.InProgressStatus)
	s.delete(databaseKind + " new")
	s.start()

	took(s.killedAtEachWrite(func() { s.propose(withZone, showsSettings) }, isServed), 1)
	same(s, "huge", s.value(theDatabase, ".spec.size"))
	// The field is closed, and then dropped.
	took(s.killedAtEachWrite(func() { s.order("shop", "zone: south") }, s.has(databaseCRD, specSchemaAt+".properties.size", "")), 1)
	s.field("ConfigMap shop", ".data.settings", `{"zone":"south"}`)
	s.must(intact())

	took(s.killedAtEachWrite(s.withdraw, allOf([]func() error{s.missing(theTemplate), s.missing("ClusterRole templet:databases." + kindGroup + ":controller")})), 4)
	s.absent("ConfigMap shop")
	s.leavesNoTrace()
}

func TestABrokenKindDelaysNoOther(t *testing.T) {
	s := observed(t)
	unwatched, refused, sound := newScenario(t), newScenario(t), s
	allow := s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if strings.HasPrefix(request.Path, unwatched.expand("/apis/"+kindGroup+"/v1/databases")) {
			return cluster.Fault{Status: http.StatusForbidden}
		}
		return cluster.Fault{}
	})
	defer allow()
	unwatched.propose(asDatabase, showsSettings)
	refused.offer(withSize, showsSettings)
	refused.orderReady("shop", "")

	var tries atomic.Int32
	start := time.Now()
	lift := s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if request.Method == http.MethodPatch && strings.HasSuffix(request.Path, refused.expand(definitionsPath+"/databases."+kindGroup)) {
			tries.Add(1)
			return cluster.Fault{Status: http.StatusForbidden}
		}
		return cluster.Fault{}
	})
	defer lift()
	refused.propose(strings.Replace(withSize, "small}", "small}, {name: zone}", 1), showsSettings)
	refused.expectCondition(theTemplate, "KindServed=False/KindNotGranted")

	sound.offer(asDatabase, showsSettings)
	sound.orderReady("shop", "")
	// A kind whose CRD cannot be changed goes on, and its objects do not have the change tried again and again.
	for i := range 8 {
		refused.orderReady(fmt.Sprint("more", i), "size: large")
	}
	if allowed := int32(time.Since(start)/(5*time.Second)) + 1; tries.Load() > allowed {
		t.Errorf("the change was tried %d times, want at most %d", tries.Load(), allowed)
	}

	unwatched.expectCondition(theTemplate, "KindServed=False/KindNotGranted", "cannot be watched")
	lift()
	allow()
	for _, healed := range []scenario{unwatched, refused} {
		healed.expectCondition(theTemplate, kindIsServed)
	}
	unwatched.orderReady("shop", "")
}

func TestANewFieldIsNeverAppliedWithoutItsValue(t *testing.T) {
	s := parallel(t)
	// A frozen instance keeps what its first pass has applied.
	spec := func(round int) string {
		var parameters []string
		for i := range round + 1 {
			parameters = append(parameters, fmt.Sprintf("{name: p%d, value: default}", i))
		}
		return asDatabase + ", " + frozen + ", parameters: [" + strings.Join(parameters, ", ") + "]"
	}
	s.offer(spec(0), showsSettings)
	for round := 1; round <= 3; round++ {
		name := fmt.Sprint("shop", round)
		s.propose(spec(round), showsSettings)
		s.eventually(func() error { return s.tryOrder(name, fmt.Sprintf("p%d: set", round)) })
		s.must(contains(s.value("ConfigMap "+name, ".data.settings"), fmt.Sprintf(`"p%d":"set"`, round)))
		s.expectCondition(databaseKind+" "+name, "Synced=False/Frozen")
		s.field(databaseKind+" "+name, ".spec", fmt.Sprintf(`{"p%d":"set"}`, round))
	}
}

// justBefore runs a function when the controller first sends a request for the kind's CRD, and lets the request go after that.
func (s scenario) justBefore(method string, act func() error) (result func() error) {
	done := make(chan error, 1)
	once := sync.OnceFunc(func() { done <- act() })
	s.Cleanup(s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if request.Method == method && strings.HasSuffix(request.Path, s.expand(definitionsPath+"/databases."+kindGroup)) {
			once()
		}
		return cluster.Fault{}
	}))
	return func() error {
		select {
		case err := <-done:
			return err
		case <-time.After(patience):
			return errors.New("the controller sent no " + method)
		}
	}
}

func TestAnObjectThatComesAtTheLastMomentIsNeverLost(t *testing.T) {
	stories(t, map[string]func(scenario){
		"as its kind is removed": func(s scenario) {
			s.offer(asDatabase, showsSettings)
			s.get(databaseCRD)
			early := s.justBefore(http.MethodPatch, func() error { return s.tryOrder("shop", "") })
			late := s.justBefore(http.MethodDelete, func() error { return s.tryOrder("late", "") })
			s.propose("", showsSettings)
			s.must(early())
			s.expectCondition(theTemplate, "KindServed=False/KindInUse", "$NS/shop")
			s.expectCondition(theDatabase, "Ready=True/Reconciled")
			s.delete(theDatabase)
			s.refused(late(), kindIsRemoved)
			s.gone(databaseCRD)
		},
		"as its field is removed": func(s scenario) {
			s.offer(withSize, showsSettings)
			early := s.justBefore(http.MethodPatch, func() error { return s.tryOrder("shop", "size: large") })
			s.propose(withZone, showsSettings)
			s.must(early())
			s.expectCondition(theTemplate, kindIsServed)
			s.expectCondition(theDatabase, "Ready=False/InvalidParameter", `"size" is unknown`)
			s.consistently(s.has(theDatabase, ".spec.size", "large"))
			s.order("shop", "size: small")
		},
	})
}

func TestThePoliciesHoldFromAKindsFirstMoment(t *testing.T) {
	s := parallel(t)
	s.grant("$NS", "{kind: User, name: orderer}", `{apiGroups: ["`+kindGroup+`", `+testGroup+`], resources: ["*"], verbs: ["*"]},
		{apiGroups: [""], resources: [configmaps], verbs: [create, patch]}`)
	orderer := s.as("orderer")
	const source = "passwordFrom: {secretKeyRef: {name: theirs, key: password}}"
	isGuardedAtOnce := func() {
		s.Helper()
		var first error
		s.eventually(func() error {
			first = orderer.tryCreateDatabase("shop", source)
			if apierrors.IsNotFound(first) || apierrors.IsMethodNotSupported(first) || strings.Contains(fmt.Sprint(first), "terminating") {
				return first
			}
			return nil
		})
		s.refused(first, "must be able to get secrets")
	}
	s.eventually(func() error { return orderer.tryApply("%s", widget("w", source)) })
	s.propose(asDatabase+", parameters: [{name: password, reference: Required}]", rendersNothing)
	isGuardedAtOnce()
	// The CRD is made again at once.
	replaced := s.replaced(databaseCRD)
	s.delete(databaseCRD)
	s.eventually(replaced)
	isGuardedAtOnce()

	s.template("parent", "", widget("rendered", "")+configMap("rendered", ""))
	s.instance("parent", "parent", "")
	s.ready("parent")
	orderer.apply("%s", widget("other", source))
	orderer.patch("Widget rendered", "{spec: {edited: true}}")

	// An upgrade may store the policies before their bindings, which once named no resource.
	for _, policy := range []string{"templet-children", "templet-sources"} {
		s.removeAfterwards("ValidatingAdmissionPolicyBinding $NS-" + policy)
		s.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: $NS-%[1]s},
			spec: {policyName: %[1]s, validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}}}}`, policy)
	}
	attempt := 0
	s.eventually(func() error {
		attempt++
		return contains(fmt.Sprint(orderer.tryApply("%s", widget(fmt.Sprint("w", attempt), source))), "must be able to get secrets")
	})
	orderer.apply("%s", configMap("new", "k: v"))
	orderer.patch("ConfigMap rendered", "{data: {k: edited}}")
}

// Each kind changes the role edit, which says what a tenant's sources may read.
func TestANewKindWakesNoTenant(t *testing.T) {
	s := observed(t)
	s.apply(secret("source", "v: one"))
	s.template("plain", revert+", parameters: [{name: v}]", randomSecret("drawn"))
	s.instance("i", "plain", fromSecret("v"))
	s.ready("i")
	s.quiet()
	requests, other := s.record(), newScenario(t)
	other.offer(asDatabase, rendersNothing)
	other.eventually(func() error { return contains(s.value("ClusterRole edit", ".rules"), other.expand(kindGroup)) })
	s.quiet()
	same(s, nil, requests())
}
