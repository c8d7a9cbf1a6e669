package e2e

import (
	"fmt"
	"testing"

	"github.com/templet-io/templet/api"
)

// needsItsSecret fails as many public charts do, when an upgrade does not find its password.
func needsItsSecret() string {
	return `{{ if and .Release.IsUpgrade (not (lookup "v1" "Secret" .Release.Namespace "db")) }}{{ fail "give the current password" }}{{ end }}` + "\n" +
		keptPassword() + releaseFacts() + document("v1", "ServiceAccount", "db", "")
}

// managedUnlessForeign is rendered while it is absent or this release's.
const managedUnlessForeign = `{{ $found := lookup "v1" "ConfigMap" .Release.Namespace "class" }}
{{ if or (not $found) (eq .Release.Name (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found)) }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: class}, data: {v: {{ .Values.v }} } }
{{ end }}
`

func TestAChartSeesItsReleaseWithEitherSettingOfHooks(t *testing.T) {
	sideBySide(t, map[string]string{"the default": "", "Skip": skipHooks}, func(s scenario, hooks string) {
		s.publish(testChart{helm: hooks, text: needsItsSecret() + managedUnlessForeign + asHook(before, configMap("hook", "")) +
			serviceWith("db", `ports: [{port: {{ if eq .Values.v "bad" }}99999{{ else }}80{{ end }} }]`)})
		s.setValue("bad")
		s.failed("i", "Applied", "ApplyFailed", "99999")
		s.setValue("one")
		s.settlesAt("ConfigMap app", fieldValues{".data.release": "1 true false"})
		stays := s.surviving("ConfigMap class", "Secret db")
		for i, value := range []string{"two", "three"} {
			s.setValue(value)
			s.settlesAt("ConfigMap app", fieldValues{".data.release": fmt.Sprint(i+2, " false true")})
			s.field("ConfigMap class", ".data.v", value)
		}
		s.must(stays())
		s.field("ConfigMap class", `.metadata.annotations.meta\.helm\.sh/release-name`, "")
		if hooks != skipHooks {
			s.get("ConfigMap hook")
			return
		}
		s.absent("ConfigMap hook")
		s.event("HooksSkipped", 4)
		s.patch(theTemplate, "{spec: {helm: {hooks: Run}}}")
		s.get("ConfigMap hook")
		s.field("ConfigMap app", ".data.release", "4 false true")
	})
}

func TestAnotherReleasesObjectMakesNoUpgrade(t *testing.T) {
	s := observed(t)
	s.apply(annotated("one", "meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: $NS"))
	s.publish(testChart{text: needsItsSecret() + configMap("{{ .Values.v }}", "")})
	s.setValue("one")
	s.failed("i", "Applied", "OwnershipConflict", "ConfigMap $NS/one")
	s.setValue("two")
	s.settlesAt("ConfigMap app", fieldValues{".data.release": "1 true false"})
}

func TestAnObjectThatAChartGivesTwice(t *testing.T) {
	twice := configMap("c", "copy: first") + configMap("c", "copy: second")
	stories(t, map[string]func(scenario){
		"fails an install in Helm 3": func(s scenario) {
			s.publish(testChart{text: twice})
			s.setValue("one")
			s.failed("i", "Rendered", "TemplateExecutionFailed", "duplicate object")
			s.absent("ConfigMap c")
		},
		"but no takeover": func(s scenario) {
			s.apply(annotated("c", "meta.helm.sh/release-name: i, meta.helm.sh/release-namespace: $NS, "+api.AnnotationInstanceRef+": $NS/i"))
			s.publish(testChart{text: twice})
			s.setValue("one")
			s.settlesAt("ConfigMap c", fieldValues{".data.copy": "second"})
		},
		"and nothing in Helm 4": func(s scenario) {
			s.publish(testChart{helm: "version: v4", text: twice})
			s.setValue("one")
			s.settlesAt("ConfigMap c", fieldValues{".data.copy": "second"})
			s.patch("ConfigMap c", "{data: {copy: drifted}}")
			s.settlesAt("ConfigMap c", fieldValues{".data.copy": "second"})
		},
	})
}

func TestARollbackRunsItsOwnHooksAndNoOldMigration(t *testing.T) {
	s := observed(t)
	ran := s.jobRuns()
	hooks := asHook("pre-upgrade", namedJob("migrate", "")) + asHook("pre-rollback", namedJob("undo", "")) + asHook("post-rollback", namedJob("report", ""))
	// The rollback renders an install again, which must not draw another password.
	drawnAtInstall := document("v1", "Secret", "db",
		`data: {password: {{ if .Release.IsInstall }}{{ randAlphaNum 20 | b64enc | quote }}{{ else }}{{ dig "data" "password" "" (lookup "v1" "Secret" "$NS" "db") | quote }}{{ end }} }`)
	version := func(name string) testChart {
		return testChart{spec: "rollout: {onFailure: RollBack}", text: drawnAtInstall + configMap("app", "version: "+name) + hooks + asHook("post-upgrade", namedJob("verify", ""))}
	}
	s.publish(version("good"))
	s.setValue("one")
	s.ready("i")
	s.phase(api.PhaseComplete)
	password := s.steady("Secret db", ".data.password")

	s.publish(version("bad"))
	s.runHook("pre-upgrade", "migrate", "Complete")
	s.runHook("post-upgrade", "verify", "Failed")
	s.runHook("pre-rollback", "undo", "Complete")
	s.runHook("post-rollback", "report", "Complete")
	s.phase(api.PhaseRolledBack)
	s.settlesAt("ConfigMap app", fieldValues{".data.version": "good"})
	ran("migrate verify undo report")
	s.must(password())
}

func TestARollbackDeletesTheSucceededHooksOfTheUpgradeThatFailed(t *testing.T) {
	s := observed(t)
	hooks := asHook("pre-upgrade", configMap("settings", ""), deletedOn("hook-succeeded"), weight(-1)) +
		asHook("pre-upgrade", namedJob("migrate", ""), deletedOn("hook-succeeded"))
	version := func(name string) testChart {
		return testChart{spec: "rollout: {onFailure: RollBack}", text: configMap("app", "version: "+name) + hooks}
	}
	s.publish(version("good"))
	s.setValue("one")
	s.ready("i")
	s.phase(api.PhaseComplete)

	s.publish(version("bad"))
	s.runHook("pre-upgrade", "migrate", "Failed")
	s.phase(api.PhaseRolledBack)
	s.gone("ConfigMap settings")
	s.ready("i")
	s.quiet()
	s.field("Job migrate", ".metadata.name", "migrate")
}

func TestDiffKeepsASettingOfHooksThatAnApplyWouldLeave(t *testing.T) {
	s := observed(t)
	s.publish(testChart{text: releaseFacts() + asHook(before, configMap("hook", ""))})
	url := s.value(theTemplate, ".spec.helm.chart.repository.url")
	file := func(hooks string) string {
		return document(api.GroupVersion, api.KindTemplate, "t", fmt.Sprintf(`spec: {parameters: [{name: v, value: one}], %s,
  helm: {chart: {repository: {url: %q, name: app, version: 1.0.0}}, valuesTemplate: "v: {{ quote .parameters.v }}", %s}}`, revert, url, hooks))
	}
	// No apply has named it, as when it was the default.
	s.patch(theTemplate, "{spec: {helm: {hooks: Skip}}}")
	s.setValue("one")
	s.ready("i")
	s.apply("%s", file(""))
	s.field(theTemplate, ".spec.helm.hooks", api.HooksSkip)
	s.templet(file(""), diffOfInput, 0, "no change")

	s.apply("%s", file(skipHooks))
	s.templet(file(""), diffOfInput, 1, "run ConfigMap")
}
