package app

import (
	"encoding/json"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// restore creates a saved object again. It gets a new UID, and a Service gets a new address.
func (s site) restore(saved *unstructured.Unstructured) {
	s.Helper()
	s.must(create(s.Context(), cluster.ForRestore(saved)))
}

func (s site) takenBack(object string) {
	s.Helper()
	uid := string(s.get(instance).GetUID())
	s.eventually(func() error {
		if owner := s.get(object).GetLabels()[api.LabelInstanceUID]; owner != uid {
			return fmt.Errorf("%s belongs to the UID %s, want %s", object, owner, uid)
		}
		return nil
	})
}

func TestItIsRestoredFromABackup(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status     bool
		migrations []string
	}{
		"with status, the migration is remembered": {true, []string{"1.0", "1.1"}},
		"without status, the migration runs again": {false, []string{"1.0", "1.0", "1.1"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := installed(t)
			// By the time of the backup, the Job's TTL has removed it.
			s.remove(migration)
			objects := []string{generated, secret, service, database, app, instance}
			saved := map[string]*unstructured.Unstructured{}
			for _, object := range objects {
				saved[object] = s.get(object)
			}
			s.uninstall()

			for _, object := range objects {
				s.restore(saved[object])
			}
			if c.status {
				patch, err := json.Marshal([]map[string]any{{"op": "add", "path": "/status", "value": saved[instance].Object["status"]}})
				s.must(err)
				s.kubectl("patch", "tpli", "wiki", "--subresource=status", "--type=json", "--patch="+string(patch))
			}
			for _, object := range []string{secret, service, database, app} {
				s.takenBack(object)
			}
			s.runs("1.0")

			s.upgrade("1.1")
			s.runs("1.1")
			s.ranMigrations(c.migrations...)
			s.keptItsPassword()
			s.uninstall()
		})
	}
}
