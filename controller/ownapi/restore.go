package ownapi

import "time"

// A backup comes back one object at a time, in any order. Both times count from the creation of the object that waits.
const (
	// RestoreGrace is how long a restored object waits for the rest of its backup.
	RestoreGrace = 15 * time.Second
	// SlowRestore is how long the rest is still expected, where giving up on it would lose something.
	SlowRestore = 10 * time.Minute
)
