package helm

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

// Words is the keys that some text spells out.
type Words map[string]bool

// Add takes each word whole, as in "ca.crt", and between its dots, as in .Values.image.tag.
func (w Words) Add(text string) {
	separates := func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("._-/", c)
	}
	for word := range strings.FieldsFuncSeq(text, separates) {
		w[word] = true
		for field := range strings.SplitSeq(word, ".") {
			w[field] = true
		}
	}
}

// Words reads the templates and default values of a chart and its subcharts. A chart that does not load has none.
func (c *Chart) Words() Words {
	words := Words{}
	if loaded, err := loader.LoadArchive(bytes.NewReader(c.Archive)); err == nil {
		words.addChart(loaded)
	}
	return words
}

func (w Words) addChart(loaded *chart.Chart) {
	w.Add(fmt.Sprint(loaded.Values))
	for _, file := range loaded.Templates {
		w.Add(string(file.Data))
	}
	for _, subchart := range loaded.Dependencies() {
		w.addChart(subchart)
	}
}
