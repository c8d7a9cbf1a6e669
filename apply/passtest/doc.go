// Package passtest has only tests. They run the real planner and executor against
// a fake API server, and are written in terms of objects, events and the writes that follow.
//
// rig_test.go stands in for the controller, and alone knows the Go API of the two.
package passtest
