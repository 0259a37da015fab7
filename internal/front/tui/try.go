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
	pages []string
}

// tryCommand carries out /try. With no command, it stops what is being tried or shared.
func (m *model) tryCommand(arguments string) error {
	switch try := session.ParseTry(arguments); {
	case try.Command != "":
		m.try(m.ctx, try)
	case arguments != "" || m.tryStatus() == "":
		return errors.New("give a command, as in /try npm run dev")
	default:
		m.stopTrying()
		m.session.StopSharing()
		m.out.note(faint, "Stopped.")
	}
	return nil
}

func (m *model) try(ctx context.Context, try session.Try) {
	m.stopTrying()
	ctx, stop := context.WithCancel(ctx)
	current, a := m.session, &attempt{stop: stop}
	m.attempt = a
	try.Tell = func(line string) { m.inbox.post(func() { m.out.note(faint, "%s", line) }) }
	try.Pages = func(pages []string) { m.inbox.post(func() { a.pages = pages }) }
	try.Print = func(line string) {
		m.printOutput(line)
		time.Sleep(2 * time.Millisecond) // a flood must not outrun the screen
	}
	m.background(func(context.Context) func() {
		m.trying.Lock()
		defer m.trying.Unlock()
		err := current.Try(ctx, try)
		return func() {
			if ctx.Err() == nil {
				m.printError(ctx, err)
			}
			if m.attempt == a {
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
