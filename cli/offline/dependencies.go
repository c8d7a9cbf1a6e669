package offline

import (
	"fmt"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine/dependencies"
)

// checkDependencies fails an instance that could never begin, and doubts one that names an instance which the input lacks.
func checkDependencies(passes []*pass) {
	var instances []*api.TemplateInstance
	for _, p := range passes {
		instances = append(instances, p.Owner)
	}
	graph := dependencies.Among(instances)
	for _, p := range passes {
		path := strings.Join(p.subject.kind().SettingPath("dependsOn"), ".")
		if cycle := graph.Cycle(p.Owner); cycle != "" {
			p.failf(p.subject.at(path), "%s", cycle)
		}
		for i, dependency := range p.Owner.Spec.DependsOn {
			if len(graph.Find(p.Owner, dependency)) == 0 {
				p.absentf(p.subject.at(fmt.Sprintf("%s[%d]", path, i)), "%s, which its first apply waits for, is not in the input", dependencies.Describe(dependency))
			}
		}
	}
}
