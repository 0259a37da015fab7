package session

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

// A Try is the user's own command on work that has not landed.
type Try struct {
	// Delegation is "" for the latest work that has not landed, or if there is none for the files that new work starts from.
	Delegation string
	Command    string
	// Print is given each line of its output, fit for a terminal. Tell is given bungyo's own words.
	Print, Tell func(line string)
	// Pages, unless it is nil, is given the URLs of its servers whenever they change.
	Pages func(pages []string)
	// Input, unless it is nil, is what it reads.
	Input io.Reader
	// Screen, unless it is nil, is the terminal at which the user types Input. It shows the output in place of Print.
	Screen *os.File
}

var tryArguments = lazy.Regexp(`(?s)^(?:(d[1-9]\d*)(?:\s+|$))?(?:--(?:\s+|$))?(.*)`)

// ParseTry reads the arguments of /try.
func ParseTry(arguments string) Try {
	match := tryArguments().FindStringSubmatch(arguments)
	return Try{Delegation: match[1], Command: match[2]}
}

// An ExitStatus is the error of a command that the user tried, and that did not exit with 0.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// Try runs the command in the sandbox, on a copy that is then thrown away, until all that it started has ended or ctx does.
// It may be called during a run.
func (s *Session) Try(ctx context.Context, try Try) (err error) {
	if strings.TrimSpace(try.Command) == "" {
		return errors.New("there is no command to try; give one, such as npm run dev")
	}
	var private *workspace.Copy
	var id string
	if err := s.withParts(func(p parts) (err error) {
		private, id, err = p.manager.CopyToTry(ctx, try.Delegation)
		return err
	}); err != nil {
		return err
	}
	defer private.Release()
	switch {
	case id != "":
	case s.options.Branch != "":
		id = "branch " + s.options.Branch
	default:
		id = "your files, since no work is waiting to land"
	}
	try.Tell("Running in a copy of " + id + ". Nothing that it writes is kept.")

	output, printed := io.Pipe()
	go func() {
		defer printed.Close()
		err = s.tryIn(ctx, private.View(), try, printed)
	}()
	if try.Screen != nil {
		showText(try.Screen, output)
		return err
	}
	for lines := bufio.NewReaderSize(output, 64<<10); ; {
		line, _, readErr := lines.ReadLine()
		if readErr != nil {
			return err
		}
		if ctx.Err() == nil { // the user may be stopping a flood
			try.Print(text.Printable(ansi.Strip(string(line))))
		}
	}
}

func (s *Session) tryIn(ctx context.Context, view sandbox.View, try Try, output io.Writer) error {
	command := sandbox.Command{Line: try.Command, Output: output, Share: func(pages []string) {
		if len(pages) > 0 {
			try.Tell("Open " + strings.Join(pages, " or "))
		}
		if try.Pages != nil {
			try.Pages(pages)
		}
	}}
	hangUp, err := try.connectInput(&command)
	if err != nil {
		return err
	}
	defer hangUp()
	code, err := s.shell.Try(ctx, view, command)
	if err == nil && code != 0 {
		return ExitStatus(code)
	}
	return err
}

// Pages returns the URLs that the orchestrator has opened to the user.
func (s *Session) Pages() []string { return s.showcase.Pages() }

// StopSharing ends the servers behind those URLs.
func (s *Session) StopSharing() { s.showcase.Stop() }

// announcePages stores nothing, since the pages do not outlast this process.
func (s *Session) announcePages(pages []string) {
	notice := "the shared page has stopped"
	if len(pages) > 0 {
		notice = "open to you: " + strings.Join(pages, ", ")
	}
	s.stream.show(event.Origin{}.From(event.Notice{Text: notice}))
}
