package main

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	kroNamespace = "kro"
	kroGroup     = "kro.example.com"
)

func kroTuning() []string {
	return []string{"--dynamic-controller-concurrent-reconciles=8", "--client-qps=5000", "--client-burst=10000", "--zap-log-level=error"}
}

// startKro starts kro with an empty fleet.
func (b *bench) startKro(ctx context.Context, l *lab, flags []string) (*fleet, error) {
	version := schema.GroupVersion{Group: "kro.run", Version: "v1alpha1"}
	if err := l.prepare(ctx, kroNamespace, kroGroup); err != nil {
		return nil, err
	}
	if err := l.apply(ctx, "", "kro-rbac.yaml"); err != nil {
		return nil, err
	}
	if _, err := l.Admin.Kubectl("apply", "--server-side", "-f", b.kroCRDs); err != nil {
		return nil, err
	}
	if _, err := l.Admin.Kubectl("wait", "--for=condition=Established", "-f", b.kroCRDs); err != nil {
		return nil, err
	}
	// A debug build of kro serves pprof on every interface unless told otherwise.
	controller, err := l.launch(b.kro, append([]string{"--pprof-bind-address=127.0.0.1:0"}, flags...)...)
	if err != nil {
		return nil, err
	}
	if err := l.apply(ctx, "", "kro.yaml", "GROUP", kroGroup); err != nil {
		return nil, err
	}
	if err := l.awaitKind(ctx, version.WithKind("App")); err != nil {
		return nil, err
	}
	f := l.newFleet(ctx, kroNamespace, kroGroup, version.WithResource("apps"))
	f.controller = controller
	f.create = func(ctx context.Context, name string) error {
		return create(ctx, f.parents, version.WithKind("App"), name, "spec", map[string]any{})
	}
	return f, nil
}
