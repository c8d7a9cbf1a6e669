package informers

import (
	"errors"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/internal/object"
)

func TestWhatReadersAreTold(t *testing.T) {
	type failure struct {
		second int
		err    error
	}
	down, stillDown := errors.New("connection refused"), errors.New("connection reset")
	forbidden := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no rule"))
	notFound := apierrors.NewNotFound(schema.GroupResource{}, "")
	for _, test := range []struct {
		name     string
		failures []failure
		want     error
	}{
		{"nothing of a blip", []failure{{0, down}, {4, down}}, nil},
		{"the first error of a long outage", []failure{{0, down}, {6, down}, {8, stillDown}}, down},
		{"nothing of a refusal that is the only sign of a restart", []failure{{0, forbidden}}, nil},
		{"a revoked grant in the end", []failure{{0, errWatchEnded}, {0, forbidden}, {11, forbidden}}, forbidden},
		{"a removed kind at once", []failure{{0, notFound}, {0, object.ErrUnknownKind}}, object.ErrUnknownKind},
		{"nothing of a starting server's refusal", []failure{{0, down}, {2, forbidden}}, nil},
		{"nor of a kind that it has yet to load", []failure{{0, down}, {1, notFound}, {2, object.ErrUnknownKind}}, nil},
		{"the outage, when the server was slow to start", []failure{{0, down}, {60, forbidden}}, down},
		{"the outage, when it starts twice", []failure{{0, down}, {1, forbidden}, {3, down}, {20, forbidden}}, down},
		{"a refusal that outlasts the start", []failure{{0, down}, {2, forbidden}, {13, forbidden}}, forbidden},
		{"an old refusal throughout an outage", []failure{{0, forbidden}, {11, forbidden}, {15, down}, {20, forbidden}}, forbidden},
	} {
		t.Run(test.name, func(t *testing.T) {
			h, start := health{state: StateActive, synced: true}, time.Now()
			for _, f := range test.failures {
				h.fail(f.err, start.Add(time.Duration(f.second)*time.Second))
			}
			if got := h.unavailable(); !errors.Is(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestANewWatchReportsARefusalAtOnce(t *testing.T) {
	var h health
	forbidden := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no rule"))
	if refused := h.fail(forbidden, time.Now()); !refused || h.state != StateForbidden || !errors.Is(h.unavailable(), forbidden) {
		t.Errorf("refused = %t, with %+v", refused, h)
	}
}
