package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
)

const sentinelName = "sentinel"

// The Job is suspended, so that it never starts a Pod or ends.
const sentinelObjects = `{apiVersion: v1, kind: ConfigMap, metadata: {name: sentinel}, data: {rounds: "{{ .parameters.template }} {{ .parameters.instance }}"}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: sentinel}, spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: main, image: none}]}}}}
`

// Sentinel is a Template and an instance that exist only to be edited. A watch delivers in order, so a
// controller that has answered an edit has also taken in every earlier event of that kind.
// It needs nothing but the API, and so works with a deployed controller too.
type Sentinel struct {
	// Namespace holds nothing else.
	Namespace string

	admin *Client
	text  string
	kinds []schema.GroupVersionKind
	begun atomic.Int64

	// mu is held for a whole round, and guards the fields below.
	mu       sync.Mutex
	finished int64
	ended    time.Time
	placed   bool
}

// NewSentinel returns a sentinel that renders a ConfigMap, a Job and an empty object of each further kind.
// It creates nothing until its first pass.
func NewSentinel(admin *Client, further ...schema.GroupVersionKind) *Sentinel {
	s := &Sentinel{Namespace: "sentinel-" + strings.ToLower(rand.Text()[:8]), admin: admin, text: sentinelObjects}
	s.kinds = slices.Concat([]schema.GroupVersionKind{{Version: "v1", Kind: "ConfigMap"}, {Group: "batch", Version: "v1", Kind: "Job"}}, further)
	for _, kind := range further {
		s.text += fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: sentinel}}\n", kind.GroupVersion(), kind.Kind)
	}
	return s
}

// Pass returns once the controller has answered edits that were made after the call began.
// Callers that wait together share one round of edits.
func (s *Sentinel) Pass(ctx context.Context) error {
	earlier := s.begun.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finished > earlier {
		return nil
	}
	time.Sleep(time.Until(s.ended.Add(spacing)))
	round := s.begun.Add(1)
	err := s.edit(ctx, round)
	if err == nil {
		err = Await(ctx, func() error { return s.answered(ctx, round) })
	}
	if err != nil {
		return fmt.Errorf("the sentinel did not pass: %w", err)
	}
	s.finished, s.ended = round, time.Now()
	return nil
}

// edit sends an event down each path: the Template's queue, the apply queue and the outputs queue.
func (s *Sentinel) edit(ctx context.Context, round int64) error {
	if !s.placed {
		if err := s.admin.Apply(ctx, "", "---\n{apiVersion: v1, kind: Namespace, metadata: {name: "+s.Namespace+"}}"); err != nil {
			return err
		}
		s.placed = true
	}
	if err := s.admin.Apply(ctx, s.Namespace, s.manifests(round)); err != nil {
		return err
	}
	// The controller caches its own writes, so only someone else's prove that a watch has caught up.
	touch := fmt.Sprintf(`{metadata: {annotations: {round: "%d"}}}`, round)
	for _, kind := range s.kinds {
		client, err := s.admin.For(kind, s.Namespace)
		if err != nil {
			return err
		}
		if err := Await(ctx, func() error { return PatchAsOutsider(ctx, client, sentinelName, types.MergePatchType, touch) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sentinel) manifests(round int64) string {
	const output = `{name: %[1]s, from: {apiVersion: %[2]s, kind: %[3]s, name: sentinel}, fields: [{name: %[1]s, jsonPath: "{%[4]s}"}]}`
	outputs := []string{fmt.Sprintf(output, "rendered", "v1", "ConfigMap", ".data.rounds")}
	for _, kind := range s.kinds {
		outputs = append(outputs, fmt.Sprintf(output, strings.ToLower(kind.Kind), kind.GroupVersion(), kind.Kind, ".metadata.annotations.round"))
	}
	return fmt.Sprintf(`---
{apiVersion: %[1]s, kind: Template, metadata: {name: sentinel}, spec: {sync: {mode: revert}, gotemplate: %[3]q, outputs: [%[4]s],
  parameters: [{name: template, value: "%[2]d"}, {name: instance, value: none}]}}
---
{apiVersion: %[1]s, kind: TemplateInstance, metadata: {name: sentinel}, spec: {templateRef: {name: sentinel}, parameters: [{name: instance, value: "%[2]d"}]}}
`, api.GroupVersion, round, s.text, strings.Join(outputs, ", "))
}

func (s *Sentinel) answered(ctx context.Context, round int64) error {
	instance, err := s.admin.Instance(ctx, s.Namespace, sentinelName)
	if err != nil {
		return err
	}
	number := strconv.FormatInt(round, 10)
	want := map[string]string{"rendered": number + " " + number}
	for _, kind := range s.kinds {
		want[strings.ToLower(kind.Kind)] = number
	}
	for output, value := range want {
		if instance.Status.Outputs[output][sentinelName] != value {
			return fmt.Errorf("its output %s is not %q: %v, %v", output, value, instance.Status.Outputs, instance.Status.Conditions)
		}
	}
	template, err := s.admin.Templates(s.Namespace).Get(ctx, sentinelName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if observed, _, _ := unstructured.NestedInt64(template.Object, "status", "observedGeneration"); observed != template.GetGeneration() {
		return fmt.Errorf("its Template's status is about generation %d of %d", observed, template.GetGeneration())
	}
	return nil
}

// Remove deletes the Template and the instance, so that they hold no watch open. The next pass brings them back.
func (s *Sentinel) Remove(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.placed {
		return nil
	}
	for _, client := range []dynamic.ResourceInterface{s.admin.Instances(s.Namespace), s.admin.Templates(s.Namespace)} {
		err := Await(ctx, func() error {
			if err := client.Delete(ctx, sentinelName, metav1.DeleteOptions{}); err != nil {
				return IgnoreNotFound(err)
			}
			return errors.New("the sentinel is still there")
		})
		if err != nil {
			return err
		}
	}
	s.placed = false
	return nil
}
