// Package cluster runs a real control plane and the real controller on loopback,
// for the tests, the demo and the benchmark.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// ControlPlane is etcd, kube-apiserver and kube-controller-manager. No kubelet
// runs, so Pods stay Pending unless Options.Pods is set.
type ControlPlane struct {
	// Dir holds the data, the logs and the kubeconfigs.
	Dir string
	// Kubeconfig is an administrator's.
	Kubeconfig string

	options                               Options
	assets, address, etcdURL, etcdPeerURL string
	certificate                           []byte
	etcd, apiServer, manager              *Process
	scheduler, kwok                       *Process
}

// Options shape a ControlPlane.
type Options struct {
	// Durable makes etcd sync to disk, as a real one does.
	Durable bool
	// Pods adds kube-scheduler and a node that kwok simulates: Pods become ready,
	// Jobs finish and claims bind. No container runs, and Services get no endpoints.
	Pods bool
}

// Start runs a control plane in dir, from the binaries in KUBEBUILDER_ASSETS.
func Start(dir string, options Options) (_ *ControlPlane, err error) {
	cp := &ControlPlane{Dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig"), options: options, assets: os.Getenv("KUBEBUILDER_ASSETS")}
	if cp.assets == "" {
		return nil, errors.New("KUBEBUILDER_ASSETS is not set; the Makefile's targets fetch a control plane and set it")
	}
	defer func() {
		if err != nil {
			cp.Stop()
		}
	}()
	addresses, err := FreeAddresses(3)
	if err != nil {
		return nil, err
	}
	cp.address, cp.etcdURL, cp.etcdPeerURL = addresses[0], "http://"+addresses[1], "http://"+addresses[2]
	if err := cp.writeCredentials(); err != nil {
		return nil, err
	}
	if err = cp.startServers(); err == nil && options.Pods {
		err = cp.startNode()
	}
	return cp, err
}

// etcdMember has the flags that say where etcd keeps its data, and who it is.
func (cp *ControlPlane) etcdMember() []string {
	return []string{"--data-dir=" + cp.path("etcd"), "--initial-advertise-peer-urls=" + cp.etcdPeerURL, "--initial-cluster=default=" + cp.etcdPeerURL}
}

func (cp *ControlPlane) startServers() (err error) {
	cp.etcd, err = cp.start("etcd", append(cp.etcdMember(), "--log-level=warn", "--unsafe-no-fsync="+strconv.FormatBool(!cp.options.Durable),
		"--listen-client-urls="+cp.etcdURL, "--advertise-client-urls="+cp.etcdURL, "--quota-backend-bytes=8589934592", "--listen-peer-urls="+cp.etcdPeerURL)...)
	if err != nil {
		return err
	}
	if err := cp.StartAPIServer(); err != nil {
		return err
	}
	controllers := "*"
	if cp.options.Pods {
		controllers = besideKwok
	}
	cp.manager, err = cp.start("kube-controller-manager", "--kubeconfig="+cp.path("manager.kubeconfig"), "--secure-port=0", "--leader-elect=false",
		"--use-service-account-credentials=true", "--service-account-private-key-file="+cp.path("accounts.key"),
		"--root-ca-file="+cp.path("server.crt"), "--kube-api-qps=500", "--kube-api-burst=1000", "--controllers="+controllers)
	return err
}

func (cp *ControlPlane) path(name string) string { return filepath.Join(cp.Dir, name) }

func (cp *ControlPlane) start(name string, args ...string) (*Process, error) {
	return StartProcess(cp.path(name+".log"), nil, filepath.Join(cp.assets, name), args...)
}

func (cp *ControlPlane) writeCredentials() error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", []net.IP{net.IPv4(127, 0, 0, 1)}, nil)
	if err != nil {
		return err
	}
	accountsKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	cp.certificate = certificate
	admin, manager, scheduler := rand.Text(), rand.Text(), rand.Text()
	tokens := fmt.Sprintf("%s,admin,admin,system:masters\n%s,system:kube-controller-manager,manager\n%s,system:kube-scheduler,scheduler\n", admin, manager, scheduler)
	return errors.Join(
		os.MkdirAll(cp.Dir, 0o700),
		os.WriteFile(cp.path("server.crt"), certificate, 0o600),
		os.WriteFile(cp.path("server.key"), key, 0o600),
		os.WriteFile(cp.path("accounts.key"), accountsKey, 0o600),
		os.WriteFile(cp.path("tokens.csv"), []byte(tokens), 0o600),
		cp.writeKubeconfig(cp.Kubeconfig, cp.address, admin),
		cp.writeKubeconfig(cp.path("manager.kubeconfig"), cp.address, manager),
		cp.writeKubeconfig(cp.path("scheduler.kubeconfig"), cp.address, scheduler),
	)
}

func (cp *ControlPlane) writeKubeconfig(path, address, token string) error {
	const name = "templet"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + address, CertificateAuthorityData: cp.certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}

// StartAPIServer starts the API server, again after KillAPIServer, and waits until it is ready.
func (cp *ControlPlane) StartAPIServer() error {
	_, port, err := net.SplitHostPort(cp.address)
	if err != nil {
		return err
	}
	cp.apiServer, err = cp.start("kube-apiserver", "--etcd-servers="+cp.etcdURL, "--secure-port="+port,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		// Without this, the server would dial the cluster IP of a webhook or an aggregated API.
		"--enable-aggregator-routing=true",
		// The simulated node has no such address, so `kubectl logs` dials no kubelet.
		"--kubelet-preferred-address-types=ExternalDNS",
		"--authorization-mode=RBAC", "--token-auth-file="+cp.path("tokens.csv"), "--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file="+cp.path("server.crt"), "--tls-private-key-file="+cp.path("server.key"),
		"--service-account-issuer=https://localhost", "--service-account-key-file="+cp.path("accounts.key"),
		"--service-account-signing-key-file="+cp.path("accounts.key"))
	if err != nil {
		return err
	}
	config, err := LoadConfig(cp.Kubeconfig)
	if err != nil {
		return err
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	return cp.apiServer.await(func() error {
		return client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(context.Background()).Error()
	})
}

// KillAPIServer ends the API server as a crash would.
func (cp *ControlPlane) KillAPIServer() { cp.apiServer.Kill() }

// Stop ends every server, and leaves Dir.
func (cp *ControlPlane) Stop() {
	cp.kwok.Kill()
	cp.scheduler.Kill()
	cp.manager.Kill()
	cp.apiServer.Kill()
	cp.etcd.Kill()
}

// LoadConfig reads exactly one kubeconfig, and never falls back to the user's own.
func LoadConfig(kubeconfig string) (*rest.Config, error) {
	loaded, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil, err
	}
	if err := clientcmd.ResolveLocalPaths(loaded); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	return config, nil
}
