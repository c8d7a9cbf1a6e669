package causes

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

func (s *search) ofClaim(claim *corev1.PersistentVolumeClaim) []finding {
	if claim.Status.Phase == corev1.ClaimBound && claim.UID != s.subject.GetUID() {
		return nil
	}
	self := about(claims.Kind, claim)
	if found := s.warnings(self, claim, anyEvent); len(found) > 0 || claim.Status.Phase == corev1.ClaimBound {
		return found
	}
	// Kubernetes tells the rest in Normal Events, if at all.
	class, provisioner := volume.GetPersistentVolumeClaimClass(claim), claim.Annotations[volume.AnnStorageProvisioner]
	switch {
	case claim.Status.Phase == corev1.ClaimLost:
		self = self.saying("Lost", "its volume "+claim.Spec.VolumeName+" is gone")
	case claim.Spec.VolumeName != "":
		self = self.saying("Pending", "waits for the volume "+claim.Spec.VolumeName)
	case class == "" && claim.Spec.StorageClassName == nil:
		self = self.saying("NoStorageClass", "it names no StorageClass, the cluster has no default one, and no volume fits it")
	case class == "":
		self = self.saying("NoStorageClass", "its storageClassName is empty, and no volume fits it")
	case provisioner != "":
		self = self.saying("Pending", "waits for the provisioner "+provisioner+" of the StorageClass "+class)
	default:
		self = self.waiting("Pending", "waits for a volume of the StorageClass "+class+", which may need a Pod to be scheduled first")
	}
	return []finding{self}
}

// ofVolumes looks at the claims that a Pod mounts.
func (s *search) ofVolumes(pod *corev1.Pod) (found []finding) {
	for _, mounted := range pod.Spec.Volumes {
		var name string
		switch {
		case mounted.PersistentVolumeClaim != nil:
			name = mounted.PersistentVolumeClaim.ClaimName
		case mounted.Ephemeral != nil:
			name = ephemeral.VolumeClaimName(pod, &mounted)
		default:
			continue
		}
		all := s.all(claims)
		i, exists := slices.BinarySearchFunc(all.items, name, func(u *unstructured.Unstructured, name string) int { return cmp.Compare(u.GetName(), name) })
		if exists {
			found = append(found, s.visit(all.items[i])...)
		} else if all.isWhole && !s.missingClaims[name] {
			s.missingClaims[name] = true
			found = append(found, finding{kind: claims.Kind, name: name}.saying("NotFound", "a Pod mounts it, but it does not exist"))
		}
	}
	return found
}

// ofClaimTemplates finds a StatefulSet's claims without its Pods. It does not own them, and takes any claim with the name TEMPLATE-SET-ORDINAL.
func (s *search) ofClaimTemplates(set *appsv1.StatefulSet) (found []finding) {
	first, replicas := int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start), int(ptr.Deref(set.Spec.Replicas, 1))
	for _, template := range set.Spec.VolumeClaimTemplates {
		for _, claim := range s.all(claims).items {
			suffix, isOfSet := strings.CutPrefix(claim.GetName(), template.Name+"-"+set.Name+"-")
			if ordinal, _ := strconv.Atoi(suffix); isOfSet && suffix == strconv.Itoa(ordinal) && first <= ordinal && ordinal < first+replicas {
				found = append(found, s.visit(claim)...)
			}
		}
	}
	return found
}
