package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

// SaveSnapshot takes a snapshot of the running etcd, as `etcdctl snapshot save` does.
func (cp *ControlPlane) SaveSnapshot(path string) error {
	response, err := http.Post(cp.etcdURL+"/v3/maintenance/snapshot", "application/json", strings.NewReader("{}"))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answered %s", response.Status)
	}
	// The snapshot ends with its own checksum, which the restore checks.
	var snapshot []byte
	for parts := json.NewDecoder(response.Body); parts.More(); {
		var part struct{ Result struct{ Blob []byte } }
		if err := parts.Decode(&part); err != nil {
			return err
		}
		snapshot = append(snapshot, part.Result.Blob...)
	}
	return os.WriteFile(path, snapshot, 0o600)
}

// LoseEtcd ends the API server, the controller manager and etcd as a crash would, and deletes etcd's data.
func (cp *ControlPlane) LoseEtcd() error {
	cp.apiServer.Kill()
	cp.manager.Kill()
	cp.etcd.Kill()
	return os.RemoveAll(cp.path("etcd"))
}

// RestoreSnapshot follows LoseEtcd. It restores with the etcdutl in TEMPLET_ETCDUTL, and starts the servers again.
func (cp *ControlPlane) RestoreSnapshot(path string) error {
	etcdutl := os.Getenv("TEMPLET_ETCDUTL")
	if etcdutl == "" {
		return errors.New("TEMPLET_ETCDUTL is not set; the Makefile's targets build etcdutl and set it")
	}
	if printed, err := exec.Command(etcdutl, append([]string{"snapshot", "restore", path}, cp.etcdMember()...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("etcdutl: %w: %s", err, printed)
	}
	return cp.startServers()
}
