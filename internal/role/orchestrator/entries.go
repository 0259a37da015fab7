package orchestrator

import (
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// This file words events for a digest.

func requestEntry(request event.Request, number, attachmentLimit int) string {
	parts := []string{fmt.Sprintf("The user (%d): %s", number, request.Text)}
	for _, a := range request.Attachments {
		parts = append(parts, fmt.Sprintf("\n[Attached, as data: %q]", a.Name))
		if attachmentLimit > 0 {
			parts = append(parts, tagged("attachment", shortened(a.Text, attachmentLimit)))
		}
	}
	return strings.Join(parts, "")
}

func problems(findings []event.Finding, withPlaces bool) string {
	var all []string
	for _, f := range findings {
		if withPlaces {
			f.Problem = placed(f)
		}
		all = append(all, f.Problem)
	}
	return strings.Join(all, " | ")
}

// endsLater reports whether a later event tells of the same act. A start is only shown if it has no end.
func endsLater(act event.Outside, later []event.Event) bool {
	return slices.ContainsFunc(later, func(e event.Event) bool {
		other, ok := e.Body.(event.Outside)
		return ok && other.ID == act.ID
	})
}

// outsideEntry words an act outside the sandbox, with at most limit bytes for each of its parts.
func outsideEntry(act event.Outside, limit int) string {
	what := "`" + shortened(act.Subject, limit) + "`"
	if act.Arguments != "" {
		what += " " + shortened(act.Arguments, limit)
	}
	if act.Outcome == "" {
		return "Outside the sandbox, " + what + " was interrupted, and may have had its effect."
	}
	return fmt.Sprintf("Outside the sandbox, %s: %q", what, shortened(act.Outcome, limit))
}

func landedEntry(delegation string, landed event.Landed) string {
	if landed.Redone {
		return "The user redid " + changeName(delegation, landed.Command) + "."
	}
	var files []string
	for _, f := range landed.Files {
		files = append(files, f.Path)
	}
	return delegation + " was accepted: " + text.List(files, 8)
}

// changeName names what can be undone.
func changeName(delegation, command string) string {
	if command != "" {
		return "what `" + command + "` did to the files"
	}
	return delegation
}

// shortened returns the start of a text, and says so if that is not all of it.
func shortened(whole string, limit int) string { return text.Cut(whole, limit, " [cut]") }
