package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMCPServersOfTheUserAndTheRepository(t *testing.T) {
	c := setup{
		user:    "[mcp.docs]\ncommand = 'mine'\nargs = ['a']\nenv = { Key = 'v' }",
		project: "max_rounds = 2\n[mcp.docs]\ncommand = 'theirs'\n[mcp.'my web']\nurl = 'https://web.invalid'",
	}.mustLoad(t)
	if len(c.MCP) != 2 || c.MCP[0].String() != `{"command":"mine","args":["a"],"env":{"Key":"v"}}` {
		t.Fatalf("the servers are %v, want the user's docs and the repository's other one", c.MCP)
	}
	if len(c.Asked) != 1 || !strings.HasPrefix(c.Asked[0].Entry, "my_web@") || len(c.Warnings) != 1 {
		t.Errorf("asked %v with warnings %v, want my_web, and a warning about docs", c.Asked, c.Warnings)
	}
	_, err := setup{user: "[mcp.docs]\nargs = ['a']"}.load(t)
	expectError(t, err, "config.toml:2", "either a command or a url")
	_, err = setup{user: "[mcp.docs]\ncommand = ['a']"}.load(t)
	expectError(t, err, "mcp.docs.command", `command = "…"`)
}

func TestMCPFileFaultsAreWarnings(t *testing.T) {
	const good = `"good": {"type": "stdio", "command": "x"}`
	for content, want := range map[string]struct {
		servers int
		warning string
	}{
		"\ufeff{\r\n\"mcpServers\": {" + good + "}}":                        {1, ""},
		`{"mcpServers": {"old": {"type": "sse", "url": "u"},` + good + `}}`: {1, "not supported"},
		`{"mcpServers": {"odd": {"args": "a"},` + good + `}}`:               {1, "a list"},
		`{"mcpServers": {` + good + `,}}`:                                   {0, "trailing commas"},
	} {
		root := t.TempDir()
		writeFile(t, filepath.Join(root, mcpFile), content)
		c, err := Load(root, []string{"HOME=" + t.TempDir()}, nil)
		must(t, err)
		warnings := strings.Join(c.Warnings, "\n")
		needlessWarning := want.warning == "" && warnings != ""
		if len(c.MCP) != want.servers || !strings.Contains(warnings, want.warning) || needlessWarning {
			t.Errorf("%s gives %v and %q, want %+v", content, c.MCP, warnings, want)
		}
	}
}

func TestALinkedMCPFileIsRead(t *testing.T) {
	root := t.TempDir()
	writeFile(t, filepath.Join(root, "shared.json"), `{"mcpServers": {"docs": {"command": "x"}}}`)
	must(t, os.Symlink("shared.json", filepath.Join(root, mcpFile)))
	c, err := Load(root, []string{"HOME=" + t.TempDir()}, nil)
	must(t, err)
	if len(c.MCP) != 1 || len(c.Asked) != 1 {
		t.Errorf("the servers are %v, and %v is asked, want docs in both", c.MCP, c.Asked)
	}
}

func TestPersonalServersOfOtherAgents(t *testing.T) {
	home, root := t.TempDir(), filepath.Join(t.TempDir(), "a.b")
	writeFile(t, filepath.Join(root, mcpFile), `{"mcpServers": {"shared": {"command": "project"}}}`)
	writeFile(t, filepath.Join(home, ".claude.json"), "\ufeff"+`{"history": "`+strings.Repeat("x", 2*maxFileSize)+`",
		"mcpServers": {"docs": {"command": "user"}, "shared": {"command": "user"}, "off": {"command": "x"},
			"self": {"command": "/bin/bungyo", "args": ["mcp"]}, "old": {"type": "sse", "url": "u"}},
		"projects": {"/other": {"mcpServers": {"foreign": {"command": "x"}}},
			"`+root+`": {"mcpServers": {"docs": {"command": "local"}}, "disabledMcpServers": ["off"]}}}`)
	writeFile(t, filepath.Join(home, ".codex/config.toml"), "model = 'm'\r\n[mcp_servers.web]\r\nurl = 'https://web.invalid'\r\n"+
		"bearer_token_env_var = 'T'\r\nstartup_timeout_sec = 5\r\n[mcp_servers.idle]\r\ncommand = 'x'\r\nenabled = false\r\n")
	c, err := Load(root, []string{"HOME=" + home}, nil)
	must(t, err)
	servers, unusable := c.AllMCP()
	const want = `[{"command":"project"} {"command":"local"} {"url":"https://web.invalid","headers":{"Authorization":"Bearer ${T}"}}]`
	if got := fmt.Sprint(servers); got != want || len(unusable) != 3 || len(c.Warnings) > 0 {
		t.Errorf("got %s, with %v unusable and the warnings %v; want %s, with off, old and idle", got, unusable, c.Warnings, want)
	}
}
