package grants

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/skim"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/render/helm"
)

// addTexts takes in the branches that no render has reached. The author's own all count. A chart's do not, since most are out of the Template's reach.
func (d *demand) addTexts() {
	for _, text := range d.Template.Texts {
		found := skim.Text(text.Source, choicesOf(d.Template.Spec.Parameters))
		for _, lookup := range found.Lookups {
			if d.addLookup(lookup); lookup.APIVersion == "" || lookup.Kind == "" {
				d.warnf("a lookup takes its kind from a value, so only the kinds that were seen in a render are granted")
			}
		}
		if text.Name == engine.GoTemplateName {
			for _, document := range found.Documents {
				d.addDocument(document)
			}
		}
	}
	if d.Chart != nil {
		d.skimChart()
	}
}

func choicesOf(definitions []api.ParameterDefinition) skim.Choices {
	choices := skim.Choices{}
	for _, definition := range definitions {
		if definition.DisableOverride && definition.Value != nil {
			// The server has stored it as JSON.
			value, _ := jsonvalue.Decode(definition.Value.Raw)
			choices[definition.Name] = []string{jsonvalue.Text(value)}
		} else if len(definition.Enum) > 0 {
			choices[definition.Name] = definition.Enum
		}
	}
	return choices
}

func (d *demand) addDocument(document skim.Document) {
	kinds := kindsOf(document)
	if len(kinds) == 0 && (document.Kind == nil || document.APIVersion == nil || slices.ContainsFunc(document.Kind, isList)) {
		d.warnf("an object takes its kind from a value, so only the kinds that were seen in a render are granted; add an instance for each other")
	}
	d.noteRoles(document)
	for _, kind := range kinds {
		d.add(kind, rbac.RenderVerbs)
		switch id := (object.ID{Group: kind.Group, Kind: kind.Kind}); {
		case isRole(id):
			d.addRoles(verbEscalate, []string{kind.Kind}, document.Name)
		case isBinding(id) && document.RoleKind == nil:
			d.addRoles(verbBind, roleKinds, document.RoleName)
		case isBinding(id):
			d.addRoles(verbBind, document.RoleKind, document.RoleName)
		}
	}
}

func (d *demand) addRoles(verb string, kinds []string, names skim.Field) {
	if names == nil {
		names = skim.Field{""}
	}
	for _, kind := range kinds {
		for _, name := range names {
			d.addRole(verb, kind, name)
		}
	}
}

// noteRoles finds the names of roles that are written out.
func (d *demand) noteRoles(document skim.Document) {
	for _, kind := range roleKinds {
		var names []string
		if slices.Contains(document.Kind, kind) {
			names = document.Name
		}
		if document.RoleKind == nil || slices.Contains(document.RoleKind, kind) {
			names = slices.Concat(names, document.RoleName)
		}
		for _, name := range names {
			d.literalRoles[object.Ref{Kind: kind, Name: name}] = name != ""
		}
	}
}

// kindsOf pairs the apiVersions and the kinds of a document's branches.
func kindsOf(document skim.Document) (kinds []schema.GroupVersionKind) {
	for i, apiVersion := range document.APIVersion {
		for j, name := range document.Kind {
			kind := schema.FromAPIVersionAndKind(apiVersion, name)
			inOtherBranch := len(document.APIVersion) == len(document.Kind) && i != j
			if isCustom(kind) && !inOtherBranch || admission.IsBuiltIn(kind) && !isList(name) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// isList holds only among Kubernetes' own kinds. A list is no resource: its items are applied.
func isList(kind string) bool { return strings.HasSuffix(kind, "List") }

func isCustom(kind schema.GroupVersionKind) bool {
	return object.ID{Group: kind.Group}.IsCustom()
}

// skimChart names the kinds that are left out, for whoever knows that an instance can reach one.
func (d *demand) skimChart() {
	// The renders have loaded it, and no schema is needed.
	contents, err := helm.ReadContents(d.Chart, func(string) ([]byte, error) { return []byte("{}"), nil })
	if err != nil {
		return
	}
	unreached := map[string]bool{}
	for _, part := range contents.Parts {
		for _, source := range part.Templates {
			for _, document := range skim.Text(string(source), nil).Documents {
				d.noteRoles(document)
				for _, kind := range document.Kind {
					unreached[kind] = true
				}
			}
		}
	}
	for _, rendered := range d.Objects {
		delete(unreached, rendered.Kind)
	}
	if len(unreached) > 0 {
		d.warnf("its chart also has these kinds, which no render gave and which are not granted: %s; "+
			"if one can be rendered, add an instance that does so, or pass --api-versions", strings.Join(sortedKeys(unreached), ", "))
	}
}
