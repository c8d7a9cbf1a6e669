package cluster

import (
	"fmt"
	"path/filepath"
	"testing"
)

// echo fails to start with the flags that it got, so that one call shows both ways.
type echo struct{}

func (echo) Stop() error { return nil }

func (echo) Start(flags []string) error { return fmt.Errorf("%q", flags) }

func TestRestartsBySocket(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := ServeRestarts(socket, echo{})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	remote, err := DialRestarts(socket)
	if err != nil {
		t.Fatal(err)
	}
	for _, flags := range [][]string{nil, {"--a", `--b=c, "d"`}} {
		if err := remote.Stop(); err != nil {
			t.Error(err)
		}
		if got, want := remote.Start(flags), (echo{}).Start(flags); got == nil || got.Error() != want.Error() {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
