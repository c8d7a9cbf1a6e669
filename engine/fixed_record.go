package engine

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/resolve"
)

// maxFixedBytes is the most of one value that a record holds. Of a larger one it has only the digest.
const maxFixedBytes = 64 << 10

// Fixed is the record of an instance's immutable parameters. Unlike the status, it outlasts a deletion and any restore.
type Fixed struct {
	Salt   string                `json:"salt"`
	Values map[string]FixedValue `json:"values"`
	// Template is the one that the values were applied with.
	Template string `json:"template,omitempty"`
	// LeftBehind names an object of an earlier instance of the same name, if the record counts because of that.
	LeftBehind string `json:"-"`
}

// FixedValue is one immutable parameter.
type FixedValue struct {
	Digest string `json:"digest"`
	// JSON is the value, if a default has gone into it. It stands for as long as the instance's own part has the digest Given.
	JSON  string `json:"json,omitempty"`
	Given string `json:"given,omitempty"`
	// SoleMatch is that of the value in JSON.
	SoleMatch bool `json:"soleMatch,omitempty"`
	// Locked is set if no instance could set the parameter.
	Locked bool `json:"locked,omitempty"`
}

// HasImmutable reports whether an instance has values to fix.
func (t *Template) HasImmutable() bool {
	return slices.ContainsFunc(t.Spec.Parameters, func(definition api.ParameterDefinition) bool { return definition.Immutable })
}

// Fixed returns the record for these inputs.
func (in *Inputs) Fixed(salt string) Fixed {
	record := Fixed{Salt: salt, Values: map[string]FixedValue{}, Template: object.KeyOf(in.Template).String()}
	for i, value := range in.Values {
		definition := in.Template.Spec.Parameters[i]
		if !definition.Immutable {
			continue
		}
		fixed := FixedValue{Digest: record.digest(spellingsOf(definition, value.Bare())[0]), Locked: definition.DisableOverride}
		mayHoldDefault := len(value.Secrets) == 0 && (!value.Overridden || definition.Schema != nil)
		if data, err := jsonvalue.Encode(value.Data); mayHoldDefault && err == nil && len(data) <= maxFixedBytes {
			fixed.JSON, fixed.SoleMatch, fixed.Given = string(data), value.SoleMatch, record.givenDigest(definition, value)
		}
		record.Values[value.Name] = fixed
	}
	return record
}

func (f Fixed) digest(text string) string {
	sum := sha256.Sum256([]byte(f.Salt + text))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func (f Fixed) givenDigest(definition api.ParameterDefinition, value resolve.Value) string {
	if takesDefault(definition, value) {
		return ""
	}
	return f.digest(jsonvalue.Text(value.Given))
}

func (f Fixed) compare(template *Template, definition api.ParameterDefinition, value resolve.Value) comparison {
	fixed, found := resolve.Stored(f.Values, definition)
	switch {
	case !found:
		return comparison{result: notKnown}
	case slices.ContainsFunc(spellingsOf(definition, value.Bare()), func(text string) bool { return f.digest(text) == fixed.Digest }):
		return comparison{result: sameValue}
	case (fixed.Locked || definition.DisableOverride) && f.Template != object.KeyOf(template).String():
		// By its choice of Templates, an instance could otherwise set a locked parameter, or have one shown.
		return comparison{result: otherTemplate}
	case fixed.JSON != "" && fixed.Given == f.givenDigest(definition, value):
		data, _ := jsonvalue.Decode([]byte(fixed.JSON))
		return comparison{result: otherDefault, data: data, soleMatch: fixed.SoleMatch}
	}
	return comparison{result: otherValue}
}
