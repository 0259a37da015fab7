package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

// A task is a delegation or the scout, while it has a live line.
type task struct {
	name    string
	began   time.Time
	latest  time.Time // of its last event
	step    string
	thought string // the step of a model that has not answered yet
	waiting bool   // for the orchestrator
	round   int
	checks  []event.Check
	spent   report.Spending
}

// An activity tracks which roles are working now.
type activity struct {
	tasks []*task
	step  string // the orchestrator's
}

func (a *activity) find(name string) *task {
	if i := slices.IndexFunc(a.tasks, func(t *task) bool { return t.name == name }); i >= 0 {
		return a.tasks[i]
	}
	return nil
}

func (a *activity) remove(t *task) {
	a.tasks = slices.DeleteFunc(a.tasks, func(other *task) bool { return other == t })
}

// observe follows an event, and returns the task that it belongs to, if any.
func (a *activity) observe(e event.Event) *task {
	if step, ok := e.Body.(event.Step); ok && e.Role == event.Orchestrator {
		a.step = step.Text
		return nil
	}
	name := e.Delegation
	if e.Role == event.Scout {
		name = string(event.Scout)
	}
	t := a.find(name)
	if t == nil && name != "" && opensTask(e.Body) {
		t = &task{name: name, began: e.Time, step: "starting"}
		a.tasks = append(a.tasks, t)
	}
	if t == nil {
		return nil
	}
	t.latest = e.Time
	switch body := e.Body.(type) {
	case event.Step:
		t.step = body.Text
		t.waiting = false
		if e.Role == event.Verifier {
			t.step = "verifier: " + t.step
		}
		if body.Kind == event.Thinking {
			t.thought = t.step
		}
	case event.Progress:
		t.step = report.Title(body)
		t.round = body.Round
		t.waiting = body.State != event.Working && body.State != event.Checking
		if !body.State.Open() {
			a.remove(t)
		}
	case event.Checks:
		if body.Round > 0 {
			t.round = body.Round
			t.checks = body.Results
		} else {
			t.step = cmp.Or(t.thought, t.step) // the baseline ran beside the model
		}
	case event.Usage:
		t.thought = ""
		t.spent.Add(&body)
	case event.Landed:
		a.remove(t)
	}
	return t
}

func opensTask(body event.Body) bool {
	switch body := body.(type) {
	case event.Brief:
		return !body.Planned
	case event.Progress:
		return body.State.Open()
	case event.Step:
		return true
	}
	return false
}

// tally is the time and money that the task has taken until now.
func (t *task) tally(now time.Time) string {
	if t == nil {
		return ""
	}
	return dotted(faint.paint(duration(now.Sub(t.began))), faint.paint(report.Cost(t.spent.CostUSD())))
}

func (t *task) line(now time.Time, width int, topic string) string {
	mark := cheap.paint(spinner(now))
	if t.waiting {
		mark = faint.paint("· ")
	}
	var round strings.Builder
	if t.round > 0 {
		round.WriteString(faint.paint(report.Round(t.round)))
	}
	for _, c := range t.checks {
		round.WriteString(" " + checkMark(c))
	}
	return fit(mark+cheap.line(t.name)+" "+dotted(topic, plain.line(t.step)), width, round.String(), t.tally(now))
}

// doing says what the orchestrator is doing now.
func (a *activity) doing() string {
	if slices.ContainsFunc(a.tasks, func(t *task) bool { return !t.waiting }) {
		return "waiting"
	}
	return cmp.Or(a.step, "thinking")
}

func spinner(now time.Time) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[now.UnixMilli()/100%int64(len(frames))]) + " "
}
