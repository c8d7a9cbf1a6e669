package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"

	"github.com/templet-io/templet/api"
)

const databaseOffering = `description: A PostgreSQL database,
	api: {group: ` + kindGroup + `, kind: Database, shortNames: [db-$NS], columns: [{name: Size, parameter: size}, {name: Host, output: host}]},
	parameters: [
		{name: size, type: string, value: small, enum: [small, large], description: How much room it has},
		{name: database, type: string, required: true, immutable: true, pattern: "[a-z]+"},
		{name: replicas, type: integer, value: 1, minimum: 1, maximum: 5},
		{name: storage, type: object, schema: {properties: {class: {type: string, default: standard}, gigabytes: {type: integer}}}},
		{name: registry, value: example.com, disableOverride: true},
		{name: owner, type: string, value: nobody, reference: Optional},
		{name: password, type: string, generate: {}, reference: Required}],
	outputs: [
		{name: server, from: {apiVersion: ` + testGroup + `/v1, kind: Widget, name: "{.instance.name}"}, fields: [
			{name: host, jsonPath: "{.status.host}", description: Where to connect}, {name: port, jsonPath: "{.status.port}", type: integer}]},
		{name: all, fromAll: {apiVersion: v1, kind: ConfigMap}, keyTemplate: "{.metadata.name}", fields: [{name: replicas, jsonPath: "{.data.replicas}", type: integer}]}]`

const databaseText = `
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .instance.name }}}
data: {size: {{ .parameters.size }}, replicas: "{{ .parameters.replicas }}", class: {{ .parameters.storage.class }}, owner: {{ .parameters.owner }}}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .instance.name }}}
stringData: {password: {{ .parameters.password }}}
---
apiVersion: ` + testGroup + `/v1
kind: Widget
metadata: {name: {{ .instance.name }}}
`

const widgetIsReady = `conditions: [{type: Ready, status: "True"}]`

func TestAnObjectOfAKindIsTheInstance(t *testing.T) {
	s := observed(t)
	s.offer(databaseOffering, databaseText)
	s.expectCondition(theTemplate, "Ready=True/ValidationSucceeded")
	s.order("shop", "database: orders")
	s.field("ConfigMap shop", ".data", `{"class":"standard","owner":"nobody","replicas":"1","size":"small"}`)
	same(s, 0, len(s.list(api.KindInstance)))

	// Ready follows Healthy.
	s.get("Widget shop")
	s.setStatus("Widget shop", `{host: 192.0.2.7, port: "5432", conditions: [{type: Ready, status: "False"}]}`)
	s.field(theDatabase, ".status.host", "192.0.2.7")
	s.expectCondition(theDatabase, "Ready=Unknown/Progressing")
	s.setStatus("Widget shop", "{"+widgetIsReady+"}")
	s.expectCondition(theDatabase, "Ready=True/Reconciled")
	stored := s.get(theDatabase).Object
	status := stored["status"].(map[string]any)
	same[any](s, map[string]any{"database": "orders"}, stored["spec"])
	same(s, []any{int64(5432), map[string]any{"shop": int64(1)}}, []any{status["port"], status["replicas"]})
	s.field(theDatabase, ".status.templet.outputs", "")

	table, err := suite.admin.Kubectl("get", s.expand("databases."+kindGroup), "--namespace", s.ns)
	s.must(err)
	same(s, "NAME SIZE HOST PHASE REASON AGE shop small 192.0.2.7 Ready Reconciled", strings.Join(strings.Fields(table)[:11], " "))
	s.eventually(func() error {
		explained, err := suite.admin.Kubectl("explain", "databases.spec", "--api-version", s.expand(kindGroup+"/v1"))
		return errors.Join(err, contains(explained, "How much room it has", `Defaults to "small".`, "passwordFrom"))
	})

	s.quiet()
	requests := s.record()
	s.setStatus("Widget shop", "{host: 192.0.2.8}")
	s.field(theDatabase, ".status.host", "192.0.2.8")
	s.quiet()
	same(s, []string{"PUT databases/shop/status"}, requests())

	s.setStatus("Widget shop", "{port: none}")
	s.expectCondition(theDatabase, "OutputsResolved=False/OutputResolutionFailed", "is not of type integer")
	s.field(theDatabase, ".status.port", "")

	// The default mode is revert.
	s.field(theTemplate, ".status.syncMode", "revert")
	s.patch("ConfigMap shop", "{data: {size: edited}}")
	s.field("ConfigMap shop", ".data.size", "small")
	s.delete(theDatabase)
	s.gone(theDatabase)
	s.gone("ConfigMap shop")
}

func TestTheServerRefusesBadInputForAKind(t *testing.T) {
	s := parallel(t)
	s.offer(databaseOffering, databaseText)
	for spec, refusal := range map[string]string{
		"database: a, sise: large":                     "sise",
		"database: a, storage: {gigabites: 1}":         "gigabites",
		"database: a, replicas: two":                   "replicas",
		"database: a, replicas: 6":                     "less than or equal to 5",
		"database: a, size: huge":                      `supported values: "small", "large"`,
		"database: a1":                                 "should match",
		"size: large":                                  "spec.database: Required value",
		"database: a, registry: mine":                  "registry",
		"database: a, password: literal":               "password",
		"database: a, sizeFrom: {configMapKeyRef: {}}": "sizeFrom",
		"database: a, passwordFrom: {secretKeyRef: {name: a, key: a}, defaultValue: a}": "defaultValue",
		"database: a, owner: me, ownerFrom: {configMapKeyRef: {name: a, key: a}}":       "set only one of owner, ownerFrom",
	} {
		s.refused(s.tryOrder("bad", spec), refusal)
	}
	s.order("shop", "database: orders")
	s.refused(s.tryOrder("shop", "database: other"), "spec.database: Forbidden: is immutable")

	s.apply("{apiVersion: v1, kind: Secret, metadata: {name: mine}, stringData: {password: %s}}", canary)
	s.order("shop", "database: orders, passwordFrom: {secretKeyRef: {name: mine, key: password}}, ownerFrom: {configMapKeyRef: {name: none, key: a}, defaultValue: me}")
	s.field("ConfigMap shop", ".data.owner", "me")
	s.field("Secret shop", ".data.password", s.value("Secret mine", ".data.password"))
}

func TestAKindHasRolesAndTheAdmissionPolicies(t *testing.T) {
	s := parallel(t)
	s.offer(databaseOffering, databaseText)
	for user, role := range map[string]string{"orderer": "templet:databases." + kindGroup + ":edit", "editor": "edit", "viewer": "view"} {
		s.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[2]q}, subjects: [{kind: User, name: %[1]s}]}`, user, role)
	}
	orderer, editor, viewer := s.as("orderer"), s.as("editor"), s.as("viewer")
	const withSecret = "database: a, passwordFrom: {secretKeyRef: {name: mine, key: password}}"
	s.eventually(func() error { return orderer.tryOrder("shop", "database: a") })
	s.refused(orderer.tryOrder("shop", withSecret), "must be able to get secrets")
	s.refused(orderer.tryOrder("shop", "database: a, ownerFrom: {configMapKeyRef: {name: a, key: a}}"), "must be able to get configmaps")
	s.refused(orderer.tryOrder("shop", "database: a, templet: {serviceAccountRef: {name: reader}}"), "must be able to impersonate")
	s.eventually(func() error { return editor.tryOrder("shop", withSecret) })
	s.must(orderer.tryOrder("shop", withSecret+", size: large"))
	s.refused(editor.tryPatch(theDatabase, "{status: {phase: Ready}}", "status"), "forbidden")
	viewer.get(theDatabase)
	s.refused(viewer.tryDelete(theDatabase), "forbidden")

	s.offer(strings.Replace(databaseOffering, "kind: Database,", "kind: Database, aggregateRoles: false,", 1), databaseText)
	s.eventually(func() error {
		_, err := viewer.tryGet(theDatabase)
		return contains(fmt.Sprint(err), "forbidden")
	})
	orderer.get(theDatabase)
}

func TestAKindKeepsTheFieldsThatItsObjectsSet(t *testing.T) {
	s := parallel(t)
	const (
		before = asDatabase + ", parameters: [{name: size, type: string}, {name: unused}, {name: disk, type: object, schema: {properties: {a: {type: string}, b: {type: string}}}}]"
		after  = asDatabase + ", parameters: [{name: zone, required: true}, {name: disk, type: object, schema: {properties: {a: {type: string}}}}]"
	)
	s.offer(before, showsSettings)
	s.orderReady("shop", "size: large, disk: {b: fast}")

	s.propose(strings.Replace(before, "size, type: string", "size, type: integer", 1), showsSettings)
	s.expectCondition(theTemplate, "KindServed=False/TypeChangeUnsafe", "spec.size would become of type integer", "$NS/shop")
	s.orderReady("other", "")
	s.delete(databaseKind + " other")

	s.offer(after, showsSettings)
	s.expectCondition(theDatabase, "Ready=False/InvalidParameter", `"zone" is required`, `"size" is unknown`)
	s.field(theDatabase, ".spec", `{"disk":{"b":"fast"},"size":"large"}`)
	s.field(databaseCRD, specSchemaAt+".properties.unused", "")
	s.field(databaseCRD, specSchemaAt+".required", "")
	s.order("shop", "size: small, disk: {b: slow}")

	s.orderReady("shop", "zone: north")
	s.field("ConfigMap shop", ".data.settings", `{"disk":{},"zone":"north"}`)
	s.field(databaseCRD, specSchemaAt+".properties.size", "")
	s.field(databaseCRD, specSchemaAt+".properties.disk.properties.b", "")
	s.eventually(func() error { return contains(fmt.Sprint(s.tryOrder("new", "")), "spec.zone: Required value") })
}

func TestAKindStaysWhileItHasObjects(t *testing.T) {
	s := parallel(t)
	s.offer(asDatabase, showsSettings)
	s.orderReady("shop", "")
	for _, spec := range []string{strings.Replace(asDatabase, "Database", "Cache", 1), strings.Replace(asDatabase, "}", ", version: v2}", 1), ""} {
		s.propose(spec, showsSettings)
		s.expectCondition(theTemplate, "KindServed=False/KindInUse", "$NS/shop")
	}
	s.propose(asDatabase+", parameters: [{name: templet}]", showsSettings)
	s.expectCondition(theTemplate, "Ready=False/KindInvalid", "spec.templet is reserved")
	s.orderReady("second", "")

	s.delete(theTemplate)
	s.expectCondition(theTemplate, "Deleting=False/DeletionBlocked", "2 instance(s)")
	s.delete(theDatabase)
	s.delete(databaseKind + " second")
	for _, object := range []string{theTemplate, databaseCRD, "ClusterRole templet:databases." + kindGroup + ":edit", "ConfigMap shop"} {
		s.gone(object)
	}
}

func TestDeletingTheCRDOfAKindReleasesTheObjects(t *testing.T) {
	s := parallel(t)
	s.offer(databaseOffering, databaseText)
	s.order("shop", "database: orders")
	password, definition := s.steady("Secret shop", ".data.password"), s.value(databaseCRD, ".metadata.uid")
	s.get("Widget shop")
	s.delete(databaseCRD)
	s.field("Secret shop", instanceUIDPath, "")

	s.eventually(func() error {
		uid, err := s.read(databaseCRD, ".metadata.uid")
		return errors.Join(err, differs(uid, definition))
	})
	s.eventually(func() error { return s.tryOrder("shop", "database: orders") })
	s.field("Secret shop", instanceUIDPath, s.value(theDatabase, ".metadata.uid"))
	s.must(password())
}

func TestACRDOfSomeoneElseIsNeverTouched(t *testing.T) {
	s := parallel(t)
	s.offer(asDatabase, showsSettings)
	untouched := s.unchanged(databaseCRD, "CustomResourceDefinition widgets."+testGroup)
	for spec, message := range map[string]string{
		asDatabase: "serves Template $NS/t",
		strings.Replace(asDatabase, "}", ", plural: others}", 1): "already serves databases.",
		"api: {group: " + testGroup + ", kind: Widget}":          "is not this Template's",
	} {
		s.template("loser", spec, showsSettings)
		s.expectCondition("Template loser", "KindServed=False/KindTaken", message)
	}
	s.delete("Template loser")
	s.gone("Template loser")
	s.orderReady("shop", "")
	s.must(untouched())
	s.absent("ClusterRole templet:widgets." + testGroup + ":edit")
}

func TestATemplateWithAKindTakesNoNewTemplateInstance(t *testing.T) {
	s := parallel(t)
	const text = `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .instance.name }}"}, data: {text: VERSION}}`
	s.installWith("", text)
	s.offer(asDatabase, strings.Replace(text, "VERSION", "second", 1))
	s.field("ConfigMap i", ".data.text", "second")

	s.instance("new", "t", "")
	s.apply("{apiVersion: %s, kind: TemplateInstance, metadata: {name: forged, finalizers: [%s]}, spec: {templateRef: {name: t}}}", api.GroupVersion, api.FinalizerInstance)
	for _, name := range []string{"new", "forged"} {
		s.failed(name, api.ConditionTemplateResolved, api.ReasonKindRequired, "kind Database")
		s.absent("ConfigMap " + name)
	}

	// The two have one name, and are two instances.
	s.order("i", "")
	s.expectCondition(databaseKind+" i", "Ready=False/OwnershipConflict", "belongs to instance $NS/i")
}

func TestWhatOthersSeeOfAKind(t *testing.T) {
	stories(t, map[string]func(scenario){
		"kstatus, while pruning does not wait for health": func(s scenario) {
			spec := asDatabase + ", parameters: [{name: p, value: one}], " + widgetHealth(byState, "")
			text := widget("w", "") + configMap("{{ .parameters.p }}, "+finalized, "") + `{{ if eq .parameters.p "bad" }}{{ fail "no" }}{{ end }}`
			s.offer(spec, text)
			s.readsAs(theTemplate, kstatus.CurrentStatus)
			s.order("shop", "")
			s.expectCondition(theDatabase, "Applied=True/Success")
			s.order("shop", "p: two")
			s.deleted("ConfigMap one")
			s.finalize("ConfigMap one")
			s.expectCondition(theDatabase, "Applied=True/Success")
			s.readsAs(theDatabase, kstatus.InProgressStatus)
			s.setState("w", "error")
			s.readsAs(theDatabase, kstatus.FailedStatus)
			s.setState("w", "up")
			s.readsAs(theDatabase, kstatus.CurrentStatus)
			s.order("shop", "p: bad")
			s.readsAs(theDatabase, kstatus.FailedStatus)
			s.orderReady("shop", "p: two")
			s.order("shop", "p: two, templet: {suspend: true}")
			s.expectCondition(theDatabase, "Synced=False/Suspended")
			s.readsAs(theDatabase, kstatus.CurrentStatus)
			s.patch(theDatabase, "{metadata: {finalizers: [example.com/hold, "+api.FinalizerInstance+"]}}")
			s.delete(theDatabase)
			s.eventually(func() error {
				result, err := kstatus.Compute(s.get(theDatabase))
				s.must(err)
				return contains(string(result.Status), string(kstatus.TerminatingStatus))
			})
			s.finalize("ConfigMap two")
			s.finalize(theDatabase)

			s.propose(asDatabase+", parameters: [{name: templet}]", rendersNothing)
			s.readsAs(theTemplate, kstatus.FailedStatus)
		},
		"a quota, a deprecation and a warning about off": func(s scenario) {
			s.offer(asDatabase+", deprecated: order a Cluster instead, "+frozen, showsSettings)
			s.eventually(func() error {
				warnings, err := suite.admin.Kubectl("get", "events", "--namespace", s.ns, "--field-selector=type=Warning,involvedObject.kind=Template")
				return errors.Join(err, contains(warnings, "KindFrozen", "sync.mode is off"))
			})
			_, err := suite.admin.Kubectl("get", s.expand("databases."+kindGroup), "--namespace", s.ns, "--warnings-as-errors")
			s.refused(err, "Database is deprecated: order a Cluster instead")

			const count = "count/databases." + kindGroup
			s.apply(quotaOf(count + ": 1"))
			// Kubernetes' own controller looks for new kinds only every 30 seconds.
			s.setStatus("ResourceQuota q", "{hard: {"+count+": 1}, used: {"+count+": 0}}")
			s.eventually(func() error { return s.tryOrder("shop", "") })
			s.refused(s.tryOrder("second", ""), "exceeded quota")
		},
	})
}
