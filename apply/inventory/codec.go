package inventory

import (
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Each field of a status slows every write of an output, so most of an entry is stored in one string,
// its digest. That is UID.CONTENT.FIELDS, and then optional parts which start with a letter.
// A part with an unknown letter is skipped.
//
// For example, "ZqT7mv..Gh8sei.n2.l.xa" is an object of step 2 that is leaving, and whose deletion was approved.
const (
	partShared    = 's'
	partOrigin    = 't'
	partStep      = 'n'
	partSource    = 'k'
	partLeaving   = 'l'
	partClearance = 'x'
	partLoss      = 'h'
	partConsented = 'a'
	partSecrecy   = 'q'
	partRender    = 'r'
	partValues    = 'v'
	partPaths     = 'p'
	partVersion   = 'j'
	partComplete  = 'c'
	partFailed    = 'f'

	emptyDigest  = ".."
	statusFailed = "Failed"
)

var (
	originCodes    = []string{Restored: "r", RestoredWithStatus: "s", Released: "o", ReleasedUnchanged: "u"}
	sourceCodes    = []string{ChartCRDs: "c", Templates: "t", Hook: "h", MaybeChartCRDs: ""}
	clearanceCodes = []string{WithinLimit: "w", Approved: "a"}
	secrecyCodes   = []string{Recorded: "r", Plain: "p"}
	lossCodes      = []string{Storage: "s", Claims: "c", RandomValue: "r", ChildData: "i", Everything: "e", UnknownLoss: "u"}
)

// decode gives the zero value for an unknown code.
func decode[T ~int](codes []string, code string) T { return T(max(slices.Index(codes, code), 0)) }

// Parse reads a stored entry.
func Parse(stored api.RenderedResource) Entry {
	e := Entry{Ref: object.RefOf(stored), Generation: stored.ObservedGeneration, Failed: stored.Status != "", Adopted: stored.Adopted}
	parts := strings.Split(stored.Digest, ".")
	if len(parts) < 3 {
		return e
	}
	e.UID, e.Content, e.Fields = parts[0], parts[1], parts[2]
	for _, part := range parts[3:] {
		if part != "" {
			e.parsePart(part[0], part[1:])
		}
	}
	return e
}

func (e *Entry) parsePart(letter byte, value string) {
	switch letter {
	case partShared:
		e.Shared = true
	case partOrigin:
		e.Origin = decode[Origin](originCodes, value)
	case partStep:
		e.Step = value
	case partSource:
		e.Source = decode[Source](sourceCodes, value)
	case partLeaving:
		e.Leaving = true
	case partClearance:
		e.Clearance = decode[Clearance](clearanceCodes, value)
	case partLoss:
		e.Loss = decode[Loss](lossCodes, value)
	case partConsented:
		e.Consented = true
	case partSecrecy:
		e.Secrecy = decode[Secrecy](secrecyCodes, value)
	case partRender:
		e.Version = value
	case partValues:
		e.Values = value
	case partPaths:
		e.Paths = value
	case partVersion:
		e.Run.Version = value
	case partComplete:
		e.Run.Result.State = object.JobComplete
	case partFailed:
		expiry, reason, _ := strings.Cut(value, "-")
		e.Run.Result = object.Job{State: object.JobFailed, Reason: reason}
		e.Run.Result.ExpiresAt, _ = strconv.ParseInt(expiry, 10, 64)
	}
}

// Stored returns the entry as status holds it.
func (e Entry) Stored() api.RenderedResource {
	stored := api.RenderedResource{
		APIVersion: e.Ref.APIVersion, Kind: e.Ref.Kind, Namespace: e.Ref.Namespace, Name: e.Ref.Name,
		ObservedGeneration: e.Generation, Adopted: e.Adopted, Digest: e.digest(),
	}
	if e.Unhashed && stored.Digest == emptyDigest {
		stored.Digest = ""
	}
	if e.Failed {
		stored.Status = statusFailed
	}
	return stored
}

func (e Entry) digest() string {
	text, result := e.UID+"."+e.Content+"."+e.Fields, e.Run.Result
	flag := func(letter rune, set bool) {
		if set {
			text += "." + string(letter)
		}
	}
	part := func(letter rune, value string) {
		if value != "" {
			text += "." + string(letter) + value
		}
	}
	flag(partShared, e.Shared)
	part(partOrigin, originCodes[e.Origin])
	part(partStep, e.Step)
	part(partSource, sourceCodes[e.Source])
	flag(partLeaving, e.Leaving)
	part(partClearance, clearanceCodes[e.Clearance])
	part(partLoss, lossCodes[e.Loss])
	flag(partConsented, e.Consented)
	part(partSecrecy, secrecyCodes[e.Secrecy])
	part(partRender, e.Version)
	part(partValues, e.Values)
	part(partVersion, e.Run.Version)
	flag(partComplete, result.State == object.JobComplete)
	if result.State == object.JobFailed {
		part(partFailed, strconv.FormatInt(result.ExpiresAt, 10)+"-"+result.Reason)
	}
	part(partPaths, e.Paths)
	return text
}
