package records

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/internal/object"
)

func TestASecretThatCameLateIsARestoresUnlessAPassCreatedIt(t *testing.T) {
	const deletedAt, us = 100, object.BookkeepingManager
	// writes has the second of each manager's last write.
	type writes map[string]int64
	for name, c := range map[string]struct {
		createdAt int64
		writes    writes
		restored  bool
	}{
		"older than the deletion":         {50, writes{us: 50}, false},
		"made by a late pass":             {101, writes{us: 101}, false},
		"restored with its managers":      {101, writes{us: 50}, true},
		"restored without its managers":   {101, writes{"velero": 101}, true},
		"restored with no manager":        {101, nil, true},
		"restored, and then written":      {101, writes{us: 105}, true},
		"restored, and written that soon": {101, writes{"velero": 101, us: 101}, true},
	} {
		stored := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.Unix(c.createdAt, 0)}}
		for manager, second := range c.writes {
			stored.ManagedFields = append(stored.ManagedFields, metav1.ManagedFieldsEntry{Manager: manager, Time: new(metav1.Unix(second, 0))})
		}
		if got := wasRestored(stored, new(metav1.Unix(deletedAt, 0))); got != c.restored {
			t.Errorf("%s: restored is %v", name, got)
		}
	}
}

func TestAPatchHidesNeitherALatePassNorARestore(t *testing.T) {
	for firstWrite, restored := range map[int64]bool{101: false, 50: true} {
		stored := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			CreationTimestamp: metav1.Unix(101, 0),
			ManagedFields:     []metav1.ManagedFieldsEntry{{Manager: object.BookkeepingManager, Time: new(metav1.Unix(firstWrite, 0))}},
		}}
		stored.Annotations = withFirstWrite(&corev1.Secret{}, stored).Annotations
		stored.ManagedFields[0].Time = new(metav1.Unix(105, 0))
		if got := wasRestored(stored, new(metav1.Unix(100, 0))); got != restored {
			t.Errorf("first written at %d: restored is %v", firstWrite, got)
		}
	}
}
