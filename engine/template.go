// Package engine joins the stages into the one path from a Template and an
// instance to objects, which the controller and the command line share.
package engine

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/health"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/outputs"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

// Template is a Template with everything parsed that can be without an instance.
// It is immutable.
type Template struct {
	*api.Template
	Outputs *outputs.Plan
	// Texts has the valuesTemplate of a chart, and then the gotemplate. Usage is that of them all, without their References.
	Texts []Text
	Usage render.Usage
	// Ignored holds the valid entries of ignoreFields.
	Ignored ignore.Paths
	Health  health.Rules
	// Blockers are the faults that no render would meet, and that applying must not go on with:
	// it could undo what an ignored path protects, or prune by a wrong check.
	Blockers []Fault
	// SourceDigest changes with anything in the spec that decides a render.
	SourceDigest string
	// Revision is the digest of what a rollout governs.
	Revision string
	// Archive is the digest of the chart, if its version has been pushed again since the first pull.
	Archive string
	// Groups are those of the rollout.
	Groups []Group
	// Faults lists every mistake in the spec, ParameterFaults included.
	Faults          []Fault
	ParameterFaults resolve.Problems

	defaults    []resolve.Value
	allDefaults bool
	bypassChart []string
}

// Group selects some instances of a rollout. A selector that is not set is nil.
type Group struct {
	Name                  string
	Namespaces, Instances labels.Selector
	// Invalid is set when a selector cannot be read. No rollout may go on then, since its canaries would go last.
	Invalid bool
}

// Fault is a mistake at a place in a Template.
type Fault struct {
	Path    *field.Path
	Message string
}

// Compile parses and checks a Template. It never fails: see Faults.
func Compile(template *api.Template) *Template { return compileWith(template, laterArchive(template)) }

func compileWith(template *api.Template, archive string) *Template {
	t := &Template{Template: template, Archive: archive, Outputs: outputs.Compile(template.Spec.Outputs)}
	spec := field.NewPath("spec")
	t.checkParameters(spec.Child("parameters"))
	t.checkTexts(spec)
	t.checkIgnored(spec.Child("sync", "ignoreFields"))
	t.checkHealth()
	t.checkGroups(spec.Child("rollout", "groups"))
	t.Revision = RevisionOf(t).digest()
	sum := sha256.Sum256([]byte(jsonvalue.Text([]any{template.Spec.GoTemplate, withoutSkip(template.Spec.Helm), template.Spec.Parameters}) + archive))
	t.SourceDigest = base64.RawURLEncoding.EncodeToString(sum[:4])
	for _, fault := range t.Outputs.Faults() {
		t.fault(spec.Child("outputs").Index(fault.Index), fault.Message)
	}
	if targets := template.Spec.TargetNamespaces; targets != nil {
		if _, err := metav1.LabelSelectorAsSelector(targets.Selector); err != nil {
			t.fault(spec.Child("targetNamespaces", "selector"), "targetNamespaces.selector: "+err.Error())
		}
	}
	return t
}

// withoutSkip gives the form that digests and stored revisions have had since before the field hooks existed.
func withoutSkip(helm *api.Helm) *api.Helm {
	if helm == nil || helm.Hooks != api.HooksSkip {
		return helm
	}
	plain := *helm
	plain.Hooks = ""
	return &plain
}

// IsHelm3 reports whether the Template is a chart that Helm 3 renders.
func (t *Template) IsHelm3() bool { return t.Spec.Helm != nil && t.Spec.Helm.Version != "v4" }

// RunsHooks reports whether the Template is a chart whose hooks run. The API server fills in the default, and a stored revision leaves out Skip.
func (t *Template) RunsHooks() bool { return t.Spec.Helm != nil && t.Spec.Helm.Hooks == api.HooksRun }

func (t *Template) fault(path *field.Path, message string) {
	t.Faults = append(t.Faults, Fault{Path: path, Message: message})
}

func (t *Template) block(path *field.Path, message string) {
	t.fault(path, message)
	t.Blockers = append(t.Blockers, Fault{Path: path, Message: message})
}

func (t *Template) checkGroups(path *field.Path) {
	if t.Spec.Rollout == nil {
		return
	}
	for i, definition := range t.Spec.Rollout.Groups {
		group := Group{Name: definition.Name}
		parse := func(name string, selector *metav1.LabelSelector) labels.Selector {
			if selector == nil {
				return nil
			}
			parsed, err := metav1.LabelSelectorAsSelector(selector)
			if err != nil {
				group.Invalid = true
				t.fault(path.Index(i).Child(name), fmt.Sprintf("rollout group %q: %s: %v", definition.Name, name, err))
			}
			return parsed
		}
		group.Namespaces, group.Instances = parse("namespaceSelector", definition.NamespaceSelector), parse("selector", definition.Selector)
		t.Groups = append(t.Groups, group)
	}
}

func (t *Template) checkHealth() {
	var faults []health.Fault
	t.Health, faults = health.Compile(t.Spec.Health)
	for _, fault := range faults {
		t.block(fault.Path, fault.Message)
	}
}

// WaitsForHealth reports whether Ready and pruning do.
func (t *Template) WaitsForHealth() bool { return t.Spec.Health != nil && t.Spec.Health.Wait }

func (t *Template) checkParameters(path *field.Path) {
	t.defaults, t.allDefaults, t.ParameterFaults = resolve.Defaults(t.Spec.Parameters)
	t.ParameterFaults = append(t.ParameterFaults, t.platform(nil, nil).Check(t.Spec.Parameters)...)
	for i, definition := range t.Spec.Parameters {
		for _, problem := range t.ParameterFaults {
			if problem.Parameter == definition.Name {
				t.fault(path.Index(i), problem.Message)
			}
		}
	}
}

func (t *Template) checkIgnored(path *field.Path) {
	for i, text := range t.Spec.Sync.IgnoreFields {
		parsed, err := ignore.Parse(text)
		if err != nil {
			err = fmt.Errorf("ignoreFields path %q: %w", text, err)
			t.block(path.Index(i), err.Error())
		}
		t.Ignored = append(t.Ignored, parsed...)
	}
}
