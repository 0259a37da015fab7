package report

import (
	"fmt"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// Look returns the event as a finished read, search or command of the orchestrator or the scout, if it is one.
func Look(e event.Event) (use event.ToolUse, ok bool) {
	switch body := e.Body.(type) {
	case event.ToolUse:
		use = body
	case event.Action: // Codex has one tool
		if body.Command != "" {
			use = event.ToolUse{Kind: event.Executing, Title: "running " + body.Command, ExitCode: &body.ExitCode}
		}
	}
	return use, IsLook(e.Role, use.Kind) && use.Status != event.ToolRunning
}

// IsLook reports whether this work of this role ends in a [Look].
func IsLook(role event.Role, kind event.Activity) bool {
	onlyLooks := role == event.Orchestrator || role == event.Scout
	findsOut := kind == event.Reading || kind == event.Searching || kind == event.Executing
	return onlyLooks && findsOut
}

// ToolLines returns a call's title, with a command's exit status, and the last lines of its output that hold a word.
func ToolLines(use event.ToolUse) (title string, end []string) {
	title = use.Title
	shown := 1
	if use.Kind == event.Executing {
		shown = 3
	}
	if use.ExitCode != nil {
		title += fmt.Sprint(" · exit ", *use.ExitCode)
	}
	for line := range strings.Lines(use.Output) {
		holdsWord := strings.Trim(line, "0123456789:|)]};, \t\r\n") != ""
		printedByCommand := use.Kind == event.Executing && strings.TrimSpace(line) != ""
		if holdsWord || printedByCommand {
			end = append(end, text.Line(line, 160))
		}
	}
	return title, end[max(0, len(end)-shown):]
}
