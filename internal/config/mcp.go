package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/access"
	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// An MCPServer is a server whose tools the cheap roles may use. It has a Command or a URL.
// Its values may hold ${VARIABLE} and ${VARIABLE:-default}.
type MCPServer struct {
	Name    string            `json:"-"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// ProjectFile is the repository's file that asks for it, or "" if it is the user's own.
	ProjectFile string `json:"-"`
	// PersonalFile is the file of another agent's in which the user set it up, or "".
	PersonalFile string `json:"-"`

	source string // a file, or a file and line
}

var notInName = lazy.Regexp(`[^A-Za-z0-9_-]`)

// MCPName returns a server's name as it can stand in the name of a tool and in allow_tools.
func MCPName(name string) string {
	const longest = 40
	return text.Head(notInName().ReplaceAllString(strings.TrimSpace(name), "_"), longest)
}

// String returns all that the entry says, as JSON, with its variables unexpanded.
func (m MCPServer) String() string {
	data, _ := text.PlainJSON(m) // it is only strings
	return string(data)
}

// Summary leaves out arguments, variables and headers, which may hold keys.
func (m MCPServer) Summary() string { return cmp.Or(m.Command, maskAddress(m.URL)) }

// LoginName returns what `bungyo mcp login` takes for the server. An editor's is in no file, so that is its address.
func (m MCPServer) LoginName() string {
	if m.source == "" {
		return m.URL
	}
	return m.Name
}

// Grant returns the approval that a repository's or another agent's server needs to start. A changed entry needs another.
func (m MCPServer) Grant() access.Grant {
	return access.Grant{Access: event.AccessTool, Entry: fmt.Sprintf("%s@%.16x", m.Name, sha256.Sum256([]byte(m.String())))}
}

func (m MCPServer) wish() access.Wish {
	return access.Wish{
		Grant:  m.Grant(),
		File:   m.ProjectFile,
		Title:  "Let bungyo start the MCP server " + m.Name + "?",
		Text:   m.ProjectFile + " asks for it. It works outside the sandbox, with your variables.",
		Detail: m.String(),
	}
}

func (m MCPServer) check() error {
	if m.Name == "" || (m.Command == "") == (m.URL == "") {
		return errors.New("an MCP server needs a name, and either a command or a url")
	}
	return nil
}

func (m MCPServer) isNamedAs(other MCPServer) bool { return m.Name == other.Name }

// takeMCP adds the servers that one file's entries describe, and returns the other entries.
func (c *Config) takeMCP(entries []entry, projectFile string) (rest []entry, err error) {
	return takeTables(entries, mcpTable, func(t *table) error {
		m := MCPServer{
			Name: MCPName(t.name), Command: t.fields["command"].text, Args: t.fields["args"].list, Env: t.pairs["env"],
			URL: t.fields["url"].text, Headers: t.pairs["headers"], source: t.source,
		}
		c.addMCP(m, projectFile)
		return m.check()
	})
}

// addMCP adds a server, unless its name is taken or a repository has asked for too much.
func (c *Config) addMCP(m MCPServer, projectFile string) {
	m.ProjectFile = projectFile
	if i := slices.IndexFunc(c.MCP, m.isNamedAs); i >= 0 {
		c.ignore(m.source+": "+mcpTable+"."+m.Name, c.MCP[i].source+" has a server of that name")
		return
	}
	isAllowed := projectFile == "" || slices.Contains(c.Allow[event.AccessTool], m.Grant().Entry)
	if isAllowed || c.ask(m.wish()) {
		c.MCP = append(c.MCP, m)
	}
}
