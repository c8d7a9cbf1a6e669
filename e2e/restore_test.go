package e2e

import (
	"testing"
	"time"
)

// restoreWait is how long a restored instance waits for its objects.
const restoreWait = 15 * time.Second

func TestARestoredInstanceTakesItsObjectsBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sync                                                string
		status, managedFields, instanceFirst, chart, asKind bool
	}{
		"off":                                  {sync: frozen},
		"off, status":                          {sync: frozen, status: true, managedFields: true},
		"off, instance first, chart":           {sync: frozen, instanceFirst: true, managedFields: true, chart: true},
		"off, status, instance first":          {sync: frozen, status: true, instanceFirst: true},
		"revert, chart":                        {sync: revert, managedFields: true, chart: true},
		"revert, instance first":               {sync: revert, instanceFirst: true},
		"revert, status, instance first":       {sync: revert, status: true, managedFields: true, instanceFirst: true},
		"strict, status, chart":                {sync: strictMode, status: true, chart: true},
		"off, kind":                            {sync: frozen, asKind: true},
		"revert, status, instance first, kind": {sync: revert, status: true, managedFields: true, instanceFirst: true, asKind: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t).withChart(c.chart)
			if c.asKind {
				s = s.asKind()
			}
			d := database{sync: c.sync, backup: backup{status: c.status, managedFields: c.managedFields}}
			d.install(s)
			d.backUpAndLose(s)
			if c.instanceFirst {
				d.restore(s, "TemplateInstance i")
				// The instance waits by the clock, which a sentinel on a busy machine could outlast.
				s.idle()
				s.absent("Secret a")
			}
			d.restore(s, databaseObjects...)
			survived := s.surviving(databaseObjects...)
			if !c.instanceFirst {
				d.restore(s, "TemplateInstance i")
			}
			d.takenBack(s)
			s.must(survived())
			d.pruneAndDelete(s)
		})
	}
}

func TestAThawKnowsItsObjectsAfterASourceSecretWasMadeAgain(t *testing.T) {
	s := parallel(t)
	s.apply(secret("source", "v: one"))
	s.template("t", "parameters: [{name: v}, {name: size}]", configMap("sized", "k: {{ .parameters.size }}")+configMap("steady", "k: v"))
	order := func(size string) {
		s.instance("i", "t", "parameters: [{name: v, valueFrom: {secretKeyRef: {name: source, key: v}}}, {name: size, value: "+size+"}]")
		s.field("ConfigMap sized", ".data.k", size)
		s.ready("i")
	}
	order("small")
	s.delete("Secret source")
	s.apply(secret("source", "v: one"))
	s.delete("ConfigMap steady")
	order("large")
	s.absent("ConfigMap steady")
}

func TestARestoreThatLacksAnObject(t *testing.T) {
	// The cases share the wait for the missing object.
	s := parallel(t)
	frozenWithStatus, frozenWithout, synced := newScenario(t), newScenario(t), s
	databases := map[scenario]*database{
		frozenWithStatus: {sync: frozen, backup: backup{status: true}},
		frozenWithout:    {sync: frozen},
		synced:           {sync: revert},
	}
	for s, d := range databases {
		d.install(s)
		d.backUpAndLose(s)
		d.restore(s, databaseObjects[1:]...)
		d.restore(s, "TemplateInstance i")
	}
	databases[synced].takenBack(synced)
	for _, s := range []scenario{frozenWithStatus, frozenWithout} {
		s.clockPasses(s.get("TemplateInstance i").GetCreationTimestamp().Add(restoreWait))
		s.expect("i", "Synced=False/Frozen")
		s.owned("i", databaseObjects[1:]...)
		s.consistently(s.missing("Secret a"))
		same(s, "large", s.value("ConfigMap settings", ".data.size"))
	}
}

func TestARestoredSuspendedInstanceKeepsItsValuesWhenResumed(t *testing.T) {
	t.Parallel()
	for name, status := range map[string]bool{"status": true, "no status": false} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			d := database{sync: revert, instanceSpec: "suspend: true", backup: backup{status: status}}
			d.install(s)
			d.backUpAndLose(s)
			d.restore(s, databaseObjects...)
			s.patch("ConfigMap settings", "{data: {size: large}}")
			d.restore(s, "TemplateInstance i")
			s.owned("i", databaseObjects...)
			s.expect("i", "Synced=False/Suspended")
			s.setStatus("Widget w", "{value: suspended}")
			s.outputs("i", "{value: {w: suspended}}")
			same(s, "large", s.value("ConfigMap settings", ".data.size"))

			s.patch("TemplateInstance i", "{spec: {suspend: false}}")
			s.field("ConfigMap settings", ".data.size", "small")
			d.takenBack(s)
		})
	}
}

func TestARestoredParentAndChildTakeBackTheirOwn(t *testing.T) {
	s := parallel(t)
	s.template("inner", revert, drawPassword+passwordIn("a"))
	s.install(childInstance())
	s.ready("child")
	password := s.steady("Secret a", ".data")
	var b backup
	objects := []string{"TemplateInstance i", "TemplateInstance child", "Secret a"}
	b.take(s, objects...)
	b.lose(s)
	b.restore(s, objects...)
	s.owned("i", "TemplateInstance child")
	s.owned("child", "Secret a")
	s.ready("i")
	s.ready("child")
	s.must(password())
	s.uninstall("i")
	s.gone("Secret a")
}

func TestWhatArrivesWhileTheControllerIsDownIsTakenBack(t *testing.T) {
	restored := func(sync string, b backup) restartCase {
		return func(s scenario, restart func(func())) {
			d := database{sync: sync, backup: b}
			d.install(s)
			d.backUpAndLose(s)
			restart(func() {
				d.restore(s, "TemplateInstance i")
				d.restore(s, databaseObjects...)
			})
			d.takenBack(s)
			d.pruneAndDelete(s)
		}
	}
	acrossARestart(t, map[string]restartCase{
		"off":                          restored(frozen, backup{}),
		"off, status":                  restored(frozen, backup{status: true}),
		"revert, status" + inBothForms: restored(revert, backup{status: true, managedFields: true}),
		"an off instance of the vendor's older releases": func(s scenario, restart func(func())) {
			var untouched func() error
			restart(func() {
				s.template("old", "parameters: [{name: name}]", configMap("old", "k: new")+configMap("added", ""))
				s.leaveAsVendor("old")
				s.setStatus("TemplateInstance old", "{firstAppliedAt: null}")
				untouched = s.steady("ConfigMap old", ".data")
			})
			s.expect("old", "Synced=False/Frozen")
			s.ready("old")
			s.must(untouched())
			s.absent("ConfigMap added")
			s.uninstall("old")
			s.gone("ConfigMap old")
		},
	})
}
