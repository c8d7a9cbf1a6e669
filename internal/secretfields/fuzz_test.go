package secretfields

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"spec", "", "a/b", "%2F", "/.spec/=app/#1:3", "%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, key string) {
		want := []step{{stepMember, key}, {stepNamed, key}, {stepIndex, "1:3"}}
		if got := parsePath(indexPath(namedPath(memberPath("", key), key), 1, 3)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzDecoy(f *testing.F) {
	for _, seed := range []string{"hunter2", `{"user": ["a", 1.5, null]}`, "dXNlcjogYQ==", "db://user:p%40ss@host", "user: a\nKEY=b", "é%41", "!?"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		decoy := First.Of(value, "user KEY db").(string)
		if isJSON := json.Valid([]byte(value)) && strings.ContainsAny(value[:1], "{["); isJSON && !json.Valid([]byte(decoy)) {
			t.Errorf("%q is JSON, and its decoy %q is not", value, decoy)
		}
		// A field that a decoy leaves as it is would pass for the author's text.
		if password := "p" + value; First.Of(password, "user") == password || First.Of(password, "user") == Second.Of(password, "user") {
			t.Errorf("%q has the decoys %q and %q", password, First.Of(password, "user"), Second.Of(password, "user"))
		}
	})
}
