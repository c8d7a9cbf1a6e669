package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const refreshLatency = "templet_output_refresh_latency_seconds"

type tour struct {
	*cluster.Stack
	controller *cluster.Controller
}

func (t tour) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for _, step := range []func(context.Context) error{
		t.orderDatabase, t.applyInstances, t.followOutputs, t.showFleet, t.installApplication, t.upgradeApplication, t.holdDestructiveEdit, t.rollBackBadRevision,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	fmt.Println("\nDone. `make dev` keeps such a cluster running.")
	return nil
}

func (t tour) example(name string) string { return filepath.Join(t.Root, "examples", name) }

func (t tour) applyExample(name string) error {
	_, err := t.Admin.Kubectl("apply", "-f", t.example(name))
	return err
}

func (t tour) applyInstances(ctx context.Context) error {
	fmt.Println("\n2. A Template without a kind is used through a TemplateInstance. This one shows its Service's IP and counts its Pods.")
	for _, name := range []string{"fleet.yaml", "sources.yaml", "web.yaml"} {
		if err := t.applyExample(name); err != nil {
			return err
		}
	}
	instance, err := t.awaitOutput(ctx, "shop", "storefront", "replicas", "storefront", "2")
	if err != nil {
		return err
	}
	return show("shop/storefront", instance)
}

func (t tour) followOutputs(ctx context.Context) error {
	fmt.Println("\n3. Scale. Each time the Deployment's status changes, the output follows.")
	before, err := t.controller.Scrape()
	if err != nil {
		return err
	}
	for _, replicas := range []int{3, 4, 3, 4, 5} {
		count := strconv.Itoa(replicas)
		if err := t.setReplicas(count); err != nil {
			return err
		}
		instance, err := t.awaitOutput(ctx, "shop", "storefront", "replicas", "storefront", count)
		if err != nil {
			return err
		}
		fmt.Printf("   replicas=%d  ->  status.outputs.replicas.storefront=%q\n", replicas, instance.Status.Outputs["replicas"]["storefront"])
	}
	after, err := t.controller.Scrape()
	if err != nil {
		return err
	}
	writes := after.Value(refreshLatency) - before.Value(refreshLatency)
	fmt.Printf("   From watch event to acknowledged status write: %.1f ms on average, over %.0f refreshes.\n",
		1000*(after.Sum(refreshLatency)-before.Sum(refreshLatency))/writes, writes)
	return nil
}

func (t tour) showFleet(ctx context.Context) error {
	fmt.Println("\n4. One parent rolls up the health and quota usage of a child in each team's namespace.")
	// Five Pods are the storefront's, and one is the Database's.
	instance, err := t.awaitOutput(ctx, "platform", "teams", "podsUsed", "shop", "6")
	if err != nil {
		return err
	}
	if err := show("platform/teams", instance); err != nil {
		return err
	}
	table, err := t.Admin.Kubectl("get", "tpli", "--all-namespaces")
	fmt.Print("\n", indent(table))
	return err
}

func (t tour) setReplicas(value string) error {
	_, err := t.Admin.Kubectl("patch", "tpli", "storefront", "--namespace=shop", "--type=json",
		fmt.Sprintf(`--patch=[{"op": "replace", "path": "/spec/parameters/1/value", "value": %q}]`, value))
	return err
}

func (t tour) awaitOutput(ctx context.Context, namespace, name, field, key, want string) (instance *api.TemplateInstance, err error) {
	err = cluster.Await(ctx, func() (err error) {
		if instance, err = t.Admin.Instance(ctx, namespace, name); err == nil && instance.Status.Outputs[field][key] != want {
			err = fmt.Errorf("output %s.%s of %s is not %q: %+v", field, key, name, want, instance.Status)
		}
		return err
	})
	return instance, err
}

func show(name string, instance *api.TemplateInstance) error {
	text, err := yaml.Marshal(instance.Status.Outputs)
	fmt.Printf("   status.outputs of %s:\n%s", name, indent(indent(string(text))))
	return err
}

func indent(text string) string {
	return "   " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n   ") + "\n"
}
