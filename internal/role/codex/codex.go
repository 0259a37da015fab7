// Package codex drives the Codex CLI, one `codex exec` process for each turn.
//
// Codex works in a copy of its own with no secret files, under its own sandbox,
// which neither the repository nor the user's Codex settings can loosen. It gets
// no credential but its own, its commands get none, and it does not outlive
// bungyo. Its login is its own business: this package only asks whether it has one.
// Its commands read what bungyo's own would. The budget is checked only between turns.
package codex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"bungyo/internal/base/envvar"
	"bungyo/internal/base/shell"
	"bungyo/internal/config"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
	"bungyo/internal/sandbox/furnish"
)

// Window is the context window that Codex gives its models, in tokens.
const Window = 272_000

const loginTimeout = 20 * time.Second

// ErrLoggedOut says that Codex has no way to pay for a request.
var ErrLoggedOut = errors.New("the Codex CLI is not logged in; run `codex login`, or set CODEX_API_KEY")

// A CLI is the user's installation of Codex. It is safe for concurrent use.
type CLI struct {
	Config *config.Config
	Env    []string
	// Repo and Sandbox may be nil for [CLI.Check].
	Repo    *workspace.Repo
	Sandbox *sandbox.Sandbox

	mu    sync.Mutex
	found *installation
}

// An installation is a Codex that is ready to run.
type installation struct {
	program string
	settings
	// subscription says that a plan pays for it, not an API key.
	subscription bool
}

// Check finds what would stop Codex from working, without spending anything.
func (c *CLI) Check(ctx context.Context) error {
	_, err := c.find(ctx)
	return err
}

func (c *CLI) find(ctx context.Context) (*installation, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.found != nil {
		return c.found, nil
	}
	program, found := envvar.LookPath(c.Env, "codex")
	if !found {
		return nil, errors.New(
			"the Codex CLI is not on PATH; install it with `npm install -g @openai/codex`, or choose a model that is not codex/",
		)
	}
	in := &installation{program: program}
	var err error
	if in.settings, err = c.readSettings(); err == nil {
		err = c.checkLogin(ctx, in)
	}
	if err != nil {
		return nil, err
	}
	c.found = in
	return in, nil
}

func (c *CLI) checkLogin(ctx context.Context, in *installation) error {
	switch provider, own := in.Providers[in.Provider]; {
	case provider.Key != "" && c.getenv(provider.Key) == "":
		return fmt.Errorf(
			"the Codex CLI takes its key from %s, which is not set or is another vendor's; set it, or change env_key in Codex's config.toml",
			provider.Key,
		)
	case own && !provider.UsesLogin, !own && in.Provider != "" && in.Provider != "openai", c.getenv("CODEX_API_KEY") != "":
		return nil
	}
	dir, err := os.MkdirTemp("", "bungyo-codex-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	timed, cancel := context.WithTimeout(ctx, min(loginTimeout, c.Config.CommandTimeout))
	defer cancel()
	var status bytes.Buffer // it may quote part of a key, so it is never shown
	_, err = c.execute(timed, in, dir, dir, shell.Quote(in.program, "login", "status"), &status)
	switch said := strings.ToLower(status.String()); {
	case err != nil && ctx.Err() == nil && timed.Err() != nil:
		return errors.New("the Codex CLI hung on `codex login status`; see what `codex doctor` says")
	case strings.Contains(said, "not logged in"):
		return ErrLoggedOut
	default: // any other complaint comes again, and is reported, in the first turn
		in.subscription = !strings.Contains(said, "api key")
		return err
	}
}

// execute runs a shell line that starts Codex, and returns its exit status. Codex
// needs the network and its own files, so the sandbox confines nothing here: it
// filters the environment, and ends every process with the line or with bungyo.
func (c *CLI) execute(ctx context.Context, in *installation, dir, scratch, line string, output io.Writer) (int, error) {
	box := furnish.Sandbox(
		sandbox.Options{Tier: sandbox.None, Env: c.environment(in.credentials()), PassEnv: append(in.credentials(), c.Config.SandboxEnv...)},
	)
	result, err := box.Run(ctx, sandbox.View{Root: dir, Copy: dir, Scratch: scratch}, sandbox.Command{Line: "exec " + line, Output: output})
	return result.ExitCode, err
}
