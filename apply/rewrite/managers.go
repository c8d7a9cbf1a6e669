package rewrite

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// What an apply does depends on the object's managedFields. This file rewrites those where they would
// stand in its way. It changes no other part of the object, and each function gives nil if there is nothing to do.

// helmManager is the field manager of Helm 3's updates and of Helm 4's applies.
const helmManager = "helm"

// InOneVersion notes every writer's fields under the version in which the object was read. An apply converts the object
// to the version of each entry, and fails if that version is gone or lacks one of the object's fields.
func InOneVersion(live *unstructured.Unstructured) (managers []metav1.ManagedFieldsEntry) {
	version, before := live.GetAPIVersion(), live.GetManagedFields()
	if !slices.ContainsFunc(before, func(entry metav1.ManagedFieldsEntry) bool { return entry.APIVersion != version }) {
		return nil
	}
	for _, entry := range before {
		entry.APIVersion = version
		// A writer has an entry for each version that it has updated in. Of two alike, the server would keep only one.
		twin := slices.IndexFunc(managers, func(other metav1.ManagedFieldsEntry) bool {
			return other.Manager == entry.Manager && other.Operation == entry.Operation && other.Subresource == entry.Subresource
		})
		if twin < 0 {
			managers = append(managers, entry)
		} else {
			managers[twin] = withFields(entry, fieldsOf(entry).Union(fieldsOf(managers[twin])))
		}
	}
	return managers
}

// InheritedFromHelm makes the fields that Helm set ours, as if we had applied them. Our first apply then removes those
// that the chart no longer gives. Helm keeps its marks, the ignored fields, those that guard data, and what another writer owns too.
func InheritedFromHelm(live, rendered *unstructured.Unstructured, ignored ignore.Paths) (managers []metav1.ManagedFieldsEntry) {
	before := live.GetManagedFields()
	if slices.ContainsFunc(before, fieldtree.IsOurs) {
		return nil
	}
	ignored = slices.Concat(ignored, mayBeStringData(rendered))
	inherited, others := fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range before {
		if isHelms(entry) {
			inherited = inherited.Union(heritable(live, entry, ignored))
		} else {
			others = others.Union(fieldsOf(entry))
		}
	}
	if inherited = inherited.Difference(others); inherited.Empty() {
		return nil
	}
	for _, entry := range before {
		if isHelms(entry) {
			entry = withFields(entry, fieldsOf(entry).Difference(inherited))
		}
		managers = append(managers, entry)
	}
	ours := metav1.ManagedFieldsEntry{Manager: api.FieldManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: live.GetAPIVersion()}
	return append(managers, withFields(ours, inherited))
}

func isHelms(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == helmManager && entry.Subresource == "" && entry.FieldsV1 != nil
}

// heritable includes the defaults that Helm 3's entry has. The server puts those back in the same write.
func heritable(live *unstructured.Unstructured, entry metav1.ManagedFieldsEntry, ignored ignore.Paths) *fieldpath.Set {
	tree, owned := fieldtree.Parse(entry.FieldsV1.GetRawString()), fieldsOf(entry)
	id := object.RefTo(live).ID()
	if !id.IsCustom() {
		dropUnfilled(tree)
	}
	ignore.Drop(tree, slices.Concat(ignored, helmMarks(), neverRemoved(id)), live.Object)
	// A map that has lost its members would pass for a field of its own.
	return parseFields(jsonvalue.Text(tree)).Intersection(owned)
}

// neverRemoved has the fields whose loss could not be undone, or that no update may remove.
func neverRemoved(id object.ID) ignore.Paths {
	switch {
	case id.Is("", "Secret"):
		// The server stores such a key under data, so it outlives helm upgrade too.
		return ignore.Keys("stringData")
	case id.Is("", "PersistentVolumeClaim"), id.Is("", "PersistentVolume"):
		return ignore.Keys("spec")
	case id.Is("apps", "Deployment"), id.Is("apps", "StatefulSet"):
		// An autoscaler owns the count only once it has changed it, and the default of 1 can take claims along.
		return ignore.Keys("spec", "replicas")
	case id.Is("", "Service"):
		return slices.Concat(ignore.Keys("spec", "clusterIP"), ignore.Keys("spec", "clusterIPs"))
	}
	return nil
}

// mayBeStringData spares a Secret's keys unless the chart gives them under data. Helm 3's entry has those of stringData there too.
func mayBeStringData(rendered *unstructured.Unstructured) ignore.Paths {
	givesData := rendered.Object["data"] != nil && rendered.Object["stringData"] == nil
	if !object.RefTo(rendered).ID().Is("", "Secret") || givesData {
		return nil
	}
	return ignore.Keys("data")
}

// dropUnfilled leaves out the empty maps that each Pod template is stored with. What is in them now came from admission, and has no owner.
func dropUnfilled(tree fieldtree.Tree) {
	maps.DeleteFunc(tree, func(name string, child fieldtree.Tree) bool {
		return child.OwnedWhole() && (name == "f:resources" || name == "f:securityContext")
	})
	for name, child := range tree {
		if name != "f:data" && name != "f:metadata" {
			dropUnfilled(child)
		}
	}
}

func helmMarks() (paths ignore.Paths) {
	marked := &metav1.ObjectMeta{}
	object.SetHelmRelease(marked, object.Key{})
	for field, marks := range map[string]map[string]string{"labels": marked.Labels, "annotations": marked.Annotations} {
		for key := range marks {
			paths = append(paths, ignore.Keys("metadata", field, key)...)
		}
	}
	return paths
}

func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	if entry.FieldsV1 == nil {
		return fieldpath.NewSet()
	}
	return parseFields(entry.FieldsV1.GetRawString())
}

func parseFields(text string) *fieldpath.Set {
	fields := fieldpath.NewSet()
	// The server has written it with the same library.
	_ = fields.FromJSON(strings.NewReader(text))
	return fields
}

func withFields(entry metav1.ManagedFieldsEntry, fields *fieldpath.Set) metav1.ManagedFieldsEntry {
	// What was decoded encodes.
	text, _ := fields.ToJSON()
	entry.FieldsType, entry.FieldsV1 = "FieldsV1", metav1.NewFieldsV1(string(text))
	return entry
}
