package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

// holds waits until an instance is Ready and holds the prune of exactly these objects.
func (s scenario) holds(instance string, objects ...string) {
	s.Helper()
	s.field(api.KindInstance+" "+instance, ".status.heldPrune.objects[*]", strings.Join(objects, " "))
	s.expect(instance, "Synced=False/PruneHeld", append(objects, "templet approve tpli/")...)
	s.ready(instance)
}

// ownedBy is more metadata for an object that an operator has made.
func (s scenario) ownedBy(owner string) string {
	s.Helper()
	u := s.get(owner)
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]", u.GetAPIVersion(), u.GetKind(), u.GetName(), u.GetUID())
}

func TestAMisspeltClaimIsHeldInTheWholeFleet(t *testing.T) {
	eachSource(t, func(s scenario) {
		name := "{{ .instance.name }}"
		if s.chart {
			name = "{{ $.Release.Name }}"
		}
		s.template("t", revert, claim(name+"-data")+configMap(name+"-old", ""))
		for _, instance := range []string{"a", "b", "c"} {
			s.instance(instance, "t", "")
			s.ready(instance)
		}
		intact := s.surviving("PersistentVolumeClaim a-data", "PersistentVolumeClaim b-data", "PersistentVolumeClaim c-data")
		s.template("t", revert, claim(name+"-date"))
		for _, instance := range []string{"a", "b", "c"} {
			s.holds(instance, "PersistentVolumeClaim $NS/"+instance+"-data")
			s.gone("ConfigMap " + instance + "-old")
		}
		s.quiet()
		s.must(intact())
		s.event("PruneHeld", 3)
		s.metric(func(held float64) bool { return held == 3 }, "templet_held_prunes", "template_namespace="+s.ns)
		s.templet("", "status tpli/a", 0, "delete", "PersistentVolumeClaim $NS/a-data", "holds data", "templet approve tpli/a")
		s.templet("", "status tpl/t", 0, "holds the prune of 1 object", "templet approve tpl/t")

		s.templet("y", "approve tpli/a", 0, "PersistentVolumeClaim $NS/a-data")
		s.gone("PersistentVolumeClaim a-data")
		s.expect("a", "Synced=True/SyncActive")
		untouched := s.steady("TemplateInstance b", ".metadata.generation")
		s.templet("y", "approve tpl/t", 0, "PersistentVolumeClaim $NS/b-data", "PersistentVolumeClaim $NS/c-data", "2 instances")
		s.gone("PersistentVolumeClaim b-data")
		s.gone("PersistentVolumeClaim c-data")
		s.must(untouched())
		same(s, "", s.value("TemplateInstance b", ".metadata.annotations"))
	})
}

func TestWhatHoldsData(t *testing.T) {
	stays := configMap("stays", "")
	dropped := func(text string, then func(scenario), held ...string) func(scenario) {
		return func(s scenario) {
			s.template("inner", revert, claim("inner"))
			s.install(stays + text)
			then(s)
			if len(held) > 0 {
				s.templet(templateFile("t", revert, stays), diffOfInput, 1, "would hold", held[0])
			}
			s.edit(revert, stays)
			if len(held) == 0 {
				s.inventory("i", "stays")
				return
			}
			s.holds("i", held...)
			s.quiet()
			s.templet("", "approve tpli/i --yes", 0)
			s.inventory("i", "stays")
			s.expect("i", "Synced=True/SyncActive")
		}
	}
	nothing := func(scenario) {}
	stories(t, map[string]func(scenario){
		"an operator's resource": dropped(widget("db", ""), func(s scenario) {
			s.apply(withMetadata(statefulSet("db", ""), s.ownedBy("Widget db")))
			s.apply(withMetadata(claim("db-1"), s.ownedBy("StatefulSet db")))
		}, "Widget $NS/db"),
		"a StatefulSet that deletes its claims": dropped(
			strings.Replace(statefulSet("db", ""), "replicas: 0", "replicas: 0, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}", 1), nothing, "StatefulSet $NS/db"),
		"a random password": dropped(ownPassword("login"), nothing, "Secret $NS/login"),
		"a key on its own":  dropped(secret("signing", `key: {{ genPrivateKey "ecdsa" | quote }}`), nothing, "Secret $NS/signing"),
		"a password that a lookup keeps": func(s scenario) {
			kept := `{{ $old := lookup "v1" "Secret" .instance.namespace "login" }}` + "\n" +
				document("v1", "Secret", "login", `data: {password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 24 | b64enc }}{{ end }} }`)
			dropped(kept, func(s scenario) { s.edit(revert, stays+kept+"# once more\n") }, "Secret $NS/login")(s)
		},
		"a child with a claim": dropped(childInstance(), func(s scenario) { s.ready("child") }, "TemplateInstance $NS/child"),
		"but no certificate": dropped(`{{ $key := genPrivateKey "ecdsa" }}{{ $ca := genCAWithKey "ca" 365 $key }}`+"\n"+
			secret("tls", "crt: {{ quote $ca.Cert }}, key: {{ quote $key }}"), nothing),
		"nor a fixed Secret, or a resource beside a claim": dropped(secret("fixed", "k: v")+widget("w", ""), func(s scenario) { s.apply(claim("other")) }),
		"an owner that templet may not list": func(s scenario) {
			kind, crd := s.newKind("ungranted.example.com")
			s.apply(definition("ungranted.example.com", kind, "Namespaced", "v1"))
			s.expectEstablished(crd)
			s.install(stays + widget("db", ""))
			s.eventually(func() error { return s.tryApply(document("ungranted.example.com/v1", kind, "between", "")) })
			s.apply(withMetadata(claim("data"), s.ownedBy(kind+".ungranted.example.com between")))
			s.edit(revert, stays)
			s.holds("i", "Widget $NS/db")
			s.expect("i", "Synced=False/PruneHeld", `{apiGroups: ["ungranted.example.com"]`, "verbs: [list]")
			s.grant("$NS", "{kind: ServiceAccount, name: templet, namespace: templet-system}", `{apiGroups: [ungranted.example.com], resources: ["*"], verbs: [list]}`)
			s.gone("Widget db")
		},
	})
}

func (s scenario) expectEstablished(crd string) {
	s.Helper()
	s.field(crd, `.status.conditions[?(@.type=="Established")].status`, "True")
}

func TestAListThatComesBackEmptyIsHeld(t *testing.T) {
	const parameters = ", parameters: [{name: names, type: array}]"
	fromSource := func(s scenario, text, names string) {
		s.apply(configMap("list", fmt.Sprintf("names: %q", names)))
		s.template("t", revert+parameters, "{{ range .parameters.names }}\n"+text+"{{ end }}")
		s.instance("i", "t", "parameters: [{name: names, valueFrom: {configMapKeyRef: {name: list, key: names}}}]")
		s.ready("i")
		s.patch("ConfigMap list", `{data: {names: "[]"}}`)
	}
	stories(t, map[string]func(scenario){
		"of Namespaces": func(s scenario) {
			s.leftBehind("$NS-a")
			fromSource(s, namespaceNamed("{{ . }}"), `["$NS-a"]`)
			s.holds("i", "Namespace $NS-a")
			s.consistently(s.surviving("Namespace $NS-a"))
		},
		"of anything": func(s scenario) {
			fromSource(s, configMap("{{ . }}", ""), `["a", "b"]`)
			s.holds("i", "ConfigMap $NS/a", "ConfigMap $NS/b")
			s.expect("i", "Synced=False/PruneHeld", "the render has become empty")
			s.patch("ConfigMap list", `{data: {names: '["a"]'}}`)
			s.hasLeft("a")
			s.expect("i", "Synced=True/SyncActive")
		},
		"unless the owner has emptied it": func(s scenario) {
			s.installLimited(revert+parameters, "ab")
			s.keeps("")
			s.hasLeft("")
		},
	})
}

func TestAHeldPruneInARollout(t *testing.T) {
	withClaim := func(version string) string { return atVersion(version) + claim("{{ .instance.name }}-data") }
	stories(t, map[string]func(scenario){
		"an approved plan is consent": func(s scenario) {
			f := s.newFleet("", withClaim("one"), "a")
			f.release(atVersion("two"))
			s.approve(theTemplate, s.awaitsApproval("1 delete PersistentVolumeClaim, update Widget").ID)
			s.passes("two", "a")
			s.gone("PersistentVolumeClaim a-data")
		},
		"one that needs no approval is none, and later plans leave the hold out": func(s scenario) {
			f := s.newFleet("approval: Never", withClaim("one"), "a")
			f.release(atVersion("two"))
			s.passes("two", "a")
			s.phase(api.PhaseComplete)
			s.holds("a", "PersistentVolumeClaim $NS/a-data")
			f.rollout = "approval: Always"
			f.release(atVersion("three"))
			s.approve(theTemplate, s.awaitsApproval("1 update Widget").ID)
			s.passes("three", "a")
			s.phase(api.PhaseComplete)
			s.holds("a", "PersistentVolumeClaim $NS/a-data")
		},
		"an instance that was suspended has not been planned": func(s scenario) {
			f := s.newFleet("", withClaim("one"), "a")
			s.instance("a", "t", "suspend: true")
			s.expect("a", "Synced=False/Suspended")
			f.release(atVersion("one"))
			s.phase(api.PhaseComplete)
			s.instance("a", "t", "")
			s.holds("a", "PersistentVolumeClaim $NS/a-data")
		},
		"nor has one that resumes after the approval": func(s scenario) {
			f := s.newFleet("", withClaim("one"), "a", "b")
			s.instance("b", "t", "suspend: true")
			s.expect("b", "Synced=False/Suspended")
			f.release(atVersion("two"))
			s.approve(theTemplate, s.awaitsApproval("1 delete PersistentVolumeClaim, update Widget").ID)
			s.field("Widget a", ".spec.version", "two")
			s.instance("b", "t", "")
			s.ready("b")
			s.passes("two", "a", "b")
			s.gone("PersistentVolumeClaim a-data")
			s.holds("b", "PersistentVolumeClaim $NS/b-data")
		},
		"a rollback keeps what the revision has added": func(s scenario) {
			f := s.newFleet("onFailure: RollBack", atVersion("one"), "a", "b")
			f.release(withClaim("two"))
			s.passes("two", "a")
			s.breaks("two", "b")
			s.phase(api.PhaseRolledBack)
			s.passes("one", "a", "b")
			s.holds("a", "PersistentVolumeClaim $NS/a-data")
		},
	})
}

func TestAHoldDoesNotKeepItsNamespace(t *testing.T) {
	s := parallel(t)
	s.install(claim("data") + configMap("c", ""))
	s.edit(revert, configMap("c", ""))
	s.holds("i", "PersistentVolumeClaim $NS/data")
	s.delete("Namespace $NS")
	s.gone(theInstance)
}
