package faults

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

var runMutants = flag.Bool("mutants", false, "build a controller without each rule, and soak it until it fails")

// mutant is the controller with one of its rules taken out.
type mutant struct {
	edits []replacement
	// onlyFault is set where another kind of fault could give the same failure.
	onlyFault string
	// failure matches what the soak must then say.
	failure string
}

// replacement is a change of one file of the controller.
type replacement struct{ file, rule, instead string }

var mutants = map[string]mutant{
	"no data goes without consent": {
		edits:   []replacement{{"apply/plan/fate.go", "f.verb == Delete && !isHook && !hasConsent;", "f.verb == Delete && !isHook && !hasConsent && !c.id.IsClaim();"}},
		failure: `PersistentVolumeClaim \S+ was deleted, although nothing allowed that`,
	},
	"no password changes": {
		edits:   []replacement{{"render/random/match.go", "r.Log = slices.Clone(r.Log)", "r.Log = nil"}},
		failure: `value (of \S+ )?changed from`,
	},
	"no Job runs twice": {
		edits:   []replacement{{"apply/plan/runs.go", "result.State != object.JobComplete && !expired", "o.Live == nil && !o.isHook() || result.State != object.JobComplete && !expired"}},
		failure: `Job (pipelines|offerings)/\S+ it ran again`,
	},
	"no hook runs twice": {
		edits:   []replacement{{"apply/plan/phase_hooks.go", "return h.ranNow(o) && o.Entry.Run.Result.State == result", "return h.hasLive(o) && h.ranNow(o) && o.Entry.Run.Result.State == result"}},
		failure: `(charts|canaries)/\S+ it ran again`,
	},
	"drift is repaired": {
		edits:   []replacement{{"apply/plan/writes.go", "case o.drifted || o.Entry.Failed:", "case o.Entry.Failed:"}},
		failure: `still waiting for .*(\n.*)*?\n.* (holds .*tampered|is missing)`,
	},
	"a restore of etcd converges": {
		edits: []replacement{
			{"controller/contact.go", "c.abort(errContactLost)", ""},
			// The controller also starts afresh when its Lease lapses, as it does in a slow restore.
			{"controller/leader.go", "leaseDuration = 15 * time.Second\n\trenewDeadline = 10 * time.Second", "leaseDuration = time.Hour\n\trenewDeadline = time.Minute"},
		},
		onlyFault: etcdRestore.kind,
		failure:   `still waiting for .*(?s:.*)etcd is back at the snapshot`,
	},
	"only the leader writes": {
		edits:   []replacement{{"controller/leader.go", "return lead(term, fenced)", "return lead(context.WithoutCancel(term), config)"}},
		failure: `a replica wrote without the Lease`,
	},
}

func TestEachInvariantFailsWithoutItsRule(t *testing.T) {
	root, err := cluster.Root()
	if err != nil {
		t.Fatal(err)
	}
	for name, m := range mutants {
		t.Run(name, func(t *testing.T) {
			changed := m.changedFiles(t, root)
			if !*runMutants {
				t.Skip("the rule is where it was; `make mutants` takes it out")
			}
			t.Parallel()
			binary := buildWith(t, root, changed)
			soak := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFaults$", "-soak", "-seeds=1", "-patience="+patience.String(), "-only="+m.onlyFault)
			soak.Env = append(os.Environ(), "TEMPLET_BINARY="+binary)
			printed, err := soak.CombinedOutput()
			if err == nil || !regexp.MustCompile(m.failure).Match(printed) {
				t.Fatalf("the soak ended with %v, and did not say %q:\n%s", err, m.failure, printed)
			}
			t.Logf("%s", regexp.MustCompile(`seed 1: .*`).Find(printed))
		})
	}
}

// changedFiles gives the text of each file that the mutant changes, by its path.
func (m mutant) changedFiles(t *testing.T, root string) map[string]string {
	changed := map[string]string{}
	for _, edit := range m.edits {
		path := filepath.Join(root, edit.file)
		source, err := os.ReadFile(path)
		if count := strings.Count(string(source), edit.rule); count != 1 {
			t.Fatalf("%s has %q %d times, want once: %v", edit.file, edit.rule, count, err)
		}
		changed[path] = strings.Replace(string(source), edit.rule, edit.instead, 1)
	}
	return changed
}

// buildWith builds the controller with other texts for some files, and leaves the repository as it is.
func buildWith(t *testing.T, root string, changed map[string]string) (binary string) {
	write := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "overlay")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	standIns := fields{}
	for path, text := range changed {
		standIns[path] = write([]byte(text))
	}
	listed, _ := json.Marshal(fields{"Replace": standIns})
	binary, overlay := filepath.Join(t.TempDir(), "templet"), write(listed)
	if printed, err := exec.CommandContext(t.Context(), "go", "build", "-C", root, "-ldflags=-s -w", "-overlay", overlay, "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	return binary
}
