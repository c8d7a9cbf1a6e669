package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
)

const bulkyChartTargetMiB = 200

// measureBulkyChart creates instances of a chart whose large objects no output reads.
func (b *bench) measureBulkyChart(ctx context.Context, l *lab) error {
	repository, err := serveBulkyChart()
	if err != nil {
		return err
	}
	defer repository.Close()
	f, err := l.instanceFleet(ctx, templetNamespace)
	if err != nil {
		return err
	}
	if err := l.apply(ctx, templetNamespace, "bulky.yaml", "URL", repository.URL); err != nil {
		return err
	}
	if f.controller, err = b.launchTemplet(l); err != nil {
		return err
	}
	count := b.scaled(chartInstances)
	report := func(when string, pss float64) {
		measure := fmt.Sprintf("Peak PSS with %d instances of a chart that renders 500 KB, %s", count, when)
		b.report.limit(row{measure: measure, result: quantity(pss, "MiB")}, pss, bulkyChartTargetMiB, "MiB")
	}
	log.Printf("Creating %d instances of a chart", count)
	created, err := f.peakMemory(func() error { return f.populate(ctx, count) })
	if err != nil {
		return err
	}
	report("as they are created", created.pss)
	// One round is enough, since it renders every instance again.
	restarted, _, err := b.restartedPeaks(l, f, 1, func() error { return l.catchUp(ctx, f, templetNamespace) })
	if err == nil {
		report("after a restart", restarted.median())
	}
	return err
}

// serveBulkyChart starts a chart repository on loopback.
func serveBulkyChart() (*httptest.Server, error) {
	charts, err := fs.Sub(workload, "workload/charts")
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	if err := errors.Join(packed.AddFS(charts), packed.Close(), zipped.Close()); err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/index.yaml", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "apiVersion: v1\nentries:\n  bulky: [{apiVersion: v2, name: bulky, version: 1.0.0, digest: \"%x\", urls: [bulky.tgz]}]\n", sha256.Sum256(archive.Bytes()))
	})
	routes.HandleFunc("/bulky.tgz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive.Bytes()) })
	return httptest.NewServer(routes), nil
}
