package rewrite

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
)

// managedBy returns an object with entries in the form "MANAGER OPERATION VERSION FIELDS [SUBRESOURCE]", with ' for ".
func managedBy(apiVersion, kind string, entries []string) *unstructured.Unstructured {
	live := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	var managers []metav1.ManagedFieldsEntry
	for _, entry := range entries {
		words := append(strings.Fields(strings.ReplaceAll(entry, "'", `"`)), "")
		managers = append(managers, metav1.ManagedFieldsEntry{
			Manager: words[0], Operation: metav1.ManagedFieldsOperationType(words[1]), APIVersion: words[2], FieldsV1: metav1.NewFieldsV1(words[3]), Subresource: words[4],
		})
	}
	live.SetManagedFields(managers)
	return live
}

func spelled(managers []metav1.ManagedFieldsEntry) (entries []string) {
	for _, m := range managers {
		entry := fmt.Sprintln(m.Manager, m.Operation, m.APIVersion, strings.ReplaceAll(m.FieldsV1.GetRawString(), `"`, "'"), m.Subresource)
		entries = append(entries, strings.TrimSpace(entry))
	}
	return entries
}

func TestInOneVersion(t *testing.T) {
	for name, test := range map[string]struct{ before, want []string }{
		"nothing to move": {before: []string{"a Update x.io/v1 {'f:a':{}}"}},
		"each entry moves": {
			[]string{"a Apply x.io/v1beta1 {'f:a':{}}", "a Update x.io/v1beta1 {'f:b':{}}", "a Update x.io/v1beta1 {'f:status':{}} status"},
			[]string{"a Apply x.io/v1 {'f:a':{}}", "a Update x.io/v1 {'f:b':{}}", "a Update x.io/v1 {'f:status':{}} status"},
		},
		"one writer's entries are joined": {
			[]string{"a Update x.io/v1beta1 {'f:a':{}}", "a Update x.io/v1 {'f:a':{'f:b':{}}}"},
			[]string{"a Update x.io/v1 {'f:a':{'.':{},'f:b':{}}}"},
		},
	} {
		if difference := cmp.Diff(test.want, spelled(InOneVersion(managedBy("x.io/v1", "Thing", test.before)))); difference != "" {
			t.Errorf("%s: %s", name, difference)
		}
	}
}

func TestInheritedFromHelm(t *testing.T) {
	const (
		ours  = api.FieldManager + " Apply v1 "
		marks = "{'f:metadata':{'f:annotations':{'f:meta.helm.sh/release-name':{}},'f:labels':{'f:app.kubernetes.io/managed-by':{}}}}"
	)
	for name, test := range map[string]struct {
		kind         string
		before, want []string
	}{
		"Helm is not there":    {"ConfigMap", []string{"a Update v1 {'f:data':{'f:a':{}}}"}, nil},
		"we have applied":      {"ConfigMap", []string{ours + "{'f:data':{'f:a':{}}}", "helm Update v1 {'f:data':{'f:b':{}}}"}, nil},
		"Helm keeps its marks": {"ConfigMap", []string{"helm Apply v1 " + marks}, nil},
		"of both Helms": {
			"ConfigMap", []string{"helm Apply v1 {'f:data':{'f:a':{}}}", "helm Update v1 {'f:data':{'f:b':{}}}"},
			[]string{"helm Apply v1 {}", "helm Update v1 {}", ours + "{'f:data':{'f:a':{},'f:b':{}}}"},
		},
		"but what is ignored or shared": {
			"ConfigMap", []string{"helm Apply v1 {'f:data':{'f:a':{},'f:ignored':{},'f:shared':{}}}", "a Apply v1 {'f:data':{'f:shared':{}}}"},
			[]string{"helm Apply v1 {'f:data':{'f:ignored':{},'f:shared':{}}}", "a Apply v1 {'f:data':{'f:shared':{}}}", ours + "{'f:data':{'f:a':{}}}"},
		},
		"a Secret's key, unless it came from stringData": {
			"Secret", []string{"helm Apply v1 {'f:stringData':{'f:a':{}}}", "helm Update v1 {'f:data':{'f:b':{}}}"},
			[]string{"helm Apply v1 {'f:stringData':{'f:a':{}}}", "helm Update v1 {}", ours + "{'f:data':{'f:b':{}}}"},
		},
		"nothing of a claim's spec": {"PersistentVolumeClaim", []string{"helm Update v1 {'f:spec':{'f:storageClassName':{}}}"}, nil},
		"no Service's address":      {"Service", []string{"helm Update v1 {'f:spec':{'f:clusterIP':{}}}"}, nil},
		"no map that admission fills": {
			"Pod", []string{"helm Update v1 {'f:spec':{'f:nodeSelector':{},'f:securityContext':{}}}"},
			[]string{"helm Update v1 {'f:spec':{'f:securityContext':{}}}", ours + "{'f:spec':{'f:nodeSelector':{}}}"},
		},
		"a key of that name is a field like any other": {
			"ConfigMap", []string{"helm Update v1 {'f:data':{'f:resources':{}}}"},
			[]string{"helm Update v1 {}", ours + "{'f:data':{'f:resources':{}}}"},
		},
	} {
		live := managedBy("v1", test.kind, test.before)
		rendered := live.DeepCopy()
		rendered.Object["data"] = map[string]any{}
		got := InheritedFromHelm(live, rendered, ignore.Keys("data", "ignored"))
		if difference := cmp.Diff(test.want, spelled(got)); difference != "" {
			t.Errorf("%s: %s", name, difference)
		}
	}
}

func TestAKeyThatHelm3MayHaveTakenFromStringDataIsNotInherited(t *testing.T) {
	live := managedBy("v1", "Secret", []string{"helm Update v1 {'f:data':{'f:password':{}}}"})
	rendered := live.DeepCopy()
	rendered.Object["stringData"] = map[string]any{"user": "app"}
	if got := InheritedFromHelm(live, rendered, nil); got != nil {
		t.Errorf("the managers became %q", spelled(got))
	}
}
