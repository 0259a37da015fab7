package acp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

var toolKinds = map[event.Activity]sdk.ToolKind{
	event.Executing: sdk.ToolKindExecute,
	event.Editing:   sdk.ToolKindEdit,
}

func (v *view) toolUse(origin event.Origin, use event.ToolUse) {
	actor := report.Actor(event.Origin{Role: origin.Role, Delegation: v.name(origin.Delegation)})
	if use.Kind == event.Reading || use.Kind == event.Searching {
		v.read(origin, actor, use)
		return
	}
	delete(v.reads, origin)
	id := sdk.ToolCallId(use.ID)
	if !slices.Contains(v.running, id) {
		v.running = append(v.running, id)
		kind := sdk.WithStartKind(cmp.Or(toolKinds[use.Kind], sdk.ToolKindOther))
		v.send(sdk.StartToolCall(id, inert(actor+use.Title), kind, sdk.WithStartStatus(sdk.ToolCallStatusInProgress)))
	}
	if use.Status == event.ToolRunning {
		return
	}
	v.running = slices.DeleteFunc(v.running, func(other sdk.ToolCallId) bool { return other == id })
	update := []sdk.ToolCallUpdateOpt{sdk.WithUpdateStatus(sdk.ToolCallStatus(use.Status))} // it has the protocol's name
	// What these return has entries of its own: the diff, the checks, the findings or the question.
	shownElsewhere := use.Kind == event.Delegating || use.Kind == event.Reporting
	if !shownElsewhere || use.Status == event.ToolFailed {
		update = append(update, sdk.WithUpdateContent([]sdk.ToolCallContent{verbatim(use.Output)}))
	}
	v.send(sdk.UpdateToolCall(id, update...))
}

// A readList is the one entry for the reads and searches that a role makes in a row.
type readList struct {
	id    sdk.ToolCallId
	lines []string
}

// read adds a read or search that has ended to its role's list. What it found is left out, unless it failed.
func (v *view) read(origin event.Origin, actor string, use event.ToolUse) {
	if use.Status == event.ToolRunning {
		return
	}
	line := use.Title
	if use.Status == event.ToolFailed {
		line += " failed: " + use.Output
	}
	list, begun := v.reads[origin]
	list.id = cmp.Or(list.id, sdk.ToolCallId(use.ID))
	list.lines = append(list.lines, line)
	v.reads[origin] = list
	content := []sdk.ToolCallContent{verbatim(strings.Join(list.lines, "\n"))}
	if begun {
		title := fmt.Sprintf("%s%s, and %d more", actor, use.Title, len(list.lines)-1)
		v.send(sdk.UpdateToolCall(list.id, sdk.WithUpdateTitle(inert(title)), sdk.WithUpdateContent(content)))
		return
	}
	done := sdk.WithStartStatus(sdk.ToolCallStatusCompleted)
	v.send(sdk.StartToolCall(list.id, inert(actor+use.Title), sdk.WithStartKind(sdk.ToolKindRead), done, sdk.WithStartContent(content)))
}
