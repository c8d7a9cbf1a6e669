package engine

import (
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/resolve"
)

// AppliedValues is status.appliedValues. It covers every parameter, since any may become immutable later.
//
// Consumers read it, so it has nothing of a default, which may be a credential. It only names the
// version of the Template, whose own status keeps the defaults of the versions that are in use.
type AppliedValues struct {
	// Version is the SourceDigest of the Template that gave the defaults.
	Version string `json:"version"`
	// Given has each parameter that took no default from the Template's text.
	Given map[string]fingerprint `json:"given,omitempty"`
	// Kept has the version for each parameter that goes on with an earlier default. It is "" if only the record has that.
	Kept map[string]string `json:"kept,omitempty"`
	// Recorded is set once the immutable parameters are in the instance's record, and changes when that must.
	Recorded string `json:"recorded,omitempty"`
}

// AppliedValuesIn reads status.appliedValues.
func AppliedValuesIn(status *api.InstanceStatus) (applied AppliedValues) {
	// An older version has stored nothing.
	_ = json.Unmarshal([]byte(status.AppliedValues), &applied)
	return applied
}

func (a AppliedValues) String() string { return jsonvalue.Text(a) }

// fingerprint tells a value from another. For one from a Secret it is DIGEST.SALT.SOURCE, and else the digest alone.
// The digest is salted with the Secret's UID, and the other two parts tell whether it can be compared.
type fingerprint string

func fingerprintOf(definition api.ParameterDefinition, value resolve.Value, instance *api.TemplateInstance) fingerprint {
	text := spellingsOf(definition, value.Bare())[0]
	if len(value.Secrets) == 0 {
		return fingerprint(ShortDigest(text))
	}
	return salted(ShortDigest(text, value.Secrets), ShortDigest(value.Secrets), resolve.OverrideOf(definition, instance))
}

func salted(digest, salt string, override *api.Parameter) fingerprint {
	return fingerprint(digest + "." + salt + "." + sourceDigest(override))
}

func sourceDigest(override *api.Parameter) string {
	if override == nil {
		return "generated"
	}
	return ShortDigest(override.ValueFrom)
}

func (f fingerprint) parts() (digest, salt, source string) {
	digest, rest, _ := strings.Cut(string(f), ".")
	salt, source, _ = strings.Cut(rest, ".")
	return digest, salt, source
}

// decimal leaves out a number with a leading zero, which a template takes for octal.
var decimal = regexp.MustCompile(`^[-+]?(0|[1-9]\d*)(\.\d*)?([eE][-+]?\d{1,3})?$`)

// spellingsOf returns the texts that stand for a value. The first is the same however a number or a bool was written.
// The last is as it was written, which is what counted before the parameter had its type.
func spellingsOf(definition api.ParameterDefinition, data any) []string {
	if data == nil {
		return []string{""}
	}
	text := jsonvalue.Text(data)
	if truth, err := strconv.ParseBool(text); err == nil && definition.Type == api.TypeBool {
		return []string{strconv.FormatBool(truth), text}
	}
	if definition.Type == api.TypeNumber && decimal.MatchString(text) {
		if number, ok := new(big.Rat).SetString(text); ok {
			digits, _ := number.FloatPrec()
			return []string{number.FloatString(digits), text}
		}
	}
	return []string{text}
}

func takesDefault(definition api.ParameterDefinition, value resolve.Value) bool {
	return !value.Overridden && definition.Generate == nil
}

// appliedValues takes the values in the order of their definitions.
func (t *Template) appliedValues(instance *api.TemplateInstance, values []resolve.Value, kept map[string]string) AppliedValues {
	applied := AppliedValues{Version: t.SourceDigest, Given: map[string]fingerprint{}, Kept: kept}
	for i, value := range values {
		// No version of the Template tells what its source has given.
		_, isKept := kept[value.Name]
		if definition := t.Spec.Parameters[i]; !takesDefault(definition, value) || value.FromPlatform && !isKept {
			applied.Given[value.Name] = fingerprintOf(definition, value, instance)
		}
	}
	return applied
}

// NoteAppliedValues fills in what an older version has left out, as far as an unchanged spec tells it.
// A frozen instance would otherwise have nothing to compare its next edit with.
func (t *Template) NoteAppliedValues(instance *api.TemplateInstance, status *api.InstanceStatus) {
	spec := AppliedSpecIn(status)
	if status.AppliedValues != "" || !t.hasSpec(instance, spec.Instance) {
		return
	}
	applied := AppliedValues{Version: spec.Template, Given: map[string]fingerprint{}}
	for _, definition := range t.Spec.Parameters {
		switch override := resolve.OverrideOf(definition, instance); {
		case override == nil:
		case override.ValueFrom != nil:
			applied.Given[definition.Name] = salted("", "unknown", override)
		default:
			if result, err := resolve.Parameters(requestFor(instance, definition, *override)); err == nil {
				applied.Given[definition.Name] = fingerprintOf(definition, result.Values[0], instance)
			}
		}
	}
	status.AppliedValues = applied.String()
}

// maxDefaultsBytes bounds the defaults of one version in a Template's status, and maxDefaultsKept the sets of them.
const maxDefaultsBytes, maxDefaultsKept = 16 << 10, 16

// defaultIn returns a parameter's default in a version of the Template, if that is known.
func (t *Template) defaultIn(version string, definition api.ParameterDefinition) (data any, known bool) {
	if version == t.SourceDigest {
		return resolve.Stored(t.defaultsByName(), definition)
	}
	for _, defaults := range t.Status.Defaults {
		if slices.Contains(defaults.Versions, version) {
			return resolve.Stored(defaultsOf(defaults), definition)
		}
	}
	return nil, false
}

func defaultsOf(stored api.AppliedDefaults) map[string]any {
	decoded, _ := jsonvalue.Decode([]byte(stored.Values))
	byName, _ := decoded.(map[string]any)
	return byName
}

func (t *Template) defaultsByName() map[string]any {
	byName := map[string]any{}
	for i, value := range t.defaults {
		if definition := t.Spec.Parameters[i]; definition.Generate == nil && definition.ValueFrom == nil && !definition.Required {
			byName[value.Name] = value.Data
		}
	}
	return byName
}

// Succeeding gives a Template from a file, which has no status, the earlier defaults that the stored one keeps.
func (t *Template) Succeeding(stored *Template) *Template {
	if len(t.Status.Defaults) > 0 || len(stored.Status.Defaults) == 0 {
		return t
	}
	next := *t
	next.Template = new(*t.Template)
	next.Status.Defaults = stored.Status.Defaults
	return &next
}

// DefaultsInUse returns status.defaults: those of the Template, and the earlier ones that an instance has or may still get.
// An edit overwrites a default, so it is noted before any parameter is immutable.
func (t *Template) DefaultsInUse(instances []*api.TemplateInstance) (inUse []api.AppliedDefaults) {
	all := api.Clone(t.Status.Defaults)
	isCurrent := func(defaults api.AppliedDefaults) bool { return slices.Contains(defaults.Versions, t.SourceDigest) }
	if !slices.ContainsFunc(all, isCurrent) {
		all = t.withOwnDefaults(all)
	}
	if hasEarlier := len(all) > 1 || len(all) == 1 && !slices.Equal(all[0].Versions, []string{t.SourceDigest}); !hasEarlier {
		return all
	}
	used, rollsOut := versionsOf(instances), t.StableRevision() != t.Revision
	for _, defaults := range all {
		defaults.Versions = slices.DeleteFunc(defaults.Versions, func(version string) bool {
			return version != t.SourceDigest && !used[version] && !rollsOut
		})
		if len(defaults.Versions) > 0 && (len(inUse) < maxDefaultsKept || isCurrent(defaults)) {
			inUse = append(inUse, defaults)
		}
	}
	return inUse
}

func (t *Template) withOwnDefaults(all []api.AppliedDefaults) []api.AppliedDefaults {
	byName, room := t.defaultsByName(), maxDefaultsBytes
	for _, value := range t.defaults {
		if size := len(value.Name) + len(jsonvalue.Text(byName[value.Name])); size <= room {
			room -= size
		} else {
			delete(byName, value.Name)
		}
	}
	if len(byName) == 0 || len(t.ParameterFaults) > 0 {
		return all
	}
	own := api.AppliedDefaults{Values: jsonvalue.Text(byName)}
	if at := slices.IndexFunc(all, func(other api.AppliedDefaults) bool { return other.Values == own.Values }); at >= 0 {
		own.Versions = all[at].Versions
		all = slices.Delete(all, at, at+1)
	}
	own.Versions = append(own.Versions, t.SourceDigest)
	return slices.Insert(all, 0, own)
}

func versionsOf(instances []*api.TemplateInstance) map[string]bool {
	used := map[string]bool{}
	for _, instance := range instances {
		applied := AppliedValuesIn(&instance.Status)
		used[applied.Version], used[AppliedSpecIn(&instance.Status).Template] = true, true
		for _, version := range applied.Kept {
			used[version] = true
		}
	}
	return used
}
