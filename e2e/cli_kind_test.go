package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/client-go/discovery"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func databaseFile(name, spec string) string {
	return document(kindGroup+"/v1", "Database", name, "spec: {"+spec+"}")
}

// asConsumer lets the user who is named after the scenario edit Databases, and read neither CRDs nor the Template.
func (s scenario) asConsumer(namespace string) (flag string) {
	s.Helper()
	s.apply("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: consumer, namespace: %s}, "+
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'templet:databases.%s:edit'}, subjects: [{kind: User, name: $NS}]}", namespace, kindGroup)
	s.eventually(func() error {
		_, err := s.as(s.ns).tryGet(databaseKind + " " + namespace + "/none")
		return cluster.IgnoreNotFound(err)
	})
	s.eventually(func() error {
		document, err := discovery.NewDiscoveryClientForConfigOrDie(suite.admin.Config).RESTClient().Get().AbsPath("/openapi/v3/apis", s.expand(kindGroup), "v1").DoRaw(s.Context())
		if err != nil {
			return err
		}
		return contains(string(document), s.ns+"/t")
	})
	return " --as " + s.ns
}

func TestTheCommandsOnAKind(t *testing.T) {
	const (
		named      = "databases." + kindGroup
		parameters = `parameters: [{name: size, type: string, value: small, formerNames: [tier]}, {name: replicas, type: integer, value: "2"}]`
		spec       = asDatabase + ", " + parameters
	)
	stories(t, map[string]func(scenario){
		"a consumer needs no right to the CRD, and for status none to the Template": func(s scenario) {
			s.offer(`description: A database, deprecated: Use a Cluster, api: {group: `+kindGroup+`, kind: Database, shortNames: [$NS]}, parameters: [
				{name: "on", type: bool, required: true, immutable: true}, {name: replicas, type: integer, value: "2", formerNames: [count]},
				{name: owner, value: nobody, reference: Optional}, {name: old, value: x, deprecated: It does nothing}],
				outputs: [{name: o, from: {apiVersion: v1, kind: ConfigMap, name: "{.instance.name}"}, fields: [{name: host, jsonPath: "{.metadata.name}", description: Where it is}]}]`,
				showsSettings)
			s.apply(configMap("team", "name: blue"))
			s.orderReady("shop", `"on": true, count: 3, ownerFrom: {configMapKeyRef: {name: team, key: name}}`)
			s.field(theDatabase, ".status.host", "shop")
			as := s.asConsumer(s.ns)
			for _, name := range []string{"$NS/shop", "Database." + kindGroup + " shop", "databases.v1." + kindGroup + "/shop"} {
				s.templet("", "status "+name+as, 0, "Database $NS/shop  Healthy", "Template $NS/t", "you may not read it", "output host = shop")
			}
			s.templet("", "status "+named+"/shop --watch -o json"+as, 0, `"kind": "Database"`, `"state": "Healthy"`)
			s.templet("", "status tpli/shop", 1, "TemplateInstance $NS/shop: not found")
			s.templet("", "describe "+named+as, 1, "forbidden", "kubectl explain "+named)

			s.withRole("templet-catalogue-reader", s.ns)
			s.templet("", "describe"+as, 0, "KIND", databaseKind, "(deprecated) A database")
			s.templet("", "describe "+named+as, 0, "Template $NS/t", "A database", "Deprecated: Use a Cluster", "Kind: Database of "+kindGroup+"/v1",
				"required, immutable", "formerly count", "also as ownerFrom", "Deprecated: It does nothing", "host", "string", "Where it is", "kind: Database")
			s.templet(databaseFile("shop", `"on": true, count: 3, ownerFrom: {configMapKeyRef: {name: team, key: nam}}`), diffOfInput+s.withRole("view", s.ns), 1,
				"fail with ParameterResolutionFailed")
			s.templet(databaseFile("shop", `"on": true, replica: 3`), diffOfInput+as, 2, "<stdin>:", `unknown field "spec.replica"`)
			s.templet("", "status tpl/t", 0, "Kind       served as Database", "count, now replicas, is still set by 1 instance", "Database $NS/shop  updated")

			var described struct{ Instance string }
			s.must(json.Unmarshal([]byte(s.templet("", "describe -o json "+named+as, 0)), &described))
			for _, starter := range []string{described.Instance, strings.ReplaceAll(described.Instance, "# ", "")} {
				s.as(s.ns).apply("%s", starter)
				s.templet("", "status "+named+"/t --watch", 0, "Healthy")
			}
		},
		"diff takes a new Template with its first object, in any order": func(s scenario) {
			template := templateFile("t", spec, showsSettings)
			s.templet(databaseFile("shop", "size: large")+template, diffOfInput, 1, "create ConfigMap", `"size":"large"`)
			s.templet(template+databaseFile("shop", "replicas: many"), diffOfInput, 2, "<stdin>:", "spec.replicas", "must be of type integer")
			parent := func(child string) string {
				return templateFile("parent", revert, databaseFile("child", child)) + instanceFile("parent", "parent", "")
			}
			s.templet(template+parent("size: large"), diffOfInput, 1, "create Database", "Template $NS/t", "create ConfigMap", `"size":"large"`)
			s.templet(template+parent("sise: large"), diffOfInput, 1, "would refuse the rendered Database $NS/child", "spec.sise")
			s.absent(databaseCRD)
		},
		"diff and status follow children of a kind": func(s scenario) {
			s.offer(spec, showsSettings)
			s.installParent(databaseFile("a", "") + databaseFile("b", ""))
			s.templet("", "status tpli/parent --watch", 0, "├─ Database a  Healthy", "│  └─ ConfigMap a  Healthy", "└─ Database b  Healthy")
			s.templet(templateFile("parent", revert, databaseFile("a", "size: large")), diffOfInput, 1,
				"delete Database", "Template $NS/t", "delete ConfigMap", "in "+databaseKind+"/$NS/b", `"size":"large"`)
			wider := templateFile("t", strings.Replace(spec, "parameters: [", "parameters: [{name: zone, value: a}, ", 1), showsSettings)
			printed := s.templet(wider+templateFile("parent", revert, databaseFile("a", "zone: b")+databaseFile("b", "")), diffOfInput, 1, `"zone":"b"`)
			same(s, false, strings.Contains(printed, "fail"))
			s.delete("TemplateInstance parent")
		},
		"diff foresees what KindServed will say": func(s scenario) {
			s.offer(spec, showsSettings)
			s.orderReady("shop", "size: large")
			s.templet(templateFile("rival", spec, showsSettings), diffOfInput, 1, "KindServed would be False: KindTaken", "serves Template $NS/t")
			s.templet(instanceFile("plain", "t", ""), diffOfInput, 1, "fail with KindRequired")
			for reason, edit := range map[string]string{
				api.ReasonKindInvalid:      asDatabase + ", parameters: [{name: size}, {name: templet}]",
				api.ReasonTypeChangeUnsafe: asDatabase + ", parameters: [{name: size, type: integer}]",
				api.ReasonKindInUse:        "api: {group: " + kindGroup + ", kind: Store}, " + parameters,
			} {
				var report struct {
					Templates []struct {
						KindRefusal struct{ Reason, Message string }
					}
				}
				s.must(json.Unmarshal([]byte(s.templet(templateFile("t", edit, showsSettings), diffOfInput+" -o json", 1)), &report))
				foreseen := report.Templates[0].KindRefusal
				same(s, reason, foreseen.Reason)
				s.template("t", edit, showsSettings)
				s.templet("", "status tpl/t --watch", 1, "Kind       Failed: "+reason+": "+foreseen.Message)
				s.offer(spec, showsSettings)
			}
		},
	})
}

func (s scenario) installParent(text string) {
	s.Helper()
	s.template("parent", revert, text)
	s.instance("parent", "parent", "")
	s.ready("parent")
}
