package golden

import "testing"

func TestAFailureKeepsNoPosition(t *testing.T) {
	for message, want := range map[string]string{
		"template: gotemplate:7: document 2: invalid YAML: did not find expected key":   "template: gotemplate: invalid YAML: did not find expected key",
		`data["a"] must be a string: quote it (line 5 of gotemplate)`:                   `data["a"] must be a string: quote it`,
		"gotemplate:8: duplicate object: Pod a is already in gotemplate:3":              "gotemplate: duplicate object: Pod a is already in gotemplate",
		"template: gotemplate:1:3: error calling fail: no host on line 3 of document 2": "template: gotemplate: error calling fail: no host on line 3 of document 2",
	} {
		if got := withoutPositions(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
