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

// retireAboveBytes ends a worker that a large render has grown.
const retireAboveBytes = 96 << 20

// request is an Input as gob can carry it: gob cannot encode a nil in a list,
// and JSON cannot carry the bytes of a binary Secret.
type request struct {
	Input  render.Input
	Values []wireValue
}

type wireValue struct {
	Text string
	JSON []byte
}

type response struct {
	Result  render.Result
	Failure *render.Error
	Retire  bool
}

func newRequest(in render.Input) (request, error) {
	r := request{Input: in}
	r.Input.Parameters = nil
	for _, parameter := range in.Parameters {
		var value wireValue
		var isString bool
		if value.Text, isString = parameter.Data.(string); !isString {
			var err error
			if value.JSON, err = jsonvalue.Encode(parameter.Data); err != nil {
				return request{}, fmt.Errorf("parameter %q: %w", parameter.Name, err)
			}
		}
		parameter.Data = nil
		r.Input.Parameters, r.Values = append(r.Input.Parameters, parameter), append(r.Values, value)
	}
	return r, nil
}

func (r request) input() (in render.Input, err error) {
	for i, value := range r.Values {
		r.Input.Parameters[i].Data = value.Text
		if len(value.JSON) > 0 {
			if r.Input.Parameters[i].Data, err = jsonvalue.Decode(value.JSON); err != nil {
				return render.Input{}, err
			}
		}
	}
	return r.Input, nil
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
		var next request
		if err := requests.Decode(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		in, err := next.input()
		if err != nil {
			return err
		}
		// The parent kills a slow worker. This ends one whose parent has died.
		orphaned := time.AfterFunc(2*render.TimeLimit, func() { os.Exit(1) })
		var answer response
		answer.Result, answer.Failure = render.Run(in)
		orphaned.Stop()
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
