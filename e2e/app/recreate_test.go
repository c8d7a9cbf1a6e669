package app

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const recreatableSet = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, annotations: {templates.v2.stakater.com/on-immutable: Recreate}}, spec: {
  serviceName: one, selector: {matchLabels: {app: one}}, persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain},
  template: {metadata: {labels: {app: one}}, spec: {containers: [{name: main, image: db}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`

// renders gives the site an instance of a Template of its own.
func (s site) renders(text string) {
	s.Helper()
	file := filepath.Join(s.TempDir(), "objects.yaml")
	s.must(os.WriteFile(file, fmt.Appendf(nil, `{apiVersion: templates.v2.stakater.com/v2alpha1, kind: Template, metadata: {name: t}, spec: {sync: {mode: revert}, gotemplate: %s}}
---
{apiVersion: templates.v2.stakater.com/v2alpha1, kind: TemplateInstance, metadata: {name: wiki}, spec: {templateRef: {name: t}}}`, strconv.Quote("---\n"+text)), 0o600))
	s.kubectl("apply", "-f", file)
}

// readyOtherThan waits for a StatefulSet with another UID that owns a ready Pod, and returns its UID.
func (s site) readyOtherThan(old string) (uid string) {
	s.Helper()
	s.eventually(func() error {
		sets, name := s.locate("StatefulSet db")
		set, err := sets.Get(s.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if uid = string(set.GetUID()); uid == old || field(set, ".status.readyReplicas") != "1" {
			return fmt.Errorf("the StatefulSet %s has the status %v", uid, set.Object["status"])
		}
		return s.has("Ready=True/Reconciled")
	})
	s.same("Pod db-0", ".metadata.ownerReferences[0].uid", uid)
	return uid
}

func TestARecreatedStatefulSetHasWorkingPodsAndItsClaims(t *testing.T) {
	const data = "PersistentVolumeClaim data-db-0"
	for name, c := range map[string]struct{ from, to, podField, want string }{
		"another selector":    {"app: one", "app: two", ".metadata.labels.app", "two"},
		"another serviceName": {"serviceName: one", "serviceName: two", ".spec.subdomain", "two"},
		"one more template": {
			"Templates: [", "Templates: [{metadata: {name: logs}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}, ",
			`.spec.volumes[?(@.name=="logs")].persistentVolumeClaim.claimName`, "logs-db-0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.renders(recreatableSet)
			old, claimUID := s.readyOtherThan(""), field(s.get(data), ".metadata.uid")
			s.renders(strings.ReplaceAll(recreatableSet, c.from, c.to))
			s.readyOtherThan(old)
			s.same("Pod db-0", c.podField, c.want)
			s.same("Pod db-0", `.spec.volumes[?(@.name=="data")].persistentVolumeClaim.claimName`, "data-db-0")
			s.same(data, ".metadata.uid", claimUID)
			s.same(data, ".metadata.deletionTimestamp", "")
		})
	}
	t.Run("claims that would go with it", func(t *testing.T) {
		t.Parallel()
		s, deleting := newSite(t), strings.Replace(recreatableSet, "Retain", "Delete", 1)
		ownedBy := func(kind string) {
			s.eventually(func() error {
				if got := field(s.get(data), ".metadata.ownerReferences[*].kind"); got != kind {
					return fmt.Errorf("the claim is owned by %q", got)
				}
				return nil
			})
		}
		s.renders(deleting)
		old, claimUID := s.readyOtherThan(""), field(s.get(data), ".metadata.uid")
		ownedBy("StatefulSet")
		s.renders(strings.ReplaceAll(deleting, "app: one", "app: two"))
		s.expect("Applied=False/ApplyFailed", "whenDeleted to Retain")
		s.renders(recreatableSet)
		ownedBy("")
		s.same("StatefulSet db", ".metadata.uid", old)
		s.renders(strings.ReplaceAll(recreatableSet, "app: one", "app: two"))
		s.readyOtherThan(old)
		s.same(data, ".metadata.uid", claimUID)
		s.same(data, ".metadata.deletionTimestamp", "")
	})
}
