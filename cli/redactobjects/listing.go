package redactobjects

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/templet-io/templet/render/pool"
	"github.com/templet-io/templet/render/sourcemap"
)

// ConcealIn hides the secret values of a render in its listing, and the data of each Secret. The render's Input must ask for that listing.
func ConcealIn(ctx context.Context, processes *pool.Pool, r Render, listing *sourcemap.Listing) {
	// The Secrets come first, since a line that names the kind may be hidden next.
	var inSecret []bool
	for _, document := range documentsOf(listing.Lines) {
		isSecret := slices.ContainsFunc(document, func(line sourcemap.Line) bool { return ofSecret.MatchString(line.String()) })
		inSecret = append(inSecret, slices.Repeat([]bool{isSecret}, len(document))...)
	}
	var secrets Secrets
	if input := secrets.withDecoys(r); !secrets.Empty() {
		// A failure gives no listing, and so hides all that is printed.
		decoys, _ := processes.Render(ctx, "", input)
		listing.Conceal(decoys.Listing)
	}
	var data secretData
	for i, line := range listing.Lines {
		if !inSecret[i] || line.StartsDocument() {
			data = secretData{}
		}
		if inSecret[i] {
			listing.Lines[i].Pieces = data.conceal(line)
		}
	}
}

func documentsOf(lines []sourcemap.Line) (documents [][]sourcemap.Line) {
	start := 0
	for i, line := range lines {
		if line.StartsDocument() {
			documents, start = append(documents, lines[start:i]), i
		}
	}
	return append(documents, lines[start:])
}

// The text may not be YAML, so these go by its looks, and rather hide too much.
var (
	ofSecret   = regexp.MustCompile(`(?i)(kind["']?\s*:|^)\s*["']?Secret(List)?["']?\s*($|[,}#])|stringData`)
	startsData = regexp.MustCompile(`(?i)(meta)?data["']?\s*:`)
	endsData   = regexp.MustCompile(`^(apiVersion|kind|metadata|type|immutable):`)
	keyOfLine  = regexp.MustCompile(`^\s*["']?[\w./-]+["']?:(\s|$)`)
	blockStart = regexp.MustCompile(`^\s*[|>][-+\d]*\s*$`)
)

// secretData follows the lines of a Secret.
type secretData struct {
	entered bool
	// inBlock is set below a key with a block of text, whose lines are indented further than blockKey.
	inBlock  bool
	blockKey int
}

// conceal leaves of a line of data only its indentation, and a key that is the template's own text.
func (d *secretData) conceal(line sourcemap.Line) []sourcemap.Piece {
	if line.IsBlank() {
		return line.Pieces
	}
	text, own := line.String(), line.OwnStart()
	indent := len(text) - len(strings.TrimLeft(text, " \t"))
	d.inBlock = d.inBlock && indent > d.blockKey
	shown := ""
	switch {
	case !d.entered || endsData.MatchString(own):
		d.entered = false
		for _, at := range startsData.FindAllStringSubmatchIndex(text, -1) {
			if isMetadata := at[2] >= 0; !isMetadata && !d.entered {
				d.entered, shown = true, text[:at[1]]
			}
		}
		if !d.entered {
			return line.Pieces
		}
	case !d.inBlock:
		shown = keyOfLine.FindString(own)
	}
	if !d.inBlock && blockStart.MatchString(text[len(shown):]) {
		d.inBlock, d.blockKey = true, indent
		return line.Pieces
	}
	return []sourcemap.Piece{{Text: shown}, {Text: sourcemap.Redact(text[len(shown):]), Printed: true}}
}
