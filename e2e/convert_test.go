package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	oldI = "TemplateInstance i"
	newI = databaseKind + " i"
)

func TestConvertKeepsObjectsValuesAndFinishedJobs(t *testing.T) {
	s := parallel(t)
	const cacheKind, spec = "Cache." + kindGroup, withJob + ", " + withValues
	ran, text := s.jobRuns(), valuedText()+configMap("found", "")+manualJob("app", removedAtOnce)
	s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: found, annotations: {%s: $NS/i}}}", api.AnnotationInstanceRef)
	s.patch("ConfigMap found", "{metadata: {annotations: {"+api.AnnotationAdopted+": 'true'}}}")
	s.template("t", spec, text)
	s.instance("i", "t", `parameters: [{name: tier, value: "3"}]`)
	s.ready("i")
	s.seenToEnd("Complete")
	s.gone("Job j")
	// The second Template has another text, and renders the same.
	s.template("cache", spec+", api: {group: "+kindGroup+", kind: Cache}", "{{/* a cache */}}"+strings.Replace(text, "{{ randAlpha 8 }}", s.value("ConfigMap i", ".metadata.annotations.restart"), 1))
	s.serveAs("t", "Database")
	s.serveAs("cache", "Cache")
	objects := []string{"Secret i-login", "ConfigMap i", "ConfigMap found"}
	kept := s.sameBesideMarks(objects...)

	s.convert("tpli/i"+toDatabase, 0, "Converted TemplateInstance $NS/i to Database $NS/i", "i-templet-generated-database-")
	s.tookOver(databaseKind, "i", objects...)
	same(s, `{"size":3}`, s.value(newI, ".spec"))
	same(s, "Complete", s.value(newI, ".status.end"))
	s.convert("tpli/i"+toDatabase, 0, "Converted")

	s.convert("databases."+kindGroup+"/i --to caches."+kindGroup, 0, "Converted Database $NS/i to Cache $NS/i")
	s.tookOver(cacheKind, "i", objects...)
	s.gone(newI)
	same(s, "Complete", s.value(cacheKind+" i", ".status.end"))
	ran("j")
	s.must(kept())
	same(s, 2, len(s.secretNames()))

	// Only the records can bring these values back.
	values := s.value("Secret i-login", ".data")
	s.delete("Secret i-login")
	s.field("Secret i-login", ".data", values)
	s.delete(cacheKind + " i")
	s.gone(cacheKind + " i")
	s.gone("ConfigMap i")
	s.must(s.surviving("ConfigMap found")())
}

func TestConvertRunsNoHookAndKeepsTheRelease(t *testing.T) {
	s := observed(t)
	chart := testChart{spec: "sync: {mode: strict}", text: releaseFacts() + randomSecret("login") +
		asHook(before, namedJob("migrate", "")) + asHook("pre-delete", namedJob("backup", ""))}
	ran := s.beginHooks(chart)
	s.runHook("pre-install", "migrate", "Complete")
	s.ready("i")
	s.setValue("two")
	s.runHook("pre-upgrade", "migrate", "Complete")
	s.ready("i")
	s.serveAs("t", "Database")
	objects := []string{"ConfigMap app", "Secret login", "Job migrate"}
	kept, guarded := s.sameBesideMarks(objects...), s.steady("ConfigMap app", `.metadata.labels.templates\.v2\.stakater\.com/strict`)

	s.convert("tpli/i"+toDatabase, 0, "Converted")
	s.tookOver(databaseKind, "i", objects...)
	ran("migrate migrate")
	s.must(allOf([]func() error{kept, guarded})())

	s.patch(newI, "{spec: {v: three}}")
	ran("migrate migrate migrate")
	s.endJobNamed("migrate", "Complete")
	s.field("ConfigMap app", ".data", `{"release":"3 false true","v":"three"}`)
	s.delete(newI)
	ran("migrate migrate migrate backup")
	s.endJobNamed("backup", "Complete")
	s.gone(newI)
}

func TestConvertByGitOps(t *testing.T) {
	s := parallel(t)
	names := []string{"together", "pruned", "unasked", "undone", "refused"}
	s.template("t", revert+", "+withValues, valuedText())
	kept := map[string]func() error{}
	for _, name := range names {
		s.instance(name, "t", `parameters: [{name: size, value: "2"}]`)
		s.ready(name)
		kept[name] = s.sameBesideMarks("Secret "+name+"-login", "ConfigMap "+name)
	}
	s.serveAs("t", "Database")
	secrets := s.secretNames()

	// The new object comes first, as the printed files have it.
	untouched := s.unchanged("TemplateInstance together")
	files := s.convert("tpli/together --gitops"+toDatabase, 0, "DO NOT remove the TemplateInstance in the first commit", "convert-to", "convert-from")
	s.must(untouched())
	s.absent(databaseKind + " together")
	s.apply("%s", files)
	s.expectCondition(databaseKind+" together", wouldTakeOver, "waiting for TemplateInstance together to be deleted")
	s.patch(databaseKind+" together", "{spec: {size: 5}}")
	s.expectCondition(databaseKind+" together", "Ready=Unknown/"+api.ReasonInputsDiffer)
	s.patch(databaseKind+" together", "{spec: {size: 2}}")
	s.expectCondition(databaseKind+" together", wouldTakeOver)
	same(s, secrets, s.secretNames())
	s.delete("TemplateInstance together")

	// The old object is pruned first. Neither an instance that does not ask nor one that cannot go on gets anything.
	s.consents("TemplateInstance pruned")
	s.uninstall("pruned")
	s.order("pruned", "size: 2")
	s.expectCondition(databaseKind+" pruned", "Ready=False/OwnershipConflict", api.AnnotationConvertFrom)
	for _, next := range []string{"zone: b", "size: 2"} {
		s.delete(databaseKind + " pruned")
		s.gone(databaseKind + " pruned")
		if s.orderHeir("pruned", next); next == "zone: b" {
			s.expectCondition(databaseKind+" pruned", "Ready=False/"+api.ReasonTakeOverFailed, `"zone" is immutable`)
		}
	}

	// The old object lacks its annotation.
	for _, name := range []string{"unasked", "refused"} {
		s.orderHeir(name, "size: 2")
		s.expectCondition(databaseKind+" "+name, awaitsHandOver, "to get the annotation "+api.AnnotationConvertTo)
		s.delete("TemplateInstance " + name)
		s.expect(name, "Ready=False/DeletionBlocked", "waits to take over")
		s.must(kept[name]())
	}
	s.consents("TemplateInstance unasked")
	s.patch("TemplateInstance refused", "{metadata: {annotations: {"+api.AnnotationConvertTo+": ''}}}")
	s.gone("ConfigMap refused")
	s.expectCondition(databaseKind+" refused", awaitsHandOver, "none has handed over")
	s.patch(databaseKind+" refused", "{metadata: {annotations: null}}")
	s.expectCondition(databaseKind+" refused", isReconciled)

	// The commit that has removed the old object is reverted.
	s.consents("TemplateInstance undone")
	s.uninstall("undone")
	s.apply(`{apiVersion: %s, kind: TemplateInstance, metadata: {name: undone, annotations: {%s: %s}}, spec: {templateRef: {name: t}, parameters: [{name: size, value: "2"}]}}`,
		api.GroupVersion, api.AnnotationConvertTo, databaseKind)
	s.ready("undone")
	s.field("ConfigMap undone", `.metadata.labels.templates\.v2\.stakater\.com/instance-uid`, s.value("TemplateInstance undone", ".metadata.uid"))

	for _, name := range names[:3] {
		s.tookOver(databaseKind, name, "Secret "+name+"-login", "ConfigMap "+name)
	}
	s.quiet()
	for _, name := range names[:4] {
		s.must(kept[name]())
	}
}

func TestConvertAParentAndItsChild(t *testing.T) {
	s := parallel(t)
	const parentKind, parent = "Shop." + kindGroup, revert + ", health: {wait: true}"
	child := func(apiVersion, kind, annotation, spec string) string {
		return withMetadata(document(apiVersion, kind, "db", "spec: {"+spec+" }"), "annotations: {"+annotation+" }")
	}
	oldChild := func(annotation string) string {
		return child(api.GroupVersion, api.KindInstance, annotation, "templateRef: {name: db}")
	}
	s.template("db", revert+", "+withValues, valuedText())
	s.installWith(parent, oldChild(""))
	s.serveAs("db", "Database")
	s.serveAs("t", "Shop")
	kept := s.sameBesideMarks("Secret db-login", "ConfigMap db")

	s.convert("tpli/db"+toDatabase, 1, "TemplateInstance $NS/i renders it", "in that instance's Template", api.AnnotationConvertTo)
	s.convert("tpli/i --to shops."+kindGroup, 0, "Converted")
	s.tookOver(parentKind, "i", "TemplateInstance db")
	same(s, s.expand("shops."+kindGroup), s.get("TemplateInstance db").GetAnnotations()[api.AnnotationInstanceResource])

	s.patch(theTemplate, s.expand("{spec: {gotemplate: %q}}", oldChild(api.AnnotationConvertTo+": "+databaseKind)))
	s.field("TemplateInstance db", `.metadata.annotations.templates\.v2\.stakater\.com/convert-to`, s.expand(databaseKind))
	s.patch(theTemplate, s.expand("{spec: {gotemplate: %q}}", child(kindGroup+"/v1", "Database", api.AnnotationConvertFrom+": TemplateInstance", "")))
	s.tookOver(databaseKind, "db", "Secret db-login", "ConfigMap db")
	s.expectCondition(parentKind+" i", isReconciled)
	s.must(kept())
}

func TestConvertRefusesWhatWouldChange(t *testing.T) {
	s := parallel(t)
	const parameters = `parameters: [{name: ratio, type: number, value: "1"}, {name: note, value: ""}]`
	text := func(image string) string {
		return configMap("{{ .instance.name }}", `ratio: "{{ .parameters.ratio }}"`) + strings.Replace(manualJob(image, ""), "name: j ", "name: {{ .instance.name }} ", 1)
	}
	s.apply(configMap("source", "note: text"))
	s.template("t", "sync: {mode: 'off'}, "+parameters, text("one"))
	s.template("other", revert+", "+parameters, text("three"))
	for name, spec := range map[string]string{
		"fraction": `parameters: [{name: ratio, value: "1.50"}]`, "sourced": "parameters: [{name: note, valueFrom: {configMapKeyRef: {name: source, key: note}}}]",
		"frozen": "", "tracked": "", "taken": "",
	} {
		s.instance(name, "t", spec)
		s.ready(name)
	}
	s.instance("stranger", "other", "")
	s.ready("stranger")
	s.patch("TemplateInstance tracked", "{metadata: {labels: {kustomize.toolkit.fluxcd.io/name: apps}}}")
	s.template("t", "sync: {mode: 'off'}, "+parameters, text("two"))
	s.serveAs("t", "Database")
	s.order("taken", "")
	s.patch("ConfigMap frozen", "{data: {ratio: edited}}")

	for command, parts := range map[string][]string{
		"tpli/fraction" + toDatabase:                     {`parameter "ratio" is "1.50"`, `set it to "1.5" first`},
		"tpli/sourced --gitops" + toDatabase:             {`parameter "note" has a valueFrom`, "reference: Optional"},
		"tpli/stranger" + toDatabase:                     {"recreate Job $NS/stranger", "renders differently"},
		"tpli/tracked" + toDatabase:                      {"Flux applies it", "--gitops"},
		"tpli/taken" + toDatabase:                        {"is an instance of its own"},
		"tpli/missing" + toDatabase:                      {"not found"},
		"tpli/frozen --to nothing":                       {"give a Template a spec.api"},
		"tpli/frozen --to tpli":                          {"--to must name a kind that a Template is served as"},
		"databases." + kindGroup + "/taken" + toDatabase: {"is a Database already"},
	} {
		s.convert(command, 1, parts...)
	}
	same(s, 1, len(s.list(databaseKind)))

	// It stays frozen on its old revision, with what was edited since.
	kept := s.sameBesideMarks("ConfigMap frozen", "Job frozen")
	s.endJobNamed("frozen", "Complete")
	s.convert("tpli/frozen"+toDatabase, 0, "Converted")
	s.expectCondition(databaseKind+" frozen", "Synced=False/Frozen", "its Template has changed since")
	s.quiet()
	s.must(kept())

	s.template("cache", revert+", api: {group: "+kindGroup+", kind: Cache}, "+parameters, text("two"))
	s.serveAs("cache", "Cache")
	s.convert("databases."+kindGroup+"/frozen --to caches."+kindGroup, 1, "recreate Job $NS/frozen", "frozen on an old revision")
}

func TestConvertRefusesWhatDependsOnTheOldInstanceItself(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a child that shows its parent's marks": func(s scenario) {
			s.template("db", revert, configMap("db", "labels: {{ toJson .instance.labels | quote }}"))
			s.install(instanceFile("db", "db", ""))
			s.ready("db")
			s.serveAs("t", "Database")
			s.convert("tpli/i"+toDatabase, 1, "update ConfigMap $NS/db", "its child TemplateInstance $NS/db reads labels")
			s.absent(newI)
		},
		"an object that names the Secret of generated values": func(s scenario) {
			s.installWith(revert+", "+withValues, configMap("app", `secret: "{{ .instance.name }}-templet-generated"`))
			s.serveAs("t", "Database")
			s.convert("tpli/i"+toDatabase, 1, "names the Secret i-templet-generated")
			s.absent(newI)
		},
	})
}

// Such a user may not read the Template, the CRD, an object or a Secret, so the controller has to judge.
func TestConvertNeedsOnlyTheRightsOnBothObjects(t *testing.T) {
	s := parallel(t)
	s.template("t", revert+", "+withValues, valuedText())
	s.template("other", revert+", "+withValues, valuedText()+configMap("more", ""))
	s.instance("i", "t", `parameters: [{name: size, value: "2"}]`)
	s.instance("stranger", "other", "")
	s.ready("i")
	s.ready("stranger")
	s.serveAs("t", "Database")
	grant := func(verbs string) {
		s.apply(document(rbacGroup+"/v1", "Role", "converter", "rules: [{apiGroups: ["+api.Group+"], resources: [templateinstances], verbs: ["+verbs+"]}, "+
			"{apiGroups: ["+kindGroup+"], resources: [databases], verbs: [get, create]}]"))
	}
	grant("get")
	s.apply(bindingTo("converter", "converter", "{kind: User, name: $NS}"))
	kept, asUser := s.sameBesideMarks("Secret i-login", "ConfigMap i"), toDatabase+" --as $NS"
	s.eventually(func() error {
		_, err := s.as(s.ns).tryGet(oldI)
		return err
	})
	s.eventually(func() error {
		_, err := suite.admin.Kubectl("explain", "databases.spec.size", "--api-version", s.expand(kindGroup+"/v1"))
		return err
	})

	s.convert("tpli/i"+asUser, 1, "has to be annotated and deleted", "forbidden")
	s.absent(newI)
	grant("get, patch, delete")
	s.eventually(func() error { return s.as(s.ns).tryPatch(oldI, "{}") })
	s.convert("tpli/stranger"+asUser, 1, "inputs are not those that were applied", "is left for you to have deleted")
	same(s, "", s.get("TemplateInstance stranger").GetAnnotations()[api.AnnotationConvertTo])
	s.convert("tpli/i"+asUser, 0, "Converted")
	s.tookOver(databaseKind, "i", "Secret i-login", "ConfigMap i")
	s.must(kept())
}

// writeBudget lets the controller make a number of writes for each instance, and fails every later request about it.
type writeBudget struct {
	mu sync.Mutex
	// left is by a word that is in the path of each request about one instance.
	left    map[string]*int
	refused map[*int]bool
}

func (b *writeBudget) rule(request cluster.Request) cluster.Fault {
	b.mu.Lock()
	defer b.mu.Unlock()
	for word, left := range b.left {
		if !strings.Contains(request.Path, word) || request.Method == http.MethodGet || request.DryRun || strings.Contains(request.Path, "/events") {
			continue
		}
		if b.refused[left] = *left == 0; *left == 0 {
			return cluster.Fault{Status: http.StatusServiceUnavailable}
		}
		*left--
	}
	return cluster.Fault{}
}

func (b *writeBudget) isSpent(word string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.refused[b.left[word]]
}

// Each instance is brought to another step, so that one kill meets them all.
func TestConvertSurvivesAKillAtEachStep(t *testing.T) {
	needLocal(t)
	s := exclusive(t)
	const steps = 15
	s.template("t", revert+", "+withValues, valuedText())
	budget, kept := &writeBudget{left: map[string]*int{}, refused: map[*int]bool{}}, map[string]func() error{}
	var killed, deleted []string
	for step := range steps {
		killed, deleted = append(killed, fmt.Sprintf("killed-%02d", step)), append(deleted, fmt.Sprintf("deleted-%02d", step))
	}
	interrupted := []string{"created", "annotated", "gone"}
	all := slices.Concat(killed, deleted, interrupted)
	for _, name := range all {
		s.instance(name, "t", "")
	}
	for _, name := range all {
		s.ready(name)
	}
	s.serveAs("t", "Database")
	for i, name := range all {
		kept[name] = s.sameBesideMarks("Secret "+name+"-login", "ConfigMap "+name)
		if left := new(i % steps); i < 2*steps {
			budget.left[name], budget.left[s.recordName("$NS/"+name)], budget.left[s.recordName(databaseKind+"/$NS/"+name)] = left, left, left
			s.consents("TemplateInstance " + name)
			s.orderHeir(name, "")
		}
	}
	for _, name := range all[:2*steps] {
		s.expectCondition(databaseKind+" "+name, wouldTakeOver)
	}
	lift := s.proxy().Intercept(budget.rule)
	defer lift()
	for _, name := range all[:2*steps] {
		s.delete("TemplateInstance " + name)
	}
	for _, name := range all[:2*steps] {
		s.eventually(func() error {
			if budget.isSpent(name) {
				return nil
			}
			_, err := s.checkCondition(databaseKind+" "+name, isReconciled)
			return err
		})
	}
	if budget.isSpent(killed[steps-1]) {
		s.Fatalf("a conversion takes more than %d writes, so not every step was tried", steps-1)
	}
	s.stop(true)
	lift()

	// The command is cut short after each of its writes. Without a controller it gets no further than its second.
	s.orderHeir("created", "")
	for _, name := range interrupted[1:] {
		s.convert("tpli/"+name+" --timeout 1ms"+toDatabase, 1, "Created Database", "running the command again goes on")
	}
	s.delete("TemplateInstance gone")
	deleted = slices.DeleteFunc(deleted, func(name string) bool { return s.value(databaseKind+" "+name, ".status.templet.conversion") != "" })
	s.Logf("%d of the new objects are deleted before they have taken over", len(deleted))
	for _, name := range deleted {
		s.delete(databaseKind + " " + name)
	}
	s.start()
	for _, name := range deleted {
		s.gone(databaseKind + " " + name)
		s.orderHeir(name, "")
	}
	for _, name := range interrupted {
		s.convert("tpli/"+name+toDatabase, 0, "Converted")
	}
	for _, name := range all {
		s.tookOver(databaseKind, name, "Secret "+name+"-login", "ConfigMap "+name)
	}
	s.quiet()
	for _, name := range all {
		s.must(kept[name]())
	}
	same(s, 2*len(all), len(s.secretNames()))
	s.awaitWithdrawal()
}
