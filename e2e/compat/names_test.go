package compat

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// missing names what the release had and the working tree lacks.
func missing(released, current []string) error {
	if len(released) == 0 {
		return errors.New("found nothing in the release to compare")
	}
	if lost := sets.New(released...).Difference(sets.New(current...)); lost.Len() > 0 {
		return fmt.Errorf("lost since the release: %q", sets.List(lost))
	}
	return nil
}

var (
	commandList = regexp.MustCompile(`Available Commands:\n((?:  .*\n)+)`)
	flagLine    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)
	metricRow   = regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (counter|gauge|histogram) \\|")
)

// help runs a command with --help before the flags, so that none can take it as a value and start the command.
func (r rig) help(binary string, command []string, flags ...string) (string, error) {
	process := exec.CommandContext(r.Context(), binary, slices.Concat(command, []string{"--help"}, flags)...)
	process.Env = []string{"KUBECONFIG=" + r.plane.Kubeconfig}
	out, err := process.CombinedOutput()
	return string(out), err
}

func flagsIn(help string) (flags []string) {
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		flags = append(flags, strings.Fields(match[1]+" "+match[2])...)
	}
	return flags
}

// keepsCommand checks a command, its flags and the commands below it. It returns how many commands that was.
func (r rig) keepsCommand(released, current string, command ...string) (checked int) {
	name := strings.Join(slices.Concat([]string{"templet"}, command), " ")
	was, err := r.help(released, command)
	r.must(err)
	is, err := r.help(current, command)
	// An unknown subcommand gets the help of its parent.
	if err != nil || !strings.Contains(is, "Usage:\n  "+name) {
		r.Errorf("the command %q is gone: %s", name, is)
		return 1
	}
	for flag := range sets.New(flagsIn(was)...).Delete(flagsIn(is)...) {
		// Help leaves out a deprecated flag that still works.
		if out, err := r.help(current, command, flag); err != nil && !strings.Contains(out, "needs an argument") {
			r.Errorf("%q has lost the flag %s", name, flag)
		}
	}
	if list := commandList.FindStringSubmatch(was); list != nil {
		for line := range strings.Lines(list[1]) {
			checked += r.keepsCommand(released, current, slices.Concat(command, strings.Fields(line)[:1])...)
		}
	}
	return checked + 1
}

// documentedMetrics gives each family in a release's manual, as metricNames does.
func (r rig) documentedMetrics(release string) (names []string) {
	r.Helper()
	page, err := os.ReadFile(filepath.Join(release, "docs", "monitoring.md"))
	r.must(err)
	for _, row := range metricRow.FindAllStringSubmatch(string(page), -1) {
		names = append(names, row[1]+" "+strings.ToUpper(row[2]))
	}
	if len(names) == 0 {
		r.Fatal("found no metric in the release's manual")
	}
	return names
}

// metricNames gives each family with its type, and each of its labels.
func (r rig) metricNames() (names []string) {
	r.Helper()
	scraped, err := r.controller.Scrape()
	r.must(err)
	for name, family := range scraped {
		// The Go version decides which of these there are.
		if strings.HasPrefix(name, "go_") {
			continue
		}
		names = append(names, name+" "+family.GetType().String())
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				names = append(names, name+"{"+label.GetName()+"}")
			}
		}
	}
	return names
}

// crdFields gives the path, the type and the allowed values of each field in each served version.
func (r rig) crdFields() (fields []string) {
	r.Helper()
	for _, resource := range []string{api.ResourceTemplates, api.ResourceInstances} {
		crd, err := cluster.Convert[apiextensionsv1.CustomResourceDefinition](r.get("CustomResourceDefinition " + resource + "." + api.Group))
		r.must(err)
		for _, version := range crd.Spec.Versions {
			if version.Served {
				fields = append(fields, schemaFields(resource+"/"+version.Name, version.Schema.OpenAPIV3Schema)...)
			}
		}
	}
	return fields
}

func schemaFields(path string, schema *apiextensionsv1.JSONSchemaProps) []string {
	if schema == nil {
		return nil
	}
	fields := []string{path + " " + schema.Type}
	for _, value := range schema.Enum {
		fields = append(fields, path+" = "+string(value.Raw))
	}
	for name, property := range schema.Properties {
		fields = append(fields, schemaFields(path+"."+name, &property)...)
	}
	if schema.Items != nil {
		fields = append(fields, schemaFields(path+"[]", schema.Items.Schema)...)
	}
	if schema.AdditionalProperties != nil {
		fields = append(fields, schemaFields(path+".*", schema.AdditionalProperties.Schema)...)
	}
	return fields
}
