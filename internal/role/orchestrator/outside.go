package orchestrator

import (
	"fmt"
	"slices"

	"bungyo/internal/event"
)

// outsideEntry words an act outside the sandbox for a digest, with at most limit bytes for each of its parts. It returns ""
// if a later event tells of the same act, so a start is only shown if it has no end.
func outsideEntry(act event.Outside, later []event.Event, limit int) string {
	isSame := func(e event.Event) bool {
		other, ok := e.Body.(event.Outside)
		return ok && other.ID == act.ID
	}
	if slices.ContainsFunc(later, isSame) {
		return ""
	}
	what := "`" + shortened(act.Subject, limit) + "`"
	if act.Arguments != "" {
		what += " " + shortened(act.Arguments, limit)
	}
	if act.Outcome == "" {
		return "Outside the sandbox, " + what + " was interrupted, and may have had its effect."
	}
	return fmt.Sprintf("Outside the sandbox, %s: %q", what, shortened(act.Outcome, limit))
}
