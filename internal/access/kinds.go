package access

import (
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/access/command"
	"bungyo/internal/base/host"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// Kinds returns the table of all that can be allowed. A row gives a kind its setting, flag, variable and prompts.
func Kinds() []Kind { return kinds }

var kinds = []Kind{
	{
		Setting:      event.AccessUnconfined,
		Help:         "run commands unconfined",
		question:     "Run this command without a sandbox?",
		doing:        "running `%s` outside the sandbox",
		wordForWord:  true,
		inEvaluation: true,
	},
	{
		Setting:   event.AccessNetwork,
		Help:      "let commands that ask for the network have it",
		summary:   "the network",
		impliedBy: event.AccessUnconfined,
	},
	{
		Setting:          event.AccessHost,
		Help:             "`hosts` that commands may reach, such as localhost:5432, *.example.com or registries",
		RepositoryMayAsk: true,
		lasting:          true,
		parse:            parseHost,
		suggest:          suggestHost,
		question:         "Allow connections to SUBJECT?",
		summary:          "connections to",
	},
	{
		Setting:          event.AccessCommand,
		Help:             "`prefixes` of commands that may run outside the sandbox, such as 'git commit'",
		RepositoryMayAsk: true,
		lasting:          true,
		wordForWord:      true,
		parse:            command.ParseEntry,
		match:            command.Match,
		suggest:          command.Keep,
		narrow:           command.Narrow,
		question:         "Run this command outside the sandbox?",
		entryQuestion:    "Let such commands run outside the sandbox?",
		doing:            "running `%s` outside the sandbox",
		noEntry:          "allow_commands covers only plain commands, with no substitution, variable or redirection",
		summary:          "host commands",
	},
	{
		Setting:          event.AccessEnvFiles,
		Help:             "let commands read the real .env files",
		RepositoryMayAsk: true,
		lasting:          true,
		question:         "Let commands read the real .env files?",
		summary:          "the real .env",
	},
	{
		Setting:  event.AccessShare,
		Help:     "let the orchestrator open a sandbox's ports on your localhost",
		lasting:  true,
		question: "Open this command's ports on your localhost?",
		summary:  "share",
	},
	{
		Setting:          event.AccessTool,
		Help:             "MCP `tools` that models may call, as SERVER or SERVER/TOOL",
		RepositoryMayAsk: true,
		lasting:          true,
		parse:            parseTool,
		match:            matchTool,
		question:         "Let models use SUBJECT?",
	},
}

func parseHost(entry string) (string, error) {
	entry = text.Plain(entry)
	_, _, err := host.ParseEntry(entry)
	return entry, err
}

// suggestHost never offers a pattern, which would allow more than the one host that was wanted.
func suggestHost(subject string, _ []string) []string {
	if strings.Contains(subject, "*") {
		return nil
	}
	return []string{subject}
}

func parseTool(entry string) (string, error) {
	if strings.ContainsAny(entry, "* \t\r\n") {
		return "", fmt.Errorf("%q names no tool; write SERVER or SERVER/TOOL", text.Line(entry, 80))
	}
	return entry, nil
}

func matchTool(subject string, entries []string) (form string, ok bool) {
	server, _, _ := strings.Cut(subject, "/")
	return subject, slices.Contains(entries, subject) || slices.Contains(entries, server)
}
