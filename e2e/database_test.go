package e2e

import "errors"

// database is an application with a drawn password, a setting that its owner may edit, a parameter from a Secret, and an output.
type database struct {
	backup
	sync, instanceSpec string
	// intact checks what a restore must not change.
	intact func() error
}

var databaseObjects = []string{
	"Secret a", "Secret url", "ConfigMap settings", "Widget w", "StatefulSet db", "Service db", "PersistentVolumeClaim db", "ServiceAccount db",
}

func (d *database) template(s scenario, sync, extra string) {
	s.Helper()
	s.template("t", sync+", parameters: [{name: user}], "+widgetOutput, drawPassword+passwordIn("a")+passwordInURL("url")+
		configMap("settings", "size: small, user: {{ quote .parameters.user }}")+widget("w", "")+restartedByPassword()+claim("db")+
		document("v1", "ServiceAccount", "db", "")+extra)
}

func (d *database) instance(s scenario, spec string) {
	s.Helper()
	s.instance("i", "t", "parameters: [{name: user, valueFrom: {secretKeyRef: {name: source, key: user}}}], "+spec)
}

func (d *database) install(s scenario) {
	s.Helper()
	s.apply(secret("source", "user: app"))
	d.template(s, d.sync, service("db"))
	d.instance(s, "")
	s.ready("i")
	if d.instanceSpec != "" {
		d.instance(s, d.instanceSpec)
		s.ready("i")
	}
	if d.sync == frozen {
		s.expect("i", "Synced=False/Frozen")
		s.patch("ConfigMap settings", "{data: {size: large}}")
	}
	a, url, settings, pods := s.steady("Secret a", ".data"), s.steady("Secret url", ".data"), s.steady("ConfigMap settings", ".data"), s.steady("StatefulSet db", ".spec.template")
	d.intact = func() error { return errors.Join(a(), url(), settings(), pods()) }
}

// backUpAndLose leaves only the Template, and the source Secret under a new UID.
func (d *database) backUpAndLose(s scenario) {
	s.Helper()
	d.take(s, append([]string{"TemplateInstance i"}, databaseObjects...)...)
	d.lose(s)
	s.delete("Secret source")
	s.apply(secret("source", "user: app"))
}

// takenBack waits until the instance has its objects again, and its outputs flow.
func (d *database) takenBack(s scenario) {
	s.Helper()
	s.owned("i", databaseObjects...)
	if d.sync == frozen {
		s.expect("i", "Synced=False/Frozen")
	}
	s.ready("i")
	s.setStatus("Widget w", "{value: restored}")
	s.outputs("i", "{value: {w: restored}}")
	s.consistently(d.intact)
	same(s, 0, s.events()["ValuesRedrawn"])
}

// pruneAndDelete shows that the instance can still remove what it took back.
func (d *database) pruneAndDelete(s scenario) {
	s.Helper()
	if d.sync != frozen {
		d.template(s, d.sync, "")
		s.gone("Service db")
	}
	s.uninstall("i")
	s.deleted(databaseObjects...)
}
