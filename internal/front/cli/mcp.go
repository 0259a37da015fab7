package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"bungyo/internal/base/envvar"
	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/front/mcpserver"
	"bungyo/internal/session"
)

func (a *app) mcpCommand() *cobra.Command {
	const leastResultKB = 8
	options := mcpserver.Options{Env: a.env, Version: a.version}
	var resultKB int
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the delegation tools to another agent, such as Claude Code",
		Long: `Serve the orchestrator's tools over MCP on standard input and output. The other agent designs
and reviews, so no Anthropic key is needed; bungyo's implementer, checks, sandbox and budget do the rest.

To give bungyo a server of your own, write an [mcp.NAME] table with its command or url in your config.toml.`,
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
	flags.StringVar(&options.Dir, "dir", "", "serve the repository around this `directory` (default: the client's project)")
	flags.DurationVar(
		&options.Wait,
		"wait",
		0,
		"how long a call may take before it returns an id to wait on (default 50s, or 12h for Claude Code)",
	)
	flags.IntVar(&resultKB, "result-kb", 0, "the largest result, in `KB` (default 32, or 64 for Claude Code)")
	config.Flags(flags)
	cmd.AddCommand(
		a.mcpSignInCommand("login", "Sign in to one of your MCP servers, in a browser"),
		a.mcpSignInCommand("logout", "Forget your sign-in to an MCP server"),
	)
	return cmd
}

func (a *app) mcpSignInCommand(verb, help string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   verb + " NAME",
		Short: help,
		Long:  help + ". NAME is a server that `bungyo config` lists, or a server's address.",
		Args:  cobra.ExactArgs(1),
		RunE: a.configured(func(cmd *cobra.Command, args []string, cfg *config.Config) error {
			server, err := session.FindMCPServer(cfg, a.root(), a.env, args[0])
			if err != nil {
				return err
			}
			if verb == "logout" {
				return server.Logout()
			}
			tools, err := server.Login(cmd.Context(), a.browse)
			if err != nil {
				return fmt.Errorf("cannot sign in to %s: %w", args[0], err)
			}
			fmt.Fprintf(a.stdout, "Signed in to %s, which has %s.\n", args[0], text.Count(tools, "tool"))
			return nil
		}),
	}
	config.Flags(cmd.Flags())
	return cmd
}

// browse opens a page in the user's browser.
func (a *app) browse(address string) {
	fmt.Fprintf(a.stderr, "Sign in at this address, in a browser on this machine:\n\n%s\n\n", text.Printable(address))
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	browser := exec.Command(cmp.Or(envvar.Get(a.env, "BROWSER"), opener), address)
	browser.Env = a.env
	_ = browser.Start() // the user has the address
}

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }

// projectDir returns the directory that the client is working in.
func (a *app) projectDir() string {
	return cmp.Or(envvar.Get(a.env, "CLAUDE_PROJECT_DIR"), a.dir)
}
