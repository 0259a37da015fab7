package tui

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"bungyo/internal/session"
)

// An attempt is the user's command on work that has not landed. It runs beside whatever else goes on.
type attempt struct {
	stop  context.CancelFunc
	ended chan struct{}
	pages []string
}

// tryCommand carries out /try. With no command, it stops what is being tried or shared.
func (m *model) tryCommand(arguments string) error {
	switch try := session.ParseTry(arguments); {
	case try.Command != "":
		m.try(try.Delegation, try.Command)
	case arguments != "" || m.tryStatus() == "":
		return errors.New("give a command, as in /try npm run dev")
	default:
		m.stopTrying()
		m.session.StopSharing()
		m.out.note(faint, "Stopped.")
	}
	return nil
}

// tryChoice offers to try the work that a prompt is about. The prompt stays open meanwhile.
func (m *model) tryChoice(p *prompt) choice {
	return choice{label: "Try it first", key: "t", choose: func() {
		m.startWriting("the command to try", func(line string) error {
			p.stage = choosing
			m.out.follow(warn.paint("$ "), bold.paint(line))
			m.try(p.asked.Delegation, line)
			p.onAnswer = m.stopTrying
			return nil
		})
	}}
}

func (m *model) try(delegation, line string) {
	earlier := m.attempt
	m.stopTrying()
	ctx, stop := context.WithCancel(m.ctx)
	a := &attempt{stop: stop, ended: make(chan struct{})}
	m.attempt = a
	try := session.Try{
		Delegation: delegation, Command: line,
		Tell:  func(line string) { m.inbox.post(func() { m.out.note(faint, "%s", line) }) },
		Pages: func(pages []string) { m.inbox.post(func() { a.pages = pages }) },
		Print: func(line string) {
			m.inbox.post(func() { m.out.follow(indent, plain.paint(line)) })
			time.Sleep(2 * time.Millisecond) // a flood must not outrun the screen
		},
	}
	current := m.session
	m.background(func(context.Context) func() {
		defer close(a.ended)
		if earlier != nil {
			<-earlier.ended // it may have the port
		}
		err := current.Try(ctx, try)
		return func() {
			if m.attempt == a {
				m.printError(ctx, err)
				m.stopTrying()
			}
		}
	})
}

func (m *model) stopTrying() {
	if m.attempt != nil {
		m.attempt.stop()
		m.attempt = nil
	}
}

// tryStatus says what is running for the user, if anything is.
func (m *model) tryStatus() string {
	pages := m.session.Pages()
	if m.attempt != nil {
		pages = slices.Concat(m.attempt.pages, pages)
	}
	switch {
	case len(pages) > 0:
		return warn.paint(strings.Join(pages, ", ") + " is up; /try stops it")
	case m.attempt != nil:
		return warn.paint("trying; /try stops it")
	}
	return ""
}
