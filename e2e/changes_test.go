package e2e

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

// renderChange is an edit of a Template, and the fields that its object must end with.
type renderChange struct {
	object, before, after string
	want                  fieldValues
}

func (c renderChange) applied(s scenario) {
	intact := s.surviving(c.object)
	s.edit(revert, c.after)
	s.settlesAt(c.object, c.want)
	s.must(intact())
}

func TestAChangeThatKubectlCanMakeIsMade(t *testing.T) {
	sideBySide(t, map[string]renderChange{
		"to the strategy Recreate": {"Deployment d", withPod(""), pausedDeployment("strategy: {type: Recreate}", "", ""),
			fieldValues{".spec.strategy": `{"type":"Recreate"}`}},
		"to the strategy OnDelete": {"StatefulSet db", statefulSet("db", ""), strings.Replace(statefulSet("db", ""), "replicas: 0", "replicas: 0, updateStrategy: {type: OnDelete}", 1),
			fieldValues{".spec.updateStrategy": `{"type":"OnDelete"}`}},
		"a probe's handler": {"Deployment d", withContainer(httpReadiness), withContainer("readinessProbe: {tcpSocket: {port: 81} }"),
			fieldValues{mainPath + ".readinessProbe.tcpSocket.port": "81"}},
		"a volume's defaulted source": {"Deployment d", withPod("volumes: [{name: v}]"), withPod("volumes: [{name: v, secret: {secretName: s} }]"),
			fieldValues{podPath + ".volumes[0].secret.secretName": "s"}},
		"a port's number": {"Service web", serviceWith("web", webPorts), serviceWith("web", "ports: [{name: http, port: 81}]"),
			fieldValues{".spec.ports[*].port": "81"}},
		"LoadBalancer to ClusterIP": {"Service web", serviceWith("web", "type: LoadBalancer, externalTrafficPolicy: Local, "+webPorts), serviceWith("web", webPorts),
			fieldValues{".spec.type": "ClusterIP", ".spec.ports[*].nodePort": ""}},
		"ClusterIP to ExternalName": {"Service web", serviceWith("web", webPorts), serviceWith("web", "type: ExternalName, externalName: db.invalid"),
			fieldValues{".spec.type": "ExternalName", ".spec.clusterIP": ""}},
		"the order of init containers": {"Deployment d", withPod(twoInits), withPod("initContainers: [{name: b, image: b}, {name: a, image: a}]"),
			fieldValues{podPath + ".initContainers[*].name": "b a"}},
		"to empty limits": {"Deployment d", withContainer(`resources: {limits: {cpu: "1"} }`), withContainer("resources: {limits: {} }"),
			fieldValues{mainPath + ".resources": "{}"}},
	}, func(s scenario, c renderChange) {
		s.install(c.before)
		c.applied(s)
	})
}

func TestACustomResourcesFieldsCanBeEmptied(t *testing.T) {
	const (
		stringMap = "{type: object, additionalProperties: {type: string} }"
		schema    = "properties: {spec: {type: object, properties: {limits: " + stringMap + ", text: {type: string}, " +
			"nested: {type: object, properties: {limits: " + stringMap + " } }, set: {type: array, x-kubernetes-list-type: set, items: {type: string} }, " +
			"keyed: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: {type: string} } } } } } }"
	)
	s := observed(t)
	kind, _ := s.newKind(testGroup)
	s.apply(strings.Replace(definition(testGroup, kind, "Namespaced", "v1"), "x-kubernetes-preserve-unknown-fields: true", schema, 1))
	cases := map[string]struct{ before, after, want string }{
		"map":    {`limits: {cpu: "1"}`, "limits: {}", `{"limits":{}}`},
		"nested": {`nested: {limits: {cpu: "1"} }`, "nested: {}", `{"nested":{}}`},
		"set":    {"set: [a]", "set: []", `{"set":[]}`},
		"keyed":  {"keyed: [{name: a}]", "keyed: []", `{"keyed":[]}`},
		"text":   {"text: a", `text: ""`, `{"text":""}`},
		"spec":   {"text: a", "", "{}"},
	}
	var before, after string
	for name, c := range cases {
		before += document(testGroup+"/v1", kind, name, "spec: { "+c.before+" }")
		after += document(testGroup+"/v1", kind, name, "spec: { "+c.after+" }")
	}
	s.install(before)
	s.edit(revert, after)
	for name, c := range cases {
		s.field(kind+" "+name, ".spec", c.want)
	}
	s.ready("i")
	s.quiet()
}

// droppedField is a field that leaves the render after the record of who wrote it has changed.
type droppedField struct {
	renderChange
	meddle func(s scenario, object string)
}

var (
	droppedKey = renderChange{"ConfigMap c", configMap("c", "a: a, b: b"), configMap("c", "a: a"), fieldValues{".data": `{"a":"a","theirs":"stays"}`}}

	droppedFields = map[string]droppedField{
		"the managers are cleared": {droppedKey, byPatch("{metadata: {managedFields: [{}]}, data: {theirs: stays}}")},
		"another takes the key":    {droppedKey, byPatch("{data: {b: taken, theirs: stays}}")},
		"another shares the key":   {droppedKey, func(s scenario, _ string) { s.apply(configMap("c", "b: b, theirs: stays")) }},
		"a Secret's managers are cleared": {
			renderChange{"Secret s", secret("s", "a: x, b: x"), secret("s", "a: x"), fieldValues{".data": `{"a":"eA=="}`}}, scenario.clearManagers},
		"a label is taken": {
			renderChange{"Widget w", widget("w, labels: {old: a}", "k: v"), widget("w", "k: v"), fieldValues{".metadata.labels.old": "", ".metadata.labels.theirs": "stays"}},
			byPatch("{metadata: {labels: {old: taken, theirs: stays}}}")},
		"a list's item is taken": {
			renderChange{"Deployment d", withContainer(twoVariables), withContainer("env: [{name: A, value: a}]"), fieldValues{mainPath + ".env[*].name": "A THEIRS"}},
			byReplacing(mainPointer+"/env", "[{name: A, value: a}, {name: B, value: taken}, {name: THEIRS, value: stays}]")},
	}
)

func (c droppedField) leaves(s scenario, restart func(func())) {
	s.install(c.before)
	restart(func() {
		c.meddle(s, c.object)
		s.template("t", revert, c.after)
	})
	s.settlesAt(c.object, c.want)
}

func TestAFieldThatLeavesTheRenderLeavesTheObject(t *testing.T) {
	sideBySide(t, droppedFields, func(s scenario, c droppedField) { c.leaves(s, withoutRestart) })
}

func TestAFieldDroppedWhileSuspendedLeavesTheObject(t *testing.T) {
	sideBySide(t, droppedFields, func(s scenario, c droppedField) {
		c.leaves(s, func(meanwhile func()) {
			s.instance("i", "t", "suspend: true")
			s.expect("i", "Synced=False/Suspended")
			meanwhile()
			s.instance("i", "t", "")
		})
	})
}

func TestAFieldThatKubectlWroteLeavesAnAdoptedObject(t *testing.T) {
	sideBySide(t, map[string][]string{"apply": {"apply"}, "server-side apply": {"apply", "--server-side"}, "create": {"create"}}, func(s scenario, command []string) {
		existing := withContainer("workingDir: /theirs, " + twoVariables)
		s.kubectlWith(strings.Replace(existing, "name: d", "name: d, annotations: {"+api.AnnotationInstanceRef+": $NS/i}", 1), command...)
		s.install(withContainer(twoVariables))
		renderChange{
			object: "Deployment d", after: withContainer("env: [{name: A, value: a}]"),
			want: fieldValues{mainPath + ".env[*].name": "A", mainPath + ".workingDir": "/theirs"},
		}.applied(s)
	})
}

// The object's managedFields still name the version that is gone, and the server cannot apply over those.
func TestAResourceMovesOffAVersionThatTheSameEditRemoves(t *testing.T) {
	s := observed(t)
	kind, _ := s.newKind(testGroup)
	s.install(definition(testGroup, kind, "Namespaced", "v1", "v1beta1") + document(testGroup+"/v1beta1", kind, "thing", "spec: {a: old, dropped: x}"))
	s.patch(kind+" thing", "{spec: {theirs: stays}}")
	moved := func(value string) renderChange {
		return renderChange{
			object: kind + " thing", after: definition(testGroup, kind, "Namespaced", "v1") + document(testGroup+"/v1", kind, "thing", "spec: {a: "+value+"}"),
			want: fieldValues{".spec": `{"a":"` + value + `","theirs":"stays"}`},
		}
	}
	moved("new").applied(s)
	moved("newer").applied(s)
}
