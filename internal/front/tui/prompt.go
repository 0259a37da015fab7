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
	asked event.Prompt
	reply chan event.Decision
	since time.Time
	stage stage
	title string
	menu  menu
	// While the user types an answer, wants describes it and write receives it.
	wants string
	write func(answer string) error
	// onAnswer may be nil.
	onAnswer func()
}

// ask is the session's [event.Asker].
func (m *model) ask(ctx context.Context, asked event.Prompt) (event.Decision, error) {
	p := &prompt{asked: asked, reply: make(chan event.Decision, 1)}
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
	who := cmp.Or(p.asked.Delegation, "The "+string(cmp.Or(p.asked.Role, event.Orchestrator)))
	options := func(yes, no string, decision event.Decision, others ...choice) {
		p.menu = menu{selected: -1, numbered: true, choices: append([]choice{
			{label: yes, key: "y", choose: func() { m.decide(decision, yes) }},
			{label: no, key: "n", choose: func() { m.decide(event.Decision{}, no) }},
		}, others...)}
	}
	sayWhy := choice{label: "No, and say why", choose: func() { m.startWriting("what should change", m.answerWith(false)) }}
	var heading, detail string
	var diff []string
	reason := plain.paint(p.asked.Text)
	switch p.asked.Kind {
	case event.AskQuestion:
		m.showQuestion(p.asked.Text)
		return
	case event.AskAccess:
		heading = who + " needs your approval"
		switch {
		case p.asked.FromRepository:
			heading = "This repository asks for your approval"
		case p.asked.Origin == (event.Origin{}):
			heading = "A model needs your approval"
		}
		if p.asked.Detail != "" {
			detail = plain.paint("$ " + p.asked.Detail)
		}
		p.title = p.asked.Title
		var others []choice
		if p.asked.Always != "" {
			label := "Always, in this repository: " + p.asked.Always
			if ansi.StringWidth(label) >= m.out.width-len(indent+"3. ") { // the menu would cut what is being agreed to
				detail = strings.TrimPrefix(detail+"\n"+plain.paint("Always keeps: "+p.asked.Always), "\n")
			}
			always := func() { m.decide(event.Decision{Yes: true, Always: true}, label) }
			others = append(others, choice{label: label, key: "a", choose: always})
		}
		options("Yes, this time", "No", event.Decision{Yes: true}, append(others, sayWhy)...)
	case event.AskBudget:
		heading = "The budget is reached"
		p.title = "Raise the budget?"
		options(
			"Yes, to "+report.Amount(p.asked.BudgetUSD),
			"No, stop and keep the work",
			event.Decision{Yes: true, BudgetUSD: p.asked.BudgetUSD},
			choice{label: "Yes, to another amount", choose: func() { m.startWriting("the new budget in dollars", m.raiseBudget) }},
			sayWhy,
		)
	case event.AskCommit:
		heading = "The commit message"
		detail = plain.paint(p.asked.Detail)
		p.title = p.asked.Title
		options("Yes, commit", "No", event.Decision{Yes: true},
			choice{label: "Edit it first", key: "e", choose: func() {
				m.startWriting("the commit message", m.answerWith(true))
				m.editor.set(p.asked.Detail, "")
			}})
	case event.AskLand:
		heading = who + " passed its review"
		diff = m.out.wholeDiff(p.asked.Detail)
		p.title = cmp.Or(p.asked.Text, "Land this change?")
		reason = ""
		options("Yes, land it", "No", event.Decision{Yes: true}, sayWhy, m.tryChoice(p))
	}
	m.out.section(warn.paint("? "), bold.line(heading))
	for _, part := range []string{reason, detail} {
		if part != "" {
			m.out.follow(indent, part)
		}
	}
	m.out.add(indent, diff)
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
	m.completions = menu{}
	p.stage = choosing
	if p.asked.Kind == event.AskQuestion {
		m.startWriting("your answer", m.answerWith(true))
	}
}

// startWriting gives the input to the prompt, and sets aside what was in it.
func (m *model) startWriting(wants string, write func(string) error) {
	m.prompt.stage = writing
	m.prompt.wants = wants
	m.prompt.write = write
	m.setAside = m.editor.typed()
	m.editor.set("", "")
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
	case p.stage == writing && key == "esc" && p.asked.Kind != event.AskQuestion:
		p.stage = choosing
		m.editor.take()
		m.restoreDraft()
		return true
	}
	p.menu.selected = -1 // so that the enter that ends a message does not also answer the prompt
	return false
}

func (m *model) answerWith(yes bool) func(string) error {
	return func(answer string) error {
		echo := "No" // the session repeats a reason or an answer as a request
		if yes {
			echo = ""
		}
		m.decide(event.Decision{Yes: yes, Text: answer}, echo)
		return nil
	}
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
	if m.prompt.onAnswer != nil {
		m.prompt.onAnswer()
	}
	m.prompt.reply <- decision
	m.prompt = nil
}
