package session

import (
	"io"
	"os"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"bungyo/internal/base/text"
	"bungyo/internal/sandbox"
)

// This file lets a command that the user tries read their input. The work has not been accepted, so the command
// never gets the user's own file or terminal. That terminal edits each line, and shows only text.

// connectInput passes the user's input on to the command. Call hangUp once the command's box has ended.
func (try Try) connectInput(command *sandbox.Command) (hangUp func(), err error) {
	switch {
	case try.Input == nil:
		return func() {}, nil
	case try.Screen != nil:
		return try.connectTerminal(command)
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	command.Input = theirs
	go func() {
		defer ours.Close()
		_, _ = io.Copy(ours, try.Input) // the command need not read it all
	}()
	return func() { theirs.Close() }, nil
}

func (try Try) connectTerminal(command *sandbox.Command) (hangUp func(), err error) {
	ours, theirs, err := pty.Open()
	if err != nil {
		return nil, err
	}
	_ = pty.InheritSize(try.Screen, ours) // programs have a default
	command.Terminal = theirs
	command.Line = "stty -echo; " + command.Line // the user's terminal has shown what they typed
	go func() {
		for err := error(nil); err == nil; {
			if _, err = io.Copy(ours, try.Input); err == nil {
				_, err = ours.Write([]byte{ansi.EOT}) // they pressed Ctrl-D, and can type on
			}
		}
	}()
	shown := make(chan struct{})
	go func() {
		defer close(shown)
		defer ours.Close()
		_, _ = io.Copy(command.Output, ours) // it ends with an error, once nothing has the terminal open
	}()
	return func() {
		theirs.Close()
		select {
		case <-shown:
		case <-time.After(5 * time.Second): // on macOS a process can leave its box
		}
	}, nil
}

// showText shows output as it comes, since a prompt does not end its line. It drops every escape sequence.
func showText(screen io.Writer, output io.Reader) {
	var shown []byte
	parser := ansi.NewParser()
	parser.SetHandler(ansi.Handler{
		Print: func(r rune) { shown = append(shown, text.Printable(string(r))...) },
		Execute: func(control byte) {
			if control == '\n' || control == '\r' || control == '\t' {
				shown = append(shown, control)
			}
		},
	})
	for buffer := make([]byte, 32<<10); ; shown = shown[:0] {
		n, err := output.Read(buffer)
		if err != nil {
			return
		}
		for _, b := range buffer[:n] {
			parser.Advance(b)
		}
		_, _ = screen.Write(shown) // bungyo stops when its output is closed
	}
}
