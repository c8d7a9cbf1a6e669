package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strconv"
	"time"

	"github.com/templet-io/templet/api"
)

const (
	parentName         = "parent"
	convergenceTimeout = 5 * time.Minute
)

// measureParent changes every child of one large parent, then adds one more.
func (b *bench) measureParent(ctx context.Context, l *lab) error {
	f, err := b.startTemplet(ctx, l)
	if err != nil {
		return err
	}
	f.names = numbered(0, b.scaled(familyChildren))
	log.Printf("Creating a parent of %d children", len(f.names))
	took, err := l.resizeFamily(ctx, f, len(f.names))
	if err != nil {
		return err
	}
	b.report.add(row{measure: fmt.Sprintf("Create a parent of %d children", len(f.names)), result: quantity(took.Seconds(), "s")})
	if err := b.changeAllChildren(ctx, f); err != nil {
		return err
	}
	return b.addOneChild(ctx, l, f)
}

// resizeFamily times a new number of children, until each is Ready and the parent lists it.
func (l *lab) resizeFamily(ctx context.Context, f *fleet, children int) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	start := time.Now()
	if err := l.apply(ctx, templetNamespace, "family.yaml", "GROUP", templetGroup, "CHILDREN", strconv.Itoa(children)); err != nil {
		return 0, err
	}
	if _, err := f.observer.await(ctx, numbered(0, children), func(v view) bool { return v.ready && v.value != "" }); err != nil {
		return 0, err
	}
	if _, err := f.observer.await(ctx, []string{parentName}, func(v view) bool { return v.ready && v.children == children }); err != nil {
		return 0, err
	}
	return time.Since(start), f.settle(ctx)
}

func (b *bench) changeAllChildren(ctx context.Context, f *fleet) error {
	log.Print("Changing every child")
	patience, cancel := context.WithTimeout(ctx, convergenceTimeout)
	defer cancel()
	before, _ := f.observer.latest(parentName)
	value, start := f.nextValue(), time.Now()
	if err := f.write(ctx, f.names, value); err != nil {
		return err
	}
	converged := row{measure: fmt.Sprintf("A parent of %d children that all change at once", len(f.names)), target: "converges"}
	seen, err := f.observer.await(patience, []string{parentName}, func(v view) bool { return v.value == value && v.children == len(f.names) })
	if err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			converged.result, converged.verdict = "stale after "+quantity(time.Since(start).Seconds(), "s"), verdict(false)
			b.report.add(converged)
		}
		return err
	}
	converged.result, converged.verdict = quantity(seen.Sub(start).Seconds(), "s"), verdict(true)
	b.report.add(converged)
	if err := f.settle(ctx); err != nil {
		return err
	}
	after, _ := f.observer.latest(parentName)
	b.report.ratio("Writes to that parent", "", float64(after.events-before.events), "changes", float64(len(f.names)), atMost(1.0/20))
	return nil
}

func (b *bench) addOneChild(ctx context.Context, l *lab, f *fleet) error {
	log.Print("Adding one child")
	storedBefore, dryBefore, err := l.applies(api.ResourceInstances)
	if err != nil {
		return err
	}
	took, err := l.resizeFamily(ctx, f, len(f.names)+1)
	if err != nil {
		return err
	}
	stored, dry, err := l.applies(api.ResourceInstances)
	if err != nil {
		return err
	}
	// One apply is the benchmark's own edit of the parent.
	stored, dry = stored-storedBefore-1, dry-dryBefore
	b.report.add(row{
		measure: "One child added to that parent",
		result:  fmt.Sprintf("%.0f applied, %.0f dry runs, in %s", stored, dry, quantity(took.Seconds(), "s")),
		target:  "only that child is applied", verdict: verdict(stored == 1 && dry <= 1),
	})
	return nil
}
