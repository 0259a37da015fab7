package report

import (
	"math"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/base/text"
)

// A Chart is an inline SVG drawing. Each X is a share of its width, from 0 to 1,
// and each Y is in pixels from its top, so that text keeps its size on any screen.
type Chart struct {
	Description string // for those who cannot see it
	Height      int
	Legend      []Series
	Lines       []Line
	Boxes       []Box
	Dots        []Dot
	Labels      []Label
}

// A Color is one of the page's, which suit both its light and its dark form.
type Color int

// The colors. As in the terminal, magenta is the orchestrator and cyan the implementer.
const (
	Magenta Color = iota
	Blue
	Cyan
	Yellow
	Green
	Red
	Gray
)

// A Series says what a color stands for.
type Series struct {
	Name  string
	Color Color
}

// A Line is a stroke; a faint one belongs to the grid.
type Line struct {
	X1, X2 float64
	Y1, Y2 int
	Faint  bool
}

// A Box is a filled rectangle, with a tip for the pointer.
type Box struct {
	X, Width  float64
	Y, Height int
	Color     Color
	Tip       string
}

// A Dot is a point, with a tip for the pointer.
type Dot struct {
	X     float64
	Y     int
	Color Color
	Tip   string
}

// A Label is text whose baseline is at Y. Anchor is "", "middle" or "end".
type Label struct {
	X      float64
	Y      int
	Text   string
	Anchor string
	Faint  bool
}

// A Stack is one bar or column: a label, its total in words, and its parts.
type Stack struct {
	Label, Total string
	Parts        []Part
}

// A Part is one series' share of a [Stack].
type Part struct {
	Series
	Value float64
	Tip   string
}

func (s Stack) sum() (sum float64) {
	for _, p := range s.Parts {
		sum += p.Value
	}
	return sum
}

// largest is never zero, so that it can divide.
func largest(stacks []Stack) float64 {
	most := 1e-9
	for _, s := range stacks {
		most = max(most, s.sum())
	}
	return most
}

// explain adds a series to the legend once.
func (c *Chart) explain(s Series) {
	if !slices.Contains(c.Legend, s) {
		c.Legend = append(c.Legend, s)
		slices.SortFunc(c.Legend, func(a, b Series) int { return int(a.Color - b.Color) })
	}
}

// caption puts a name at the left of a row and a figure at its right. The name is
// cut to what fits beside the figure on a phone.
func (c *Chart) caption(y int, name, figure string) {
	const columns = 29
	c.Labels = append(c.Labels,
		Label{Y: y, Text: ansi.Truncate(text.Line(name, 2*columns), columns, "…")}, Label{X: 1, Y: y, Text: figure, Anchor: "end"})
}

// Bars draws stacks as horizontal bars on one scale, each under its label.
func Bars(description string, stacks []Stack) *Chart {
	const row, bar = 38, 12
	c := &Chart{Description: description, Height: row * len(stacks)}
	most := largest(stacks)
	for i, s := range stacks {
		c.caption(i*row+14, s.Label, s.Total)
		x := 0.0
		for _, p := range s.Parts {
			c.explain(p.Series)
			c.Boxes = append(c.Boxes, Box{x, p.Value / most, i*row + 19, bar, p.Color, p.Tip})
			x += p.Value / most
		}
	}
	return c
}

// Columns draws stacks side by side over a scale, and labels the first and the last.
func Columns(description string, stacks []Stack, scale func(float64) string) *Chart {
	const top, bottom, left, widest = 20, 170, 0.15, 0.1
	c := &Chart{Description: description, Height: bottom + 20}
	ticks := Ticks(largest(stacks))
	y := func(value float64) int { return bottom - int(math.Round(value/ticks[len(ticks)-1]*(bottom-top))) }
	for _, tick := range ticks {
		c.Lines = append(c.Lines, Line{0, 1, y(tick), y(tick), true})
		c.Labels = append(c.Labels, Label{Y: y(tick) - 4, Text: scale(tick), Faint: true})
	}
	slot := (1 - left) / float64(len(stacks))
	width := min(slot*0.8, widest)
	margin := (slot - width) / 2
	for i, s := range stacks {
		below := 0.0
		for _, p := range s.Parts {
			c.explain(p.Series)
			c.Boxes = append(c.Boxes, Box{left + slot*float64(i) + margin, width, y(below + p.Value), y(below) - y(below+p.Value), p.Color, p.Tip})
			below += p.Value
		}
	}
	if len(stacks) > 0 {
		c.Labels = append(c.Labels,
			Label{left + margin, bottom + 16, stacks[0].Label, "", true}, Label{1 - margin, bottom + 16, stacks[len(stacks)-1].Label, "end", true})
	}
	return c
}

// Ticks returns at most six round values, from 0 to the first that reaches most,
// which must be above 0.
func Ticks(most float64) []float64 {
	step := math.Pow(10, math.Floor(math.Log10(most/5)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor*5 >= most {
			step *= factor
			break
		}
	}
	ticks := []float64{0}
	for ticks[len(ticks)-1] < most {
		ticks = append(ticks, step*float64(len(ticks)))
	}
	return ticks
}
