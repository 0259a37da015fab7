package tui

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

// A prompt takes keys only after the keyboard has been quiet for this long with
// its text on the screen, so that a key meant for something else cannot answer it.
const (
	quietTime        = 400 * time.Millisecond
	quietWhileTyping = 1500 * time.Millisecond // in the middle of a message
)

type stage int

const (
	announced stage = iota // keys still go to the input
	choosing
	writing
)

// A prompt is an [event.Prompt] that waits for the user.
type prompt struct {
	event.Prompt
	open  context.Context // ends when it is answered or withdrawn
	reply chan event.Decision
	since time.Time
	stage stage
	menu  menu
	// While the user types an answer, wants describes it and write receives it.
	wants string
	write func(answer string) error
}

// ask is the session's [event.Asker].
func (m *model) ask(ctx context.Context, asked event.Prompt) (event.Decision, error) {
	open, end := context.WithCancel(ctx)
	defer end()
	p := &prompt{Prompt: asked, open: open, reply: make(chan event.Decision, 1)}
	m.inbox.post(func() { m.announce(p) })
	select {
	case decision := <-p.reply:
		return decision, nil
	case <-ctx.Done():
		m.inbox.post(func() {
			if m.prompt == p {
				m.prompt = nil
				m.restoreDraft()
			}
		})
		return event.Decision{}, ctx.Err()
	}
}

// announce prints all that the user needs to decide, however long it is.
func (m *model) announce(p *prompt) {
	m.prompt = p
	m.awaitUser()
	p.since = time.Now()
	if p.Kind == event.AskQuestion { // its event has printed it
		return
	}
	m.out.section(warn.paint("? "), bold.line(heading(p.Prompt)))
	switch _, details := report.Prompt(p.Prompt); {
	case p.Kind == event.AskLand:
		m.out.add(indent, m.out.wholeDiff(details))
	case p.Kind == event.AskAccess && p.Detail != "":
		m.out.follow(indent, plain.paint(strings.TrimSpace(p.Text+"\n$ "+p.Detail)))
	case details != "":
		m.out.follow(indent, plain.paint(details))
	}
	p.menu = menu{selected: -1, numbered: true}
	for _, answer := range report.Answers(p.Prompt) {
		if ansi.StringWidth(answer.Label) >= m.out.width-len(indent+"3. ") { // the menu would cut what is being agreed to
			m.out.follow(indent, plain.paint(answer.Label))
		}
		choose := func() { m.decide(report.Decide(p.Prompt, answer.ID), answer.Label) }
		p.menu.choices = append(p.menu.choices, choice{label: answer.Label, key: strings.ToLower(answer.Label[:1]), choose: choose})
	}
	p.menu.choices = append(p.menu.choices, m.writtenAnswers(p)...)
}

func heading(p event.Prompt) string {
	switch {
	case p.Kind == event.AskBudget:
		return "The budget is reached"
	case p.Kind == event.AskCommit:
		return "The commit message"
	case p.Kind == event.AskLand:
		return p.Delegation + " passed its review"
	case p.FromRepository:
		return "This repository asks for your approval"
	case p.Origin == (event.Origin{}):
		return "A model needs your approval"
	}
	return cmp.Or(p.Delegation, "The "+string(p.Role)) + " needs your approval"
}

// writtenAnswers returns the choices for which the user goes on to type something.
func (m *model) writtenAnswers(p *prompt) []choice {
	sayWhy := choice{label: "No, and say why", choose: func() { m.startWriting("what should change", "", m.refuse) }}
	switch p.Kind {
	case event.AskBudget:
		askAmount := func() { m.startWriting("the new budget in dollars", "", m.raiseBudget) }
		return []choice{{label: "Yes, to another amount", choose: askAmount}, sayWhy}
	case event.AskCommit:
		return []choice{{label: "Edit it first", key: "e", choose: func() { m.startWriting("the commit message", p.Detail, m.answer) }}}
	case event.AskLand:
		return []choice{sayWhy, {label: "Try it first", key: "t", choose: func() { m.startWriting("the command to try", "", m.tryFirst) }}}
	}
	return []choice{sayWhy}
}

// openPrompt lets an announced prompt take keys, once that is safe.
func (m *model) openPrompt() {
	p := m.prompt
	if p == nil || p.stage != announced {
		return
	}
	if len(m.out.rows) > 0 {
		p.since = time.Now()
	}
	wait := quietTime
	if m.editor.typed() != "" {
		wait = quietWhileTyping
	}
	if time.Since(p.since) < quietTime || time.Since(m.lastKey) < wait {
		return
	}
	p.stage = choosing
	m.complete()
	if p.Kind == event.AskQuestion {
		m.startWriting("your answer", "", m.answer)
	}
}

// startWriting gives the input to the prompt, and sets aside what was in it.
func (m *model) startWriting(wants, draft string, write func(string) error) {
	m.prompt.stage = writing
	m.prompt.wants = wants
	m.prompt.write = write
	m.setAside = m.editor.typed()
	m.editor.set(draft, "")
}

// answering reports whether the input takes the answer to a prompt.
func (m *model) answering() bool { return m.prompt != nil && m.prompt.stage == writing }

// prompting reports whether a prompt is open, and not only announced.
func (m *model) prompting() bool { return m.prompt != nil && m.prompt.stage != announced }

func (m *model) restoreDraft() {
	if m.setAside != "" && !m.answering() {
		m.editor.set(strings.TrimSpace(m.setAside+"\n"+m.editor.typed()), "")
		m.setAside = ""
	}
}

func (m *model) pressInPrompt(key string) bool {
	p := m.prompt
	switch {
	case p == nil || p.stage == announced:
		return false
	case p.stage == choosing && p.menu.press(key, m.editor.typed() != ""):
		return true
	case p.stage == writing && key == "esc" && p.Kind != event.AskQuestion:
		p.stage = choosing
		m.editor.take()
		m.restoreDraft()
		return true
	}
	p.menu.selected = -1 // so that the enter that ends a message does not also answer the prompt
	return false
}

func (m *model) answer(words string) error {
	m.decide(event.Decision{Yes: true, Text: words}, "") // the session repeats an answer as a request
	return nil
}

func (m *model) refuse(reason string) error {
	m.decide(event.Decision{Text: reason}, "No")
	return nil
}

// tryFirst runs a command on the work that the prompt is about, for as long as the prompt is open.
func (m *model) tryFirst(line string) error {
	m.prompt.stage = choosing
	m.out.follow(warn.paint("$ "), bold.paint(line))
	m.try(m.prompt.open, session.Try{Delegation: m.prompt.Delegation, Command: line})
	return nil
}

func (m *model) raiseBudget(typed string) error {
	spent := m.bill.KnownUSD - m.earlierUSD
	usd, err := strconv.ParseFloat(strings.TrimPrefix(narrow(typed), "$"), 64)
	if err != nil || math.IsInf(usd, 0) || math.IsNaN(usd) || usd <= max(m.budget, spent) {
		return fmt.Errorf("give an amount in dollars above %s", report.Amount(max(m.budget, spent)))
	}
	m.decide(event.Decision{Yes: true, BudgetUSD: usd}, "Yes, to "+report.Amount(usd))
	return nil
}

func (m *model) decide(decision event.Decision, echo string) {
	if echo != "" {
		m.out.follow(bold.paint(inputMark), bold.paint(echo))
	}
	m.budget = cmp.Or(decision.BudgetUSD, m.budget)
	m.prompt.reply <- decision
	m.prompt = nil
}
