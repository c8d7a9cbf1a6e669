package compat

import (
	"errors"
	"fmt"
	"os/exec"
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

var flagLine = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)

// keepsFlags tries each flag, because help leaves out a deprecated one that still works.
func (r rig) keepsFlags(released, current string) {
	help, err := exec.CommandContext(r.Context(), released, "run", "--help").Output()
	r.must(err)
	var flags []string
	for _, match := range flagLine.FindAllStringSubmatch(string(help), -1) {
		flags = append(flags, strings.Fields(match[1]+" "+match[2])...)
	}
	r.must(missing(flags, slices.DeleteFunc(slices.Clone(flags), func(flag string) bool {
		// With --help first, no flag can take it as a value and start the controller.
		out, err := exec.CommandContext(r.Context(), current, "run", "--help", flag).CombinedOutput()
		return err != nil && !strings.Contains(string(out), "needs an argument")
	})))
}

// metricNames gives each family with its type, and each of its labels.
func (r rig) metricNames(controller *cluster.Controller) (names []string) {
	r.Helper()
	scraped, err := controller.Scrape()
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

// crdFields gives the path and type of each field in each served version.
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
