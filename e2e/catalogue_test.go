package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const databaseParameters = `parameters: [
  {name: owner, required: true, enum: ["no", "yes"], description: Who is on call.},
  {name: replicas, type: integer, value: "2", minimum: 1},
  {name: region, value: eu, disableOverride: true},
  {name: db, type: object, schema: {required: [engine], properties: {
    engine: {type: string, enum: [postgres, mysql]},
    backup: {type: object, default: {}, properties: {days: {type: integer, default: 7}, nightly: {type: boolean, default: true}}}}}}]`

func TestIntegersAndSchemasReachTheObjects(t *testing.T) {
	s := parallel(t)
	s.template("t", revert+", "+databaseParameters, dump())
	s.expectCondition("Template t", "Valid=True/ValidationSucceeded")
	const owner = `parameters: [{name: owner, value: "no"}, `
	s.instance("i", "t", owner+`{name: replicas, value: "03"}, {name: db, value: {engine: mysql, backup: {days: 1}}}]`)
	s.field("ConfigMap i", ".data.all", `{"db":{"backup":{"days":1,"nightly":true},"engine":"mysql"},"owner":"no","region":"eu","replicas":3}`)

	s.instance("i", "t", owner+`{name: replicas, value: 1.5}, {name: db, value: {engine: mysql, backup: {dayz: 1}}}]`)
	s.failed("i", "ParametersValid", api.ReasonInvalidParameter, `expected integer, got "1.5"`, "unknown key db.backup.dayz")

	s.apply(secret("db", `json: '{"engine": "`+canary+`", "`+canary+`": 1}'`))
	s.instance("i", "t", owner+`{name: db, valueFrom: {secretKeyRef: {name: db, key: json}}}]`)
	s.failed("i", "ParametersValid", api.ReasonInvalidParameter, "db.engine: Unsupported value")
	s.leaksNothing()
}

func TestAKeyThatAnInstanceCanGiveLeavesTheTemplateValid(t *testing.T) {
	s := parallel(t)
	s.template("t", "parameters: [{name: db, type: object, value: {}}]", configMap("c", "host: {{ .parameters.db.host }} "))
	s.expectCondition("Template t", "DryRunRendered=False/"+api.ReasonDryRunSkipped, `no entry for key "host"`)
	s.expectCondition("Template t", "Valid=True/ValidationSucceeded")
	s.instance("i", "t", "parameters: [{name: db, value: {host: here}}]")
	s.field("ConfigMap c", ".data.host", "here")
}

func TestAConsumerFindsATemplateAndUsesIt(t *testing.T) {
	s := observed(t)
	catalogue, as := s.namespace("$NS-catalogue", "{}"), " --as "+s.ns
	bind := func(namespace, role string) {
		s.apply("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: consumer, namespace: %s}, "+
			"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %s}, subjects: [{kind: User, name: $NS}]}", namespace, role)
		s.eventually(func() error {
			_, err := s.as(s.ns).tryGet("Template " + namespace + "/none")
			return cluster.IgnoreNotFound(err)
		})
	}
	s.template(catalogue+"/db", `targetNamespaces: {explicit: {allow: {literal: ["*"]}}}, `+databaseParameters+
		`, outputs: [{name: o, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: all, jsonPath: "{.data.all}"}]}]`, dump())
	s.expectCondition("Template "+catalogue+"/db", "Valid=True/ValidationSucceeded")
	bind(s.ns, "edit")
	s.templet("", "describe"+as, 0, "No Templates found")
	s.templet("", "describe "+catalogue+"/db"+as, 1, "forbidden", "templet-catalogue-reader")
	s.templet("", "describe -A"+as, 0, "name its namespace with -n")

	bind(catalogue, "templet-catalogue-reader")
	s.templet("", "describe "+catalogue+"/db"+as, 0, "Valid, sync off", "any namespace", "required, one of no|yes", "Who is on call.", "at least 1", "locked",
		"db.backup.days", "integer", "7", "Outputs", "all", "ConfigMap", "kind: TemplateInstance")
	s.templet("", "describe "+catalogue+"/none"+as, 1, "not found")
	var described struct{ Instance string }
	s.must(json.Unmarshal([]byte(s.templet("", "describe -o json "+catalogue+"/db"+as, 0)), &described))
	s.as(s.ns).apply("%s", described.Instance)
	s.ready("db")
	s.as(s.ns).apply("%s", strings.ReplaceAll(described.Instance, "# ", ""))
	s.ready("db")

	// The instance now tells where the catalogue is.
	s.templet("", "describe -A"+as, 0, "NAME", catalogue, "db", "Valid", "off", "owner,replicas,region,db", "all")
	s.templet("", "describe -A db"+as, 0, "Template "+catalogue+"/db")
}

func TestTheBinaryIsAKubectlPlugin(t *testing.T) {
	s := observed(t)
	folder := t.TempDir()
	for _, name := range []string{"kubectl-templet", "kubectl_complete-templet"} {
		s.must(os.Symlink(plainBinary(), filepath.Join(folder, name)))
	}
	for commandLine, want := range map[string]string{
		"templet describe --help":                  "kubectl templet describe [NAME]",
		"templet validate -f ../examples/web.yaml": "valid: 1 Template",
		"templet describe -n " + s.ns:              "No Templates found",
		"__complete templet desc":                  "describe",
	} {
		command := exec.CommandContext(t.Context(), filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"), strings.Fields(commandLine)...)
		command.Env = []string{"PATH=" + folder, "HOME=" + folder, "KUBECONFIG=" + suite.kubeconfig}
		if printed, err := command.CombinedOutput(); err != nil || !strings.Contains(string(printed), want) {
			t.Errorf("kubectl %s: %v, and no %q in:\n%s", commandLine, err, want, printed)
		}
	}
}
