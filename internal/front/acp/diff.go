package acp

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// maxDrawn bounds the texts in one message, in bytes. Editors drop the connection at a message of a few MB.
const maxDrawn = 1 << 20

// diff shows the changes as whole files, which the editor compares and can open. If the trees are not known, or are no
// longer kept, it shows the text of the diff.
func (t *thread) diff(title, asText string, spans ...event.Span) {
	call := sdk.SessionUpdateToolCall{
		ToolCallId: sdk.ToolCallId(rand.Text()), Title: title, Kind: sdk.ToolKindEdit, Status: sdk.ToolCallStatusCompleted,
	}
	files, err := t.session.FileDiffs(context.Background(), spans)
	if err != nil {
		call.Content = append(call.Content, verbatim(within(asText, maxDrawn)))
	}
	room := maxDrawn
	for _, file := range files {
		path := filepath.Join(t.session.Root(), file.Path)
		call.Locations = append(call.Locations, sdk.ToolCallLocation{Path: path, Line: firstChange(file.Hunks)})
		size := len(file.Old) + len(file.New)
		if file.Hunks == "" || file.Decoded != "" || size > room {
			call.Content = append(call.Content, verbatim(within(file.Text(), room+len(file.Heading()))))
			room = max(0, room-len(file.Text()))
			continue
		}
		room -= size
		if len(file.Notes) > 0 || file.MovedFrom != "" || file.New == "" { // the texts do not say it
			call.Content = append(call.Content, verbatim(file.Heading()))
		}
		drawn := sdk.ToolDiffContent(path, text.Printable(file.New))
		if file.Old != "" {
			drawn.Diff.OldText = new(text.Printable(file.Old))
		}
		call.Content = append(call.Content, drawn)
	}
	t.send(sdk.SessionUpdate{ToolCall: &call})
}

func within(diff string, room int) string {
	return text.Cut(diff, room, "\n[The rest is too long for the editor.]")
}

// firstChange returns the line of the new text at which hunks with no context begin.
func firstChange(hunks string) *int64 {
	var line int64
	_, newRange, _ := strings.Cut(hunks, " +")
	_, _ = fmt.Sscanf(newRange, "%d", &line) // with no hunk it is the top
	return new(max(line, 1))
}
