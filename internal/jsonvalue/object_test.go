package jsonvalue

import (
	"reflect"
	"strings"
	"testing"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

func FuzzAnObjectIsReadAsClientGoReadsIt(f *testing.F) {
	for _, text := range []string{
		`{}`, ` {"a": [1, -0, 1.0, 1e3, 0.5, 9007199254740993, 9223372036854775808, true, false, null, "", {}, []]} `,
		`{"a": 1e999}`, `{"a": 1, "a": {"b": 2}}`, `{"\u00e9\n": "\ud83d\ude00 \ud83d \"", "b": "` + strings.Repeat("é", 40) + `"}`, "{\"a\": \"\xff\"}",
		``, `[]`, `null`, `{"a":`, `{"a": [1,]}`, `{"a": 1} x`, `{}{}`, `{1: 2}`, `{"a": 1]`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want map[string]any
		wantErr := utiljson.Unmarshal(data, &want)
		got, err := DecodeObject(data)
		if isObject := wantErr == nil && want != nil; isObject != (err == nil) || isObject && !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, %v; want %#v, %v", got, err, want, wantErr)
		}
	})
}

func BenchmarkDecodeObject(b *testing.B) {
	const condition = `{"lastTransitionTime":"2026-01-01T00:00:00Z","message":"","observedGeneration":1,"reason":"Success","status":"True","type":"Ready"},`
	data := []byte(`{"status":{"conditions":[` + strings.Repeat(condition, 20) + `{}]}}`)
	b.Run("client-go", func(b *testing.B) {
		for b.Loop() {
			_ = utiljson.Unmarshal(data, new(map[string]any))
		}
	})
	b.Run("templet", func(b *testing.B) {
		for b.Loop() {
			_, _ = DecodeObject(data)
		}
	})
}
