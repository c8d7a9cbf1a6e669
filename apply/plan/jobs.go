package plan

import (
	"time"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// A Job runs once for each version of its render. The version is on the Job, so
// that a crash cannot hide it, and with the result in the inventory, which outlasts the Job.

// clockSlack allows for the controller's clock being behind that of Kubernetes.
const clockSlack = 2 * time.Second

// JobVersion returns the version of a rendered Job or hook.
func (s *Snapshot) JobVersion(o *Object) string {
	if o.isHook() {
		return s.Hooks.ID
	}
	return inventory.JobVersion(s.Render.Salts, o.Rendered.JSON)
}

func (s *Snapshot) isVersionOf(o *Object, version string) bool {
	return inventory.IsJobVersion(version, s.Render.Salts, o.Rendered.JSON)
}

// AwaitsJobWatch reports whether a Job could be created, finish and be removed before its watch has begun.
func (s *Snapshot) AwaitsJobWatch() bool {
	return s.any(func(o *Object) bool { return o.Ref.IsJob() && o.pending() })
}

// noteResult puts into the entry how a Job ended.
func (s *Snapshot) noteResult(o *Object) {
	job, digest := o.Live, &o.Entry.Digest
	if job == nil && o.Reading == nil {
		job = s.FinishedJobs[o.Ref.ID()]
	}
	switch {
	case o.isHook():
		s.noteHook(o, job)
	case job == nil || !o.Ref.IsJob():
	case o.Entry.Describes(job):
		digest.Run.Result = job.Job
	case digest.Content == "" && job.InstanceUID == s.Owner.UID && job.Marks().WrittenByUs && job.Marks().JobVersion != "":
		// We created it, and were stopped before we could say so.
		*digest = inventory.Digest{UID: inventory.UIDDigest(job.UID), Step: digest.Step, Run: inventory.Run{Version: job.Marks().JobVersion, Result: job.Job}}
	}
	if !digest.Run.Result.Finished() {
		digest.Run.Result = object.Job{}
	}
}

// retired reports whether a Job has had its run, and is gone or going. A failed
// one that was deleted before its time has not: someone wants it to run again.
func (s *Snapshot) retired(o *Object) bool {
	result := o.Entry.Run.Result
	expired := result.ExpiresAt != 0 && s.Now.Add(clockSlack).Unix() >= result.ExpiresAt
	going := o.Live == nil && (o.CacheErr == nil || o.Reading != nil) || o.Live != nil && o.Live.Terminating && o.Entry.Describes(o.Live)
	return going && (result.State == object.JobComplete || expired)
}

// followJobs keeps the versions in step with a render that changes nothing in a Job.
func (s *Snapshot) followJobs() {
	// A restore changes the UIDs of Secrets, and then no version can be compared.
	restoring := s.InstanceRestored && s.TookBack()
	for _, o := range s.Objects {
		if o.Rendered == nil || !o.Ref.IsJob() || o.isHook() {
			continue
		}
		digest, version := &o.Entry.Digest, s.JobVersion(o)
		switch {
		case s.retired(o) && (s.isVersionOf(o, digest.Run.Version) || restoring && digest.Content != "" && !inventory.SameSalts(digest.Run.Version, version)):
			digest.Run.Version, digest.Content = version, version
		case !s.outdated(o) && (digest.Run.Version == "" || !s.Render.isRepeat()):
			digest.Run.Version = version
		}
	}
}

// liveVersion compares a Job of ours with its render. An older release put no version on the Job itself.
func (s *Snapshot) liveVersion(o *Object) (known, current bool) {
	if !o.Ref.IsJob() || !s.owns(o) {
		return false, false
	}
	marked, listed := o.Live.Marks().JobVersion, o.Entry.Run.Version
	if !o.Entry.Describes(o.Live) {
		listed = ""
	}
	current = s.isVersionOf(o, marked) || s.isVersionOf(o, listed)
	if o.Entry.Origin != "" {
		return current || inventory.SameSalts(marked, s.JobVersion(o)), current
	}
	return marked != "" || listed != "", current
}

func (s *Snapshot) isOtherVersion(o *Object) bool {
	known, current := s.liveVersion(o)
	return known && !current
}
