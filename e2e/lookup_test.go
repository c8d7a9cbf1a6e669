package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const lookedUpValue = `{{ $v := dig "data" "key" "" (lookup "v1" "Secret" "$NS" "source") | b64dec }}`

// keptPassword is how database charts keep a password across upgrades.
func keptPassword() string {
	return `{{ $old := lookup "v1" "Secret" "$NS" "db" }}{{ $p := dig "data" "password" (randAlphaNum 20 | b64enc) $old }}` + "\n" +
		document("v1", "Secret", "db", "data: {password: {{ quote $p }} }")
}

func TestLookupKeepsAPasswordThroughAnEdit(t *testing.T) {
	eachSource(t, func(s scenario) {
		s.install(keptPassword() + configMap("settings", "memory: 1Gi"))
		password := s.steady("Secret db", ".data.password")
		s.edit(revert, keptPassword()+configMap("settings", "memory: 2Gi"))
		s.settlesAt("ConfigMap settings", fieldValues{".data.memory": "2Gi"})
		s.must(password())
	})
}

// finds checks the names that each lookup gives, once the instance has objects of its own in and outside its namespace.
func (s scenario) finds(instance, spec string, want map[string]string) {
	s.Helper()
	s.namespace("$NS-other", "{}")
	s.apply(widget("near", "") + secret("near", "") + widget("far, namespace: $NS-other", "") + widget("wanted, namespace: $NS-other", ""))
	own := widget("own, namespace: $NS-other", "") + secret("own, namespace: $NS", "") + namespaceNamed("$NS-own")
	s.template("t", revert+","+anywhere, own)
	s.instance(instance, "t", spec)
	s.ready(instance)
	// The inventory also lists what the instance only wants to have.
	s.template("t", revert+","+anywhere, own+widget("wanted, namespace: $NS-other", ""))
	s.field(api.KindInstance+" "+instance, `.status.renderedResources[?(@.name=="wanted")].name`, "wanted")
	s.expect(instance, "Synced=True/SyncActive")

	var lookups, lines []string
	for arguments := range want {
		lookups = append(lookups, arguments)
		lines = append(lines, fmt.Sprintf(`{{ with lookup %s }}{{ range dig "items" (list .) . }}{{ .metadata.name }} {{ end }}{{ else }}empty{{ end }}`, arguments))
	}
	s.template("t", revert+","+anywhere, own+configMap("result, namespace: $NS", `found: "`+strings.Join(lines, "|")+`"`))
	for i, got := range strings.Split(s.value("ConfigMap result", ".data.found"), "|") {
		if strings.TrimSpace(got) != s.expand(want[lookups[i]]) {
			s.Errorf("lookup %s found %q, want %q", lookups[i], got, want[lookups[i]])
		}
	}
}

func TestLookupFindsOnlyWhatTheInstanceMayRead(t *testing.T) {
	const widgets = `"e2e.example.com/v1" "Widget" `
	ofATenant := map[string]string{
		widgets + `"$NS" "near"`:                    "near",
		widgets + `"$NS" "absent"`:                  "empty",
		widgets + `"$NS-other" "own"`:               "own",
		widgets + `"" "far"`:                        "empty",
		widgets + `"$NS" "../$NS-other/far"`:        "empty",
		`"v1" "Secret" "$NS" ""`:                    "near own",
		`"v1" "Namespace" "" "$NS-own"`:             "$NS-own",
		`"v1" "Namespace" "$NS" "default"`:          "default",
		`"none.example.com/v1" "X" "$NS-other" "x"`: "empty",
	}
	stories(t, map[string]func(scenario){
		"a gotemplate": func(s scenario) { s.finds("i", "", ofATenant) },
		"a chart":      func(s scenario) { s.withChart(true).finds("i", "", ofATenant) },
		"a trusted instance": func(s scenario) {
			s.finds(cluster.TrustedNamespace+"/$NS", "", map[string]string{widgets + `"$NS" "near"`: "near", widgets + `"$NS-other" ""`: "far own wanted"})
		},
		"as a ServiceAccount": func(s scenario) {
			s.apply(document("v1", "ServiceAccount", "reader", ""))
			s.grant("$NS", "{kind: ServiceAccount, name: reader, namespace: $NS}", "{apiGroups: [e2e.example.com], resources: [widgets], verbs: [get]}")
			s.finds("i", "serviceAccountRef: {name: reader}", map[string]string{widgets + `"$NS" "near"`: "near", `"v1" "Secret" "$NS" "own"`: "own"})
		},
	})
}

func TestALookupInAnotherNamespace(t *testing.T) {
	eachSource(t, func(s scenario) {
		s.namespace("$NS-other", "{}")
		s.apply(configMap("there, namespace: $NS-other", ""))
		s.install(configMap("c", "found: unasked") + configMap("dropped", ""))
		intact := s.unchanged("ConfigMap c", "ConfigMap dropped")
		refusal := func(arguments, target string) string {
			s.edit(revert, configMap("c", `found: "{{ empty (lookup "v1" "ConfigMap" `+arguments+`) }}"`))
			message := s.failed("i", "Rendered", "TemplateExecutionFailed", "looking up "+target+":", "add $NS to --trusted-namespaces")
			return strings.Replace(message, s.expand(target), "", 1)
		}
		same(s, refusal(`"$NS-other" "there"`, "ConfigMap $NS-other/there"), refusal(`"$NS-other" "absent"`, "ConfigMap $NS-other/absent"))
		refusal(`"$NS-other" ""`, "every ConfigMap in namespace $NS-other")
		refusal(`"" ""`, "every ConfigMap in the cluster")
		s.quiet()
		s.must(intact())
	})
}

func TestALookupOfWhatTheRenderGivesIsItsOwn(t *testing.T) {
	// The second lookup is made only while the first is unanswered.
	const text = `{{ if not (lookup "v1" "Namespace" "" "default") }}{{ $_ := lookup "v1" "Secret" "kube-system" "other" }}{{ end }}` +
		`{{ $had := not (empty (lookup "v1" "ConfigMap" "$NS-other" "c")) }}` + "\n"
	eachSource(t, func(s scenario) {
		s.namespace("$NS-other", "{}")
		s.install(text + configMap("c, namespace: $NS-other", `had: "{{ $had }}", k: one`))
		s.patch("ConfigMap $NS-other/c", "{data: {k: drifted}}")
		s.settlesAt("ConfigMap $NS-other/c", fieldValues{".data.had": "false", ".data.k": "one"})
		s.edit(revert, text+configMap("c, namespace: $NS-other", `had: "{{ $had }}", k: two`))
		s.settlesAt("ConfigMap $NS-other/c", fieldValues{".data.had": "true", ".data.k": "two"})
	})
}

func TestARefusedLookupHealsWithItsGrant(t *testing.T) {
	// Nothing of that name exists, so the grant changes no answer.
	text := configMap("c", `found: "{{ len (lookup "v1" "ReplicationController" "$NS" "absent") }}"`)
	healsBy := func(spec, subject, remedy string) func(scenario) {
		return func(s scenario) {
			s.apply(document("v1", "ServiceAccount", "reader", ""))
			s.template("t", revert, text)
			s.instance("i", "t", spec)
			s.failed("i", "Rendered", "TemplateExecutionFailed", "looking up ReplicationController $NS/absent", `resources: ["replicationcontrollers"]`, remedy)
			s.absent("ConfigMap c")
			s.grant("$NS", subject, `{apiGroups: [""], resources: [replicationcontrollers], verbs: [get]}`)
			s.settlesAt("ConfigMap c", fieldValues{".data.found": "0"})
		}
	}
	asController := healsBy("", "{kind: ServiceAccount, name: templet, namespace: templet-system}", "aggregate-to-templet")
	stories(t, map[string]func(scenario){
		"a gotemplate":        asController,
		"a chart":             func(s scenario) { asController(s.withChart(true)) },
		"as a ServiceAccount": healsBy("serviceAccountRef: {name: reader}", "{kind: ServiceAccount, name: reader, namespace: $NS}", "bind the ServiceAccount"),
	})
}

func TestALookupIsMadeOnlyWhenARenderHappens(t *testing.T) {
	const colour = `{{ required "no colour" (dig "data" "colour" "" (lookup "v1" "ConfigMap" "$NS" "source")) }}`
	eachSource(t, func(s scenario) {
		s.template("t", revert, configMap("copy", "size: small, colour: "+colour))
		s.expectCondition("Template t", "DryRunRendered=False/DryRunSkipped", "lookup")
		s.instance("i", "t", "")
		s.failed("i", "Rendered", "TemplateExecutionFailed", "no colour")
		s.apply(configMap("source", "colour: red"))
		s.ready("i")

		s.patch("ConfigMap source", "{data: {colour: blue}}")
		s.patch("ConfigMap copy", "{data: {size: drifted}}")
		s.settlesAt("ConfigMap copy", fieldValues{".data.colour": "red", ".data.size": "small"})
		s.edit(revert, configMap("copy", "size: large, colour: "+colour))
		s.field("ConfigMap copy", ".data.colour", "blue")
	})
}

func TestAFailedLookupIsNotTakenForAnAbsentObject(t *testing.T) {
	sideBySide(t, map[string]int{"down": http.StatusInternalServerError, "refused": http.StatusForbidden}, func(s scenario, code int) {
		s.install(keptPassword())
		password := s.steady("Secret db", ".data.password")
		lift := s.fail(http.MethodGet, "secrets/db", cluster.Fault{Status: code})
		s.edit(revert, keptPassword()+configMap("more", ""))
		s.failed("i", "Rendered", "TemplateExecutionFailed", "looking up Secret $NS/db")
		lift()
		s.ready("i")
		s.must(password())
	})
}

func TestWhatALookupReadsFromASecretLeaksNowhere(t *testing.T) {
	const listed = `{{ $v := "" }}{{ range (lookup "v1" "Secret" "$NS" "" | dig "items" list) }}{{ $v = .data.key }}{{ end }}`
	eachSource(t, func(s scenario) {
		s.apply(secret("source", "key: "+canary))
		for name, text := range map[string]string{
			"fails":   lookedUpValue + "{{ if $v }}{{ fail $v }}{{ end }}",
			"listed":  listed + "{{ if $v }}{{ fail $v }}{{ end }}",
			"refused": lookedUpValue + "\n" + configMap(`c, labels: {a: "{{ $v }}!"}`, ""),
			"asks":    lookedUpValue + `{{ if $v }}{{ lookup "v1" "ConfigMap" "$NS" $v | len | print $v | fail }}{{ end }}`,
		} {
			s.template(name, revert, text)
			s.instance(name, name, "")
			s.expect(name, "TemplateResolved=True/Success")
			s.field("TemplateInstance "+name, ".status.phase", "Failed")
			s.field("TemplateInstance "+name, `.status.conditions[?(@.type=="Stalled")].status`, "True")
			if message := s.value("TemplateInstance "+name, `.status.conditions[?(@.type=="Ready")].message`); !strings.Contains(message, "[redacted: Secret source]") {
				s.Errorf("%s: %s", name, message)
			}
		}
		s.install(lookedUpValue + "\n" + widget("w", "password: {{ quote $v }}"))
		s.setStatus("Widget w", fmt.Sprintf(`{conditions: [{type: Ready, status: "False", reason: Refused, message: "bad password %s"}]}`, canary))
		s.expect("i", "Healthy=Unknown/Progressing", "Widget $NS/w")
		s.event("TemplateExecutionFailed", 3)
		s.leaksNothing()
	})
}

func TestATenantsObjectStaysDataInALookup(t *testing.T) {
	const pasted = `{{ dig "data" "note" "none" (lookup "v1" "ConfigMap" "$NS" "source") }}`
	text := document("v1", "ConfigMap", "copy", "data:\n  note: "+pasted)
	eachSource(t, func(s scenario) {
		s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {note: %q}}", "hello\n"+configMap("smuggled", ""))
		s.template("t", revert, text)
		s.instance("i", "t", "")
		s.failed("i", "Rendered", "TemplateExecutionFailed", "the lookup of ConfigMap source", "structure")
		s.edit(revert, strings.Replace(text, `"source") }}`, `"source") | quote }}`, 1))
		s.ready("i")
		s.absent("ConfigMap smuggled")
	})
}

func TestLookupsAreBounded(t *testing.T) {
	eachSource(t, func(s scenario) {
		many := func(count int) string {
			return fmt.Sprintf(`{{ range until %d }}{{ $_ := lookup "v1" "ConfigMap" "$NS" (print "c" .) }}{{ end }}`, count)
		}
		s.install(many(100) + many(100))
		s.edit(revert, many(101))
		s.failed("i", "Rendered", "RenderLimitExceeded", "more than 100 different lookups")
		s.quiet()
	})
}

func TestARepairAfterARestartKeepsACertificateWithItsCA(t *testing.T) {
	// Under the race detector, an RSA key takes seconds.
	const key = `(genPrivateKey "ecdsa")`
	const certificates = `{{ $ca := genCAWithKey "ca" 1 ` + key + ` }}` +
		`{{ $tls := dict "ca" (b64enc $ca.Cert) "crt" (genSignedCertWithKey "hook" nil nil 1 $ca ` + key + `).Cert }}` +
		`{{ with lookup "v1" "Secret" "$NS" "tls" }}{{ $tls = dict "ca" .data.ca "crt" (b64dec .data.crt) }}{{ end }}` + "\n"
	text := certificates + document("v1", "Secret", "tls", "data: {ca: {{ $tls.ca }}, crt: {{ b64enc $tls.crt }} }") +
		configMap("webhook", "caBundle: {{ $tls.ca }}, path: /validate, checksum: {{ genCAWithKey `other` 1 "+key+" | toJson | sha256sum | quote }}")
	repaired := func(harm func(scenario)) restartCase {
		return func(s scenario, restart func(func())) {
			s.install(text)
			ca := s.value("Secret tls", ".data.ca")
			restart(func() { harm(s) })
			s.get("Secret tls")
			s.settlesAt("ConfigMap webhook", fieldValues{".data.path": "/validate"})
			same(s, s.value("Secret tls", ".data.ca"), s.value("ConfigMap webhook", ".data.caBundle"))
			same(s, ca, s.value("Secret tls", ".data.ca"))
		}
	}
	acrossARestart(t, forEachSource(map[string]restartCase{
		"the webhook is edited": repaired(func(s scenario) { s.patch("ConfigMap webhook", "{data: {path: /, caBundle: none}}") }),
		"the Secret is lost":    repaired(func(s scenario) { s.delete("Secret tls") }),
	}))
}

func TestLookupsThatEachStopTheRenderAreAllAnswered(t *testing.T) {
	eachSource(t, func(s scenario) {
		var text string
		for i := range 12 {
			s.apply(configMap(fmt.Sprint("source", i), "k: v"))
			text += configMap(fmt.Sprint("copy", i), fmt.Sprintf(`k: {{ (lookup "v1" "ConfigMap" "$NS" "source%d").data.k | required "none" }}`, i))
		}
		s.install(text)
		s.field("ConfigMap copy11", ".data.k", "v")
	})
}

func TestALookupRunsNoFinishedJobAgain(t *testing.T) {
	s := observed(t)
	ran := s.jobRuns()
	s.apply(secret("source", "v: one, w: two"))
	passwords := "{{ if true }}" + keptPassword() + "{{ end }}" + strings.ReplaceAll(keptPassword(), "db", "cache")
	s.publish(testChart{text: passwords + releaseFacts() + namedJob("j", removedAtOnce)})
	s.instance("i", "t", fromSecret("v"))
	s.ready("i")
	s.endJob("Complete")
	s.gone("Job j")
	s.instance("i", "t", fromSecret("w"))
	s.field("ConfigMap app", ".data.v", "two")
	ran("j")
}

func TestALookupFindsWhatIsHandedOver(t *testing.T) {
	s := observed(t)
	s.apply(document("v1", "ServiceAccount", "reader", ""))
	s.apply(withMetadata(secret("db", "password: from-helm"), "annotations: {meta.helm.sh/release-name: i, "+api.AnnotationInstanceRef+": $NS/i}"))
	s.publish(testChart{text: keptPassword()})
	s.instance("i", "t", "serviceAccountRef: {name: reader}")
	s.ready("i")
	same(s, "from-helm", s.secretValue("db", "password"))
}

func TestAnObjectThatALookupLeavesOutIsNotPrunedByARepair(t *testing.T) {
	text := `{{ if not (lookup "v1" "Secret" "$NS" "db") }}` + "\n" + randomSecret("db") + "{{ end }}\n" + configMap("app", "k: v")
	acrossARestart(t, forEachSource(map[string]restartCase{"edited": func(s scenario, restart func(func())) {
		s.install(text)
		stays := s.surviving("Secret db")
		restart(func() {
			s.patch("Secret db", "{stringData: {password: mine}}")
			s.patch("ConfigMap app", "{data: {k: drifted}}")
		})
		s.settlesAt("ConfigMap app", fieldValues{".data.k": "v"})
		s.must(stays())
		s.delete("Secret db")
		s.get("Secret db")
	}}))
}
