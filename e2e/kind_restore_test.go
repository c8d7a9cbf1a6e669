package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/engine"
)

func TestAKindIsRestoredInAnyOrder(t *testing.T) {
	const (
		rendered    = "Secret shop"
		oldDatabase = databaseKind + " old"
		password    = "{name: password, generate: {}}"
	)
	text := secret("{{ .instance.name }}", "password: {{ .parameters.password }}")
	type restoreCase struct {
		order  string
		backup backup
	}
	sideBySide(t, map[string]restoreCase{
		"as Velero does":                     {"CRD rendered objects Template", backup{}},
		"the Template before the objects":    {"CRD Template rendered objects", backup{status: true, managedFields: true}},
		"the Template first":                 {"Template CRD objects rendered", backup{status: true}},
		"the rendered objects first, no CRD": {"rendered Template objects", backup{managedFields: true}},
	}, func(s scenario, c restoreCase) {
		s.offer(asDatabase+", parameters: [{name: size}, "+password+"]", text)
		s.orderReady("shop", "")
		s.orderReady("old", "size: large")
		s.offer(asDatabase+", parameters: ["+password+"]", text)
		s.expectCondition(oldDatabase, "Ready=False/InvalidParameter")
		intact, values := s.steady(rendered, ".data"), s.valueStoreOf(theDatabase)
		parts := map[string][]string{"CRD": {databaseCRD}, "Template": {theTemplate}, "rendered": {rendered, values, s.valueStoreOf(oldDatabase)}, "objects": {theDatabase, oldDatabase}}
		hasCRD := strings.Contains(c.order, "CRD")
		if !hasCRD {
			// Only the CRD knows of a field that the Template no longer has.
			parts["objects"] = []string{theDatabase}
		}
		c.backup.take(s, append(parts["rendered"], databaseCRD, theTemplate, theDatabase, oldDatabase)...)
		s.awaitWithdrawal()
		s.gone(values)

		requests := s.proxy().Record()
		restored := map[string]bool{}
		for part := range strings.FieldsSeq(c.order) {
			if part == "objects" && restored["Template"] {
				// The controller has had its say about a CRD without objects.
				s.expectCondition(theTemplate, kindIsServed)
			} else if part == "objects" {
				s.field(databaseCRD, `.status.conditions[?(@.type=="Established")].status`, "True")
				s.eventually(func() error { _, _, err := s.locate(theDatabase); return err })
			}
			c.backup.restore(s, parts[part]...)
			restored[part] = true
		}
		s.field(rendered, instanceUIDPath, s.value(theDatabase, ".metadata.uid"))
		s.expectCondition(theDatabase, "Ready=True/Reconciled")
		s.expectCondition(theTemplate, kindIsServed)
		s.must(intact())
		// With many kinds, a search of each for every instance would make a restore last hours.
		same(s, -1, slices.IndexFunc(requests(), func(request cluster.Request) bool {
			return request.Path == s.expand("/apis/"+kindGroup+"/v1/databases") && strings.Contains(request.Selector, api.LabelInstanceNamespace+"="+s.ns)
		}))
		if hasCRD {
			s.expectCondition(oldDatabase, "Ready=False/InvalidParameter", `"size" is unknown`)
			same(s, "large", s.value(oldDatabase, ".spec.size"))
		}
		s.delete(theDatabase)
		s.gone(rendered)
	})
}

var instanceUIDPath = ".metadata.labels." + strings.ReplaceAll(api.LabelInstanceUID, ".", `\.`)

// valueStoreOf names the Secret that has an instance's generated values.
func (s scenario) valueStoreOf(instance string) string {
	s.Helper()
	u := s.get(instance)
	named := &api.TemplateInstance{}
	named.SetGroupVersionKind(u.GroupVersionKind())
	named.Namespace, named.Name = u.GetNamespace(), u.GetName()
	return "Secret " + engine.GeneratedSecret(named).Name
}

func TestARestoredTemplateInstanceOfATemplateWithAKindGoesOn(t *testing.T) {
	sideBySide(t, map[string]backup{"with status": {status: true}, "without": {managedFields: true}}, func(s scenario, b backup) {
		text := drawPassword + passwordIn("a")
		s.install(text)
		s.offer(asDatabase, text)
		password := s.steady("Secret a", ".data")
		b.take(s, theInstance, "Secret a")
		b.lose(s)
		b.restore(s, theInstance, "Secret a")
		s.owned("i", "Secret a")
		s.ready("i")
		s.must(password())
		s.offer(asDatabase, text+configMap("added", ""))
		s.get("ConfigMap added")
	})
}
