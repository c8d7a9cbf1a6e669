package e2e

import (
	"testing"
)

const (
	webPorts      = "ports: [{name: http, port: 80}, {name: https, port: 443}]"
	twoInits      = "initContainers: [{name: a, image: a}, {name: b, image: b}]"
	twoVariables  = "env: [{name: A, value: a}, {name: B, value: b}]"
	fromPodName   = "valueFrom: {fieldRef: {fieldPath: metadata.name} }"
	httpReadiness = "readinessProbe: {httpGet: {port: 80} }"
)

// outsideEdit is an edit of a rendered object, and the fields that it must end with.
type outsideEdit struct {
	object, text string
	harm         func(s scenario, object string)
	want         fieldValues
}

func byOperations(operations string) func(scenario, string) {
	return func(s scenario, object string) { s.operations(object, operations) }
}

func byPatch(patch string) func(scenario, string) {
	return func(s scenario, object string) { s.patch(object, patch) }
}

func byReplacing(pointer, value string) func(scenario, string) {
	return byOperations("{op: replace, path: " + pointer + ", value: " + value + "}")
}

// clashingEdits add a field beside which the rendered value is invalid.
var clashingEdits = map[string]outsideEdit{
	"a Service port's number": {"Service web", serviceWith("web", webPorts), byReplacing("/spec/ports/0/port", "81"),
		fieldValues{".spec.ports[*].port": "80 443"}},
	// Both ports get the same node port, which the server reports as an internal error.
	"a NodePort Service's port": {"Service web", serviceWith("web", "type: NodePort, ports: [{name: http, port: 80, nodePort: 30014}, {name: https, port: 443}]"),
		byReplacing("/spec/ports/0/port", "81"),
		fieldValues{".spec.ports[*].port": "80 443"}},
	"a Service port's protocol": {"Service web", serviceWith("web", webPorts), byReplacing("/spec/ports/0/protocol", "UDP"),
		fieldValues{".spec.ports[*].protocol": "TCP TCP", ".spec.ports[*].name": "http https"}},
	"a Service port beside a harmless one": {"Service web", serviceWith("web", webPorts),
		byPatch("{spec: {ports: [{name: http, port: 81}, {name: https, port: 443}, {name: theirs, port: 9090}]}}"),
		fieldValues{`.spec.ports[?(@.name=="http")].port`: "80", `.spec.ports[?(@.name=="theirs")].port`: "9090"}},
	"a container port's number": {"Deployment d", withContainer("ports: [{name: http, containerPort: 80}]"), byReplacing(mainPointer+"/ports/0/containerPort", "81"),
		fieldValues{mainPath + ".ports[*].containerPort": "80"}},
	"kubectl set env over valueFrom": {"Deployment d", withContainer("env: [{name: A, " + fromPodName + " }]"),
		func(s scenario, _ string) { s.runKubectl("set", "env", "deployment/d", "A=theirs", "THEIRS=stays") },
		fieldValues{mainPath + `.env[?(@.name=="A")].valueFrom.fieldRef.fieldPath`: "metadata.name", mainPath + ".env[*].value": "stays"}},
	"valueFrom over a value": {"Deployment d", withContainer(twoVariables), byReplacing(mainPointer+"/env/0", "{name: A, "+fromPodName+"}"),
		fieldValues{mainPath + ".env[*].value": "a b"}},
	"a probe's handler": {"Deployment d", withContainer(httpReadiness), byReplacing(mainPointer+"/readinessProbe", "{exec: {command: [check]}, periodSeconds: 77}"),
		fieldValues{mainPath + ".readinessProbe.httpGet.port": "80", mainPath + ".readinessProbe.periodSeconds": "77"}},
	"a volume's source": {"Deployment d", withPod("volumes: [{name: v, configMap: {name: c} }]"),
		byReplacing(podPointer+"/volumes", "[{name: v, emptyDir: {}}, {name: theirs, emptyDir: {}}]"),
		fieldValues{podPath + ".volumes[*].configMap.name": "c", podPath + `.volumes[?(@.name=="theirs")].name`: "theirs"}},
	"a strategy": {"Deployment d", pausedDeployment("strategy: {type: Recreate}", "", ""), byPatch("{spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2}}}}"),
		fieldValues{".spec.strategy": `{"type":"Recreate"}`}},
	"a request above the rendered limit": {"Deployment d", withContainer(`resources: {limits: {cpu: "1"} }`),
		byReplacing(mainPointer+"/resources", `{limits: {cpu: "4"}, requests: {cpu: "2", memory: 1Gi}}`),
		fieldValues{mainPath + ".resources.limits.cpu": "1", mainPath + ".resources.requests.memory": "1Gi"}},
	"a Service's type": {"Service web", serviceWith("web", "type: ClusterIP, "+webPorts),
		byPatch("{spec: {type: LoadBalancer, externalTrafficPolicy: Local, loadBalancerSourceRanges: [192.0.2.0/24], selector: {app: theirs}}}"),
		fieldValues{".spec.type": "ClusterIP", ".spec.ports[*].nodePort": "", ".spec.selector.app": "theirs"}},
	"a key moved to binaryData": {"ConfigMap c", configMap("c", "k: v"), byPatch("{data: null, binaryData: {k: eA==, theirs: eA==}}"),
		fieldValues{".data.k": "v", ".binaryData": `{"theirs":"eA=="}`}},
}

// subtleEdits mostly leave the controller's entry in managedFields as it was.
var subtleEdits = map[string]outsideEdit{
	"the order of init containers": {"Deployment d", withPod(twoInits), byOperations(swapFirstTwo(podPointer + "/initContainers")),
		fieldValues{podPath + ".initContainers[*].name": "a b"}},
	"the order of variables, around another's": {"Deployment d", withContainer(twoVariables),
		byReplacing(mainPointer+"/env", "[{name: B, value: b}, {name: THEIRS, value: stays}, {name: A, value: a}]"),
		fieldValues{mainPath + `.env[?(@.name!="THEIRS")].name`: "A B", mainPath + `.env[?(@.name=="THEIRS")].value`: "stays"}},
	"the order of ports": {"Service web", serviceWith("web", webPorts), byOperations(swapFirstTwo("/spec/ports")),
		fieldValues{".spec.ports[*].port": "80 443"}},
	"the order of arguments": {"Deployment d", withContainer("args: [a, b]"), byOperations(swapFirstTwo(mainPointer + "/args")),
		fieldValues{mainPath + ".args[*]": "a b"}},
	"stringData applied on the server": {"Secret s", secret("s", "k: v"), func(s scenario, _ string) { s.apply(secret("s", "k: edited, theirs: x")) },
		fieldValues{".data": `{"k":"dg==","theirs":"eA=="}`}},
	"a value, with the managers cleared": {"ConfigMap c", configMap("c", "k: v"), byPatch("{metadata: {managedFields: [{}]}, data: {k: edited, theirs: stays}}"),
		fieldValues{".data": `{"k":"v","theirs":"stays"}`}},
}

func (c outsideEdit) undone(s scenario, spec string, outsider scenario, restart func(func())) {
	s.installWith(spec, c.text)
	intact := s.surviving(c.object)
	restart(func() { c.harm(outsider, c.object) })
	s.settlesAt(c.object, c.want)
	s.must(intact())
}

// withoutRestart lets a restartCase run while the controller stays up.
func withoutRestart(meanwhile func()) { meanwhile() }

func TestAClashingFieldGivesWayToTheRenderedOne(t *testing.T) {
	sideBySide(t, clashingEdits, func(s scenario, c outsideEdit) { c.undone(s, revert, s, withoutRestart) })
}

func TestSubtleEditsAreUndone(t *testing.T) {
	sideBySide(t, subtleEdits, func(s scenario, c outsideEdit) { c.undone(s, revert, s, withoutRestart) })
}

func TestStrictUndoesWhatSlipsThrough(t *testing.T) {
	sideBySide(t, map[string]outsideEdit{
		"a port":   clashingEdits["a Service port's number"],
		"a union":  clashingEdits["a probe's handler"],
		"an order": subtleEdits["the order of init containers"],
	}, func(s scenario, c outsideEdit) {
		for source, chart := range sources {
			s.Run(source, func(t *testing.T) {
				s := newScenario(t).withChart(chart)
				c.undone(s, strictMode, s.breakingGlass(), withoutRestart)
			})
		}
	})
}

func TestObjectsConvergeAcrossARestart(t *testing.T) {
	cases := map[string]restartCase{
		"defaults and rewrites are not drift": defaultsAreNotDrift,
		"a recreate goes on":                  recreateWaitsForTheOldObject,
	}
	for name, c := range subtleEdits {
		cases[name] = func(s scenario, restart func(func())) { c.undone(s, revert, s, restart) }
	}
	for _, name := range []string{"a Service port's number", "a volume's source"} {
		cases[name] = func(s scenario, restart func(func())) { clashingEdits[name].undone(s, revert, s, restart) }
	}
	for name, c := range droppedFields {
		cases["dropped after "+name] = c.leaves
	}
	for name, c := range ignoredEdits {
		cases["ignored and "+name] = c.stays
	}
	for name, test := range jobMemories {
		cases[name] = test
	}
	acrossARestart(t, cases)
}
