// Package display prints for a person: in colour on a terminal, and plainly anywhere else.
package display

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Style is an ANSI graphic rendition.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Text is a piece of a line.
type Text struct {
	Style Style
	Text  string
}

// Sprintf returns text in the style.
func (s Style) Sprintf(format string, args ...any) Text { return Text{s, fmt.Sprintf(format, args...)} }

// Of returns text in the style.
func (s Style) Of(text string) Text { return Text{s, text} }

// Printer writes to one stream.
type Printer struct {
	out              io.Writer
	terminal, colour bool
	lastProgress     time.Time
}

// NewPrinter honours NO_COLOR.
func NewPrinter(out io.Writer) *Printer {
	file, isFile := out.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &Printer{out: out, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == ""}
}

// Line prints its pieces, and ends the line.
func (p *Printer) Line(pieces ...Text) {
	var line strings.Builder
	for _, piece := range pieces {
		// Much of the text is written by tenants, and must not move the cursor over a deletion.
		text := strings.Map(func(r rune) rune {
			if steersTerminal(r) && r != '\t' {
				return ' '
			}
			return r
		}, piece.Text)
		if p.colour && piece.Style != Plain && text != "" {
			text = "\x1b[" + string(piece.Style) + "m" + text + "\x1b[0m"
		}
		line.WriteString(text)
	}
	fmt.Fprintln(p.out, line.String())
}

// steersTerminal also covers the characters that reverse the text after them.
func steersTerminal(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Progress shows a count on a terminal, in a line that the next call replaces. It clears the line once done has reached total.
func (p *Printer) Progress(what string, done, total int) {
	const every = 100 * time.Millisecond
	switch {
	case !p.terminal:
	case done >= total:
		fmt.Fprint(p.out, "\r\x1b[K")
	case time.Since(p.lastProgress) >= every:
		p.lastProgress = time.Now()
		fmt.Fprintf(p.out, "\r\x1b[K%s %s of %s", what, Number(done), Number(total))
	}
}

// JSON prints a value for a program.
func (p *Printer) JSON(value any) error {
	var encoded, escaped strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		// The encoder escapes only the control characters below the space.
		if r > ' ' && steersTerminal(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := io.WriteString(p.out, escaped.String())
	return err
}

// Number groups the digits.
func Number[N int | int32](n N) string { return message.NewPrinter(language.English).Sprint(n) }

// Count is a number with its noun.
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}
