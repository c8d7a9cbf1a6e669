package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// launchProfiled starts templet with pprof at the address that it returns. With -profile, it saves profiles for as long as that runs.
func (b *bench) launchProfiled(l *lab) (_ *cluster.Controller, address string, _ error) {
	addresses, err := cluster.FreeAddresses(1)
	if err != nil {
		return nil, "", err
	}
	controller, err := l.launch(l.Binary, append(b.templetArgs(), "--pprof-bind-address="+addresses[0])...)
	if err != nil || b.profiles == "" {
		return controller, addresses[0], err
	}
	folder := filepath.Join(b.profiles, b.running)
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return nil, "", err
	}
	go saveProfiles(addresses[0], filepath.Join(folder, fmt.Sprint(controller.PID())))
	return controller, addresses[0], nil
}

// saveProfiles works in slices of 5 s, because a profile's length must be given
// beforehand. go tool pprof adds up the files that it is given.
func saveProfiles(address, prefix string) {
	for slice := 1; ; slice++ {
		for _, kind := range []struct{ name, path string }{{"cpu", "profile?seconds=5"}, {"heap", "heap"}} {
			profile, err := cluster.Fetch(address, "/debug/pprof/"+kind.path)
			if err != nil {
				// The controller has ended.
				return
			}
			if err := os.WriteFile(fmt.Sprintf("%s-%s-%03d.pprof", prefix, kind.name, slice), []byte(profile), 0o600); err != nil {
				log.Print("Saving a profile: ", err)
				return
			}
		}
	}
}
