package engine

import (
	"context"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/resolve"
)

// Digests in status are salted with the UIDs of the Secrets that went into them. A Secret that is made again
// has another, which must not run a finished Job or hook again. So the record keeps the UIDs that were used.

// Salting is what one set of inputs was salted with.
type Salting struct {
	Inputs string `json:"inputs"`
	// Sources has the UIDs by parameter, and Jobs those in the versions of Jobs.
	Sources map[string][]string `json:"sources,omitempty"`
	Jobs    []string            `json:"jobs,omitempty"`
}

// keepSalts gives the inputs their applied digest, if only the UIDs of their sources have changed.
func (p *Past) keepSalts(ctx context.Context, in *Inputs) error {
	current := in.sourceSalts()
	recorded := p.Records != nil && p.Status.Recording != nil && p.Status.Recording.InController
	if in.Digest == p.Status.InputsDigest || len(current) == 0 || !recorded {
		return nil
	}
	record, _, err := p.Records.Read(ctx, false)
	if err != nil {
		return resolve.Problems{{Reason: api.ReasonParameterResolutionFailed, Message: err.Error(), Transient: true}}
	}
	for _, applied := range record.Saltings {
		if applied.Inputs != p.Status.InputsDigest {
			continue
		}
		if in.salt(applied.Sources); in.Digest != applied.Inputs {
			in.salt(current)
		}
	}
	return nil
}

func (in *Inputs) sourceSalts() map[string][]string {
	salts := map[string][]string{}
	for _, value := range in.Values {
		if (value.Overridden || value.FromPlatform) && len(value.Secrets) > 0 {
			salts[value.Name] = value.Secrets
		}
	}
	return salts
}

func (in *Inputs) salt(sources map[string][]string) {
	for i, value := range in.Values {
		if uids := sources[value.Name]; len(uids) > 0 && len(value.Secrets) > 0 {
			in.Values[i].Secrets = uids
		}
	}
	in.Digest = in.digest()
}

// saltings returns that of the render, and the one before it, which the status may still go by.
func (e *Evaluation) saltings() []Salting {
	runsOnce := func(rendered object.Rendered) bool { return rendered.IsJob() || rendered.Hook != nil }
	// There may be a Job below a pause, and each object of a frozen instance has a version as a Job does.
	_, paused := AwaitedValue(e.Read)
	if hasVersions := paused || e.Template.IsOff() || slices.ContainsFunc(e.Objects, runsOnce); e.Past == nil || !hasVersions {
		return nil
	}
	distinct, _ := object.Distinct(e.Objects, "")
	current := Salting{Inputs: e.Inputs.Digest, Sources: e.Inputs.sourceSalts(), Jobs: e.Inputs.Salts(distinct)}
	earlier := slices.DeleteFunc(slices.Clone(e.Past.saltings), func(one Salting) bool { return one.Inputs == current.Inputs })
	if len(earlier) == 0 && len(current.Sources) == 0 && !e.Inputs.LookedUpSecret() {
		return nil
	}
	applied := max(slices.IndexFunc(earlier, func(one Salting) bool { return one.Inputs == e.Past.Status.InputsDigest }), 0)
	return append([]Salting{current}, earlier[applied:min(applied+1, len(earlier))]...)
}

// formerSalts are those that the version of a finished Job may have been made with.
func (p *Past) formerSalts() (salts [][]string) {
	for _, one := range p.saltings {
		salts = append(salts, one.Jobs)
	}
	return salts
}
