package controller

import (
	"errors"
	"net"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	authorizationv1client "k8s.io/client-go/kubernetes/typed/authorization/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/leanjson"
	"github.com/templet-io/templet/internal/roundtrip"
)

const (
	requestTimeout   = 40 * time.Second
	discoveryTimeout = 5 * time.Second
	eventQPS         = 25
)

// clients have separate budgets and connections, so that a rollout cannot hold
// up an output, nor either of them a watch.
type clients struct {
	informers.Clients
	apply, outputs dynamic.Interface
	events         corev1client.CoreV1Interface
	// The rest serve the rare searches of the apply path.
	metadata metadata.Interface
	rights   authorizationv1client.AuthorizationV1Interface
}

func newClients(base *rest.Config, qps float32, lastWatchEnded func()) (c clients, err error) {
	var errs [7]error
	watches := budget(base, qps, 0)
	watches.Wrap(roundtrip.Abridging)
	watches.Wrap(roundtrip.CountingWatches(lastWatchEnded))
	c.Dynamic, c.Impersonating, errs[0] = newReaders(watches)
	c.Discovery, errs[1] = discovery.NewDiscoveryClientForConfig(budget(base, qps, discoveryTimeout))
	c.apply, errs[2] = leanjson.NewClient(budget(base, qps, requestTimeout))
	outputs := budget(base, qps, requestTimeout)
	outputs.Wrap(roundtrip.Abridging)
	c.outputs, errs[3] = leanjson.NewClient(outputs)
	c.events, errs[4] = corev1client.NewForConfig(budget(base, eventQPS, requestTimeout))
	searches := budget(base, qps, requestTimeout)
	c.metadata, errs[5] = metadata.NewForConfig(searches)
	c.rights, errs[6] = authorizationv1client.NewForConfig(searches)
	return c, errors.Join(errs[:]...)
}

// newReaders returns the controller's own client, and a maker of clients for other users. They all share one
// transport and one rate limit. A client holds nothing else, so none needs to be kept or closed.
func newReaders(config *rest.Config) (own dynamic.Interface, impersonating func(user string) dynamic.Interface, err error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, nil, err
	}
	shared := rest.Config{Host: server.String(), UserAgent: config.UserAgent, QPS: config.QPS, WarningHandlerWithContext: config.WarningHandlerWithContext}
	if shared.Transport, err = rest.TransportFor(config); err != nil {
		return nil, nil, err
	}
	if config.QPS > 0 {
		shared.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, config.Burst)
	}
	own, err = leanjson.NewClient(&shared)
	return own, func(user string) dynamic.Interface {
		asUser := shared
		// This replaces whomever the kubeconfig impersonates, groups and all.
		asUser.Impersonate.UserName = user
		// The same settings have made a client above.
		client, _ := leanjson.NewClient(&asUser)
		return client
	}, err
}

func budget(base *rest.Config, qps float32, timeout time.Duration) *rest.Config {
	config := rest.CopyConfig(base)
	config.QPS, config.Burst, config.Timeout = qps, int(2*qps), timeout
	// A dialer of its own keeps client-go from sharing the connection.
	config.Dial = (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext
	// A server's warning can quote a Secret's value.
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.Wrap(roundtrip.Unwarned)
	return config
}
