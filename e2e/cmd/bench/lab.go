package main

import (
	"context"
	"embed"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

//go:embed workload
var workload embed.FS

// setupTimeout bounds each wait for a new kind or a new grant.
const setupTimeout = time.Minute

// lab is a fresh control plane, so that no scenario pays for another's objects.
type lab struct {
	*cluster.Stack
	controllers []*cluster.Controller
	env         []string
	// proxy, if set, stands in front of the controllers that start from then on.
	proxy *cluster.Proxy
}

// inLab wraps a scenario in the life of a lab.
func (b *bench) inLab(scenario func(context.Context, *lab) error) func(context.Context) error {
	return func(ctx context.Context) error {
		dir, err := os.MkdirTemp("", "templet-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		log.Print("Starting a control plane")
		stack, err := cluster.StartStack(dir, cluster.Options{Durable: b.fsync})
		if err != nil {
			return err
		}
		l := &lab{Stack: stack}
		defer l.close()
		deployment, err := l.Deployment()
		if err != nil {
			return err
		}
		for _, variable := range deployment.Spec.Template.Spec.Containers[0].Env {
			l.env = append(l.env, variable.Name+"="+variable.Value)
		}
		ctx, stopWatches := context.WithCancel(ctx)
		defer stopWatches()
		if err := scenario(ctx, l); err != nil {
			return fmt.Errorf("%w%s", err, l.lastWords())
		}
		return nil
	}
}

func (l *lab) close() {
	for _, controller := range l.controllers {
		controller.Stop()
	}
	if l.proxy != nil {
		l.proxy.Close()
	}
	l.Stop()
}

// lastWords quotes the logs, which go with the lab.
func (l *lab) lastWords() (text string) {
	for _, controller := range l.controllers {
		text += "\n" + controller.LogTail(5)
	}
	return text
}

// launch starts a controller with the ServiceAccount and the environment of templet's Deployment, and its listeners on loopback.
func (l *lab) launch(binary string, args ...string) (*cluster.Controller, error) {
	controller, err := l.StartController(l.Admin, cluster.Launch{Binary: binary, Args: args, Env: l.env, Proxy: l.proxy})
	if err == nil {
		l.controllers = append(l.controllers, controller)
	}
	return controller, err
}

// readWorkload returns a file with each placeholder replaced by the value after it.
func readWorkload(file string, replacements ...string) (string, error) {
	text, err := workload.ReadFile("workload/" + file)
	return strings.NewReplacer(replacements...).Replace(string(text)), err
}

func (l *lab) apply(ctx context.Context, namespace, file string, replacements ...string) error {
	text, err := readWorkload(file, replacements...)
	if err != nil {
		return err
	}
	return l.Admin.Apply(ctx, namespace, text)
}

// prepare makes a namespace, and a Widget kind that the controllers may use.
func (l *lab) prepare(ctx context.Context, namespace, group string) error {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	if err := l.addNamespace(ctx, namespace); err != nil {
		return err
	}
	if err := l.apply(ctx, "", "widget.yaml", "GROUP", group); err != nil {
		return err
	}
	if err := l.Admin.AwaitGrant(ctx, group, "widgets"); err != nil {
		return err
	}
	return l.awaitKind(ctx, schema.GroupVersionKind{Group: group, Version: "v1", Kind: "Widget"})
}

func (l *lab) addNamespace(ctx context.Context, name string) error {
	return l.Admin.Apply(ctx, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
}

// core returns the client of a resource of the core group.
func (l *lab) core(resource, namespace string) dynamic.ResourceInterface {
	return l.Admin.Resource(corev1.SchemeGroupVersion.WithResource(resource)).Namespace(namespace)
}

func (l *lab) awaitKind(ctx context.Context, kind schema.GroupVersionKind) error {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	return cluster.Await(ctx, func() error {
		_, err := l.Admin.For(kind, "")
		return err
	})
}

func (l *lab) serverMetrics() (cluster.Metrics, error) {
	text, err := l.Admin.Kubectl("get", "--raw", "/metrics")
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(strings.NewReader(text))
}

// applies is the API server's own count of server-side applies to a resource.
func (l *lab) applies(resource string) (stored, dryRuns float64, err error) {
	metrics, err := l.serverMetrics()
	count := func(dryRun string) float64 {
		return metrics.Value("apiserver_request_total", "verb=APPLY", "resource="+resource, "dry_run="+dryRun)
	}
	return count(""), count("All"), err
}
