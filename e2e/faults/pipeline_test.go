package faults

import (
	"fmt"
	"strconv"

	"github.com/templet-io/templet/api"
)

const pipelines = "pipelines"

var (
	pipelineInstance = id{api.KindInstance, pipelines, "release"}
	pipelineTemplate = templateOf(pipelineInstance, "release")
	database         = id{widget, pipelines, "database"}
	migration        = id{job, pipelines, "migration"}
	application      = id{configMap, pipelines, "application"}
)

// pipeline models steps and Jobs: a database, then its migration, then the
// application. Only the test makes a step healthy, so it knows which may be applied.
type pipeline struct {
	*run
	// Each is a version: the one asked for, and the last that the database and the migration have finished.
	wanted, upgraded, migrated int
	// removed is the version whose finished Job was deleted.
	removed int
}

func newPipeline(r *run) *pipeline {
	p := &pipeline{run: r}
	const version = "{{ quote .parameters.version }}"
	inStep := func(at id, step int) string {
		return fmt.Sprintf(`%s, annotations: {%s: "%d"}`, at.name, api.AnnotationStep, step)
	}
	r.put(pipelineTemplate, fields{"spec": api.TemplateSpec{
		Sync:       api.Sync{Mode: api.SyncRevert},
		Parameters: []api.ParameterDefinition{{Name: "version", Required: true}},
		Health:     healthOfWidgets("self.status.version == self.spec.version", ""),
		GoTemplate: document(configMap, inStep(application, 2), "data: {version: "+version+" }") +
			document(job, inStep(migration, 1), jobSpec(version, "")) +
			document(widget, database.name, "spec: {version: "+version+" }"),
	}})
	p.release()
	return p
}

func (p *pipeline) release() {
	p.wanted++
	p.put(pipelineInstance, instanceOf(pipelineTemplate, fields{"version": strconv.Itoa(p.wanted)}))
}

func (p *pipeline) move() {
	switch {
	case p.random.IntN(5) == 0:
		p.moved(database, "overwrite the first step")
		p.patch(database, content(widget, "version", tampered))
	case p.upgraded < p.wanted:
		p.moved(database, "the first step turns healthy")
		p.upgraded = p.wanted
		p.allowDeletionOf(migration)
		p.patch(database, fields{"status": fields{"version": strconv.Itoa(p.wanted)}}, "status")
	case p.migrated < p.wanted:
		p.moved(migration, "the Job finishes")
		p.migrated = p.wanted
		p.finish(migration)
	case p.removed < p.wanted && (p.removed == 0 || p.coin()):
		p.moved(migration, "delete the finished Job")
		p.removed = p.wanted
		p.remove(migration)
	case p.removed == p.wanted && p.coin():
		// The repair is a pass that finds the Job missing.
		p.moved(application, "delete the last step")
		p.remove(application)
	default:
		p.moved(pipelineInstance, "release a version")
		p.release()
	}
}

// objects gives the version of each object that must exist.
func (p *pipeline) objects() map[id]int {
	versions := map[id]int{database: p.wanted}
	if p.upgraded > p.removed {
		versions[migration] = p.upgraded
	}
	if p.migrated > 0 {
		versions[application] = p.migrated
	}
	return versions
}

func (p *pipeline) check(a *audit) {
	a.expectTemplate(pipelineTemplate)
	a.expectInstance(pipelineInstance, readyIf(p.migrated == p.wanted))
	for at, version := range p.objects() {
		a.expectChild(at, pipelineInstance, atVersion(version))
	}
}

func (p *pipeline) agree(a *audit) { a.protect(sortedIDs(p.objects())...) }

func (p *pipeline) judge(w write) error {
	if w.at != migration && w.at != application {
		return nil
	}
	version, err := strconv.Atoi(renderedFields(w.object)["version"])
	switch {
	case err != nil:
		return err
	case w.at == migration && version > p.upgraded, w.at == application && version > p.migrated:
		return fmt.Errorf("it got version %d before the step below it was healthy", version)
	}
	return nil
}

func (p *pipeline) end() {
	p.remove(pipelineInstance)
	p.remove(pipelineTemplate)
}
