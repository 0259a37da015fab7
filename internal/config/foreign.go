package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/text"
)

const mcpFile = ".mcp.json"

// A foreignServer is an MCP server as other agents write it, in JSON or in Codex's TOML.
type foreignServer struct {
	Command, URL, Type, Cwd string
	Args                    []string
	Env                     map[string]string
	Headers                 map[string]string `toml:"http_headers"`
	Disabled                bool

	Enabled         *bool             `json:"-"`
	HeaderVariables map[string]string `json:"-" toml:"env_http_headers"`
	TokenVariable   string            `json:"-" toml:"bearer_token_env_var"`

	isMalformed bool
}

// UnmarshalJSON keeps one entry's fault from spoiling the others.
func (f *foreignServer) UnmarshalJSON(data []byte) error {
	type fields foreignServer
	f.isMalformed = json.Unmarshal(data, (*fields)(f)) != nil
	return nil
}

// server returns the entry in bungyo's terms, and why it cannot be used.
func (f foreignServer) server(name, file string) (MCPServer, error) {
	m := MCPServer{
		Name: MCPName(name), Command: strings.TrimSpace(f.Command), Args: f.Args, Env: f.Env,
		URL: strings.TrimSpace(f.URL), Headers: map[string]string{}, source: file,
	}
	maps.Copy(m.Headers, f.Headers)
	for header, variable := range f.HeaderVariables {
		m.Headers[header] = "${" + variable + ":-}"
	}
	if f.TokenVariable != "" {
		m.Headers["Authorization"] = "Bearer ${" + f.TokenVariable + "}"
	}
	switch kind := text.Plain(f.Type); {
	case f.isMalformed:
		return m, errors.New("command and url take text, args a list of texts, and env and headers an object of texts")
	case f.Disabled, f.Enabled != nil && !*f.Enabled:
		return m, errors.New("it is disabled")
	case f.Cwd != "" && f.Cwd != ".":
		return m, errors.New("cwd is not supported; a server starts at the repository's root, so give its paths from there")
	case kind == "sse" || kind == "ws":
		return m, fmt.Errorf(`the type %s is not supported; use the server's "http" address`, kind)
	}
	return m, m.check()
}

// readMCPFile adds the servers of the repository's .mcp.json. Other programs share that file, so a fault is only a warning.
func (c *Config) readMCPFile() {
	var file struct{ MCPServers map[string]foreignServer }
	switch data, err := readFile(filepath.Join(c.root, mcpFile), 0); { // a link is harmless, because each entry only asks
	case err != nil:
		c.ignore(mcpFile, err.Error())
	case len(bytes.TrimSpace(data)) == 0:
	case json.Unmarshal(data, &file) != nil || file.MCPServers == nil:
		c.ignore(mcpFile, `write it as {"mcpServers": {"NAME": {"command": "…"}}}, with no comments or trailing commas`)
	}
	for _, name := range slices.Sorted(maps.Keys(file.MCPServers)) {
		if m, err := file.MCPServers[name].server(name, mcpFile); err != nil {
			c.ignore(mcpFile+": "+m.Name, err.Error())
		} else {
			c.addMCP(m, mcpFile)
		}
	}
}

// AllMCP returns [Config.MCP], and then the user's servers in Claude Code's and Codex's settings whose names are free.
// unusable lists what was left out there, and why. Claude Code's file can be large, so Load does not read these.
func (c *Config) AllMCP() (servers []MCPServer, unusable []Setting) {
	servers = slices.Clone(c.MCP)
	add := func(file string, written map[string]foreignServer, disabled []gjson.Result) {
		for _, name := range slices.Sorted(maps.Keys(written)) {
			f := written[name]
			f.Disabled = f.Disabled || slices.ContainsFunc(disabled, func(off gjson.Result) bool { return off.Str == name })
			switch m, err := f.server(name, file); {
			case slices.ContainsFunc(servers, m.isNamedAs):
			case filepath.Base(m.Command) == "bungyo": // it is how that agent uses this one
			case err != nil:
				unusable = append(unusable, Setting{mcpTable + "." + m.Name, "not offered: " + err.Error(), file})
			default:
				m.PersonalFile = file
				servers = append(servers, m)
			}
		}
	}

	claudeFile := filepath.Join(cmp.Or(c.env["CLAUDE_CONFIG_DIR"], c.env["HOME"]), ".claude.json")
	claude := gjson.ParseBytes(readPersonal(claudeFile))
	checkout := claude.Get("projects." + gjson.Escape(c.root))
	for _, scope := range []gjson.Result{checkout, claude} {
		var written map[string]foreignServer
		_ = json.Unmarshal([]byte(scope.Get("mcpServers").Raw), &written) // it may have none
		add(claudeFile, written, checkout.Get("disabledMcpServers").Array())
	}

	codexFile := filepath.Join(cmp.Or(c.env["CODEX_HOME"], filepath.Join(c.env["HOME"], ".codex")), "config.toml")
	var codex struct {
		Servers map[string]foreignServer `toml:"mcp_servers"`
	}
	if toml.Unmarshal(readPersonal(codexFile), &codex) != nil {
		return servers, append(unusable, Setting{mcpTable + ".*", "not offered: the file is not valid", codexFile})
	}
	add(codexFile, codex.Servers, nil)
	return servers, unusable
}

func readPersonal(file string) []byte {
	if !filepath.IsAbs(file) { // it would lie in the repository
		return nil
	}
	return bytes.TrimPrefix(disk.Head(file, disk.NoLimit, 0), []byte("\ufeff"))
}
