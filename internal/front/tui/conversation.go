package tui

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/envvar"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/session/input"
)

// replayed is how many events of a resumed session are shown again.
const replayed = 30

func (m *model) banner() {
	root, cfg := m.session.Root(), m.session.Config()
	if home := envvar.Get(m.opts.Env, "HOME"); home != "" && strings.HasPrefix(root, home+"/") {
		root = filepath.Join("~", root[len(home):])
	}
	m.out.follow(expensive.paint("▌ "), dotted(bold.paint("bungyo")+" "+faint.line(m.opts.Version), faint.line(root)))
	m.out.follow(
		cheap.paint("▌ "),
		expensive.line(cfg.Orchestrator.Name)+faint.paint(" designs and reviews, ")+cheap.line(cfg.Implementer.Name)+faint.paint(" writes"),
	)
	if summary := m.session.SetUpSummary(); summary != "" {
		m.out.follow(cheap.paint("▌ "), faint.line(summary))
	}
	m.out.needsGap = true
}

// useSession makes a session the current one, and prints its latest events.
func (m *model) useSession(current Session) {
	m.planned = current.PlanWaits()
	current.SetPlan(m.session.Planning() || current.Planning())
	m.session = current
	m.readSteers()
	m.context = 0
	m.outputs = nil
	m.lastAnswer = ""
	m.unfinished = false
	m.bill = current.Bill()
	m.budget = current.Config().BudgetUSD
	m.earlierUSD = m.bill.KnownUSD
	m.out.asksToLand = current.Config().ConfirmLand && !m.opts.NoApply
	if current.ID() == "" {
		return
	}
	past, err := current.History(replayed)
	m.printError(m.ctx, err)
	m.out.note(faint, "Resumed session %s. This is how it last stood.", current.ID())
	for _, e := range past {
		switch body := e.Body.(type) {
		case event.Request, event.Brief, event.Checks: // a run had begun; it is unfinished unless a result follows
			m.unfinished = true
		case event.Answer:
			m.lastAnswer = body.Text
		case event.Result:
			m.unfinished = unfinished(body.Status) || body.Remedy != ""
			if body.Status != event.Done {
				m.out.result(body, "")
			}
		}
		m.out.record(e, "")
	}
	m.out.printReads("")
}

func unfinished(status event.Status) bool { return status != event.Done && status != event.Asked }

// send starts a run, or steers the one that is going on.
func (m *model) send(typed string) error {
	return m.sendInput(input.AsRequest(m.editor.input(typed), m.session))
}

func (m *model) sendInput(in Input) error {
	switch err := m.session.Check(in); {
	case err != nil:
		return err
	case m.job == nil:
		m.run(in)
	case !m.running():
		return errBusy
	default:
		defer m.readSteers()
		return m.session.Steer(in.Text)
	}
	return nil
}

// queue keeps the input as a request for after the one that is being worked on.
func (m *model) queue() {
	typed := m.editor.typed()
	in := input.AsRequest(m.editor.input(strings.TrimSpace(typed)), m.session)
	err := m.session.Check(in)
	if input.IsCommand(typed, m.session) || isShell(typed) {
		err = errors.New("only a message can be queued; give this command when the work has ended")
	}
	if err == nil {
		err = m.session.Queue(in.Text)
	}
	if err != nil {
		m.out.fail(err)
		return
	}
	m.editor.take()
	m.readSteers()
}

// withdraw moves the latest message that waits back into the input.
func (m *model) withdraw() {
	words, err := m.session.Withdraw()
	m.printError(m.ctx, err)
	m.editor.paste(words)
	m.readSteers()
}

func (m *model) readSteers() {
	var err error
	m.steers, err = m.session.Waiting()
	m.printError(m.ctx, err)
}

func (m *model) run(in Input) {
	current, before := m.session, m.bill.KnownUSD
	m.planned = false
	m.unrecorded = in.Text
	if in.Text != "" {
		in.Attachments = m.outputs
		m.outputs = nil
	}
	m.foreground("", func(ctx context.Context) func() {
		result := current.Run(ctx, in)
		return func() {
			m.stream.withdraw(&m.out)
			m.bill = current.Bill()
			m.unfinished = unfinished(result.Status)
			m.planned = result.Planned
			cost := new(m.bill.KnownUSD - before)
			if m.bill.CostUSD == nil && len(m.bill.Lines) > 0 {
				cost = nil
			}
			m.out.result(result, report.Cost(cost))
			if m.unrecorded != "" && m.unfinished && m.editor.typed() == "" {
				m.editor.paste(m.unrecorded)
				m.outputs = in.Attachments
			}
			m.readSteers()
			// A steer that came too late for this run begins the next. So does a queued message, once the request is answered.
			answered := result.Status == event.Done && !result.Planned
			due := slices.ContainsFunc(m.steers, func(said event.Said) bool { return said.Unheard() || answered })
			if due && !m.unfinished && ctx.Err() == nil && !m.quitting {
				m.run(Input{})
			}
		}
	})
}

func (m *model) sink(e event.Event) {
	if _, isMessage := e.Body.(event.Message); !isMessage || m.opts.Verbose {
		m.inbox.post(func() { m.observe(e) })
	}
}

func (m *model) observe(e event.Event) {
	m.closeScout(e)
	t := m.activity.observe(e)
	switch body := e.Body.(type) {
	case event.Start:
		m.budget = body.BudgetUSD
	case event.Usage:
		m.bill = m.session.Bill()
		if e.Role == event.Orchestrator && body.Purpose == event.Turn {
			m.context = body.Prompt()
		}
	case event.Delta:
		if body.Reset {
			m.stream.withdraw(&m.out)
		}
		m.stream.add(body.Text)
	case event.Answer:
		m.lastAnswer = body.Text
		m.stream.finish(&m.out, body.Text)
	case event.Request:
		m.unrecorded = ""
		m.readSteers()
		m.out.record(e, "")
	case event.Said:
		if event.Typed(body.Text) == m.unrecorded {
			m.unrecorded = ""
		}
	default:
		m.out.record(e, t.tally(e.Time))
	}
}

// closeScout ends the scout's live line once the orchestrator takes its next turn.
func (m *model) closeScout(e event.Event) {
	scout := m.activity.find(string(event.Scout))
	if scout == nil || e.Role != event.Orchestrator {
		return
	}
	switch e.Body.(type) {
	case event.Step, event.Delta, event.Answer:
		m.activity.remove(scout)
		if m.out.reads.role != event.Scout { // its cost needs a row of its own
			m.out.foldRead(event.Scout, "explored")
		}
		m.out.printReads(scout.tally(scout.latest))
	}
}

// printClosing prints the bill, any unheard steer, and how to resume the session.
func (m *model) printClosing() {
	if len(m.bill.Lines) > 0 {
		m.out.bill(m.bill)
	}
	for _, steer := range m.steers {
		m.out.note(warn, "Kept for when you go on: %s", steer.Text)
	}
	if id := m.session.ID(); id != "" && !m.opts.Demo {
		m.out.note(faint, "To go on: bungyo resume %s", id)
	}
}
