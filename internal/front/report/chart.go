package report

import (
	"math"
	"slices"
	"strconv"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/net/html"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/base/text"
)

// A Chart is an inline SVG drawing. Each X is a share of its width, from 0 to 1,
// and each Y is in pixels from its top, so that text keeps its size on any screen.
type Chart struct {
	svg    element
	legend []Series // empty if no data was drawn
}

// NewChart returns an empty drawing. The description is for those who cannot see it.
func NewChart(description string, height int) *Chart {
	return &Chart{svg: element{new(html.Node)}.add("svg", "height", px(height), "role", "img", "aria-label", description)}
}

func px(y int) string { return strconv.Itoa(y) }

func across(x float64) string { return strconv.FormatFloat(100*x, 'f', 2, 64) + "%" }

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

func (s Series) class() string { return "c" + strconv.Itoa(int(s.Color)) }

// Line draws a stroke; a faint one belongs to the grid.
func (c *Chart) Line(x1 float64, y1 int, x2 float64, y2 int, faint bool) {
	c.svg.add("line", "x1", across(x1), "x2", across(x2), "y1", px(y1), "y2", px(y2), "class", text.When(faint, "faint"))
}

// Dot draws a point, with a tip for the pointer.
func (c *Chart) Dot(x float64, y int, s Series, tip string) {
	c.explain(s)
	c.svg.add("circle", "cx", across(x), "cy", px(y), "r", "5", "class", s.class()).add("title").text(tip)
}

func (c *Chart) box(x float64, y int, width float64, height int, s Series, tip string) {
	c.explain(s)
	c.svg.add("rect", "x", across(x), "width", across(width), "y", px(y), "height", px(height), "class", s.class()).add("title").text(tip)
}

// Label writes text whose baseline is at y. The anchor is "", "middle" or "end".
func (c *Chart) Label(x float64, y int, label, anchor string, faint bool) {
	c.svg.add("text", "x", across(x), "y", px(y), "text-anchor", anchor, "class", text.When(faint, "faint")).text(label)
}

// A stack is one bar or column: the cost of one key, in parts.
type stack struct {
	key
	ledger.Total // only its cost and marks
	label        string
	parts        []part
}

// A part is one series' share of a stack.
type part struct {
	Series
	usd float64
	tip string
}

func (s *stack) add(t ledger.Total, parts ...part) {
	s.parts = append(s.parts, parts...)
	s.KnownUSD += t.KnownUSD
	s.Unpriced = s.Unpriced || t.Unpriced
	s.Subscription = s.Subscription || t.Subscription
	s.Estimated = s.Estimated || t.Estimated
}

// largest is never zero, so that it can divide.
func largest(stacks []stack) float64 {
	most := 1e-9
	for _, s := range stacks {
		most = max(most, s.KnownUSD)
	}
	return most
}

// explain adds a series to the legend once.
func (c *Chart) explain(s Series) {
	if !slices.Contains(c.legend, s) {
		c.legend = append(c.legend, s)
		slices.SortStableFunc(c.legend, func(a, b Series) int { return int(a.Color - b.Color) })
	}
}

// caption puts a name at the left of a row and a figure at its right. The name is
// cut to what fits beside the figure on a phone.
func (c *Chart) caption(y int, name, figure string) {
	const columns = 29
	c.Label(0, y, ansi.Truncate(text.Line(name, 2*columns), columns, "…"), "", false)
	c.Label(1, y, figure, "end", false)
}

// bars draws stacks as horizontal bars on one scale, each under its label.
func bars(description string, stacks []stack) *Chart {
	const row, bar = 38, 12
	c := NewChart(description, row*len(stacks))
	most := largest(stacks)
	for i, s := range stacks {
		c.caption(i*row+14, s.label, markedCost(s.Total))
		x := 0.0
		for _, p := range s.parts {
			c.box(x, i*row+19, p.usd/most, bar, p.Series, p.tip)
			x += p.usd / most
		}
	}
	return c
}

// columns draws stacks side by side over a scale, and labels the first and the last.
func columns(description string, stacks []stack) *Chart {
	const top, bottom, left, widest = 20, 170, 0.15, 0.1
	c := NewChart(description, bottom+20)
	ticks := Ticks(largest(stacks))
	y := func(usd float64) int { return bottom - int(math.Round(usd/ticks[len(ticks)-1]*(bottom-top))) }
	for _, tick := range ticks {
		c.Line(0, y(tick), 1, y(tick), true)
		c.Label(0, y(tick)-4, Amount(tick), "", true)
	}
	slot := (1 - left) / float64(len(stacks))
	width := min(slot*0.8, widest)
	margin := (slot - width) / 2
	for i, s := range stacks {
		below := 0.0
		for _, p := range s.parts {
			c.box(left+slot*float64(i)+margin, y(below+p.usd), width, y(below)-y(below+p.usd), p.Series, s.label+", "+p.tip)
			below += p.usd
		}
	}
	c.Label(left+margin, bottom+16, stacks[0].label, "", true)
	c.Label(1-margin, bottom+16, stacks[len(stacks)-1].label, "end", true)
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
