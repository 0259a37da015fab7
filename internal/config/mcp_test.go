package config

import (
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
	expectError(t, err, "mcp.docs.command", `args = [`)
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
