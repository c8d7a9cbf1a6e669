package faults

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
)

// These rules hold at every moment, for every workload. A breach ends the run at once, because no wait would undo it.

const (
	hookAnnotation = "helm.sh/hook"
	// passwordKey begins each key of a Secret that holds a password.
	passwordKey = "password"
)

// history is what must never happen a second time.
type history struct {
	// runs has the one object that each version of a Job or hook may have.
	runs map[facet]types.UID
	// passwords has the first value of each key.
	passwords map[facet]string
}

// facet is one version of an object, or one of its keys.
type facet struct {
	at   id
	name string
}

func (r *run) judgeWrites() {
	r.must(r.witness.checkIntrusions())
	for _, made := range r.witness.take() {
		if made.object.GetLabels()[api.LabelInstanceUID] != "" {
			r.witnessed[made.at.namespace]++
		}
		err := r.history.add(made)
		for _, w := range r.workloads {
			err = errors.Join(err, w.judge(made))
		}
		if err != nil {
			r.must(fmt.Errorf("the controller wrote %s: %w", made.at, err))
		}
	}
}

func (h history) add(w write) error {
	held := renderedFields(w.object)
	if w.at.kind == job || w.object.GetAnnotations()[hookAnnotation] != "" {
		version := facet{w.at, held["version"]}
		if first, ran := h.runs[version]; ran && first != w.object.GetUID() {
			return fmt.Errorf("it ran again for version %s", version.name)
		}
		h.runs[version] = w.object.GetUID()
	}
	for key, value := range held {
		if w.at.kind != secret || !strings.HasPrefix(key, passwordKey) {
			continue
		}
		if first, known := h.passwords[facet{w.at, key}]; known && first != value {
			return fmt.Errorf("the value of %s changed from %q to %q", key, first, value)
		}
		h.passwords[facet{w.at, key}] = value
	}
	return nil
}

// allowRerun is for a hook whose next run has a version that it has had before.
func (h history) allowRerun(hook id) {
	maps.DeleteFunc(h.runs, func(version facet, _ types.UID) bool { return version.at == hook })
}

// checkHistory covers the writes whose answers the witness has missed.
func (a *audit) checkHistory() {
	for _, at := range sortedIDs(a.live) {
		if err := a.history.add(write{at, a.live[at]}); err != nil {
			a.must(fmt.Errorf("%s: %w", at, err))
		}
	}
}

// protect forbids the deletion of these very objects, until they are removed from protected.
func (a *audit) protect(objects ...id) {
	for _, at := range objects {
		a.protected[at] = a.get(at).GetUID()
	}
}

func (r *run) allowDeletionOf(objects ...id) {
	for _, at := range objects {
		delete(r.protected, at)
	}
}

func (a *audit) checkProtected() {
	for _, at := range sortedIDs(a.protected) {
		var uid types.UID
		if live := a.get(at); live != nil {
			uid = live.GetUID()
		}
		if uid != a.protected[at] && a.unreadable == nil {
			a.must(fmt.Errorf("%s was deleted, although nothing allowed that", at))
		}
	}
}

// checkWitnessed makes sure that the workloads whose writes are judged have had some.
func (r *run) checkWitnessed() error {
	for _, namespace := range []string{vaults, pipelines, fleets, charts, canaries, freezers, depots, offerings, chains} {
		if r.witnessed[namespace] == 0 {
			return fmt.Errorf("the witness saw no write of a rendered object in %s", namespace)
		}
	}
	return nil
}
