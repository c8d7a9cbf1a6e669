package charts

import (
	"encoding/json"
	"errors"
	"io"
)

// scanJSON reads the form that "helm repo index --json" writes.
func (s *search) scanJSON(text io.Reader) error {
	input := &cappedReader{Reader: text, exceeded: errEntryTooLarge}
	err := s.readJSON(jsonStream{decoder: json.NewDecoder(input), input: input})
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return errBadIndex
	}
	return err
}

func (s *search) readJSON(stream jsonStream) error {
	if found, err := stream.seekKey("entries"); err != nil {
		return err
	} else if !found {
		return errBadIndex
	}
	if found, err := stream.seekKey(s.name); !found {
		return err
	}
	if opening, err := stream.token(); opening != json.Delim('[') {
		return err
	}
	for !s.done() && stream.step().More() {
		var entry indexEntry
		err := stream.step().Decode(&entry)
		if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
			return err
		}
		s.offer(entry)
	}
	if s.done() {
		return nil
	}
	// More hides a failed read.
	_, err := stream.token()
	return err
}

// jsonStream bounds what a decoder buffers for one token or value.
type jsonStream struct {
	decoder *json.Decoder
	input   *cappedReader
}

func (j jsonStream) step() *json.Decoder {
	j.input.left = maxParsedBytes
	return j.decoder
}

func (j jsonStream) token() (json.Token, error) { return j.step().Token() }

// seekKey enters the object that comes next, and stops before the key's value.
func (j jsonStream) seekKey(key string) (bool, error) {
	if opening, err := j.token(); opening != json.Delim('{') {
		return false, err
	}
	for {
		name, err := j.token()
		if err != nil || name == json.Delim('}') || name == key {
			return name == key, err
		}
		if err := j.skipValue(); err != nil {
			return false, err
		}
	}
}

func (j jsonStream) skipValue() error {
	const maxDepth = 100
	for depth := 0; depth <= maxDepth; {
		token, err := j.token()
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if err != nil || depth == 0 {
			return err
		}
	}
	return errBadIndex
}
