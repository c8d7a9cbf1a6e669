package redacttext

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestText(t *testing.T) {
	for _, c := range []struct {
		secret     any
		text, want string
	}{
		{"correct-horse-battery", `Invalid value: "correct-horse-battery": too long`, `Invalid value: "***": too long`},
		{"correct-horse-battery", "got correct-ho...", "got ***..."},
		{"first line\nsecond line", "near second line", "near ***"},
		{"hunter2\n", "user=hunter2x", "user=***x"},
		{"aHVudGVyMg==", "decoded to hunter2", "decoded to ***"},
		{"e", `the value "e" is refused`, `the value "***" is refused`},
		{"a<b", `{"v":"a\u003cb"}`, `{"v":"***"}`},
		{map[string]any{"pin": []any{int64(4711)}}, "pin 4711", "pin ***"},
		{" ", "a b", "a b"},
	} {
		var r Redactor
		r.Add(c.secret, "***")
		if got := r.Text(c.text); got != c.want {
			t.Errorf("%q in %q: got %q, want %q", c.secret, c.text, got, c.want)
		}
	}
	if got := (*Redactor)(nil).Text("a"); got != "a" {
		t.Errorf("a nil Redactor gave %q", got)
	}
}

func TestNoFormOfAValueSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-zA-Z0-9][a-zA-Z0-9 "<&\\\né]{0,30}`).Draw(t, "secret")
		var r Redactor
		r.Add(secret, "***")
		inJSON, _ := json.Marshal(secret)
		for _, form := range []string{
			secret, strings.ToUpper(secret), fmt.Sprintf("%q", secret), fmt.Sprintf("%+q", secret), fmt.Sprintf("%x", secret), string(inJSON),
			url.QueryEscape(secret), base64.StdEncoding.EncodeToString([]byte(secret)),
		} {
			if got := r.Text("(" + form + ")"); strings.Trim(got, `(")`) != "***" {
				t.Fatalf("%s became %s", form, got)
			}
		}
	})
}
