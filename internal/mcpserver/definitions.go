package mcpserver

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/orchestrator"
)

var (
	//go:embed hosted.md
	hosted string
	//go:embed tools.json
	ownDefinitions []byte
)

// A kind is what the server must know of a tool.
type kind struct {
	// needs are the roles that must be able to work before it starts.
	needs []event.Role
	// looks says that it leaves the repository and the delegations as they are.
	looks bool
	// acts says that its id names the delegation that it takes further.
	acts bool
}

func kindOf(tool string) kind {
	switch tool {
	case "scout":
		return kind{needs: []event.Role{event.Scout}, looks: true}
	case "implement":
		return kind{needs: []event.Role{event.Implementer}}
	case "review", "revise":
		return kind{needs: []event.Role{event.Implementer}, acts: true}
	case "discard":
		return kind{acts: true}
	}
	return kind{looks: tool != "wait"}
}

// definitions returns the orchestrator's tools, with wait in place of ask.
func definitions() []*mcp.Tool {
	var all []*mcp.Tool
	for _, tool := range new(orchestrator.Desk).Tools() {
		all = append(all, define(without(tool.Tool, "reply"))) // the host answers the user itself
	}
	return append(all, define(agent.Definitions(ownDefinitions)("wait")))
}

func define(tool llm.Tool) *mcp.Tool {
	return &mcp.Tool{
		Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema,
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint: kindOf(tool.Name).looks, DestructiveHint: new(tool.Name == "review" || tool.Name == "discard"), OpenWorldHint: new(false),
		},
		// Left to itself, Claude Code spends a turn on finding a tool, and swaps a long result for a file's name.
		Meta: mcp.Meta{"anthropic/alwaysLoad": true, "anthropic/maxResultSizeChars": 2 * claudeResultBytes},
	}
}

// without drops an argument from a definition, and the sentences about it.
func without(tool llm.Tool, argument string) llm.Tool {
	var schema struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
		Required   []string                   `json:"required"`
	}
	if json.Unmarshal(tool.Schema, &schema) != nil || schema.Properties[argument] == nil {
		return tool
	}
	delete(schema.Properties, argument)
	tool.Schema, _ = json.Marshal(schema) // it has just been decoded
	sentences := slices.DeleteFunc(strings.SplitAfter(tool.Description, ". "), func(s string) bool { return strings.Contains(s, argument) })
	tool.Description = strings.TrimSpace(strings.Join(sentences, ""))
	return tool
}
