package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// Admission may judge an object by others, so a dry run does not show whether it
// will pass once those have changed. For example, one host may have only one Ingress, and an edit moves it.

func (f *Failure) mayPassLater() bool {
	return f != nil && (f.Stops == StopsFollowing || f.Stops == StopsUnrelated)
}

// mayCure reports whether a change is made although admission has refused another object.
func (a Action) mayCure(refused Action) bool {
	at, refusedAt := a.Object.position, refused.Object.position
	// A webhook that is configured now could call a server whose change is held back.
	tooEarly := at.stage == stageAdmission && refusedAt.stage != stageAdmission
	if at.step != refusedAt.step || tooEarly {
		return false
	}
	comesFirst := refused.Failure.Stops == StopsFollowing && a.Object.renderedAt < refused.Object.renderedAt
	return comesFirst || a.MakesWayFor(*refused.Failure, refused.Object)
}

// MakesWayFor reports whether there is a sign that a change ends the refusal of another
// object: the refusal names its object, or it gives up a value that the other one takes.
func (a Action) MakesWayFor(failure Failure, refused *Object) bool {
	o := a.Object
	switch {
	case failure.names(o):
		return true
	case o.Live == nil:
		return false
	case !o.contentIsKnown():
		return o.Ref.Kind == refused.Ref.Kind
	}
	givenUp, taken := o.liveWords().Difference(o.renderedWords()), refused.renderedWords().Difference(refused.liveWords())
	return givenUp.Intersection(taken).Len() > 0
}

// names leaves out the refused object's own name, which every refusal may have.
func (f Failure) names(o *Object) bool {
	// What the server puts first names the webhook or the policy, and what templet adds names a remedy.
	refusal, answered := errors.AsType[*apierrors.StatusError](f.Err)
	if !answered {
		return false
	}
	words := preamble.ReplaceAllString(refusal.Error(), "")
	return o.Ref.Name != f.Ref.Name && slices.Contains(word.FindAllString(words, -1), o.Ref.Name)
}

var preamble = regexp.MustCompile(`^.* denied (the )?request`)

// word is a name, a host or a number.
var word = regexp.MustCompile(`\w+(?:[.-]+\w+)*`)

func (o *Object) renderedWords() sets.Set[string] {
	rendered, err := marks.Decode(*o.Rendered)
	if err != nil {
		return nil
	}
	return wordsIn(rendered.Object)
}

func (o *Object) liveWords() sets.Set[string] {
	if o.Live == nil {
		return nil
	}
	return wordsIn(OwnedContent(o.Live, o.content()))
}

// wordsIn has the keys too, and leaves out templet's own marks.
func wordsIn(value any) sets.Set[string] {
	words := sets.New[string]()
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if !strings.HasPrefix(key, api.Group+"/") {
				words.Insert(key).Insert(wordsIn(member).UnsortedList()...)
			}
		}
	case []any:
		for _, item := range value {
			words.Insert(wordsIn(item).UnsortedList()...)
		}
	default:
		words.Insert(word.FindAllString(fmt.Sprint(value), -1)...)
	}
	return words
}

// retryRefused has admission asked again once another object has changed. That ends, since each is changed once in a pass.
func (s *Snapshot) retryRefused(results []Result) {
	changed := func(result Result) bool { return result.Applied != nil && result.Action.Reason == Changed }
	updated := func(result Result) bool { return changed(result) && !result.Action.Object.did(withVerb(Recreate)) }
	anyChanged, anyUpdated := slices.ContainsFunc(results, changed), slices.ContainsFunc(results, updated)
	for _, o := range s.Objects {
		// Among many recreations, each would otherwise have all the others tried again.
		verdictIsStale := o.immutable.mayPassLater() && (anyUpdated || anyChanged && !o.MayRecreate())
		if verdictIsStale || anyChanged && o.failure.mayPassLater() {
			o.failure, o.immutable, o.Accepted = nil, nil, false
		}
	}
}

var takenValue = regexp.MustCompile(`Invalid value: \W*(?:string\{")?([0-9a-f.:]*[0-9a-f])\W.*already allocated`)

// withRemedy explains a failure that is caused by an object which waits to be
// pruned, since that wait is for this very failure to end.
func (p Plan) withRemedy(failure Failure) Failure {
	const remedy = "drop that from the render in one edit and add this in the next"
	if failure.mayPassLater() {
		return p.withWaitingPrune(failure)
	}
	message := failure.Err.Error()
	taken := takenValue.FindStringSubmatch(message)
	if taken == nil && !strings.Contains(message, "exceeded quota") {
		return failure
	}
	for _, a := range p.Actions {
		switch o := a.Object; {
		case !a.leaves() || o.Live == nil || o.Ref.Kind != failure.Ref.Kind:
		case taken != nil && slices.Contains(allocations(o), taken[1]):
			failure.Err = fmt.Errorf("%w; %s holds it, and is pruned only after this object is applied: %s, or choose another port or address",
				failure.Err, o.Ref, remedy)
			return failure
		case taken == nil && o.Ref.Namespace == failure.Ref.Namespace:
			failure.Err = fmt.Errorf("%w; %s counts too, and is pruned only after this object is applied: %s, or raise the quota", failure.Err, o.Ref, remedy)
			return failure
		}
	}
	return failure
}

// withWaitingPrune names the leaving object that is most likely the cause of a refusal by admission, as when the owner of a host
// is renamed. Deleting it on that guess could leave neither object.
func (p Plan) withWaitingPrune(failure Failure) Failure {
	isNamed := func(a Action) bool { return failure.names(a.Object) }
	sameKind := func(a Action) bool { return a.Object.Ref.Kind == failure.Ref.Kind }
	waiting := slices.DeleteFunc(slices.Clone(p.Actions), func(a Action) bool { return !a.leaves() || !a.deletes() })
	anyMayMatter := func(Action) bool { return failure.Stops == StopsFollowing }
	for _, isSuspect := range []filter{isNamed, sameKind, anyMayMatter} {
		if at := slices.IndexFunc(waiting, isSuspect); at >= 0 {
			failure.Err = fmt.Errorf("%w; the prune of %s waits until this object is applied: if it is in the way, "+
				"drop that from the render in one edit, and add or change this in the next", failure.Err, waiting[at].Object.Ref)
			break
		}
	}
	return failure
}

// allocations returns the addresses and node ports of a Service.
func allocations(service *Object) []string {
	spec, _, _ := unstructured.NestedMap(service.Live.Content(), "spec")
	held, _, _ := unstructured.NestedStringSlice(spec, "clusterIPs")
	ports, _, _ := unstructured.NestedSlice(spec, "ports")
	for _, item := range ports {
		port, _ := item.(map[string]any)
		held = append(held, jsonvalue.Text(port["nodePort"]))
	}
	return append(held, jsonvalue.Text(spec["healthCheckNodePort"]))
}
