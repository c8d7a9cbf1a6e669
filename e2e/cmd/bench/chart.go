package main

import (
	"bytes"
	_ "embed"
	"math"
	"os"
	"text/template"
)

//go:embed chart.svg.tmpl
var chartTemplate string

// The chart's geometry, in pixels.
const (
	chartColumns = 2
	panelWidth   = 440
	titleHeight  = 40
	barPitch     = 26
	longestBar   = 200
	chartMargin  = 14
)

// panel is one figure, as bars on a linear scale from zero.
type panel struct {
	title, unit string
	bars        []bar
}

type bar struct {
	label string
	value float64
	// ours is drawn in colour.
	ours bool
}

type drawnPanel struct {
	X, Y  int
	Title string
	Bars  []drawnBar
}

type drawnBar struct {
	Y, Length    int
	Label, Value string
	Ours         bool
}

func drawChart(path string, panels []panel) error {
	var chart struct {
		Width, Height int
		Panels        []drawnPanel
	}
	top := 0
	for i, p := range panels {
		if i%chartColumns == 0 {
			top = chart.Height
		}
		drawn := drawnPanel{X: i % chartColumns * panelWidth, Y: top, Title: p.title, Bars: p.draw()}
		chart.Panels = append(chart.Panels, drawn)
		chart.Width = max(chart.Width, drawn.X+panelWidth)
		chart.Height = max(chart.Height, top+titleHeight+len(p.bars)*barPitch+chartMargin)
	}
	parsed, err := template.New("chart").Parse(chartTemplate)
	if err != nil {
		return err
	}
	var svg bytes.Buffer
	if err := parsed.Execute(&svg, chart); err != nil {
		return err
	}
	return os.WriteFile(path, svg.Bytes(), 0o644)
}

func (p panel) draw() (bars []drawnBar) {
	largest := 0.0
	for _, b := range p.bars {
		if b.value > largest {
			largest = b.value
		}
	}
	for i, b := range p.bars {
		drawn := drawnBar{Y: titleHeight + i*barPitch, Label: b.label, Value: quantity(b.value, p.unit), Ours: b.ours}
		if b.value > 0 {
			drawn.Length = int(math.Ceil(longestBar * b.value / largest))
		}
		bars = append(bars, drawn)
	}
	return bars
}
