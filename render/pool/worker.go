package pool

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"syscall"
	"time"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render"
)

// WorkerCommand is the argument with which a Pool starts its own binary. The
// program must answer it by calling ServeWorker.
const WorkerCommand = "render-worker"

// memoryLimit is what one render may take.
const memoryLimit = 384 << 20

// exitTooSlow is the exit code of a worker whose template has passed the time limit.
const exitTooSlow = 3

// retireAboveBytes ends a worker that a large render has grown.
const retireAboveBytes = 96 << 20

type response struct {
	Result  render.Result
	Failure *render.Error
	Retire  bool
}

// packed returns an Input as gob can carry it, with each parameter but a string as the bytes of its JSON.
// gob cannot encode a nil in a list, and JSON cannot carry the bytes of a binary Secret.
func packed(in render.Input) (_ render.Input, err error) {
	in.Parameters = slices.Clone(in.Parameters)
	for i, parameter := range in.Parameters {
		if _, isString := parameter.Data.(string); !isString {
			if in.Parameters[i].Data, err = jsonvalue.Encode(parameter.Data); err != nil {
				return in, fmt.Errorf("parameter %q: %w", parameter.Name, err)
			}
		}
	}
	return in, nil
}

// unpack undoes packed, in place.
func unpack(in render.Input) (err error) {
	for i, parameter := range in.Parameters {
		if encoded, isJSON := parameter.Data.([]byte); isJSON {
			if in.Parameters[i].Data, err = jsonvalue.Decode(encoded); err != nil {
				return err
			}
		}
	}
	return nil
}

// ServeWorker limits this process's memory, then renders for its parent over
// standard input and output until the parent closes them.
func ServeWorker() error {
	// A signal to the process group must not fail the render that the parent is finishing.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	debug.SetMemoryLimit(memoryLimit * 2 / 3)
	debug.SetMaxStack(memoryLimit / 3)
	if err := limitMemory(); err != nil {
		return fmt.Errorf("limiting a render worker's memory: %w", err)
	}
	requests, responses := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr
	for {
		var in render.Input
		if err := requests.Decode(&in); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := unpack(in); err != nil {
			return err
		}
		// This also ends a worker whose parent has died.
		watchdog := time.AfterFunc(render.TimeLimit, func() { os.Exit(exitTooSlow) })
		var answer response
		answer.Result, answer.Failure = render.RunWatched(in, func() { watchdog.Reset(render.TimeLimit) })
		watchdog.Stop()
		answer.Retire = mappedBytes() > retireAboveBytes
		if err := responses.Encode(answer); err != nil {
			return err
		}
	}
}

func mappedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
