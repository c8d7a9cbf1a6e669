package display

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNoTextSteersTheTerminal(t *testing.T) {
	const text = "a\x1b[2J\r\n\x7f\u009b2J\u202eé"
	var line, document strings.Builder
	NewPrinter(&line).Line(Plain.Of(text))
	if want := "a [2J    2J é\n"; line.String() != want {
		t.Errorf("got %q, want %q", line.String(), want)
	}
	if err := NewPrinter(&document).JSON(text); err != nil {
		t.Fatal(err)
	}
	var decoded string
	err := json.Unmarshal([]byte(document.String()), &decoded)
	if err != nil || decoded != text || strings.ContainsFunc(strings.TrimSuffix(document.String(), "\n"), steersTerminal) {
		t.Errorf("got %q, which reads as %q, %v", document.String(), decoded, err)
	}
}
