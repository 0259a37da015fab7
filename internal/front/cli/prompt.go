package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

// asker returns the way for a headless run at a terminal to get the user's approval.
// A question from the orchestrator still ends the run, as it does in a script. current is needed to try a landing.
func (p *progress) asker(stdin io.Reader, current func() *session.Session) event.Asker {
	return func(ctx context.Context, prompt event.Prompt) (event.Decision, error) {
		if prompt.Kind == event.AskQuestion {
			return event.Decision{}, nil
		}
		defer p.hold()()
		question, details := report.Prompt(prompt)
		keys := "[y/N]"
		if prompt.Always != "" {
			question = "Answer a to always allow, in this repository: " + prompt.Always + "\n" + question
			keys = "[y/a/N]"
		}
		terminal := stdin.(*os.File)
		if prompt.Kind == event.AskLand {
			details += "\nAnswer t to try it first."
		}
		fmt.Fprintf(p.stderr, "\n%s\n", text.Printable(details))
		for {
			discardTyped(terminal)
			fmt.Fprintf(p.stderr, "%s %s (or say why not) ", text.Printable(question), keys)
			switch answer, err := readAnswer(ctx, terminal); {
			case err != nil:
				fmt.Fprintln(p.stderr)
				return event.Decision{}, err
			case prompt.Kind == event.AskLand && slices.Contains([]string{"t", "try"}, text.Plain(answer)):
				p.tryAtPrompt(ctx, current(), terminal, prompt)
			default:
				return decisionOf(prompt, answer), nil
			}
		}
	}
}

// decisionOf takes a line that is neither yes nor a bare no for a no with its reason.
func decisionOf(prompt event.Prompt, line string) event.Decision {
	switch text.Plain(line) {
	case "y", "yes":
		return report.Decide(prompt, report.Once)
	case "a", "always":
		return report.Decide(prompt, report.Always)
	case "n", "no":
		return event.Decision{}
	}
	return event.Decision{Text: line}
}

// readAnswer returns the next line that is typed. It never blocks in a read, which
// would outlast a withdrawn prompt and take the answer to the next.
func readAnswer(ctx context.Context, terminal *os.File) (string, error) {
	const pollMillis = 50
	var line []byte
	buf := make([]byte, 1)
	for !bytes.HasSuffix(line, []byte("\n")) {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if !hasInput(terminal, pollMillis) {
			continue
		}
		if n, _ := terminal.Read(buf); n == 0 { // the end of input is a no
			break
		}
		line = append(line, buf[0])
	}
	return strings.TrimSpace(string(line)), nil
}

// hasInput reports whether a read would return at once, after waiting for that at most waitMillis.
func hasInput(terminal *os.File, waitMillis int) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(terminal.Fd()), Events: unix.POLLIN}}, waitMillis)
	return ready > 0
}

// discardTyped drops the lines that were typed before a prompt appeared, so that they cannot answer it.
func discardTyped(terminal *os.File) {
	buf := make([]byte, 4096)
	for hasInput(terminal, 0) {
		if n, _ := terminal.Read(buf); n == 0 {
			return
		}
	}
}
