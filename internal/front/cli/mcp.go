package cli

import (
	"cmp"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"bungyo/internal/base/envvar"
	"bungyo/internal/config"
	"bungyo/internal/front/mcpserver"
)

func (a *app) mcpCommand() *cobra.Command {
	const leastResultKB = 8
	options := mcpserver.Options{Env: a.env, Version: a.version}
	var resultKB int
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the delegation tools to another agent, such as Claude Code",
		Long: `Serve the orchestrator's tools over MCP on standard input and output. The other agent designs
and reviews, so no Anthropic key is needed; bungyo's implementer, checks, sandbox and budget do the rest.`,
		Example: `  claude mcp add bungyo -- bungyo mcp
  bungyo mcp --implementer codex/gpt-5.6-luna --wait 9m`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			tooSmall := resultKB != 0 && resultKB < leastResultKB
			if options.Wait < 0 || tooSmall {
				return usage(errors.New("--wait cannot be negative, and --result-kb must be at least 8"))
			}
			a.dir = cmp.Or(options.Dir, a.projectDir())
			options.Dir = a.dir
			options.ResultBytes = resultKB << 10
			options.Config = func() (*config.Config, error) { return a.config(cmd) }
			return mcpserver.Serve(cmd.Context(), &mcp.IOTransport{Reader: io.NopCloser(a.stdin), Writer: nopWriteCloser{a.stdout}}, options)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Dir, "dir", "", "serve the repository around this `directory` (default: the client's project)")
	flags.DurationVar(
		&options.Wait,
		"wait",
		0,
		"how long a call may take before it returns an id to wait on (default 50s, or 12h for Claude Code)",
	)
	flags.IntVar(&resultKB, "result-kb", 0, "the largest result, in `KB` (default 32, or 64 for Claude Code)")
	config.Flags(flags)
	return cmd
}

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }

// projectDir returns the directory that the client is working in.
func (a *app) projectDir() string {
	return cmp.Or(envvar.Get(a.env, "CLAUDE_PROJECT_DIR"), a.dir)
}
