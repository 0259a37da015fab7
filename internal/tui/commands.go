package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/report"
	"bungyo/internal/text"
)

type command struct {
	name, args, help string
	// idle is set if it cannot run beside a job.
	idle bool
	run  func(m *model, arg string)
}

// roles are those whose model the user can choose.
var roles = []string{"orchestrator", "implementer", "scout", "stronger"}

func commands() []command {
	return []command{
		{"/help", "", "commands and keys", false, (*model).help},
		{"/cost", "", "this session's bill", false, (*model).cost},
		{"/diff", "", "bungyo's changes, landed and open", false, (*model).diff},
		{"/show", "[d1] [--full]", "what the implementer knew and did", false, (*model).show},
		{"/undo", "[d1]", "take back a landed change", true, (*model).undo},
		{"/commit", "[message]", "commit bungyo's own changes only", true, (*model).commit},
		{"/plan", "[request]", "plan mode: show the briefs only", false, (*model).planMode},
		{"/model", "[role model]", "list the models, or change one", true, (*model).setModel},
		{"/compact", "", "shorten the orchestrator's context", true, (*model).compact},
		{"/new", "", "begin a new session", true, (*model).switchTo},
		{"/resume", "[id]", "go back to a past session", true, (*model).resume},
		{"/quit", "", "leave, keeping unfinished work", false, func(m *model, _ string) { m.quit() }},
	}
}

// aliases are what other agents call the same commands.
var aliases = map[string]string{"/exit": "/quit", "/clear": "/new", "/?": "/help"}

// cutWord splits off the first word, whichever kind of space ends it.
func cutWord(line string) (word, rest string) {
	if at := strings.IndexFunc(line, unicode.IsSpace); at >= 0 {
		return line[:at], strings.TrimSpace(line[at:])
	}
	return line, ""
}

func findCommand(name string) (command, bool) {
	name = strings.ToLower(narrow(name))
	for _, c := range commands() {
		if c.name == name || c.name == aliases[name] {
			return c, true
		}
	}
	return command{}, false
}

func (m *model) command(line string) error {
	name, arg := cutWord(line)
	c, known := findCommand(name)
	switch {
	case !known:
		var names []string
		for _, c := range commands() {
			names = append(names, c.name)
		}
		return fmt.Errorf("there is no command %s%s", name,
			cmp.Or(text.Suggest(narrow(name), names), "; see /help, or put a space first to send this as a message"))
	case c.args == "" && arg != "":
		return fmt.Errorf("%s takes nothing after it", c.name)
	case m.job != nil && (c.idle || c.name == "/plan" && arg != ""):
		return errBusy
	case c.name != "/quit" && c.name != "/plan":
		m.out.section(faint.paint(inputMark), faint.paint(line))
		m.out.apart = false
	}
	c.run(m, arg)
	return nil
}

// table prints rows of a name and what it is.
func (m *model) table(rows [][2]string) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0])+2)
	}
	for _, row := range rows {
		name := row[0]
		for _, line := range wrap(faint.paint(row[1]), m.out.room()-width) {
			m.out.item(indent, pad(plain.paint(name), width)+line)
			name = ""
		}
	}
	m.out.apart = true
}

func (m *model) help(string) {
	var rows [][2]string
	for _, c := range commands() {
		rows = append(rows, [2]string{c.name + " " + c.args, c.help})
	}
	m.table(append(rows, [][2]string{
		{"!command", "run it in your own shell"},
		{"@path", "name a file, or attach an image"},
	}...))
	m.table([][2]string{
		{"enter", "send; while bungyo works, steer it"},
		{"ctrl+j, shift+enter", "new line"},
		{"esc", "interrupt, and keep the work"},
		{"up, down", "history"},
		{"tab", "complete"},
		{"shift+tab", "plan mode on or off"},
		{"ctrl+c twice, ctrl+d", "leave"},
	})
}

func (m *model) cost(string) {
	if len(m.bill.Lines) == 0 {
		m.out.note(faint, "Nothing has been spent.")
		return
	}
	m.out.bill(m.bill)
}

func (m *model) diff(string) {
	session := m.session
	m.background(func(ctx context.Context) func() {
		diff, err := session.Diff(ctx)
		return func() {
			switch {
			case err != nil:
				m.out.fail(err)
			case diff == "":
				m.out.note(faint, "bungyo has changed nothing in this session.")
			default:
				m.out.section(indent, paintDiff(diff))
			}
		}
	})
}

func (m *model) show(arg string) {
	before, after, full := strings.Cut(narrow(arg), "--full")
	session, id := m.session, strings.TrimSpace(before+after)
	m.background(func(context.Context) func() {
		events, err := session.Record(id)
		var shown strings.Builder
		report.Show(&shown, events, full)
		return func() {
			switch {
			case err != nil:
				m.out.fail(err)
			case len(events) == 0:
				m.out.note(faint, "%s", strings.TrimSpace("This session has no delegation "+id)+".")
			default:
				m.out.section(indent, plain.paint(strings.TrimRight(shown.String(), "\n")))
			}
		}
	})
}

// act runs a call of the session as the job, and prints what it returns.
func (m *model) act(label string, call func(context.Context, Session) (string, error)) {
	session := m.session
	m.foreground(label, func(ctx context.Context) func() {
		done, err := call(ctx, session)
		return func() {
			if m.report(ctx, err); err == nil && done != "" {
				m.out.item(good.paint("✓ "), plain.paint(done))
			}
		}
	})
}

func (m *model) undo(id string) {
	m.act("undoing", func(ctx context.Context, s Session) (string, error) { return "", s.Undo(ctx, narrow(id)) })
}

func (m *model) commit(message string) {
	m.act("committing", func(ctx context.Context, s Session) (string, error) {
		hash, err := s.Commit(ctx, message)
		return "committed " + text.Head(hash, 10), err
	})
}

func (m *model) compact(string) {
	m.act("compacting", func(ctx context.Context, s Session) (string, error) { return "compacted", s.Compact(ctx) })
}

func (m *model) planMode(request string) {
	if m.setPlan(!m.plan || request != ""); request != "" {
		m.run(Input{Text: request})
	}
}

func (m *model) setPlan(on bool) {
	if m.plan = on; m.running() {
		m.hint = "this applies from the next request on"
	}
	m.session.SetPlan(on)
}

func (m *model) setModel(arg string) {
	role, spec := cutWord(narrow(arg))
	if arg != "" && (spec == "" || !slices.Contains(roles, role)) {
		m.out.fail(fmt.Errorf("write /model ROLE provider/model[:effort], where ROLE is one of %s", strings.Join(roles, ", ")))
		return
	}
	if arg != "" {
		if err := m.session.SetModel(event.Role(role), spec); err != nil {
			m.out.fail(err)
			return
		}
	}
	cfg := m.session.Config()
	var rows [][2]string
	for i, model := range []config.Model{cfg.Orchestrator, cfg.Implementer, cfg.Scout, cfg.Stronger} {
		if model.Name != "" {
			rows = append(rows, [2]string{roles[i], strings.TrimSuffix(model.String()+":"+model.Effort, ":")})
		}
	}
	m.table(rows)
}
