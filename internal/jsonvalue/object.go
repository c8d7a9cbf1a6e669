package jsonvalue

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

var errNoObject = errors.New("the JSON is not one object")

// Lenient accepts what encoding/json does. It also spares the search for repeated keys.
var Lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// DecodeObject reads an object as client-go does, with int64 and float64 for numbers, in one pass.
func DecodeObject(data []byte) (map[string]any, error) {
	d := objectDecoders.Get().(*objectDecoder)
	defer objectDecoders.Put(d)
	d.tokens.Reset(bytes.NewBuffer(data), Lenient...)
	value, err := d.value()
	if err != nil {
		return nil, err
	}
	members, isObject := value.(map[string]any)
	if _, err := d.tokens.ReadToken(); !isObject || !errors.Is(err, io.EOF) {
		return nil, errNoObject
	}
	return members, nil
}

// maxShared is the length up to which a string is likely to come again, as keys, kinds and reasons do.
const maxShared = 48

type objectDecoder struct {
	tokens jsontext.Decoder
	// recent has strings by their hash, each as the value that a map holds. Reusing one saves two allocations.
	recent [512]any
}

var (
	objectDecoders = sync.Pool{New: func() any { return new(objectDecoder) }}
	recentSeed     = maphash.MakeSeed()
)

func (d *objectDecoder) value() (any, error) {
	switch d.tokens.PeekKind() {
	case '{':
		return d.members()
	case '[':
		return d.items()
	}
	raw, err := d.tokens.ReadValue()
	if err != nil {
		return nil, err
	}
	switch raw.Kind() {
	case '"':
		return d.text(raw), nil
	case '0':
		if integer, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
			return integer, nil
		}
		return strconv.ParseFloat(string(raw), 64)
	case 'n':
		return nil, nil
	}
	return raw.Kind() == 't', nil
}

func (d *objectDecoder) members() (any, error) {
	members := map[string]any{}
	_, err := d.tokens.ReadToken()
	for err == nil && d.tokens.PeekKind() != '}' {
		var key jsontext.Value
		if key, err = d.tokens.ReadValue(); err == nil {
			name := d.text(key).(string)
			members[name], err = d.value()
		}
	}
	return members, d.end(err)
}

func (d *objectDecoder) items() (any, error) {
	items := []any{}
	_, err := d.tokens.ReadToken()
	for err == nil && d.tokens.PeekKind() != ']' {
		var item any
		item, err = d.value()
		items = append(items, item)
	}
	// A typed copy would get the spare room too, and keep it in a cache.
	return slices.Clip(items), d.end(err)
}

// end reads the closing bracket, unless there has been an error.
func (d *objectDecoder) end(err error) error {
	if err == nil {
		_, err = d.tokens.ReadToken()
	}
	return err
}

func (d *objectDecoder) text(quoted []byte) any {
	var buffer [maxShared]byte
	// Its only error is for invalid UTF-8, which it replaces.
	plain, _ := jsontext.AppendUnquote(buffer[:0], quoted)
	if len(plain) > maxShared {
		return string(plain)
	}
	slot := &d.recent[maphash.Bytes(recentSeed, plain)%uint64(len(d.recent))]
	if known, _ := (*slot).(string); *slot == nil || known != string(plain) {
		*slot = string(plain)
	}
	return *slot
}
