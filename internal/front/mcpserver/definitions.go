package mcpserver

import (
	_ "embed"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/session"
)

//go:embed served.md
var servedInstructions string

const (
	runName  = "run"
	waitName = "wait"
)

// clientTools are the orchestrator's tools, with wait in place of ask.
var clientTools = sync.OnceValue(func() []session.ClientTool {
	var wait session.ClientTool
	wait.Name = waitName
	wait.Description = "Collect the result of a job that outlasted its call: by id, or else the oldest. " +
		"resume goes on with one that failed or was cancelled, without paying again for finished steps."
	wait.Schema = []byte(`{"type":"object","properties":{"id":{"type":"string"},"resume":{"type":"boolean"}}}`)
	return append(session.ClientTools(), wait)
})

// toolNamed returns the zero value for a tool that does not exist.
func toolNamed(name string) (tool session.ClientTool) {
	if i := slices.IndexFunc(clientTools(), func(t session.ClientTool) bool { return t.Name == name }); i >= 0 {
		tool = clientTools()[i]
	}
	return tool
}

func define(tool session.ClientTool) *mcp.Tool {
	isRun := tool.Name == runName // with "host", it runs any command outside the sandbox
	return &mcp.Tool{
		Name:        tool.Name,
		Description: tool.Description,
		InputSchema: tool.Schema,
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint:    tool.Effect == session.ReadOnly && !isRun,
			DestructiveHint: new(tool.Effect == session.Lands || tool.Effect == session.Discards || isRun),
			OpenWorldHint:   new(isRun || tool.Name == "read" || tool.Name == "scout"), // a ref may be a URL
		},
		// Left to itself, Claude Code spends a turn on finding a tool, and swaps a long result for a file's name.
		Meta: mcp.Meta{"anthropic/alwaysLoad": true, "anthropic/maxResultSizeChars": 2 * claudeResultBytes},
	}
}
