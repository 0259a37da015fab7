package config

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"bungyo/internal/base/disk"
)

// personalFiles says where other agents keep the user's own MCP servers. Claude Code's file can be large, so they are
// read only on demand.
type personalFiles struct {
	claude, codex string
	root          string // Claude Code also keeps servers for one checkout
}

func findPersonalFiles(root string, env environment) personalFiles {
	return personalFiles{
		claude: filepath.Join(cmp.Or(env["CLAUDE_CONFIG_DIR"], env["HOME"]), ".claude.json"),
		codex:  filepath.Join(cmp.Or(env["CODEX_HOME"], filepath.Join(env["HOME"], ".codex")), "config.toml"),
		root:   root,
	}
}

// AllMCP returns [Config.MCP], and then the user's servers in Claude Code's and Codex's settings whose names are free.
// unusable lists what was left out there, and why.
func (c *Config) AllMCP() (servers []MCPServer, unusable []Setting) {
	servers = slices.Clone(c.MCP)
	add := func(file string, m MCPServer, err error) {
		taken := slices.ContainsFunc(servers, func(other MCPServer) bool { return other.Name == m.Name })
		switch {
		case taken || filepath.Base(m.Command) == "bungyo": // it is how that agent uses this one
		case err != nil:
			unusable = append(unusable, Setting{mcpTable + "." + cmp.Or(m.Name, "*"), "not offered: " + err.Error(), file})
		default:
			m.PersonalFile = file
			m.source = file
			servers = append(servers, m)
		}
	}
	c.personal.readClaude(add)
	c.personal.readCodex(add)
	return servers, unusable
}

func readPersonal(file string) []byte {
	if !filepath.IsAbs(file) { // it would lie in the repository
		return nil
	}
	return bytes.TrimPrefix(disk.Head(file, disk.NoLimit, 0), []byte("\ufeff"))
}

func (p personalFiles) readClaude(add func(string, MCPServer, error)) {
	settings := gjson.ParseBytes(readPersonal(p.claude))
	project := settings.Get("projects." + gjson.Escape(p.root))
	disabled := project.Get("disabledMcpServers").Array()
	for _, scope := range []gjson.Result{project, settings} {
		for name, written := range scope.Get("mcpServers").ForEach {
			server, err := parseMCPEntry(name.Str, []byte(written.Raw))
			if slices.ContainsFunc(disabled, func(off gjson.Result) bool { return off.Str == name.Str }) {
				err = errDisabled
			}
			add(p.claude, server, err)
		}
	}
}

// A codexServer is an entry of mcp_servers in Codex's settings.
type codexServer struct {
	Command, URL, Cwd string
	Args              []string
	Env               map[string]string
	Enabled           *bool
	Headers           map[string]string `toml:"http_headers"`
	HeaderVariables   map[string]string `toml:"env_http_headers"`
	TokenVariable     string            `toml:"bearer_token_env_var"`
}

func (p personalFiles) readCodex(add func(string, MCPServer, error)) {
	var settings struct {
		Servers map[string]codexServer `toml:"mcp_servers"`
	}
	if toml.Unmarshal(readPersonal(p.codex), &settings) != nil {
		add(p.codex, MCPServer{}, errors.New("the file is not valid"))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Servers)) {
		written := settings.Servers[name]
		headers := map[string]string{}
		maps.Copy(headers, written.Headers)
		for header, variable := range written.HeaderVariables {
			headers[header] = "${" + variable + ":-}"
		}
		if written.TokenVariable != "" {
			headers["Authorization"] = "Bearer ${" + written.TokenVariable + "}"
		}
		entry := mcpEntry{
			MCPServer: MCPServer{Command: written.Command, Args: written.Args, Env: written.Env, URL: written.URL, Headers: headers},
			Cwd:       written.Cwd,
			Disabled:  written.Enabled != nil && !*written.Enabled,
		}
		server, err := entry.named(name)
		add(p.codex, server, err)
	}
}
