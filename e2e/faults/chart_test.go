package faults

import (
	"fmt"
	"strconv"

	"github.com/templet-io/templet/api"
)

const charts = "charts"

var (
	chartInstance = id{api.KindInstance, charts, "site"}
	chartTemplate = templateOf(chartInstance, "site")
	preHook       = id{job, charts, "before"}
	postHook      = id{configMap, charts, "after"}
	site          = id{configMap, charts, "site"}
	siteLogin     = id{secret, charts, "login"}
)

// chart models hooks: a Job before each install and upgrade, which goes when it has succeeded, and a ConfigMap afterwards, which stays.
type chart struct {
	*run
	// Each is a version: the one asked for, the last whose Job has finished, and the last whose ConfigMap was deleted.
	wanted, prepared, cleaned int
}

func newChart(r *run) *chart {
	const version = "{{ quote .Values.version }}"
	objects := document(job, hookOf(preHook.name, "pre-install,pre-upgrade", "hook-succeeded"), jobSpec(version, "")) +
		document(configMap, hookOf(postHook.name, "post-install,post-upgrade", "before-hook-creation"), "data: {version: "+version+" }") +
		document(configMap, site.name, "data: {version: "+version+" }") +
		document(secret, siteLogin.name, "stringData: {password: "+drawnPassword+", version: "+version+" }")
	r.put(chartTemplate, fields{"spec": api.TemplateSpec{
		Sync:       api.Sync{Mode: api.SyncRevert},
		Parameters: []api.ParameterDefinition{{Name: "version", Required: true}},
		Health:     healthOfWidgets("true", ""),
		Helm:       &api.Helm{Chart: publishChart(r.t, map[string]string{"templates/all.yaml": objects}), ValuesTemplate: "version: {{ quote .parameters.version }}"},
	}})
	c := &chart{run: r}
	c.release()
	return c
}

func (c *chart) release() {
	c.wanted++
	c.put(chartInstance, instanceOf(chartTemplate, fields{"version": strconv.Itoa(c.wanted)}))
}

func (c *chart) move() {
	switch choice := c.random.IntN(5); {
	case c.prepared < c.wanted:
		c.moved(preHook, "the hook finishes")
		c.prepared = c.wanted
		c.allowDeletionOf(preHook, postHook)
		c.finish(preHook)
	case choice == 0:
		c.moved(postHook, "delete the finished hook")
		c.cleaned = c.wanted
		c.remove(postHook)
	case choice == 1:
		// The repair is a pass that finds a hook missing.
		c.moved(siteLogin, "delete the Secret")
		c.remove(siteLogin)
	default:
		c.moved(chartInstance, "upgrade")
		c.release()
	}
}

// objects gives the version of each object that must exist.
func (c *chart) objects() map[id]int {
	versions := map[id]int{}
	if c.prepared < c.wanted {
		versions[preHook] = c.wanted
	}
	if c.prepared > 0 {
		versions[site], versions[siteLogin] = c.prepared, c.prepared
	}
	if c.cleaned < c.prepared {
		versions[postHook] = c.prepared
	}
	return versions
}

func (c *chart) check(a *audit) {
	a.expectTemplate(chartTemplate)
	a.expectInstance(chartInstance, readyIf(c.prepared == c.wanted))
	a.expectValuesOf(chartInstance)
	for at, version := range c.objects() {
		want := atVersion(version)
		if at == siteLogin {
			want[passwordKey] = somePassword
		}
		a.expectChild(at, chartInstance, want)
	}
}

func (c *chart) agree(a *audit) { a.protect(sortedIDs(c.objects())...) }

func (c *chart) judge(w write) error {
	if w.at != site && w.at != postHook {
		return nil
	}
	if version, _ := strconv.Atoi(renderedFields(w.object)["version"]); version > c.prepared {
		return fmt.Errorf("it got version %d before the hook for that had finished", version)
	}
	return nil
}

func (c *chart) end() {
	c.remove(chartInstance)
	c.remove(chartTemplate)
}
