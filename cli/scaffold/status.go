package scaffold

import (
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// These keep a row of kubectl get short.
const (
	maxParameterColumns = 3
	maxColumnBytes      = 40
	maxServicesInColumn = 2
)

const servicesHeading = "Services"

// takenHeadings are those that a kind may have anyway. A column of the same name would replace one.
var takenHeadings = []string{"Name", "Namespace", "Phase", "Reason", "Age", "Revision", "Message", servicesHeading}

// parameterColumns shows the first scalars that are short and no secrets.
func parameterColumns(parameters []*parameter) (columns []api.Column) {
	headings := slices.Clone(takenHeadings)
	for _, p := range parameters {
		heading := strings.ToUpper(p.Name[:1]) + p.Name[1:]
		isTaken := slices.ContainsFunc(headings, func(other string) bool { return strings.EqualFold(other, heading) })
		text, _ := p.byDefault.(string)
		isShort := !p.isCollection() && len(text) <= maxColumnBytes && !strings.Contains(text, "\n")
		if isShort && !p.isPassword && !isTaken && len(columns) < maxParameterColumns {
			columns, headings = append(columns, api.Column{Name: heading, Parameter: p.Name}), append(headings, heading)
		}
	}
	return columns
}

// showServices reads all Services. No output could name the main one, since most charts shorten its name when the release's name holds the chart's.
func showServices(spec *api.TemplateSpec, objects []object.Rendered) {
	services := slices.DeleteFunc(slices.Clone(objects), func(rendered object.Rendered) bool {
		return rendered.Hook != nil || !rendered.ID().Is("", "Service")
	})
	if len(services) == 0 {
		return
	}
	addresses := api.OutputField{Name: "services", JSONPath: "{.spec.clusterIP}", Default: new(""), Description: "The cluster IP of each Service, by its name"}
	ports := api.OutputField{Name: "ports", JSONPath: "{.spec.ports[*].port}", Type: api.TypeArray, Default: new("[]"), Description: "The ports of each Service, by its name"}
	spec.Outputs = []api.Output{{
		Name: "services", FromAll: &api.OutputFromAll{APIVersion: "v1", Kind: "Service"}, KeyTemplate: "{.metadata.name}", Fields: []api.OutputField{addresses, ports},
	}}
	if len(services) <= maxServicesInColumn {
		spec.API.Columns = append(spec.API.Columns, api.Column{Name: servicesHeading, Output: addresses.Name})
	}
}
