package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// A progress shows a headless run to a person: the answer on stdout, and all else on
// stderr. On a terminal the current step is one line that is redrawn.
type progress struct {
	stdout, stderr io.Writer
	verbose, live  bool
	scratch        bool // the run is in a repository of its own, where the user's next command will not be
	began          time.Time
	clock          *time.Timer // redraws the live line

	mu       sync.Mutex
	spent    report.Spending
	step     string // the live line, less its time and cost
	drawn    bool
	answered bool
	asking   bool
	held     []event.Event // while asking
}

func newProgress(stdout, stderr io.Writer, env []string, verbose bool) *progress {
	p := &progress{stdout: stdout, stderr: stderr, verbose: verbose, live: canRedraw(stderr, env), began: time.Now()}
	p.clock = time.AfterFunc(time.Second, func() { p.show(event.Event{}) })
	return p
}

func (p *progress) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.step = ""
	p.erase()
}

func (p *progress) show(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.asking {
		p.held = append(p.held, e)
		return
	}
	p.render(e)
}

// hold keeps the screen for a prompt, while the work goes on, until release is called.
func (p *progress) hold() (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.asking = true
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.asking = false
		for _, e := range p.held {
			p.render(e)
		}
		p.held = nil
	}
}

func (p *progress) render(e event.Event) {
	switch body := e.Body.(type) {
	case event.Delta:
		return
	case event.Usage:
		p.spent.Add(&body)
	case event.Step:
		p.step = report.Actor(e.Origin) + text.Line(body.Text, 160)
		isWaiting := body.Kind == event.Thinking || body.Kind == event.Drafting
		quickLook := report.IsLook(e.Role, body.Kind) && body.Kind != event.Executing // its line comes when it ends
		if !p.live && !isWaiting && !quickLook {
			p.print(p.step)
		}
	case event.ToolUse, event.Action:
		if use, ok := report.Look(e); ok {
			title, end := report.ToolLines(use)
			p.print(report.Actor(e.Origin) + strings.Join(append([]string{title}, end...), "\n│ "))
		}
	case event.Result:
		p.step = ""
		p.finish(body)
	case event.Brief:
		if body.Planned {
			p.answer(report.Plan(e.Delegation, body))
			break
		}
		p.print(report.Actor(e.Origin) + report.Describe(body, p.verbose))
	case event.Answer:
		if body.Final {
			p.answer(body.Text)
			p.answered = true
			break
		}
		p.print(report.Actor(e.Origin) + body.Text)
	default:
		if line := report.Describe(body, p.verbose); line != "" {
			p.print(report.Actor(e.Origin) + line)
		}
	}
	p.draw()
}

func (p *progress) stamp() string {
	seconds := int(time.Since(p.began).Seconds())
	return fmt.Sprintf("%2d:%02d %7s  ", seconds/60, seconds%60, report.Dollars(p.spent.CostUSD()))
}

func (p *progress) print(line string) {
	p.erase()
	stamp := p.stamp()
	line = text.Printable(line)
	if p.live && !p.verbose { // a diff must keep its lines and spaces
		line = report.Wrap(line, report.Width(p.stderr)-len(stamp)-2)
	}
	fmt.Fprintln(p.stderr, stamp+indent(line, len(stamp)+2))
}

// indent moves every line but the first to the right.
func indent(lines string, columns int) string {
	return strings.ReplaceAll(strings.TrimRight(lines, "\n"), "\n", "\n"+strings.Repeat(" ", columns))
}

func (p *progress) answer(answer string) {
	p.erase()
	if p.live {
		fmt.Fprintln(p.stderr)
	}
	fmt.Fprintln(p.stdout, strings.TrimSpace(text.Printable(answer)))
}

func (p *progress) draw() {
	if !p.live || p.step == "" {
		return
	}
	fmt.Fprint(p.stderr, "\r", ansi.Truncate(p.stamp()+p.step, report.Width(p.stderr)-1, "…"), ansi.EraseLineRight)
	p.drawn = true
	p.clock.Reset(time.Second)
}

func (p *progress) erase() {
	if p.drawn {
		fmt.Fprint(p.stderr, "\r", ansi.EraseLineRight)
		p.drawn = false
	}
}

func (p *progress) finish(r event.Result) {
	unprinted := !p.answered || r.Status == event.Asked
	if r.Answer != "" && unprinted {
		p.answer(r.Answer)
	}
	p.erase()
	fmt.Fprintln(p.stderr)
	report.Bill(p.stderr, r.Bill)
	if p.scratch {
		r = event.Result{Status: r.Status, Reason: r.Reason}
	}
	fmt.Fprintln(p.stderr, text.Printable(report.Closing(r)))
}
