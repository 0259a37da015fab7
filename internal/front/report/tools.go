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

// ToolLines returns a call's title, with a command's exit status, and the last lines that a command or a failure printed.
func ToolLines(use event.ToolUse) (title string, end []string) {
	const shown = 3
	title = use.Title
	if use.ExitCode != nil {
		title += fmt.Sprint(" · exit ", *use.ExitCode)
	}
	if use.Kind != event.Executing && use.Status != event.ToolFailed {
		return title, nil
	}
	for line := range strings.Lines(use.Output) {
		if strings.TrimSpace(line) != "" {
			end = append(end, text.Line(line, 160))
		}
	}
	return title, end[max(0, len(end)-shown):]
}
