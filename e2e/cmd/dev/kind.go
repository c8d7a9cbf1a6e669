package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func (t tour) orderDatabase(ctx context.Context) error {
	fmt.Println("\n1. The platform team offers PostgreSQL as the kind Database. A consumer orders one, with a typo.")
	if err := t.applyExample("00-setup.yaml"); err != nil {
		return err
	}
	if err := t.Admin.AwaitGrant(ctx, "apps", "statefulsets"); err != nil {
		return err
	}
	if err := t.applyExample("database.yaml"); err != nil {
		return err
	}
	if err := t.awaitReady("platform", "tpl/database"); err != nil {
		return err
	}
	if err := t.refuseTypo(); err != nil {
		return err
	}
	fmt.Println("\n   Spelt rightly, it gets a password, a Service and a StatefulSet. Kubernetes assigns the host, and templet copies it.")
	if err := t.applyExample("consumer/database.yaml"); err != nil {
		return err
	}
	if err := t.awaitReady("shop", "database/products"); err != nil {
		return err
	}
	table, err := t.Admin.Kubectl("get", "databases", "--namespace=shop")
	fmt.Print("\n   $ kubectl get databases -n shop\n", indent(table))
	return err
}

func (t tour) refuseTypo() error {
	text, err := os.ReadFile(t.example("consumer/database.yaml"))
	if err != nil {
		return err
	}
	misspelt, path := strings.Replace(string(text), "size:", "sise:", 1), filepath.Join(t.Dir, "database.yaml")
	if err := os.WriteFile(path, []byte(misspelt), 0o600); err != nil {
		return err
	}
	if _, err = t.Admin.Kubectl("apply", "-f", path); err == nil {
		return errors.New("the typo was not refused")
	}
	const refused = "Error from server (BadRequest)"
	_, refusal, found := strings.Cut(err.Error(), refused)
	if !found {
		return err
	}
	fmt.Print("\n", indent(misspelt), "\n", indent(refused+strings.ReplaceAll(refusal, path, filepath.Base(path))))
	return nil
}

func (t tour) awaitReady(namespace, object string) error {
	_, err := t.Admin.Kubectl("wait", object, "--namespace="+namespace, "--for=condition=Ready", "--timeout=1m")
	return err
}
