package strict

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
)

const (
	// maxRuleBytes leaves room under the server's limit on one object for escapes, the selector and the status.
	maxRuleBytes = 450 << 10
	// marksPerRule keeps an expression under a size limit of its own.
	marksPerRule = 500
	// afterMarks stands between the marks of an update rule and its test.
	afterMarks = "]) || "
)

var (
	errTooLarge = errors.New("sync.ignoreFields is too large for the admission policy")
	errFull     = fmt.Errorf("the admission policy is full: the strict Templates that came first take its %d KiB of rules; "+
		"use the same sync.ignoreFields as one of those, or take one out of strict mode", maxRuleBytes>>10)
)

// Template is a strict Template.
type Template struct {
	// Mark is the value of api.LabelStrict on its objects.
	Mark    string
	Ignored ignore.Paths
}

// candidate is a Template with the test that its ignored paths give.
type candidate struct{ mark, test string }

// updateRules returns one validation for each distinct set of ignored paths.
func updateRules(templates []Template, current *admissionv1.ValidatingAdmissionPolicy) (rules []admissionv1.Validation, guarded []string, leftOut map[string]error) {
	leftOut = map[string]error{}
	var candidates []candidate
	// Most Templates share their paths with others.
	testByPaths := map[string]string{}
	for _, template := range templates {
		paths := fmt.Sprintf("%#v", template.Ignored)
		if _, known := testByPaths[paths]; !known {
			testByPaths[paths] = testOf(template.Ignored)
		}
		if test := testByPaths[paths]; test != "" {
			candidates = append(candidates, candidate{mark: template.Mark, test: test})
		} else {
			leftOut[template.Mark] = errTooLarge
		}
	}
	// Neither a new Template nor an edit of another may take the room of one that is guarded.
	inForce := testsIn(current)
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.rank(inForce), b.rank(inForce)) })

	marksByTest, size := map[string][]string{}, 0
	for _, c := range candidates {
		growth := len(c.mark) + len(`, ""`)
		if len(marksByTest[c.test])%marksPerRule == 0 {
			rule := updateRule([]string{c.mark}, c.test)
			growth = len(rule.Expression) + len(rule.MessageExpression)
		}
		if size+growth > maxRuleBytes {
			leftOut[c.mark] = errFull
			continue
		}
		marksByTest[c.test], size = append(marksByTest[c.test], c.mark), size+growth
	}
	for _, test := range slices.Sorted(maps.Keys(marksByTest)) {
		slices.Sort(marksByTest[test])
		for chunk := range slices.Chunk(marksByTest[test], marksPerRule) {
			rules, guarded = append(rules, updateRule(chunk, test)), append(guarded, chunk...)
		}
	}
	return rules, guarded, leftOut
}

// testOf returns "" for paths whose test would be too large.
func testOf(ignored ignore.Paths) string {
	if test, fits := ignore.UnchangedCEL(append(alwaysIgnored(), ignored...)); fits {
		return test
	}
	return ""
}

// rank is 0 for a Template that is guarded as it is, 1 for one whose ignored paths have changed since, and 2 for a new one.
func (c candidate) rank(inForce map[string]string) int {
	switch test, guarded := inForce[c.mark]; {
	case test == c.test:
		return 0
	case guarded:
		return 1
	}
	return 2
}

func beforeMarks() string {
	return "request.operation != 'UPDATE' || !(" + celMark("oldObject", "labels", api.LabelStrict) + " in ["
}

func updateRule(marks []string, test string) admissionv1.Validation {
	return refusal(beforeMarks()+`"`+strings.Join(marks, `", "`)+`"`+afterMarks+test, "only its ignoreFields may be changed")
}

// testsIn reads the update rules of a policy back, as the test for each mark.
func testsIn(policy *admissionv1.ValidatingAdmissionPolicy) map[string]string {
	tests := map[string]string{}
	if policy == nil {
		return tests
	}
	for _, validation := range policy.Spec.Validations {
		if rest, isUpdateRule := strings.CutPrefix(validation.Expression, beforeMarks()); isUpdateRule {
			marks, test, _ := strings.Cut(rest, afterMarks)
			for mark := range strings.SplitSeq(marks, ", ") {
				tests[strings.Trim(mark, `"`)] = test
			}
		}
	}
	return tests
}
