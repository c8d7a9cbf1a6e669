// Package random makes a render a function of its inputs and a log. It replaces the template functions
// that are not deterministic, and gives each call the value that the log has for the field where it lands.
//
// A first render with stand-ins shows which calls there are, and a second where their values go. The
// last one has the values of the log, or else those of the live objects, or else new ones.
package random

import (
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/templet-io/templet/internal/object"
)

// Input is what is known of a render's values.
type Input struct {
	// Log has passing values only if they were drawn for the same inputs.
	Log Log
	// Namespace is the instance's.
	Namespace string
	// Now is the time, unless the log has one. Certificates age by it in any case.
	Now time.Time
	// RecoverPassing has passing values taken from live objects too.
	RecoverPassing bool
	// Holders answers Output.Wanted.
	Holders  map[object.Ref][]Holder
	Rotation Rotation
	// Seed, if it is set, decides every new value, and fixes the time. It is for tests of a Template, never for objects that are applied.
	Seed string
}

// Output is what a render has made of its values.
type Output struct {
	Log Log
	// Wanted are the objects that could tell values, and that Input.Holders has no answer for.
	// They were taken to be absent. If any is there, render again.
	Wanted []Wanted
	// Drawn has the index of each object in which a lasting value lands that is new, and follows none of the log.
	Drawn []int
	// Irreplaceable has the index of each object in which a lasting value lands, other than a certificate and its key.
	Irreplaceable []int
	// InSecrets has the ID of each entry whose value lands in a Secret's data.
	InSecrets []string
	// Rotated is set when the Rotation has found its value.
	Rotated bool
	// Hidden are the values that no message may show. They are also given beside a failure.
	Hidden []string
}

// Texts adds to Hidden the passing values that are long enough to be recognised.
func (o Output) Texts() []string {
	texts := slices.Clone(o.Hidden)
	for _, entry := range o.Log {
		if !entry.Lasts() && functions[entry.Function].family == familyText && len(entry.Text) >= minLiteral {
			texts = append(texts, entry.Text)
		}
	}
	return texts
}

// replay is one use of a log.
type replay struct {
	Input
	render Render
	*survey
	// last is the render with the real values.
	last *run
	// draws has one for each call of the survey.
	draws map[callID]*draw
	// leftOver are the log's entries, less the places that a call has now.
	leftOver Log
	wanted   map[object.Ref]Wanted
	holders  map[object.Ref][]holder
}

// draw is what is known of one call's value.
type draw struct {
	// entry is the call's in the new log. It has no value until the call has one.
	entry  Entry
	source source
	// logged is the entry that the old log had for the call, if any, and paired the landings that led to it.
	logged *Entry
	paired []landing
	// rotated is set when no live object may bring the old value back.
	rotated bool
	// sighted is set when a live object has something where the value lands as it is.
	sighted bool
	// onlySignerDiffers is set when a live certificate was right, but for a CA that is nowhere to be found.
	onlySignerDiffers bool
}

// source is where a value has come from.
type source int

const (
	nowhere source = iota
	fromLog
	fromHolder
	// drawnAnew values had no forerunner, and madeAgain ones had one that no longer fits.
	drawnAnew
	madeAgain
)

// maxSurveys bounds how often the real values may lead to calls that the stand-ins did not.
const maxSurveys = 4

// Replay renders with the values that last, and records those that are new. Its last call of render is the one that counts.
func Replay(in Input, render Render) ([]object.Rendered, Output, error) {
	if in.Seed != "" {
		render = onAnyMachine(render)
	}
	base, err := executeWithStandIns(render, setting{now: in.time(), standIn: in.standIns()})
	for surveys := 1; err == nil; surveys++ {
		r := &replay{Input: in, render: render, draws: map[callID]*draw{}, wanted: map[object.Ref]Wanted{}, holders: map[object.Ref][]holder{}}
		if r.survey, err = newSurvey(render, base); err != nil {
			break
		}
		r.matchLog()
		var rotated bool
		if rotated, err = r.rotate(); err != nil {
			break
		}
		r.recoverValues()
		if base, err = r.renderWithValues(); err != nil {
			return nil, Output{Hidden: r.hidden()}, err
		}
		// A template may go on only with a real value, as when it looks up an object that has a random name.
		if surveys < maxSurveys && slices.ContainsFunc(base.order, func(id callID) bool { return r.draws[id] == nil }) {
			continue
		}
		r.last = base
		if err := r.learnSubstitutions(base); err != nil {
			return nil, Output{Hidden: r.hidden()}, err
		}
		objects := r.substitute(base)
		return objects, Output{
			Log: r.newLog(), Wanted: r.unanswered(), Drawn: r.drawnIn(), Irreplaceable: r.irreplaceableIn(), InSecrets: r.inSecrets(),
			Rotated: rotated, Hidden: r.hidden(),
		}, nil
	}
	return nil, Output{}, err
}

// time has no monotonic reading, which a printed time would show and a log cannot keep.
func (in Input) time() time.Time {
	if in.Seed != "" {
		return seededTime
	}
	for _, entry := range in.Log {
		if logged, err := time.Parse(time.RFC3339Nano, entry.Text); err == nil && entry.Function == functionNow && entry.Home != Local {
			return logged.Local()
		}
	}
	return in.Now.Round(0).Local()
}

var errKeyLost = errors.New("the key of the signing certificate is lost")

// renderWithValues renders once, and again for each CA that must sign although only its certificate was found.
func (r *replay) renderWithValues() (*run, error) {
	if len(r.order) == 0 {
		return r.run, nil
	}
	var seeds map[callID]string
	if r.Seed != "" {
		seeds = r.seeds()
	}
	for {
		keyLost := false
		last, err := execute(r.render, r.setting, func(id callID, c call) (Value, error) {
			if seed, isSeeded := seeds[id]; isSeeded {
				return r.seededValueFor(r.draws[id], c, seed)
			}
			value, err := r.valueFor(id, c)
			keyLost = keyLost || errors.Is(err, errKeyLost)
			return value, err
		})
		if clock := r.draws[clockID]; clock != nil && clock.source == nowhere {
			clock.settle(r.results[clockID].value, drawnAnew)
		}
		if !keyLost {
			return last, err
		}
	}
}

func (r *replay) valueFor(id callID, c call) (value Value, err error) {
	d := r.draws[id]
	if d == nil {
		return r.standIn(c)
	}
	// What was made in an earlier try is checked too, since its CA may have been replaced since.
	if d.source != nowhere && r.withoutLostKey(c, d).fits(d.entry.Value, r.Now) {
		return d.entry.Value, nil
	}
	if signer := r.signerWithoutKey(c); signer != nil {
		signer.source = nowhere
		return Value{}, errKeyLost
	}
	if found := parseCertificate(d.entry.Text); found != nil && d.source == fromHolder && c.function().family == familyCertificate {
		d.onlySignerDiffers = requestOf(c).describes(found)
	}
	if standIn := r.results[id]; c.function().standIn == nil && reflect.DeepEqual(standIn.call, c) {
		value = standIn.value
	} else if value, err = c.draw(); err != nil {
		return Value{}, err
	}
	if d.source == nowhere || d.source == drawnAnew {
		d.settle(value, drawnAnew)
	} else {
		d.settle(value, madeAgain)
	}
	return value, nil
}

// withoutLostKey lets a certificate stay whose key was drawn too, and is in no object.
func (r *replay) withoutLostKey(c call, d *draw) call {
	if !d.entry.KeyLost || !c.function().isCertificate() {
		return c
	}
	for _, other := range r.draws {
		if key := requestOf(c).key; key != "" && other.entry.Text == key {
			return call{name: c.name, args: c.args[:len(c.args)-1]}
		}
	}
	return c
}

func (r *replay) signerWithoutKey(c call) *draw {
	if c.function().family != familyCertificate {
		return nil
	}
	signer := requestOf(c).signer
	for _, d := range r.draws {
		if d.source != nowhere && d.entry.KeyLost && d.entry.Text == signer.Text {
			return d
		}
	}
	return nil
}

// settle gives the call a value. What belonged to another goes with that.
func (d *draw) settle(value Value, from source) {
	if d.source != nowhere && d.entry.Value == value {
		return
	}
	d.entry.Value, d.entry.ID, d.entry.Substitutions, d.source = value, "", nil, from
	if d.entry.Lasts() {
		d.entry.ID = newID()
	}
}

func (r *replay) drawnIn() []int {
	return r.objectsOf(func(id callID, d *draw) bool {
		isNew := d.source == drawnAnew || d.source == madeAgain && d.logged == nil
		return isNew && !d.rotated && !r.isShownAsBefore(id)
	})
}

func (r *replay) irreplaceableIn() []int {
	keysOfCertificates := map[string]bool{}
	for _, made := range r.last.results {
		if made.function().isCertificate() {
			keysOfCertificates[requestOf(made.call).key] = true
		}
	}
	return r.objectsOf(func(id callID, d *draw) bool {
		made := r.results[id].function()
		isItsKey := made.family == familyKey && keysOfCertificates[d.entry.Text]
		return id != clockID && !made.isCertificate() && !isItsKey
	})
}

// objectsOf returns the index of each object in which the value of a matching call lands, and lasts.
func (r *replay) objectsOf(matches func(callID, *draw) bool) (objects []int) {
	for id, d := range r.draws {
		if !matches(id, d) {
			continue
		}
		for _, l := range r.lasting(id) {
			if l.field.object < len(r.last.objects) {
				objects = append(objects, l.field.object)
			}
		}
	}
	slices.Sort(objects)
	return slices.Compact(objects)
}

// isShownAsBefore reports whether substitutions hide that a value is new.
func (r *replay) isShownAsBefore(id callID) bool {
	return slices.ContainsFunc(r.byCall[id], func(l landing) bool {
		return slices.ContainsFunc(r.byField[l.field], func(other landing) bool { return len(r.draws[other.call].entry.Substitutions) > 0 })
	})
}

// minHidden is the shortest value that a message would not hold by chance.
const minHidden = 4

// hidden leaves out what messages need, and show anyway: numbers, certificates and the parts of names.
func (r *replay) hidden() (values []string) {
	for _, id := range r.order {
		entry, made := r.draws[id].entry, r.results[id].function()
		inName := slices.ContainsFunc(r.byCall[id], func(l landing) bool { return r.field(l.field).path == namePath })
		if !entry.Lasts() || inName || made.family == familyInteger {
			continue
		}
		if made.isCertificate() {
			values = append(values, entry.Key)
		} else if len(entry.Text) >= minHidden {
			values = append(values, entry.Text)
		}
		for _, substitution := range entry.Substitutions {
			values = append(values, substitution.To)
		}
	}
	return values
}
