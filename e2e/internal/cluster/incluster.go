package cluster

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

// token issues a token for a ServiceAccount.
func (c *Client) token(namespace, account string) (string, error) {
	token, err := c.Kubectl("create", "token", account, "--namespace="+namespace, "--duration=720h")
	return strings.TrimSpace(token), err
}

// Deployment reads templet's Deployment as the manifests have installed it.
func (s *Stack) Deployment() (deployment appsv1.Deployment, err error) {
	text, err := s.Admin.Kubectl("get", "deployments.apps", "templet", "--namespace=templet-system", "--output=json")
	if err == nil {
		err = json.Unmarshal([]byte(text), &deployment)
	}
	return deployment, err
}

// InCluster prepares what a kubelet gives a Pod of a ServiceAccount: a folder with the token, the CA and
// the namespace, and the variables that name the API server.
func (s *Stack) InCluster(namespace, account string) (dir string, env []string, err error) {
	host, port, err := net.SplitHostPort(s.address)
	if err != nil {
		return "", nil, err
	}
	token, err := s.Admin.token(namespace, account)
	if err != nil {
		return "", nil, err
	}
	if dir, err = os.MkdirTemp(s.Dir, "serviceaccount-"); err != nil {
		return "", nil, err
	}
	// The container's user is not the owner, whatever the umask. The folder above keeps the host's other users out.
	err = os.Chmod(dir, 0o755)
	for name, content := range map[string]string{"token": token, "ca.crt": string(s.certificate), "namespace": namespace} {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(path, []byte(content), 0o600), os.Chmod(path, 0o644))
	}
	return dir, []string{"KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port}, err
}
