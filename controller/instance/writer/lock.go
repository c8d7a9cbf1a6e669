package writer

import (
	"context"
	"net/http/httptrace"
	"sync"
	"time"

	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
)

// throttledAfter is how long a request may take to set out before it is taken to wait for the rate limiter.
const throttledAfter = 5 * time.Millisecond

// tryLock is how an output worker takes the lock. If a pass has it, unlock queues the instance again.
func (w *Writer) tryLock() bool {
	// This is set first, so that a pass which unlocks right now cannot miss it.
	w.turnedAway.Store(true)
	if !w.writing.TryLock() {
		return false
	}
	w.turnedAway.Store(false)
	return true
}

func (w *Writer) unlock() {
	w.writing.Unlock()
	if w.turnedAway.Swap(false) {
		w.config.Queue.Add(w.key)
	}
}

// send makes a request, and is called with the lock held. A throttled one goes through the apply client,
// and gives the lock up while it waits for that client's rate limiter. Outputs may then overtake it, which
// makes it conflict. Once it has set out it keeps the lock, since a later write could only lose to it.
func (w *Writer) send(ctx context.Context, to *api.TemplateInstance, throttled bool, request func(context.Context, dynamic.ResourceInterface)) (gaveWay bool) {
	if !throttled {
		request(ctx, ownapi.ClientOf(w.config.OutputsClient, to))
		return false
	}
	keepLock := sync.OnceValue(time.AfterFunc(throttledAfter, w.unlock).Stop)
	defer func() {
		if gaveWay = !keepLock(); gaveWay {
			w.writing.Lock()
			// The request may have stored an output that has changed back since.
			w.turnedAway.Store(true)
		}
	}()
	request(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) { keepLock() }}), ownapi.ClientOf(w.config.ApplyClient, to))
	return false
}
