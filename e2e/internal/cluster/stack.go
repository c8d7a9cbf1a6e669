package cluster

import (
	"errors"
	"os"
	"path/filepath"
)

// TrustedNamespace is the namespace that the controller trusts in the demo, the
// development cluster and the tests.
const TrustedNamespace = "platform"

// Stack is a control plane with the shipped manifests installed, the optional one for kinds included.
type Stack struct {
	*ControlPlane
	Admin *Client
	// Root is the repository, and Binary the templet binary named by TEMPLET_BINARY.
	Root, Binary string
}

// StartStack starts a control plane in dir and installs the manifests. It starts no controller.
func StartStack(dir string, options Options) (_ *Stack, err error) {
	s := &Stack{Binary: os.Getenv("TEMPLET_BINARY")}
	if s.Binary == "" {
		return nil, errors.New("TEMPLET_BINARY is not set; the Makefile's targets build the binary and set it")
	}
	if s.Root, err = Root(); err != nil {
		return nil, err
	}
	if s.ControlPlane, err = Start(dir, options); err != nil {
		return nil, err
	}
	if s.Admin, err = NewClient(s.Kubeconfig); err == nil {
		err = s.Admin.Install(s.Root)
	}
	if err == nil {
		_, err = s.Admin.Kubectl("apply", "-f", filepath.Join(s.Root, "manifests", "kinds.yaml"))
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Run starts `templet run` with more flags, through proxy unless that is nil.
func (s *Stack) Run(proxy *Proxy, flags ...string) (*Controller, error) {
	return s.StartController(s.Admin, Launch{Binary: s.Binary, Args: append([]string{"run"}, flags...), Proxy: proxy})
}

// Root finds the repository above the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	for err == nil {
		if _, err := os.Stat(filepath.Join(dir, "manifests", "kustomization.yaml")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("not inside the templet repository")
		}
		dir = filepath.Dir(dir)
	}
	return "", err
}
