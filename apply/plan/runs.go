package plan

import (
	"slices"
	"time"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// A Job runs once for each version of its render, and a hook once for each event. The version is on the
// object, so that a crash cannot hide it, and with the result in the entry's Run, which outlasts the object.

// clockSlack allows for the controller's clock being behind that of Kubernetes.
const clockSlack = 2 * time.Second

// RunVersion returns the version of a rendered Job or hook.
func (s *Snapshot) RunVersion(o *Object) string {
	if o.isHook() {
		return s.Hooks.ID
	}
	return inventory.JobVersion(s.Render.Salts, o.Rendered.JSON)
}

// RunsOnce reports whether an object is a Job or a hook.
func (o *Object) RunsOnce() bool { return o.isHook() || o.Ref.IsJob() }

// ranNow reports whether a hook was started for the event that is under way.
func (s *Snapshot) ranNow(o *Object) bool {
	return s.Hooks.ID != "" && o.Entry.Run.Version == s.Hooks.ID
}

func (s *Snapshot) isVersionOf(o *Object, version string) bool {
	matches := func(salts []string) bool { return inventory.IsJobVersion(version, salts, o.Rendered.JSON) }
	return matches(s.Render.Salts) || slices.ContainsFunc(s.Render.FormerSalts, matches)
}

// mayExpire reports whether a Job has ended, and has yet to get its TTL.
func mayExpire(o *Object) bool {
	return o.Live != nil && o.Live.AwaitsTTL && o.Live.Job.Finished() && !o.Live.Terminating
}

// AwaitsJobWatch reports whether a Job could be created, finish and be removed before its watch has begun.
func (s *Snapshot) AwaitsJobWatch() bool {
	return s.any(func(o *Object) bool { return o.Ref.IsJob() && o.pending() })
}

// noteRun puts into the entry that a Job or hook was started, and how it ended.
func (s *Snapshot) noteRun(o *Object) {
	live, before := o.Live, o.Entry
	if live == nil && o.Reading == nil {
		live = s.Memory.FinishedJobs[o.Ref.ID()]
	}
	if live == nil || !o.RunsOnce() {
		return
	}
	if s.startedUnnoted(o, live) {
		// A create that seemed to fail has landed, or we were stopped before we could say so.
		o.Entry = before.Blank()
		o.Entry.UID, o.Entry.Run.Version = inventory.UIDDigest(live.UID), live.Marks().JobVersion
		o.Entry.Step, o.Entry.Source, o.Entry.Failed = before.Step, before.Source, false
		if o.isHook() {
			o.Entry.Origin, o.Entry.Content = before.Origin, before.Content
		}
	}
	switch {
	case !o.Entry.Describes(live):
	case !object.RunsToEnd(o.Ref):
		o.Entry.Run.Result = object.Job{State: object.JobComplete}
	case live.Job.Finished():
		o.Entry.Run.Result = live.Job
	}
	// A result must be stored before anything follows from it.
	if changed := o.Entry.UID != before.UID || o.Entry.Run != before.Run; changed && (o.isHook() || mayExpire(o)) {
		s.recorded = false
	}
}

// startedUnnoted reports whether a live object is a run that we started, and that the entry still awaits.
func (s *Snapshot) startedUnnoted(o *Object, live *object.Live) bool {
	version := live.Marks().JobVersion
	switch {
	case version == "" || !s.wrote(live):
		return false
	case o.isHook():
		// Some hooks are updated in place, so the UID alone cannot tell.
		noted := o.Entry.Describes(live) && s.ranNow(o)
		return version == s.Hooks.ID && !noted
	}
	return o.Entry.State() != inventory.Current && !o.Entry.Describes(live)
}

// retired reports whether a Job has had its run, and is gone or going. A failed
// one that was deleted before its time has not: someone wants it to run again.
func (s *Snapshot) retired(o *Object) bool {
	result := o.Entry.Run.Result
	expired := result.ExpiresAt != 0 && s.Now.Add(clockSlack).Unix() >= result.ExpiresAt
	if result.State != object.JobComplete && !expired {
		return false
	}
	if o.Live == nil {
		return !o.unseen()
	}
	return o.Live.Terminating && o.Entry.Describes(o.Live)
}

// followJobs keeps the versions in step with a render that changes nothing in a Job.
func (s *Snapshot) followJobs() {
	restoring := s.InstanceRestored && s.TookBack()
	for _, o := range s.Objects {
		if o.Rendered == nil || !o.Ref.IsJob() || o.isHook() {
			continue
		}
		entry, version := &o.Entry, s.RunVersion(o)
		// A restore changes the UIDs of Secrets, and then no version can be compared.
		incomparable := restoring && entry.State() == inventory.Current && !inventory.SameSalts(entry.Run.Version, version)
		switch {
		case s.retired(o) && (incomparable || s.isVersionOf(o, entry.Run.Version)):
			entry.Run.Version, entry.Content = version, version
		case !s.outdated(o) && (entry.Incomplete || !s.Render.isRepeat()):
			entry.Run.Version, entry.Incomplete = version, false
		}
	}
}

// liveVersion compares a Job of ours with its render. Either the Job or its entry may lack a version.
func (s *Snapshot) liveVersion(o *Object) (known, current bool) {
	if !o.Ref.IsJob() || !s.owns(o) {
		return false, false
	}
	marked, listed := o.Live.Marks().JobVersion, o.Entry.Run.Version
	if !o.Entry.Describes(o.Live) {
		listed = ""
	}
	current = s.isVersionOf(o, marked) || s.isVersionOf(o, listed)
	if o.hasOrigin() {
		return current || inventory.SameSalts(marked, s.RunVersion(o)), current
	}
	return marked != "" || listed != "", current
}

func (s *Snapshot) isOtherVersion(o *Object) bool {
	known, current := s.liveVersion(o)
	return known && !current
}
