package preview

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/redacttext"
	"github.com/templet-io/templet/resolve"
)

// Everyone who may read a Template reads its plan, and need not be allowed to read its instances.
// A message can hold an instance's value in any disguise, so a plan has only the parts that are known to be the author's.

const maxNamed = 5

// PublicNote is Note for the Template's status.
func (p *Preview) PublicNote() string {
	if p.Failure == nil {
		return ""
	}
	where := p.Failure.Where
	if where != "" {
		where += "; "
	}
	return fmt.Sprintf("%s: %s\"templet diff\" shows the whole message", object.KeyOf(p.After.Instance), where)
}

// placeInTemplate matches the start of a render's error: the line, and the expression as the author wrote it. A patch goes by its index.
var placeInTemplate = regexp.MustCompile(`^(?:\w+: )?(?:template: [\w./-]+:\d+(?::\d+)?(?:: executing "[^"]*" at <.*?>:)?|execution error at \([\w./-]+:\d+(?::\d+)?\)|helm\.patches\[\d+\])`)

func whereEvaluationFails(e *engine.Evaluation) string {
	if e.Failed(engine.CheckBlockers) {
		// These are the Template's own faults.
		return e.Err.Error()
	}
	problems, _ := errors.AsType[resolve.Problems](e.Err)
	var parameters []string
	for _, problem := range problems {
		if problem.Parameter != "" {
			parameters = append(parameters, fmt.Sprintf("parameter %q", problem.Parameter))
		}
	}
	if len(parameters) > 0 {
		return firstfew.Joined(parameters, maxNamed)
	}
	return strings.TrimSuffix(placeInTemplate.FindString(e.Err.Error()), ":")
}

// whereApplyFails gives the kind, and the fields that the server names.
func (p *Preview) whereApplyFails(change plan.Action) string {
	where := []string{change.Object.Ref.Kind}
	if refusal, answered := errors.AsType[*apierrors.StatusError](change.Failure.Err); answered && refusal.ErrStatus.Details != nil {
		for _, cause := range refusal.ErrStatus.Details.Causes {
			// A key in brackets may be the instance's.
			if field, _, _ := strings.Cut(cause.Field, "["); field != "" && p.publicKey(field) == field {
				where = append(where, field)
			}
		}
	}
	return firstfew.Joined(where, maxNamed)
}

// publicKey returns a key for the path of a changed field. One that the template spells out is the author's, whatever it equals.
func (p *Preview) publicKey(key string) string {
	for _, e := range []*engine.Evaluation{p.Before, p.After} {
		if e != nil && e.Template != nil && spellsKey(e.Template.Spec.GoTemplate, key) {
			return key
		}
	}
	if p.ownValues == nil {
		p.ownValues = ownValuesOf(p.Before, p.After)
	}
	return p.ownValues.Text(p.redact(key))
}

func spellsKey(source, key string) bool {
	if strings.HasPrefix(source, key+":") {
		return true
	}
	for _, before := range []string{"\n", " ", "{", ","} {
		if strings.Contains(source, before+key+":") || strings.Contains(source, before+`"`+key+`":`) {
			return true
		}
	}
	return false
}

// ownValuesOf indexes what the instance gives a render. The keys of an object parameter are its own too.
func ownValuesOf(evaluations ...*engine.Evaluation) *redacttext.Index {
	var values redacttext.Redactor
	for _, e := range evaluations {
		if e == nil || e.Inputs == nil {
			continue
		}
		for _, value := range e.Inputs.Values {
			if value.Overridden {
				jsonvalue.Walk(value.Data, func(scalar any, _ bool) { values.Add(scalar, fmt.Sprintf("[redacted: parameter %s]", value.Name)) })
			}
		}
		addMetadata := func(isRead bool, entries map[string]string) {
			for _, text := range entries {
				if isRead {
					values.Add(text, "[redacted]")
				}
			}
		}
		addMetadata(e.Template.Usage.Labels, e.Instance.Labels)
		addMetadata(e.Template.Usage.Annotations, e.Instance.Annotations)
	}
	return values.Index()
}
