package app

import (
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
)

// trap catches the first write of each verb to each object, and the status write that follows it.
// Such a write lands, and the controller gets no answer before it is killed.
type trap struct {
	ns     string
	caught chan string

	mu   sync.Mutex
	seen map[string]bool
	last string
}

func (t *trap) standIn(server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		write, catches := t.catches(r)
		if !catches {
			server.ServeHTTP(w, r)
			return
		}
		server.ServeHTTP(httptest.NewRecorder(), r)
		t.caught <- write
		<-r.Context().Done()
	})
}

func (t *trap) catches(r *http.Request) (write string, first bool) {
	_, target, ours := strings.Cut(r.URL.Path, "/namespaces/"+t.ns+"/")
	if !ours || r.Method == http.MethodGet || r.URL.Query().Has("dryRun") || strings.HasPrefix(target, "events") {
		return "", false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if write = r.Method + " " + target; path.Base(target) == "status" {
		write = "the status after " + t.last
	} else {
		t.last = write
	}
	first = !t.seen[write]
	t.seen[write] = true
	return write, first
}

// crashThrough makes a change, and kills the controller at each caught write until the instance is ready.
// It checks that a write to each of the resources was among them.
func (s site) crashThrough(begin func(), resources ...string) {
	s.Helper()
	// The buffer holds more than an install writes, so that no request waits for the test.
	t := &trap{ns: s.ns, caught: make(chan string, 100), seen: map[string]bool{}, last: "the change"}
	lift := suite.proxy.Emulate(t.standIn)
	defer lift()
	begin()
	var writes []string
	for done := false; !done; {
		s.eventually(func() error {
			if len(t.caught) > 0 {
				return nil
			}
			err := s.has("Ready=True/Reconciled")
			done = err == nil
			return err
		})
		if done {
			// The next controller must not be left hanging in the trap.
			lift()
		}
		suite.controller.Kill()
		for len(t.caught) > 0 {
			writes = append(writes, <-t.caught)
		}
		controller, err := suite.Run(suite.proxy)
		s.must(err)
		suite.controller = controller
	}
	s.Logf("killed after: %s", strings.Join(writes, "; "))
	for _, resource := range resources {
		if !slices.ContainsFunc(writes, func(write string) bool { return strings.Contains(write, " "+resource) }) {
			s.Fatalf("the controller was not killed at a write to %s", resource)
		}
	}
}

// This test runs alone, because all share the controller.
func TestNoCrashRunsAMigrationTwice(t *testing.T) {
	s := newSite(t)
	s.crashThrough(s.install, "secrets", "services", "statefulsets", "jobs", "deployments")
	s.runs("1.0")
	s.crashThrough(func() { s.upgrade("1.1") }, "jobs", "deployments")
	s.runs("1.1")
	s.inOrder(databaseReady(), gets(migration, "1.0"), migrated("1.0"), gets(app, "1.0"), readyAt(1), migrated("1.1"), gets(app, "1.1"), rolledOut("1.1"), readyAt(2))
	s.ranMigrations("1.0", "1.1")
	s.keptItsPassword()
}
