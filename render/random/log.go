package random

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
)

const (
	// maxBytes is the size of a log beyond which it forgets the values of fields that are no longer rendered.
	maxBytes = 448 << 10
	// maxPublicBytes keeps the status small, since each write of an output pays for all of it.
	maxPublicBytes = 1 << 10
)

// Log holds the results of a render's random functions. It is stored as JSON, so its form must stay readable.
type Log []Entry

// Entry is the result of one call.
type Entry struct {
	Function string `json:"function"`
	Value
	// ID is drawn with a lasting value, and stands for it where the value must not show.
	ID string `json:"id,omitempty"`
	// Places are where a lasting value lands. A passing value has none, and ends with its inputs.
	Places []Place `json:"places,omitempty"`
	// Substitutions put back what live objects held, where the value behind it could not be worked out.
	Substitutions []Substitution `json:"substitutions,omitempty"`
	// Rotation is the request that the value was drawn for.
	Rotation string `json:"rotation,omitempty"`
	// Unused is set when the last render had none of the places.
	Unused bool `json:"unused,omitempty"`
	// Home is where the entry is stored. Whoever reads a store sets it.
	Home Home `json:"-"`
}

// Value is what a function gave, as text.
type Value struct {
	Text string `json:"value"`
	// Key belongs to a certificate. With KeyLost it is a stand-in, because only the certificate was found.
	Key     string `json:"key,omitempty"`
	KeyLost bool   `json:"keyLost,omitempty"`
}

// Place is a field of an object. It holds only hashes, so that a log names nothing that its reader may not see.
type Place struct {
	Field string `json:"field"`
	// Near has the words beside the value, which tell it from the others in the same field.
	Near []string `json:"near,omitempty"`
	// Order counts the values before it that have the same words.
	Order int `json:"order,omitempty"`
}

// Substitution shows one text in place of another, in a field and in any other where the text is unmistakable.
type Substitution struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// Home says who may read and write an entry.
type Home int

// The homes.
const (
	// Private entries are for the controller alone.
	Private Home = iota
	// Local entries land only in Secrets of the instance's namespace. They may be kept
	// beside those, and so may have been written by a tenant.
	Local
	// Public entries hold the time, or text that lands only in labels, annotations or a Job's name.
	Public
)

// Lasts reports whether the value outlasts a change of inputs.
func (e Entry) Lasts() bool { return len(e.Places) > 0 }

// In returns the entries of one home.
func (l Log) In(home Home) Log { return l.only(func(e Entry) bool { return e.Home == home }) }

// Lasting returns the entries that outlast a change of inputs.
func (l Log) Lasting() Log { return l.only(Entry.Lasts) }

// From returns the entries as those that were read from a home.
func (l Log) From(home Home) Log {
	read := slices.Clone(l)
	for i := range read {
		read[i].Home = home
	}
	return read
}

func (l Log) only(matches func(Entry) bool) (entries Log) {
	for _, entry := range l {
		if matches(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Fingerprint changes when a lasting value does, and tells nothing about any. It is empty if there is none.
func (l Log) Fingerprint() string {
	var ids []string
	for _, entry := range l {
		if entry.Lasts() && !entry.Unused {
			ids = append(ids, entry.ID)
		}
	}
	if len(ids) == 0 {
		return ""
	}
	slices.Sort(ids)
	return hash(8, ids...)
}

func (e Entry) size() int {
	const overhead, placeSize = 80, 160
	size := overhead + len(e.Text) + len(e.Key) + placeSize*len(e.Places)
	for _, substitution := range e.Substitutions {
		size += overhead + len(substitution.From) + len(substitution.To)
	}
	return size
}

// fit drops the oldest unused entries, and takes the public ones out of the status if they are many.
func (l Log) fit() (fitted Log) {
	var size, public int
	for _, entry := range l.In(Public) {
		public += entry.size()
	}
	for _, entry := range l {
		if entry.Home == Public && public > maxPublicBytes {
			entry.Home = Private
		}
		if size += entry.size(); !entry.Unused || size <= maxBytes {
			fitted = append(fitted, entry)
		}
	}
	return fitted
}

func newID() string { return rand.Text()[:8] }

func hash(length int, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:length]
}
