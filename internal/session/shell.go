package session

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/agent/tools"
	"bungyo/internal/base/envvar"
	"bungyo/internal/config"
	"bungyo/internal/sandbox"
	"bungyo/internal/secret"
)

// sandboxOptions describes the sandbox that the settings ask for, with the build caches of the repository with this id.
func sandboxOptions(cfg *config.Config, env []string, repoID string) sandbox.Options {
	tier := sandbox.Tier(cfg.SandboxTier)
	if cfg.NoSandbox() {
		tier = sandbox.None
	}
	return sandbox.Options{
		Env:      withoutKeys(cfg, env),
		CacheDir: filepath.Join(cfg.CacheDir, "build", repoID),
		Hide:     append(secret.Outside(cfg.Hide), cfg.StateDir, cfg.ConfigDir, cfg.CacheDir),
		Read:     cfg.SandboxRead,
		PassEnv:  cfg.SandboxEnv,
		Tier:     tier,
	}
}

// withoutKeys drops the providers' keys, whatever their variables are called.
func withoutKeys(cfg *config.Config, env []string) []string {
	const shortestKey = 16 // a local server's may be an ordinary word
	holdsKey := func(variable string) bool {
		for _, p := range cfg.Providers {
			if len(p.Key) >= shortestKey && strings.Contains(variable, p.Key) {
				return true
			}
		}
		return false
	}
	return slices.DeleteFunc(envvar.Without(env, cfg.IsCredentialVariable), holdsKey)
}

func (s *Session) newShell() *tools.Shell {
	cfg := s.config
	return &tools.Shell{
		Sandbox:     s.sandbox(),
		Timeout:     cfg.CommandTimeout,
		CanAsk:      s.gate.CanAsk(),
		Approver:    s.gate,
		Connections: s.gate,
		SecretFiles: s.repo,
		Unconfined:  cfg.NoSandbox(),
	}
}

// runOutside is the session's [delegation.OutsideRunner]. The sandbox's environment already lacks the providers' keys.
func (s *Session) runOutside(ctx context.Context, view sandbox.View, args tools.RunArgs, output io.Writer) (sandbox.Result, error) {
	if err := s.repo.LearnHistory(ctx); err != nil { // the command can run the user's git
		return sandbox.Result{}, err
	}
	if err := s.gate.Hold(); err != nil { // a lock or a fresh copy may have taken long since the approval
		return sandbox.Result{}, err
	}
	if view.Copy == "" {
		s.ranInCheckout.Store(true)
	}
	command := sandbox.Command{Line: args.Command, Timeout: args.Within(s.shell.Timeout), Output: output, Box: args.Box}
	return s.shell.Sandbox.RunOutside(ctx, view, command)
}
