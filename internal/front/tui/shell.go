package tui

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/base/envvar"
	"bungyo/internal/base/procgroup"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// Of a command's output, so many lines are shown as they come and so many at its end.
const (
	shellHead      = 2000
	shellTail      = 50
	shellLineBytes = 4096
)

// isShell tells a !command from a message, which may begin with a Markdown image.
func isShell(typed string) bool {
	typed = narrow(typed)
	return strings.HasPrefix(typed, "!") && !strings.HasPrefix(typed, "![")
}

// shellLine returns a !command with its marks in ASCII, and all of it if the program's name was typed in full width too.
func shellLine(typed string) string {
	command := strings.TrimLeft(typed, "!！ 　")
	if program, _, _ := strings.Cut(command, " "); narrow(program) != program {
		return narrow(typed)
	}
	return narrow(strings.TrimSuffix(typed, command)) + command
}

// shell runs the user's own command in their checkout, unconfined. What is shown of its
// output goes with the next request, unless the line has a second ! before it.
func (m *model) shell(line string) {
	line, private := strings.CutPrefix(line, "!")
	m.out.section(warn.paint("! "), bold.paint(line))
	m.foreground("running "+line, func(ctx context.Context) func() {
		output, w := io.Pipe()
		cmd := procgroup.Command(ctx, syscall.SIGTERM, time.Second, cmp.Or(envvar.Get(m.opts.Env, "SHELL"), "/bin/sh"), "-c", line)
		cmd.Dir = m.opts.Dir
		cmd.Env = m.opts.Env
		cmd.Stdout = w
		cmd.Stderr = w
		var err error
		go func() {
			err = cmp.Or(procgroup.Run(ctx, cmd), ctx.Err())
			w.Close()
		}()
		shown := []string{"$ " + line}
		showLines(output, func(line string) {
			shown = append(shown, line)
			m.printOutput(line)
		})
		if err != nil {
			shown = append(shown, "["+err.Error()+"]")
		}
		return func() {
			m.printError(ctx, err)
			if !private {
				name := "the output of !" + strings.Fields(line)[0] // a later word may be a secret, which a cut would split
				m.outputs = append(m.outputs, event.Attachment{Name: name, Text: strings.Join(shown, "\n")})
			}
		}
	})
}

// printOutput prints a line of a command's output. Any goroutine may call it.
func (m *model) printOutput(line string) {
	m.inbox.post(func() { m.out.follow(indent, plain.paint(line)) })
}

// showLines passes on the head and the tail of output, in bounded memory.
func showLines(output io.Reader, show func(line string)) {
	reader := bufio.NewReaderSize(output, shellLineBytes)
	var tail []string
	count := 0
	for {
		raw, cut, err := reader.ReadLine()
		if err != nil {
			break
		}
		line := string(raw)
		if cut {
			line += "…"
		}
		for cut {
			_, cut, _ = reader.ReadLine()
		}
		// Of a line that redraws itself, such as a progress bar, the last state counts.
		line = strings.TrimRight(line, "\r")
		line = ansi.Strip(line[strings.LastIndexByte(line, '\r')+1:])
		count++
		if count <= shellHead {
			show(line)
		} else {
			tail = append(tail[max(0, len(tail)-shellTail+1):], line)
		}
	}
	if cut := count - shellHead - len(tail); cut > 0 {
		show("… " + text.Count(cut, "line") + " not shown")
	}
	for _, line := range tail {
		show(line)
	}
}
