package delegation

import (
	"errors"
	"fmt"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// What the user and the orchestrator are told about commands outside the sandbox.

var (
	errOutsideUnavailable = errors.New("no command runs outside the sandbox here")
	errOutsideWithNoApply = errors.New("no command runs outside the sandbox with --no-apply")
	errOutsideOnBranch    = errors.New("no command runs outside the sandbox with --branch")
)

const outsideCheckReason = "This check would run the implementer's code in every round, before any review, with all your access."

func outsideCallReason(id string) string {
	if id != "" {
		return "It would run in a copy of " + id + "'s work, with all your access."
	}
	return "It would run in your checkout, with all your access."
}

func installReason(id string) string {
	return id + " has landed, and adds a dependency. This installs it in your checkout, with all your access."
}

func installNotice(line string, succeeded bool) event.Notice {
	if succeeded {
		return event.Notice{Text: "installed the dependencies"}
	}
	return event.Notice{Warning: true, Text: "`" + line + "` failed"}
}

func installReport(line, result string) string {
	return "\nThe user was offered `" + line + "`: " + text.Line(result, 200)
}

func outsideCheckFault(cause error) error {
	return setupFault("a check with host was not run: " + cause.Error())
}

func outsideWrote(run outsideRun) string {
	if run.unknown != nil {
		return fmt.Sprintf("may have changed files in the checkout (%v)", run.unknown)
	}
	return "changed " + list(workspace.Paths(run.changes)) + " in the checkout"
}

func outsideWroteNote(run outsideRun) string {
	return "\n[It " + outsideWrote(run) + ". The user was told that this was not checked.]"
}

func outsideWroteNotice(line string, run outsideRun) event.Event {
	undo := "undo does not take it back"
	if run.undoable {
		undo = "undo takes it back, apart from ignored files and any move of HEAD"
	}
	return event.Warning(fmt.Sprintf("`%s` %s. That was not checked or reviewed; %s", firstWords(line), outsideWrote(run), undo))
}

// firstWords shortens a command between two words, so that no secret is cut before it is redacted.
func firstWords(line string) string {
	const most = 4
	words := strings.Fields(line)
	if len(words) > most {
		words = append(words[:most], "…")
	}
	return strings.Join(words, " ")
}
