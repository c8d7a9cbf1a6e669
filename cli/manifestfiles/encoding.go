package manifestfiles

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/templet-io/templet/internal/yamlvalue"
)

// DecodeText returns UTF-8 with "\n" line ends and no leading byte order mark.
func DecodeText(data []byte) (string, error) {
	if wide := wideEncoding(data); wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return "", err
		}
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(data), "\uFEFF"))
	number := 0
	for line := range strings.Lines(text) {
		number++
		// A legacy code page cannot be told from the others, so it is not guessed.
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", &yamlvalue.Error{Line: number, Message: "the text is neither UTF-8 nor UTF-16: save the file as UTF-8"}
		}
	}
	return text, nil
}

// wideEncoding follows YAML's own rule: a byte order mark, or else the zero
// bytes around a first character that is ASCII.
func wideEncoding(data []byte) encoding.Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case len(data) < 2:
		return nil
	case starts("\x00\x00"):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case starts("\xff\xfe\x00\x00"), bytes.HasPrefix(data[1:], []byte("\x00\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xfe\xff"), data[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case starts("\xff\xfe"), data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	return nil
}
