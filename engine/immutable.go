package engine

import (
	"fmt"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/resolve"
)

// comparison is what a value is to the one that its parameter is fixed at.
type comparison struct {
	result comparisonResult
	// With otherDefault, data is the value to go on with, and version that of the Template that had it as its default.
	data      any
	soleMatch bool
	version   string
}

type comparisonResult int

const (
	// notKnown lets the value pass, and it is fixed when it is applied.
	notKnown comparisonResult = iota
	sameValue
	otherValue
	otherDefault
	otherTemplate
	// The rest are known to be doubtful, and only a record can settle them.
	lostDefault
	otherSource
	unappliedEdit
)

var fixedRemedies = map[comparisonResult]string{
	otherValue:    "has another value than it was applied with: give it that value again, or create a new instance",
	otherTemplate: "was fixed at another value under another Template, and one of the two locks it: go back to that Template, or create a new instance",
	lostDefault:   "the earlier default that it is fixed at is lost: restore the instance's record, or set the parameter to that value",
	otherSource:   "its new source cannot be compared with the one that was applied: go back to that one until an apply has fixed the value",
	unappliedEdit: "the instance has an edit that may have changed it: undo the edit until templet has seen the spec as it was applied",
}

// fixing implements resolve.FixedValues. It asks the status first, so that an instance which keeps its values costs no request.
type fixing struct {
	template  *Template
	instance  *api.TemplateInstance
	generated Generated
	// record is nil for a caller that cannot read it.
	record func() (Fixed, error)
	// kept becomes AppliedValues.Kept.
	kept map[string]string
}

func (f fixing) Keep(definition api.ParameterDefinition, value resolve.Value) (resolve.Value, *resolve.Problem) {
	if stored, _ := f.generated.Value(definition); stored == "" && !value.Overridden && definition.Generate != nil {
		// It is a stand-in.
		return value, nil
	}
	status := &f.instance.Status
	installed, applied := IsInstalled(status), AppliedValuesIn(status)
	var found comparison
	if installed {
		found = f.compare(applied, definition, value)
	}
	var record Fixed
	isSettled, mayHaveRecord := found.result == sameValue || found.result == otherDefault, !installed || applied.Version == "" || applied.Recorded != ""
	switch {
	case isSettled || !mayHaveRecord:
	case f.record != nil:
		var err error
		if record, err = f.record(); err != nil {
			return value, &resolve.Problem{
				Parameter: definition.Name, Reason: api.ReasonParameterResolutionFailed, Transient: true,
				Message: fmt.Sprintf("parameter %q is immutable, and what it is fixed at cannot be read: %v", definition.Name, err),
			}
		}
		if recorded := record.compare(f.template, definition, value); recorded.result != notKnown {
			found = recorded
		}
	case found.result == lostDefault || found.result == otherSource:
		// The controller may know better.
		found.result = notKnown
	}
	return f.act(found, definition, value, record.LeftBehind)
}

func (f fixing) act(found comparison, definition api.ParameterDefinition, value resolve.Value, leftBehind string) (resolve.Value, *resolve.Problem) {
	remedy, refused := fixedRemedies[found.result]
	switch {
	case found.result == otherDefault:
		if !value.Overridden {
			f.kept[definition.Name] = found.version
		}
		value.Data, value.SoleMatch = found.data, found.soleMatch
		return value, nil
	case !refused:
		return value, nil
	case leftBehind != "":
		remedy = fmt.Sprintf("had another value in an earlier instance of this name, which has left %s: "+
			"give it that value, choose another name, or delete all that the earlier one has left", leftBehind)
	case value.FromPlatform && len(value.Secrets) > 0:
		remedy = "the Template's Secret no longer has the value that was applied: the platform must restore that, or drop immutable"
	case !value.Overridden && definition.Generate != nil:
		remedy = fmt.Sprintf("its generated value is not the one that was applied: restore that in %s, or set the parameter to it", GeneratedSecret(f.instance))
	}
	return value, &resolve.Problem{
		Parameter: definition.Name, Reason: api.ReasonInvalidParameter, Message: fmt.Sprintf("parameter %q is immutable, and %s", definition.Name, remedy),
		// No watch tells that those objects have gone.
		Transient: leftBehind != "",
	}
}

// compare goes by the status of an instance that has been applied.
func (f fixing) compare(applied AppliedValues, definition api.ParameterDefinition, value resolve.Value) comparison {
	if given, wasGiven := resolve.Stored(applied.Given, definition); wasGiven {
		return comparison{result: f.compareGiven(given, definition, value)}
	}
	if applied.Version == "" {
		spec := AppliedSpecIn(&f.instance.Status)
		if value.Overridden && spec.Instance != "" && !f.template.hasSpec(f.instance, spec.Instance) {
			return comparison{result: unappliedEdit}
		}
		return comparison{result: notKnown}
	}
	version, wasKept := resolve.Stored(applied.Kept, definition)
	if !wasKept {
		version = applied.Version
	}
	data, known := f.template.defaultIn(version, definition)
	switch {
	case !known && wasKept && takesDefault(definition, value):
		return comparison{result: lostDefault}
	case !known, definition.Required && spellingsOf(definition, data)[0] == "":
		// A parameter that had no value, and now needs one, could otherwise never get it.
		return comparison{result: notKnown}
	case spellingsOf(definition, data)[0] == spellingsOf(definition, value.Bare())[0]:
		return comparison{result: sameValue}
	case takesDefault(definition, value):
		return comparison{result: otherDefault, data: data, version: version}
	}
	return comparison{result: otherValue}
}

func (f fixing) compareGiven(given fingerprint, definition api.ParameterDefinition, value resolve.Value) comparisonResult {
	digest, salt, source := given.parts()
	matches := func(text string) bool { return digest == ShortDigest(text) }
	switch {
	case salt == "":
	case salt == ShortDigest(value.Secrets):
		matches = func(text string) bool { return digest == ShortDigest(text, value.Secrets) }
	case source == sourceDigest(resolve.OverrideOf(definition, f.instance)):
		// The Secret has been made again, as by a restore.
		return notKnown
	default:
		return otherSource
	}
	if slices.ContainsFunc(spellingsOf(definition, value.Bare()), matches) {
		return sameValue
	}
	if value.FromPlatform && len(value.Secrets) == 0 {
		// The instance goes on with the value that its record has, as with any default that has changed.
		return lostDefault
	}
	return otherValue
}
