package delegation

import (
	"fmt"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// What the user and the orchestrator are told about commands outside the sandbox.

const (
	hostUnavailable    hostRefusal = "no command runs outside the sandbox here"
	hostOffInPlan      hostRefusal = "no command runs outside the sandbox in plan mode"
	hostOffWithNoApply hostRefusal = "no command runs outside the sandbox with --no-apply"

	hostCheckReason = "This check would run the implementer's code in every round, before any review, with all your access."
)

func hostCallReason(id string, interrupted bool) string {
	reason := "It would run in your checkout, with all your access."
	if id != "" {
		reason = "It would run in a copy of " + id + "'s work, with all your access."
	}
	if interrupted {
		return "This command was interrupted, and may have had its effect already. " + reason
	}
	return reason
}

func hostDenied(denied *event.Denied, need event.Need) hostRefusal {
	refusal := denied.Error()
	if !denied.Declined && denied.Flag == "" && !need.MustAsk {
		refusal += ". allow_commands covers only plain commands, with no substitution, variable or redirection"
	}
	return hostRefusal(refusal)
}

func hostRefusedMistake(refusal hostRefusal, interrupted bool) error {
	if interrupted {
		return agent.Mistakef("This was interrupted and may have had its effect, so look first. Not run again: %s.", refusal)
	}
	return agent.Mistakef("Not run: %s.", refusal)
}

func outsideWrote(run outsideRun) string {
	if run.unknown != nil {
		return fmt.Sprintf("may have changed files in the checkout (%v)", run.unknown)
	}
	return "changed " + list(workspace.Paths(run.changes)) + " in the checkout"
}

func outsideWroteNote(run outsideRun) string {
	return "\n[It " + outsideWrote(run) + ", unchecked, and the user was told. Change code only through implement.]"
}

func outsideWroteNotice(line string, run outsideRun) event.Event {
	const format = "`%s` %s. That was not checked or reviewed, and undo does not take it back"
	return event.Warning(fmt.Sprintf(format, firstWords(line), outsideWrote(run)))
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
