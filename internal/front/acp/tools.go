package acp

import (
	"cmp"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

var toolKinds = map[event.Activity]sdk.ToolKind{
	event.Executing: sdk.ToolKindExecute,
	event.Editing:   sdk.ToolKindEdit,
}

func (t *thread) toolUse(origin event.Origin, use event.ToolUse) {
	actor := report.Actor(event.Origin{Role: origin.Role, Delegation: t.name(origin.Delegation)})
	if use.Kind == event.Reading || use.Kind == event.Searching {
		t.read(origin, actor, use)
		return
	}
	delete(t.reads, origin)
	id := sdk.ToolCallId(use.ID)
	if !t.running[id] {
		t.running[id] = true
		kind := sdk.WithStartKind(cmp.Or(toolKinds[use.Kind], sdk.ToolKindOther))
		t.send(sdk.StartToolCall(id, inert(actor+use.Title), kind, sdk.WithStartStatus(sdk.ToolCallStatusInProgress)))
	}
	if use.Status == event.ToolRunning {
		return
	}
	delete(t.running, id)
	update := []sdk.ToolCallUpdateOpt{sdk.WithUpdateStatus(sdk.ToolCallStatus(use.Status))} // it has the protocol's name
	// What these return has entries of its own: the diff, the checks, the findings or the question.
	shownElsewhere := use.Kind == event.Delegating || use.Kind == event.Reporting
	if !shownElsewhere || use.Status == event.ToolFailed {
		update = append(update, sdk.WithUpdateContent([]sdk.ToolCallContent{verbatim(use.Output)}))
	}
	t.send(sdk.UpdateToolCall(id, update...))
}

// A readList is the one entry for the reads and searches that a role makes in a row.
type readList struct {
	id    sdk.ToolCallId
	lines []string
}

// read adds a read or search that has ended to its role's list. What it found is left out, unless it failed.
func (t *thread) read(origin event.Origin, actor string, use event.ToolUse) {
	if use.Status == event.ToolRunning {
		return
	}
	line := use.Title
	if use.Status == event.ToolFailed {
		line += " failed: " + use.Output
	}
	list, begun := t.reads[origin]
	list.id = cmp.Or(list.id, sdk.ToolCallId(use.ID))
	list.lines = append(list.lines, line)
	t.reads[origin] = list
	content := []sdk.ToolCallContent{verbatim(strings.Join(list.lines, "\n"))}
	if begun {
		title := fmt.Sprintf("%s%s, and %d more", actor, use.Title, len(list.lines)-1)
		t.send(sdk.UpdateToolCall(list.id, sdk.WithUpdateTitle(inert(title)), sdk.WithUpdateContent(content)))
		return
	}
	done := sdk.WithStartStatus(sdk.ToolCallStatusCompleted)
	t.send(sdk.StartToolCall(list.id, inert(actor+use.Title), sdk.WithStartKind(sdk.ToolKindRead), done, sdk.WithStartContent(content)))
}
