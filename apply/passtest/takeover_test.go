package passtest

import (
	"slices"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// becomes puts a new instance of the same name and the given kind in this one's place.
func becomes(apiVersion, kind string) func(*instance) {
	return func(in *instance) {
		delete(in.instances, object.KeyOf(&in.TemplateInstance))
		in.recreate()
		in.APIVersion, in.Kind = apiVersion, kind
		in.instances[object.KeyOf(&in.TemplateInstance)] = in
	}
}

// convertsTo is becomes after a hand-over.
func convertsTo(apiVersion, kind string) func(*instance) {
	return func(in *instance) {
		giver := api.Clone(&in.TemplateInstance)
		becomes(apiVersion, kind)(in)
		in.giver, in.first = giver, false
	}
}

var converts = convertsTo("example.com/v1", "Database")

func TestATakeOverMovesOnlyTheMarks(t *testing.T) {
	expiring := job("one", set("spec.ttlSecondsAfterFinished", int64(0)))
	frozen := func(in *instance) { in.once, in.thawed = true, true }
	checkStories(t, map[string]story{
		"the apply that follows takes the marks for its own": {
			{installed(plain(settings), asTenant, converts), "mark settings, update settings"},
			{nothing, ""},
			{deletes, "delete settings; gone"},
		},
		"from one kind to another": {
			{installed(plain(settings), converts), "mark settings, update settings"},
			{convertsTo("example.com/v1", "Cache"), "mark settings, update settings"},
			{nothing, ""},
		},
		"an adopted object stays so": {
			{all(exists(settings), installed(plain(settings), converts)), "mark settings, update settings"},
			{deletes, "release settings; gone"},
		},
		"an outside edit of a frozen instance stays": {{installed(plain(settings), frozen, edits(settings, drift), converts), "mark settings"}},
		"a finished Job does not run again":          {{installed(job("one"), completes(migrate), (*instance).settle, converts), "mark migrate, update migrate"}},
		"nor does one that its TTL has removed":      {{installed(expiring, completes(migrate), (*instance).settle, loses(migrate), converts), ""}},
		"a Job that ends in between gets its TTL": {
			{installed(expiring, converts, completes(migrate)), "mark migrate, mark migrate, update migrate"},
			{loses(migrate), ""},
		},
		"a held prune stays held": {
			{installed(plain(settings, volume), renders(plain(settings))), "held volume"},
			{converts, "mark settings, mark volume, update settings; held volume"},
			{approves, "delete volume"},
		},
		"a refused mark holds up everything": {
			{installed(plain(settings, role), converts, refuses(mark, role), edits(settings, drift)), "mark settings; ApplyFailed role"},
			{heals, "mark role, update role, update settings"},
		},
		"the giver takes back what was half moved": {
			{installed(plain(settings, role), converts, refuses(mark, role)), "mark settings; ApplyFailed role"},
			{all(heals, takesBack), "mark settings, mark role, update role, update settings"},
			{deletes, "delete settings, delete role; gone"},
		},
		"a listed name that is someone else's by now": {
			{installed(plain(settings), asTenant, converts, loses(settings), exists(settings)), "OwnershipConflict settings"},
		},
		"without a hand-over even a trusted instance takes nothing": {
			{installed(plain(settings), becomes("example.com/v1", "Database")), "OwnershipConflict settings"},
		},
	})
}

// takesBack makes the giver anew, before its successor has taken over.
func takesBack(in *instance) {
	giver, successor := in.giver, api.Clone(&in.TemplateInstance)
	becomes(giver.APIVersion, giver.Kind)(in)
	successor.Status = giver.Status
	in.giver, in.first = successor, false
}

func TestAChildThatHandsOverIsPrunedAtOnce(t *testing.T) {
	handsOver, withData := annotation(api.AnnotationConvertTo, "Database.example.com"), hasInstalled("child", plain(volume))
	waitsForHealth := func(in *instance) { in.waitsForHealth = true }
	checkStories(t, map[string]story{
		"although it has data": {{installed(slices.Concat(one(child, handsOver), plain(settings)), withData, renders(plain(settings))), "delete child"}},
		"before the rest is healthy": {
			{installed(one(child, handsOver), withData, waitsForHealth, renders(plain(operator))), "create operator, delete child"},
		},
		"while a step waits": {
			{installed(one(child, handsOver), withData, renders(one(operator, step("1")), one(settings, step("2")))), "create operator, delete child; unhealthy operator"},
		},
		"but not after a failure": {
			{installed(one(child, handsOver), withData, refuses(create, settings), renders(plain(settings))), "ApplyFailed settings"},
		},
		"and the annotation frees nothing else": {{installed(slices.Concat(one(volume, handsOver), plain(settings)), renders(plain(settings))), "held volume"}},
	})
}
