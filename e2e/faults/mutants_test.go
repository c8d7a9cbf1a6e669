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
	file, rule, instead string
	// failure matches what the soak must then say.
	failure string
}

var mutants = map[string]mutant{
	"no data goes without consent": {
		file: "apply/plan/fate.go", rule: "f.verb == Delete && !isHook && !hasConsent;", instead: "f.verb == Delete && !isHook && !hasConsent && !c.id.IsClaim();",
		failure: `PersistentVolumeClaim \S+ was deleted, although nothing allowed that`,
	},
	"no password changes": {
		file: "render/random/match.go", rule: "r.Log = slices.Clone(r.Log)", instead: "r.Log = nil",
		failure: `value (of \S+ )?changed from`,
	},
	"no Job runs twice": {
		file: "apply/plan/runs.go", rule: "result.State != object.JobComplete && !expired", instead: "o.Live == nil && !o.isHook() || result.State != object.JobComplete && !expired",
		failure: `Job (pipelines|offerings)/\S+ it ran again`,
	},
	"no hook runs twice": {
		file: "apply/plan/phase_hooks.go", rule: "return h.ranNow(o) && o.Entry.Run.Result.State == result", instead: "return h.hasLive(o) && h.ranNow(o) && o.Entry.Run.Result.State == result",
		failure: `(charts|canaries)/\S+ it ran again`,
	},
	"drift is repaired": {
		file: "apply/plan/writes.go", rule: "case o.drifted || o.Entry.Failed:", instead: "case o.Entry.Failed:",
		failure: `still waiting for .*(\n.*)*?\n.* (holds .*tampered|is missing)`,
	},
	"a restore of etcd converges": {
		file: "controller/contact.go", rule: "c.abort(errContactLost)", instead: "",
		failure: `still waiting for .*(?s:.*)etcd is back at the snapshot`,
	},
	"only the leader writes": {
		file: "controller/leader.go", rule: "return lead(term, fenced)", instead: "return lead(context.WithoutCancel(term), config)",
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
			source, err := os.ReadFile(filepath.Join(root, m.file))
			if count := strings.Count(string(source), m.rule); count != 1 {
				t.Fatalf("%s has %q %d times, want once: %v", m.file, m.rule, count, err)
			}
			if !*runMutants {
				t.Skip("the rule is where it was; `make mutants` takes it out")
			}
			t.Parallel()
			binary := buildWith(t, root, m.file, strings.Replace(string(source), m.rule, m.instead, 1))
			soak := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFaults$", "-soak", "-seeds=1", "-patience="+patience.String())
			soak.Env = append(os.Environ(), "TEMPLET_BINARY="+binary)
			printed, err := soak.CombinedOutput()
			if err == nil || !regexp.MustCompile(m.failure).Match(printed) {
				t.Fatalf("the soak ended with %v, and did not say %q:\n%s", err, m.failure, printed)
			}
			t.Logf("%s", regexp.MustCompile(`seed 1: .*`).Find(printed))
		})
	}
}

// buildWith builds the controller with another text for one file, and leaves the repository as it is.
func buildWith(t *testing.T, root, file, text string) (binary string) {
	dir := t.TempDir()
	binary, changed, overlay := filepath.Join(dir, "templet"), filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json")
	replacements, _ := json.Marshal(fields{"Replace": fields{filepath.Join(root, file): changed}})
	for path, content := range map[string][]byte{changed: []byte(text), overlay: replacements} {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if printed, err := exec.CommandContext(t.Context(), "go", "build", "-C", root, "-ldflags=-s -w", "-overlay", overlay, "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	return binary
}
