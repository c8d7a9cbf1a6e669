package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/templet-io/templet/api"
)

func limitedTo(limit string) string {
	return fmt.Sprintf("sync: {mode: revert, pruneLimit: %s}, parameters: [{name: names, type: array}]", limit)
}

func listed() string {
	return "{{ range .parameters.names }}\n" + configMap("{{ . }}", "") + "{{ end }}"
}

// keeps gives the instance "i" one ConfigMap for each letter.
func (s scenario) keeps(letters string) {
	s.Helper()
	s.instance("i", "t", "parameters: [{name: names, value: ["+strings.Join(strings.Split(letters, ""), ", ")+"]}]")
}

func (s scenario) installLimited(spec, letters string) {
	s.Helper()
	s.template("t", spec, listed())
	s.keeps(letters)
	s.ready("i")
}

// hasLeft waits until exactly these ConfigMaps exist, and checks that they stay.
func (s scenario) hasLeft(letters string) {
	s.Helper()
	check := func() error {
		var got string
		for _, u := range s.list("ConfigMap") {
			if len(u.GetName()) == 1 {
				got += u.GetName()
			}
		}
		if got != letters {
			return fmt.Errorf("these ConfigMaps exist: %q, want %q", got, letters)
		}
		return nil
	}
	s.eventually(check)
	s.consistently(check)
}

func (s scenario) pruneHeld(count int) (id string) {
	s.Helper()
	s.failed("i", "Applied", "PruneHeld", fmt.Sprint(count, " to delete"))
	return s.status("i").HeldPrune.ID
}

func TestThePruneLimit(t *testing.T) {
	stories(t, map[string]func(scenario){
		"holds a list that comes back empty, while applies go on": func(s scenario) {
			s.installLimited(limitedTo("2"), "abc")
			s.keeps("z")
			id := s.pruneHeld(3)
			s.expect("i", "Applied=False/PruneHeld", "ConfigMap $NS/a", id)
			s.hasLeft("abcz")
			s.delete("ConfigMap z")
			s.hasLeft("abcz")
			s.quiet()
			s.metric(func(held float64) bool { return held == 1 }, "templet_held_prunes", "template_namespace="+s.ns)

			s.keeps("abc")
			same(s, nil, s.ready("i").HeldPrune)
			s.hasLeft("abc")
		},
		"adds up over ten minutes": func(s scenario) {
			s.installLimited(limitedTo(`"30%"`), "abcdefghij")
			s.keeps("abcdefgh")
			s.hasLeft("abcdefgh")
			s.keeps("abcdefg")
			s.hasLeft("abcdefg")
			s.keeps("abcdef")
			s.pruneHeld(1)
			s.keeps("abcdefg")
			s.ready("i")
			s.quiet()

			longAgo := time.Now().Add(-11 * time.Minute).UTC().Format(time.RFC3339)
			s.setStatus(theInstance, fmt.Sprintf("{recentPrunes: [{time: %q, count: 3}]}", longAgo))
			s.keeps("abcdef")
			s.hasLeft("abcdef")
		},
		"takes a percentage of what there was before": func(s scenario) {
			s.installLimited(limitedTo(`"60%"`), "ab")
			s.keeps("cdef")
			s.pruneHeld(2)
			s.delete("ConfigMap c")
			s.hasLeft("abcdef")
		},
		"is approved without a change of inputs, also on a strict child": func(s scenario) {
			s.template("t", limitedTo("0"), listed()+secret("s", `note: "{{ toJson .instance.annotations | sha256sum }}", password: {{ randAlphaNum 20 | quote }}`))
			parent := func(names string) string {
				return document(api.GroupVersion, api.KindInstance, "i", "spec: {templateRef: {name: t}, parameters: [{name: names, value: ["+names+"]}]}")
			}
			s.template("parent", strictMode, parent("a"))
			s.instance("parent", "parent", "")
			s.get("ConfigMap a")
			s.expectCondition("Template parent", "EnforcementActive=True/WebhookActive")
			s.template("parent", strictMode, parent(""))
			id, password := s.pruneHeld(1), s.steady("Secret s", ".data.password")
			s.approve(theInstance, id)
			s.hasLeft("")
			s.must(password())
		},
	})
}

func TestThePruneLimitAcrossARestart(t *testing.T) {
	acrossARestart(t, map[string]restartCase{
		"a hold and the count stay": func(s scenario, restart func(func())) {
			s.installLimited(limitedTo("2"), "abcd")
			s.keeps("ab")
			s.hasLeft("ab")
			restart(func() { s.keeps("a") })
			s.pruneHeld(1)
			s.hasLeft("ab")
		},
	})
}

func TestTheDefaultPruneLimit(t *testing.T) {
	s := exclusive(t)
	s.stop(false)
	s.start("--default-prune-limit=1")
	s.installLimited(revert+", parameters: [{name: names, type: array}]", "abc")
	s.keeps("a")
	s.pruneHeld(2)
	s.template("t", limitedTo("2"), listed())
	s.hasLeft("a")
}
