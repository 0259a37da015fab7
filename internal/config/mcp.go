package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/access"
	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

const (
	mcpTable = "mcp"
	mcpFile  = ".mcp.json"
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

var errDisabled = errors.New("it is disabled")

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

func (m *MCPServer) set(e entry) error {
	field := canonical(e.path[2])
	member := strings.Join(e.path[3:], ".")
	isText := e.list == nil
	switch {
	case field == "command" && member == "" && isText:
		m.Command = e.text
	case field == "url" && member == "" && isText:
		m.URL = e.text
	case field == "args" && member == "" && !isText:
		m.Args = e.list
	case field == "env" && member != "" && isText:
		m.Env[member] = e.text
	case field == "headers" && member != "" && isText:
		m.Headers[member] = e.text
	default:
		return errors.New(`write command = "…", args = ["…"] and env = { NAME = "…" }, or url = "…" and headers = { Name = "…" }`)
	}
	return nil
}

// takeMCP adds the servers that one file's entries describe, and returns the other entries.
func (c *Config) takeMCP(entries []entry, projectFile string) (rest []entry, err error) {
	servers := map[string]*MCPServer{}
	first := map[string]entry{}
	for _, e := range entries {
		if !e.in(mcpTable) {
			rest = append(rest, e)
			continue
		}
		if len(e.path) < 3 {
			return nil, e.wrapError(errors.New("belongs under a heading such as [mcp.NAME]"))
		}
		name := e.path[1]
		if servers[name] == nil {
			servers[name] = &MCPServer{Name: MCPName(name), ProjectFile: projectFile, Env: map[string]string{}, Headers: map[string]string{}}
			first[name] = e
		}
		if err := servers[name].set(e); err != nil {
			return nil, e.wrapError(err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if err := servers[name].check(); err != nil {
			return nil, first[name].wrapError(err)
		}
		c.addMCP(*servers[name], first[name].source)
	}
	return rest, nil
}

// addMCP adds a server, unless its name is taken or a repository has asked for too much.
func (c *Config) addMCP(m MCPServer, source string) {
	m.source = source
	key := mcpTable + "." + m.Name
	if i := slices.IndexFunc(c.MCP, func(other MCPServer) bool { return other.Name == m.Name }); i >= 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %s ignored: %s has a server of that name", source, key, c.MCP[i].source))
		return
	}
	if m.ProjectFile != "" && !slices.Contains(c.Allow[event.AccessTool], m.Grant().Entry) {
		if len(c.Asked) >= maxAsked {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %s ignored: a repository may ask for at most %d entries", source, key, maxAsked))
			return
		}
		c.Asked = append(c.Asked, m.wish())
	}
	c.MCP = append(c.MCP, m)
}

// readMCPFile adds the servers of the repository's .mcp.json. Other programs share that file, so a fault is only a warning.
func (c *Config) readMCPFile(root string) {
	ignore := func(what string, why error) {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s ignored: %v", text.Line(what, 80), why))
	}
	data, err := readFile(filepath.Join(root, mcpFile), 0) // a link is harmless, because each entry only asks
	if err != nil {
		ignore(mcpFile, err)
	}
	if strings.TrimSpace(string(data)) == "" {
		return
	}
	var file struct{ MCPServers map[string]json.RawMessage }
	if json.Unmarshal(data, &file) != nil || file.MCPServers == nil {
		ignore(mcpFile, errors.New(`write it as {"mcpServers": {"NAME": {"command": "…"}}}, with no comments or trailing commas`))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(file.MCPServers)) {
		server, err := parseMCPEntry(name, file.MCPServers[name])
		if err != nil {
			ignore(mcpFile+": "+name, err)
			continue
		}
		server.ProjectFile = mcpFile
		c.addMCP(server, mcpFile)
	}
}

// An mcpEntry is a server as other agents write it.
type mcpEntry struct {
	MCPServer
	Type     string
	Disabled bool
	Cwd      string
}

func parseMCPEntry(name string, data []byte) (MCPServer, error) {
	var written mcpEntry
	if json.Unmarshal(data, &written) != nil {
		const remedy = "command and url take text, args a list of texts, and env and headers an object of texts"
		return MCPServer{Name: MCPName(name)}, errors.New(remedy)
	}
	return written.named(name)
}

// named returns the server, and why it cannot be used.
func (e mcpEntry) named(name string) (MCPServer, error) {
	server := e.MCPServer
	server.Name = MCPName(name)
	server.Command = strings.TrimSpace(server.Command)
	server.URL = strings.TrimSpace(server.URL)
	switch kind := text.Plain(e.Type); {
	case e.Disabled:
		return server, errDisabled
	case e.Cwd != "" && e.Cwd != ".":
		return server, errors.New("cwd is not supported; a server starts at the repository's root, so give its paths from there")
	case kind == "sse" || kind == "ws":
		return server, fmt.Errorf(`the type %s is not supported; use the server's "http" address`, kind)
	}
	return server, server.check()
}

func (c *Config) mcpSettings() (all []Setting) {
	servers, unusable := c.AllMCP()
	for _, m := range servers {
		all = append(all, Setting{mcpTable + "." + m.Name, m.Summary(), m.source})
	}
	return append(all, unusable...)
}
